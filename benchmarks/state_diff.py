"""Times the state checker beside `sqldiff` on a database, and beside DeepDiff on a JSON document.

Run it as `python -m benchmarks.state_diff`.
"""

import json
import multiprocessing
import random
import resource
import shutil
import sqlite3
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterable
from contextlib import closing
from pathlib import Path
from typing import Any

from checkers import Checker, TaskFiles, build

TABLES = 100
ROWS = 300_000
FEW = (3, 41, 77)


def make_database(path: Path, rows: int = ROWS, tables: int = TABLES) -> Path:
    """About 115 bytes a row, spread evenly over tables named t0, t1 and so on."""
    rng = random.Random(0)
    with closing(sqlite3.connect(path)) as database, database:
        for table in range(tables):
            database.execute(
                f"CREATE TABLE t{table} "
                "(id INTEGER PRIMARY KEY, owner INTEGER, name TEXT, note TEXT, amount REAL, created_at TEXT)"
            )
            database.executemany(
                f"INSERT INTO t{table} VALUES (NULL, ?, ?, ?, ?, ?)",
                (
                    (
                        rng.randrange(10_000),
                        rng.randbytes(8).hex(),
                        rng.randbytes(26).hex(),
                        rng.randrange(100_000) / 100,
                        f"2024-05-{rng.randint(1, 28):02} 12:00:00",
                    )
                    for _ in range(rows // tables)
                ),
            )
    return path


def changed_copy(source: Path, path: Path, tables: Iterable[int], *, amount: float = -1, vacuum: bool = False) -> Path:
    """A copy with one row updated, one deleted and one inserted in each of `tables`. Each `amount` gives another."""
    shutil.copyfile(source, path)
    with closing(sqlite3.connect(path)) as database:
        for table in tables:
            database.execute(f"UPDATE t{table} SET amount = ? WHERE id = 7", (amount,))
            database.execute(f"DELETE FROM t{table} WHERE id = 11")
            database.execute(f"INSERT INTO t{table} VALUES (NULL, 1, 'new', 'a new row', 9.5, '2024-06-01 09:00:00')")
        database.commit()
        if vacuum:
            database.execute("VACUUM")
    return path


def make_document(orders: int = 8_000) -> dict[str, Any]:
    """About 400 bytes an order, so 3 MB by default."""
    rng = random.Random(0)

    def order(number: int) -> dict[str, Any]:
        items = [
            {
                "sku": rng.randbytes(5).hex(),
                "price": rng.randrange(10_000) / 100,
                "options": {"size": rng.choice("SML")},
            }
            for _ in range(rng.randint(2, 5))
        ]
        address = {
            "street": f"{rng.randrange(1000)} {rng.randbytes(6).hex()} Road",
            "zip": f"{rng.randrange(100_000):05}",
        }
        return {"order_id": f"o{number}", "status": "open", "paid": True, "address": address, "items": items}

    return {"orders": {f"o{number}": order(number) for number in range(orders)}}


def changed_document(document: dict[str, Any], status: str = "cancelled") -> dict[str, Any]:
    """A copy with one order changed. Each `status` gives another."""
    return {"orders": document["orders"] | {"o7": document["orders"]["o7"] | {"status": status}}}


def state_checker(before: bytes, reference: bytes) -> Checker[Any]:
    files = TaskFiles({"before": before, "reference": reference})
    return build("state", {"before": "before", "reference": "reference"}, files)


def median_ms(work: Callable[[], object], repeats: int) -> float:
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return 1000 * statistics.median(times)


def time_grading(before: Path, reference: Path) -> tuple[float, float]:
    """Milliseconds to parse and grade a right answer, and this process's peak megabytes with the task loaded."""
    checker, answer = state_checker(before.read_bytes(), reference.read_bytes()), reference.read_bytes()
    assert checker.accepts(answer)
    return median_ms(lambda: checker.accepts(answer), 15), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def report(case: str, before: Path, reference: Path, baseline: str, baseline_ms: float) -> None:
    with multiprocessing.get_context("spawn").Pool(1) as fresh:
        ms, megabytes = fresh.apply(time_grading, (before, reference))
    print(f"{case:<28}{ms:6.0f} ms {megabytes:5.0f} MB   {baseline:<9}{baseline_ms:6.0f} ms {baseline_ms / ms:6.1f}x")


def time_sqldiff(before: Path, after: Path) -> float:
    return median_ms(lambda: subprocess.run(["sqldiff", before, after], stdout=subprocess.DEVNULL, check=True), 15)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        before, after = make_database(Path(folder, "before")), Path(folder, "after")
        for case, tables, vacuum in [
            ("A few tables changed", FEW, False),
            ("Every table changed", range(TABLES), False),
            ("Every table, then VACUUM", range(TABLES), True),
        ]:
            changed_copy(before, after, tables, vacuum=vacuum)
            report(case, before, after, "sqldiff", time_sqldiff(before, after))

        from deepdiff import DeepDiff  # here, so that the measured processes don't load it

        document = make_document()
        before.write_text(json.dumps(document))
        after.write_text(json.dumps(changed_document(document)))
        baseline_ms = median_ms(lambda: DeepDiff(document, json.loads(after.read_bytes())), 1)
        report(f"{before.stat().st_size / 1e6:.1f} MB of JSON", before, after, "DeepDiff", baseline_ms)


if __name__ == "__main__":
    main()
