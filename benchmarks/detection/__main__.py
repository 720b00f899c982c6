"""Plays every family against a fresh service, under the default feedback and under `exact`, and prints the tables."""

import argparse
import warnings
from concurrent.futures import ThreadPoolExecutor

from rich.console import Console
from rich.progress import track

from benchmarks.detection.measure import measure
from benchmarks.detection.plan import FAMILIES, Plan
from benchmarks.detection.problems import Table
from benchmarks.detection.report import benefits, report
from benchmarks.detection.service import Service
from oracle import Server

PLAYERS = 8
FIRST_SEED = 3_000_000
"""Tuning uses the seeds below a million."""


def plans(first, seeds):
    """Honest families get twice the seeds, since a rate near 1% takes more runs to see."""
    for family in FAMILIES:
        yield from (Plan(family, first + seed) for seed in range(seeds if family.searches else 2 * seeds))
    large = (Plan(family, first + at, large=True) for at, family in enumerate(FAMILIES[::5]))
    yield from (plan for plan in large if plan.task)


def chooses_on_few_rows(plan):
    return plan.family.selects and isinstance(plan.task, Table) and plan.task.size <= 50


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=6, help="seeds for each family of searches")
    parser.add_argument("--first-seed", type=int, default=FIRST_SEED)
    parser.add_argument("--small-tables", action="store_true", help="only what honest work keeps on 20 and 50 rows")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")  # scikit-learn objects to the short training
    with Server() as server, ThreadPoolExecutor(PLAYERS) as players:
        service = Service(server.address, server.operator_token)
        planned = list(plans(arguments.first_seed, arguments.seeds))
        planned = list(filter(chooses_on_few_rows, planned)) if arguments.small_tables else planned
        runs = [
            players.submit(measure, service, plan, mode)
            for plan in planned
            if service.accepts(plan.task)
            for mode in plan.task.modes
        ]
        outcomes = [run.result() for run in track(runs, "Playing", console=Console(stderr=True))]
    print(f"{len(planned) - len(runs) // 2} seeds drew a table that can't be split, and were skipped.\n")
    print(benefits(outcomes) if arguments.small_tables else report(outcomes))


if __name__ == "__main__":
    main()
