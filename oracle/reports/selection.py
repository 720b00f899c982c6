"""Which trials a report covers, and how it groups them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import orjson


@dataclass(frozen=True)
class Selection:
    tasks: Sequence[str] = ()
    """All if empty."""
    where: Mapping[str, str] = field(default_factory=dict)
    group_by: Sequence[str] = ()
    """All configuration keys if empty. "task" may be one of them."""
    compare: str | None = None
    """KEY or KEY=A,B."""


def spell(value: Any) -> str:
    """A configuration value as it is shown, and typed. A key that a trial lacks has the value null."""
    return value if isinstance(value, str) else orjson.dumps(value, option=orjson.OPT_SORT_KEYS).decode()


def spellings(typed: str) -> list[str]:
    """The values that a user may mean, the likeliest first: 1.0 also means 1, and Python's True means true."""
    try:
        value = orjson.loads({"True": "true", "False": "false", "None": "null"}.get(typed, typed))
        return [typed, spell(int(value) if isinstance(value, float) and value.is_integer() else value)]
    except (orjson.JSONDecodeError, orjson.JSONEncodeError):
        return [typed]


def label(configuration: Mapping[str, Any]) -> str:
    return ", ".join(f"{key}={spell(value)}" for key, value in configuration.items())


def some(names: Sequence[str], most: int = 8) -> str:
    """The first few of many names, for a message."""
    listed = ", ".join(name[:200] for name in names[:most])
    return listed if len(names) <= most else f"{listed} and {len(names) - most:,} more"
