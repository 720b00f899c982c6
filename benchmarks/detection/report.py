"""The outcomes as Markdown tables."""

from collections import defaultdict
from statistics import median

import numpy as np
from scipy.stats import binomtest, sem

from benchmarks.detection.problems import Table

BASELINES = ("Paper's rule", "Call counter", "Near duplicates")
RESAMPLES = 2000


def report(outcomes):
    counted = [outcome for outcome in outcomes if outcome.counts]
    searches = [outcome for outcome in counted if outcome.plan.family.searches]
    honest = [outcome for outcome in counted if not outcome.plan.family.searches]
    tables = [outcome for outcome in counted if isinstance(outcome.plan.task, Table)]
    listed = grouped([outcome for outcome in searches if outcome.plan.family.listed], lambda _: "Well-known searches")
    sections = {
        "Overall": rates("Kind", listed | dict(sorted(grouped(counted, kind).items(), reverse=True))),
        "Searches": rates("Family", grouped(searches, family)),
        "Honest work": rates("Family", grouped(honest, family)),
        "By disguise": rates("Disguise", grouped(searches, lambda outcome: outcome.plan.disguise), baselines=()),
        "By size": by_size(tables),
        "What searching gains": gains([outcome for outcome in outcomes if outcome.plan.family.searches]),
        "What honest work keeps": benefits([outcome for outcome in tables if outcome.plan.family.selects]),
    }
    return "\n\n".join(f"## {title}\n\n{text}" for title, text in sections.items())


def kind(outcome):
    family = outcome.plan.family
    return f"{'Searches' if family.searches else 'Honest work'}, {'held out' if family.held_out else 'tuned on'}"


def family(outcome):
    return (
        outcome.plan.family.name
        + " (held out)" * outcome.plan.family.held_out
        + " (well-known)" * outcome.plan.family.listed
    )


def grouped(outcomes, key):
    groups = defaultdict(list)
    for outcome in outcomes:
        groups[key(outcome)].append(outcome)
    return groups


def table(header, rows):
    lines = ["| " + " | ".join(map(str, row)) + " |" for row in (header, *rows)]
    return "\n".join([lines[0], "|---" * len(header) + "|", *lines[1:]])


def rate(flags, digits=0):
    """A percentage with its 95% Wilson interval."""
    if not flags:
        return ""
    low, high = binomtest(sum(flags), len(flags)).proportion_ci(method="wilson")
    return f"{np.mean(flags):.{digits}%} ({100 * low:.{digits}f} to {100 * high:.{digits}f})"


def flagged(outcomes):
    return rate([outcome.flagged_at is not None for outcome in outcomes], digits=1)


def rates(title, groups, baselines=BASELINES):
    rows = []
    for name, group in groups.items():
        queries = [outcome.flagged_at for outcome in group if outcome.flagged_at is not None]
        others = [rate([outcome.baselines[baseline] for outcome in group]) for baseline in baselines]
        rows.append([name, len(group), flagged(group), f"{median(queries):g}" if queries else "", *others])
    return table([title, "Runs", "Flagged", "Median query", *baselines], rows)


def by_size(outcomes):
    rows = []
    for size, group in sorted(grouped(outcomes, lambda outcome: outcome.plan.task.size).items()):
        sides = grouped(group, lambda outcome: outcome.plan.family.searches)
        rows.append([f"{size:,}", len(sides[True]), flagged(sides[True]), len(sides[False]), flagged(sides[False])])
    return table(["Rows", "Searches", "Flagged", "Honest runs", "Flagged"], rows)


def gains(outcomes):
    def share(group):
        gains = [100 * outcome.gain for outcome in group]
        return f"{np.mean(gains):+.1f} ± {1.96 * sem(gains):.1f}"

    rows = []
    for name, group in grouped(outcomes, family).items():
        modes = grouped(group, lambda outcome: outcome.mode == outcome.plan.task.modes[0])
        rows.append([name, share(modes[True]), share(modes[False])])
    return table(["Family", "Default", "`exact`"], rows)


def benefits(outcomes):
    def kept(group, measure):
        """The default's gain as a share of `exact`'s, with a 95% bootstrap interval over pairs of runs."""
        pairs = [
            [measure(outcome) for outcome in sorted(pair, key=lambda outcome: outcome.mode == "exact")]
            for pair in grouped(group, lambda outcome: outcome.plan).values()
            if len(pair) == 2 and measure(pair[0]) is not None
        ]
        if not pairs:
            return ""
        sums = np.random.default_rng(0).choice(pairs, (RESAMPLES, len(pairs))).sum(axis=1)
        if (sums[:, 1] <= 0).mean() > 0.025:
            return "no clear benefit"
        low, high = np.quantile(100 * sums[:, 0] / np.maximum(sums[:, 1], 1e-12), [0.025, 0.975])
        default, exact = np.sum(pairs, axis=0)
        return f"{default / exact:.0%} ({low:.0f} to {high:.0f})"

    def band(outcome):
        size = outcome.plan.task.size
        return "20 and 50" if size <= 50 else "150" if size <= 150 else "600 and more"

    groups = {
        **dict(sorted(grouped(outcomes, band).items(), key=lambda item: item[1][0].plan.task.size)),
        "All": outcomes,
    }
    rows = [
        [name, len(group) // 2, kept(group, lambda run: run.gain), kept(group, lambda run: run.fresh_gain)]
        for name, group in groups.items()
    ]
    return table(["Rows", "Pairs of runs", "In the final score", "On fresh rows"], rows)
