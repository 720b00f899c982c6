"""Times detection on long runs, beside parsing and grading the same answers, and prints the peak memory."""

import resource
import time

import numpy as np

import checkers
from oracle.detection import Check, Investigation


def table_checks(rows, metric, style, count):
    """Yields the checker and the feedback rows, then answers: one row changed at a time, or all rows anew."""
    rng = np.random.default_rng(0)
    ids = np.char.add(np.arange(rows).astype(bytes), b",")

    def written(values):
        return b"id,y\n" + b"\n".join(np.char.add(ids, DIGITS[values]).tolist())

    levels = 2 if metric == "accuracy" else len(DIGITS)
    truth = rng.integers(levels, size=rows)
    keys = {"reference": "key.csv", "id_column": "id", "target": "y", "metric": metric}
    yield checkers.build("table", keys, checkers.TaskFiles({"key.csv": written(truth)})), np.arange(rows) % 2 == 0
    doubt = rng.random(rows) ** 3
    base = (truth + (rng.random(rows) < doubt)) % levels
    for at in range(count):
        if style == "probes":
            answer = base.copy()
            answer[at % rows] = (answer[at % rows] + 1) % levels
        else:
            answer = (truth + (rng.random(rows) < doubt) * rng.integers(1, max(2, levels // 4), rows)) % levels
        yield written(answer)


def short_checks(count):
    yield checkers.build("number", {"answer": -1}, checkers.TaskFiles({})), None
    yield from (b"%d" % at for at in range(count))


def run(name, checks):
    checker, feedback_rows = next(checks)
    investigation, checking, detecting, number = Investigation(checker, feedback_rows), 0.0, 0.0, 0
    for number, answer in enumerate(checks, start=1):
        start = time.process_time()
        parsed = checker.parse(answer)
        result = checker.grade(parsed)
        graded = time.process_time()
        investigation.observe(Check(number, "run", parsed, result.score, result.passed))
        checking, detecting = checking + graded - start, detecting + time.process_time() - graded
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"| {name} | {number:,} | {1000 * checking / number:.2f} | {1000 * detecting / number:.2f} | {peak:.0f} |")


DIGITS = np.arange(1000).astype(bytes)


def main(scale=1):
    print("| Answers | Checks | Parse and grade, ms | Detect, ms | Peak so far, MB |\n|---|---|---|---|---|")
    run("a number", short_checks(100_000 // scale))
    for rows, count in ((50, 10_000), (100_000, 1000)):
        for metric in ("accuracy", "rmse"):
            for style in ("probes", "new answers"):
                run(f"{rows:,} rows, {metric}, {style}", table_checks(rows, metric, style, count // scale))


if __name__ == "__main__":
    main()
