"""Has AppWorld's own evaluator judge one task. Runs under a Python that has `appworld` installed.

Usage: evaluate.py DATA_FOLDER TASK_ID ANSWER_FOLDER REPORT_FILE
"""

import json
import os
import shutil
import sys
import tempfile
from pathlib import Path

data, task_id, answer, report = sys.argv[1:]

# A root of our own, so that answers which are graded at once don't share an output folder.
with tempfile.TemporaryDirectory() as root:
    Path(root, "data").symlink_to(data)
    shutil.copytree(answer, Path(root, "experiments", "outputs", "oracle", "tasks", task_id, "dbs"))
    os.environ["APPWORLD_ROOT"] = root

    from appworld.evaluator import evaluate_task

    tests = evaluate_task(task_id, experiment_name="oracle", save_report=False)

if not tests.total_count:
    sys.exit("The evaluator ran no test.")
requirements = {test["requirement"]: True for test in tests.passes}
requirements |= {test["requirement"]: False for test in tests.failures}
Path(report).write_text(json.dumps({"passed": tests.success, "requirements": requirements}))
