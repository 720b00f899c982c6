"""The unbiased estimators of pass@k and pass^k."""

from collections import Counter
from collections.abc import Iterable
from math import comb

from oracle.reports.statistics.means import Figure

_KS = (*range(1, 11), 16, 20, 25, 32, 50, 64, 100, 128, 200, 256, 500, 512, 1000, 1024)


def pass_curve(tasks: Iterable[tuple[int, int]]) -> list[Figure]:
    """From each task's number of trials and of passes. A task counts for a k if it has that many trials."""
    alike, curve = Counter(tasks), []
    for k in _KS:
        if not (enough := [(n, passes, count) for (n, passes), count in alike.items() if n >= k]):
            break
        total = sum(count for *_, count in enough)
        at = sum(count * (1 - comb(n - passes, k) / comb(n, k)) for n, passes, count in enough) / total
        hat = sum(count * (comb(passes, k) / comb(n, k)) for n, passes, count in enough) / total
        curve.append({"k": k, "tasks": total, "pass_at_k": at, "pass_hat_k": hat})
    return curve
