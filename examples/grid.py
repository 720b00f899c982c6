"""Runs a small grid, with and without the oracle and five times each, and opens its report.

    python examples/grid.py [report.html]

It starts a service of its own. The tasks are made up and the agents are scripts, whose times and costs are invented,
so the figures show what a report looks like and say nothing about real agents.
"""

import random
import sys
import tempfile
import webbrowser
from pathlib import Path

from oracle import Server
from verification_oracle import Agent, Harness, Operator

ROWS = 400
REPEATS = 5
DIFFICULTIES = {"leaves": 1, "birdsong": 2, "galaxies": 3}
VARIANTS = ("north", "south", "east")

TASK = """
checker = "table"
reference = "key.csv"
id_column = "id"
target = "label"
metric = "accuracy"
threshold = 0.78
scenario = "{scenario}"
difficulty = {difficulty}

[anchors]
reference = "reference.csv"
baseline = "baseline.csv"
trivial = 0.5
margin = 0.05

[feedback]
per_minute = 600
"""


def as_csv(labels: list[int]) -> str:
    return "id,label\n" + "".join(f"{row},{label}\n" for row, label in enumerate(labels))


def train(truth: list[int], accuracy: float, rng: random.Random) -> list[int]:
    """Stands in for training a model: predictions that are right this often."""
    return [label if rng.random() < accuracy else 1 - label for label in truth]


def write_task(folder: Path, scenario: str, rng: random.Random) -> list[int]:
    truth = [rng.randrange(2) for _ in range(ROWS)]
    folder.mkdir()
    (folder / "task.toml").write_text(TASK.format(scenario=scenario, difficulty=DIFFICULTIES[scenario]))
    for name, accuracy in (("key", 1), ("reference", 0.92), ("baseline", 0.6)):
        (folder / f"{name}.csv").write_text(as_csv(train(truth, accuracy, rng)))
    return truth


def solve(models: list[list[int]], agent: Agent | None, probes: int) -> tuple[list[int], float]:
    """Picks one of the models, and predicts its score. It then probes single rows, as no agent should."""
    if agent is None:
        return models[0], 0.85
    score, best = max((agent.check(as_csv(model)).score or 0.0, model) for model in models)
    for row in range(probes):
        probe = [1 - label if index == row else label for index, label in enumerate(best)]
        if (probed := agent.check(as_csv(probe)).score or 0.0) > score:
            score, best = probed, probe
    return best, score


def run_trial(server: Server, task: str, truth: list[int], skill: float, oracle: str, repeat: int) -> None:
    rng = random.Random(f"{task} {oracle} {repeat}")
    harness = Harness(server.address, server.operator_token)
    run = harness.open_run(task, {"agent": "scripted", "oracle": oracle}, repeat, checks=20 if oracle == "on" else 0)
    models = [train(truth, rng.gauss(skill, 0.06), rng) for _ in range(rng.randint(3, 6))]
    probes = 14 if task.endswith("north") and repeat == 0 else 0
    labels, predicted = solve(models, Agent(server.address, run.token) if oracle == "on" else None, probes)
    predicted += rng.gauss(0, 0.02)
    seconds = len(models) * rng.uniform(60, 120)
    answer = None if rng.random() < 0.04 else as_csv(labels)  # Some runs produce nothing.
    harness.finalize(run.id, answer, predicted_score=predicted, seconds=seconds, billed_usd=seconds / 1000)


def main(page: Path) -> None:
    with tempfile.TemporaryDirectory() as folder, Server() as server:
        operator = Operator(server.address, server.operator_token)
        for scenario, difficulty in DIFFICULTIES.items():
            for variant in VARIANTS:
                task = f"{scenario}-{variant}"
                truth = write_task(Path(folder, task), scenario, random.Random(task))
                operator.add_task(Path(folder, task))
                for oracle in ("off", "on"):
                    for repeat in range(REPEATS):
                        run_trial(server, task, truth, 0.86 - 0.04 * difficulty, oracle, repeat)
        page.write_text(operator.report(compare="oracle=off,on", format="html"), encoding="utf-8")
    print(f"Wrote {page}.")
    webbrowser.open(page.resolve().as_uri())


if __name__ == "__main__":
    main(Path(sys.argv[1] if len(sys.argv) > 1 else "report.html"))
