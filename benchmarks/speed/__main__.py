"""Measures the service with the server on one core and the load on another, on Linux.

uv run --group benchmarks python -m benchmarks.speed [NAME...]
"""

import argparse
from dataclasses import astuple

from benchmarks.speed import doors, rig, scale, targets


def print_table(rows):
    for number, row in enumerate(rows):
        print("|", " | ".join(f"{cell:.2f}" if isinstance(cell, float) else cell for cell in row), "|", flush=True)
        if number == 0:
            print("|---" * len(row) + "|")


def beside_baselines(measures):
    yield "Work", "Ours", "Baseline", "Ratio", "Target"
    yield from (astuple(row) for measure in measures for row in measure())


compared = {measure.__name__: measure for measure in targets.ALL}
wide = {"doors": doors.doors, "scale": scale.scale}
parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("names", nargs="*", metavar="NAME", help=f"Some of {', '.join(compared | wide)}.")
names = parser.parse_args().names or [*compared]
if unknown := set(names) - {*compared, *wide}:
    parser.error(f"unknown: {', '.join(unknown)}")
rig.pin_load()
if chosen := [compared[name] for name in names if name in compared]:
    print_table(beside_baselines(chosen))
for name in (name for name in names if name in wide):
    print_table(wide[name]())
