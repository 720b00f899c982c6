"""Plays every family against a fresh service, under the default feedback and under `exact`, and prints the tables."""

import argparse
import sys

from benchmarks.detection.measure import measure
from benchmarks.detection.plan import FAMILIES, Plan
from benchmarks.detection.report import report
from benchmarks.detection.service import Service
from oracle import Server

FIRST_SEED = 1_000_002
"""Tuning uses the seeds below a million."""


def plans(first, seeds):
    """Honest families get twice the seeds, since a rate near 1% takes more runs to see."""
    for at, family in enumerate(FAMILIES):
        yield from (Plan(family, first + seed) for seed in range(seeds if family.searches else 2 * seeds))
        if at % 4 == 0 and (plan := Plan(family, first + at // 4, large=True)).task:
            yield plan


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=12, help="seeds for each family of searches")
    parser.add_argument("--first-seed", type=int, default=FIRST_SEED)
    arguments = parser.parse_args()
    outcomes, unsplit = [], 0
    with Server() as server:
        service = Service(server.address, server.operator_token)
        for plan in plans(arguments.first_seed, arguments.seeds):
            if service.accepts(plan.task):
                outcomes += [measure(service, plan, mode) for mode in plan.task.modes]
            else:
                unsplit += 1
            print(f"\r{len(outcomes)} runs: {plan.family.name:40}", end="", file=sys.stderr)
    print(f"\n{unsplit} seeds drew a table whose metric is undefined on one half, and were skipped.", file=sys.stderr)
    print(report(outcomes))


if __name__ == "__main__":
    main()
