"""A program that calls one function of an author's script, and writes down what it returned."""

import json
import os
import sys
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import ModuleType

OUT_OF_MEMORY = 99


def main(script: str, function: str, answer: str, report: str) -> None:
    path = Path(script).resolve()
    sys.path.insert(0, str(path.parent))
    module = sys.modules["task_script"] = ModuleType("task_script")
    module.__file__ = str(path)
    SourceFileLoader(module.__name__, str(path)).exec_module(module)
    value = getattr(module, function)(Path(answer))
    if function == "grade":
        value = json.dumps(value, allow_nan=False, default=lambda scalar: scalar.item())  # numpy's scalars
    elif not isinstance(value, str | None):
        raise TypeError("validate() must return a message, or None for a well-formed answer.")
    Path(report).write_text(value or "", encoding="utf-8", errors="replace")


if __name__ == "__main__":
    try:
        main(*sys.argv[1:])
    except MemoryError:
        os._exit(OUT_OF_MEMORY)
    except SystemExit:
        sys.exit("The script exited instead of returning.")
