"""What the overview counts. A query counts when it was made, and a run when it was opened."""

from bisect import bisect_right
from collections.abc import Iterator
from functools import lru_cache

from oracle.limits import MAX_NAME_CHARACTERS
from oracle.storage.blobs import sha256

MINUTE, HOUR, DAY = 60, 3600, 86400

CHECKS = {0: "0", 1: "1", 2: "2", 3: "3", 4: "4-5", 6: "6-10", 11: "11-20", 21: "21-50", 51: "51-100", 101: "more"}
"""The classes of a run's checks, by their least."""

BUDGETS = ("none", "to 25%", "to 50%", "to 75%", "under 100%", "all")

_LEAST_CHECKS = list(CHECKS)
_DIGEST_CHARACTERS = 16


def of_run(task: str, configuration: str, budget: int, used: int, flagged: bool) -> Iterator[tuple[str, str]]:
    """The measures under which a run counts, each with its key."""
    yield "checks", CHECKS[_LEAST_CHECKS[bisect_right(_LEAST_CHECKS, used) - 1]]
    if budget:
        yield "budget", BUDGETS[-1 if used >= budget else -(-4 * used // budget)]
    for measure, key in ("task", task), ("configuration", _configuration_key(configuration)):
        yield measure, key
        if flagged:
            yield f"flagged {measure}", key


def configuration_start(key: str) -> str:
    """As much of a configuration's JSON as its key holds."""
    return key[:-_DIGEST_CHARACTERS]


@lru_cache(128)
def _configuration_key(configuration: str) -> str:
    """Short enough for an index, and still different for every configuration."""
    return configuration[:MAX_NAME_CHARACTERS] + sha256(configuration.encode())[:_DIGEST_CHARACTERS]
