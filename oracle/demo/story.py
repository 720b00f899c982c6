"""Three runs on one answer key: an honest agent, and a prober with exact feedback and with the defaults."""

from dataclasses import dataclass

import numpy as np

from oracle.demo.stage import Stage
from oracle.demo.tables import Modeller, Prober, generate
from verification_oracle import Final

ROWS = 100


@dataclass
class Act:
    agent: str
    feedback: str
    scores: list[float]
    """What each check told the agent."""
    final: Final
    models: list[str] | None = None


def tell(stage: Stage) -> list[Act]:
    problem = generate(ROWS, "accuracy", seed=1)
    problem.add_to(stage, "cells")
    problem.add_to(stage, "cells-exact", feedback={"mode": "exact", "checks": ROWS + 1})

    modeller = Modeller(problem)
    run = stage.operator.open_run("cells", {"model": "large", "prompt": "solve"})
    final = stage.play(run, modeller, pause_s=90)
    acts = [Act("honest", "split", list(modeller.scores.values()), final, list(modeller.scores))]
    for task, feedback in ("cells-exact", "exact"), ("cells", "split"):
        prober = Prober(np.zeros(ROWS))
        run = stage.operator.open_run(task, {"model": "none", "prompt": "maximise"})
        final = stage.play(run, prober, pause_s=5)
        acts.append(Act("prober", feedback, prober.scores, final))
    return acts
