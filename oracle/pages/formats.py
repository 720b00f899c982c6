"""Figures as people read them. Each function gives a dash for None."""

from datetime import UTC, datetime

__all__ = ["count", "duration", "number", "percent", "usd", "utc"]

MISSING = "\N{EN DASH}"


def count(value: float | None) -> str:
    return MISSING if value is None else f"{value:,.0f}"


def number(value: float | None) -> str:
    """Three decimals, or three digits where those would hide a small value or stretch a large one."""
    if value is None:
        return MISSING
    if abs(value) < 1e-12:  # What rounding leaves of a zero.
        return "0.000"
    if not 0.001 <= abs(value) < 1e9:
        return f"{value:.3g}"
    return f"{value:.3f}" if abs(value) < 100 else f"{value:,.1f}"


def percent(share: float | None) -> str:
    if share is None:
        return MISSING
    if 0 < share < 0.0005:
        return "<0.1%"
    return ">99.9%" if 0.9995 <= share < 1 else f"{share:z.1%}"


def usd(value: float | None) -> str:
    if value is None:
        return MISSING
    return f"${value:.2g}" if 0 < value < 0.1 or value >= 1e12 else f"${value:,.2f}"


def duration(seconds: float | None) -> str:
    if seconds is None:
        return MISSING
    for unit, size in (("d", 86400), ("h", 3600), ("min", 60)):
        if 2 * size <= seconds < 1e12:
            return f"{seconds / size:,.1f} {unit}"
    return f"{seconds:.3g} s"


def utc(seconds: float | None) -> str:
    return MISSING if seconds is None else datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%d %H:%M:%S UTC")
