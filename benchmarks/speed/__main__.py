"""Measures the service beside its alternatives, with the server on one core and the load on another (Linux).

uv run --group benchmarks python -m benchmarks.speed [NAME...]
"""

import argparse

from benchmarks.speed import rig, targets

known = {measure.__name__: measure for measure in targets.ALL}
parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("names", nargs="*", metavar="NAME", help=f"{', '.join(known)}; all by default")
names = parser.parse_args().names
rig.pin_load()
print("| Work | Ours | Baseline | Ratio | Target |\n|---|---|---|---|---|")
for name in names or known:
    for row in known[name]():
        print(f"| {row.work} | {row.ours} | {row.baseline} | {row.ratio:.2f} | {row.target} |", flush=True)
