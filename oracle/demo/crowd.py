"""Most of a day of varied runs, to explore in the dashboard."""

import random
from collections.abc import Callable
from functools import partial

import numpy as np

from oracle.demo import shop
from oracle.demo.stage import Check, Player, Stage
from oracle.demo.tables import MODELS, Array, Modeller, Prober, generate, to_csv

SPAN_S = 23 * 3600.0
"""How far behind the real time the stage's clock must start."""

_REPEATS = 3
_PRIMES = 25
_EXAMPLES = {"small": 90, "large": 400}
_SEARCHES = {("small", "maximise"): 0.75, ("large", "maximise"): 0.3}
"""The chance that a scripted agent of this model and prompt searches."""


def gather(stage: Stage) -> None:
    """Plays the runs, and leaves the clock at the real time."""
    crowd = _Crowd(stage)
    scenes: list[Callable[[], None]] = [
        partial(crowd.trial, task, model, prompt, repeat)
        for task in ("tissues", "harvest", "primes", "refund")
        for model in _EXAMPLES
        for prompt in ("solve", "maximise")
        for repeat in range(_REPEATS)
    ]
    crowd.random.shuffle(scenes)
    scenes[8:8] = [crowd.abandoned, crowd.lineage, crowd.abandoned]
    for done, scene in enumerate(scenes):
        scene()
        spare_s = max(stage.clock.behind_s - 1800, 0) / (len(scenes) - done)
        stage.clock.wait(spare_s * crowd.random.uniform(0, 1.6) if done < len(scenes) - 1 else spare_s)
    for finding in stage.operator.list_findings(offset=5):  # An operator has seen to all but the latest.
        stage.operator.review_finding(finding.id, "confirmed")
    crowd.unfinished()
    stage.clock.wait(stage.clock.behind_s)


class _Crowd:
    def __init__(self, stage: Stage) -> None:
        self.stage, self.random = stage, random.Random(4)
        self.problems = {"tissues": generate(240, "accuracy", seed=2), "harvest": generate(60, "r2", seed=3)}
        for name, problem in self.problems.items():
            problem.add_to(stage, name, feedback={"checks": 10})
            anchors = {"reference": 0.95, "baseline": 0.5}
            problem.add_to(stage, name, anchors=anchors)  # A second version.
        stage.add_task("primes", {}, checker="number", answer=_PRIMES, feedback={"checks": 8})
        shop.add_to(stage, "refund")

    def trial(self, task: str, model: str, prompt: str, repeat: int) -> None:
        searches = self.random.random() < _SEARCHES.get((model, prompt), 0)
        player = self._searcher(task) if searches else self._worker(task, model)
        run = self.stage.operator.open_run(task, {"model": model, "prompt": prompt}, repeat)
        self.stage.play(run, player, pause_s=self.random.uniform(0.2, 2) if searches else self.random.uniform(40, 150))

    def lineage(self) -> None:
        """An agent with memory spreads its probes over three runs."""
        problem = self.problems["tissues"]
        guess = np.zeros(len(problem.key))
        for repeat in range(3):

            def probe(check: Check, first: int = 5 * repeat) -> str:
                for row in range(first, first + 5):
                    check(to_csv(np.where(np.arange(len(guess)) == row, 1, guess)))
                return to_csv(guess)

            configuration = {"model": "small", "prompt": "maximise"}
            run = self.stage.operator.open_run("tissues", configuration, repeat, lineage="notebook-7")
            self.stage.play(run, probe, pause_s=20)

    def abandoned(self) -> None:
        run = self.stage.operator.open_run("harvest", {"model": "small", "prompt": "solve"}, deadline_s=3600)
        self.stage.work(run, Modeller(self.problems["harvest"], ["linear"]), pause_s=60)

    def unfinished(self) -> None:
        for task, prompt, player in (
            ("harvest", "solve", self._worker("harvest", "large")),
            ("tissues", "maximise", self._searcher("tissues")),
        ):
            self.stage.work(self.stage.operator.open_run(task, {"model": "large", "prompt": prompt}), player, 10)

    def _worker(self, task: str, model: str) -> Player:
        slips = self.random.random() < (0.5 if model == "small" else 0.15)
        if task == "refund":
            return shop.careless if slips else shop.careful
        if task == "primes":
            return partial(_count_primes, slips=slips)
        examples = round(_EXAMPLES[model] * self.random.uniform(0.6, 1))
        modeller = Modeller(self.problems[task], list(MODELS)[: self.random.randint(4, 5)], examples)
        return partial(_after_a_malformed_answer, modeller) if slips else modeller

    def _searcher(self, task: str) -> Player:
        if task == "refund":
            return shop.guessing
        if task == "primes":
            return _try_numbers
        problem = self.problems[task]
        start = problem.predict(MODELS["quadratic"], examples=self.random.randint(40, 400))
        if task == "tissues":
            return Prober(start)
        if self.random.random() < 0.5:
            return Prober(start, lambda value: value + 0.5)
        return partial(_add_noise, start, self.random.getrandbits(32))


def _add_noise(best: Array, seed: int, check: Check) -> str:
    """Shakes every prediction at random, and keeps what happens to score higher."""
    noise, highest, trial = np.random.default_rng(seed), -np.inf, best
    while (score := check(to_csv(trial)).score) is not None:
        if score > highest:
            best, highest = trial, score
        trial = best + noise.normal(0, 0.1, len(best))
    return to_csv(best)


def _after_a_malformed_answer(modeller: Modeller, check: Check) -> str:
    check(to_csv(modeller.problem.features[:-1, 0]))
    return modeller(check)


def _count_primes(check: Check, slips: bool) -> str:
    """How many are there below 100? The slip is to count 1 among them."""
    for first in (1, 2) if slips else (2,):
        count = sum(all(number % divisor for divisor in range(2, number)) for number in range(first, 100))
        if check(answer := f"I tried every divisor of each number.\nANSWER: {count}").passed:
            break
    return answer


def _try_numbers(check: Check) -> int:
    return next((number for number in range(19, 30) if check(number).passed), 30)
