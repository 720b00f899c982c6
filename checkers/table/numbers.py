"""Reads a column of numbers."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from checkers.table.table import Table, Text, first, trimmed

Floats = NDArray[np.float64]

LARGEST = 1e100
"""Squares of such numbers can still be summed."""

NUMBER = r"^[+-]?(([1-9]\d{{0,2}}([{group}]\d{{3}})+|\d+)([{point}]\d*)?|[{point}]\d+)([eE][+-]?\d+)?$"


def read_numbers(table: Table, name: str) -> Floats:
    try:
        values: Floats = table[name].cast(pa.float64()).to_numpy()
    except pa.ArrowInvalid:
        values = _plainly_spelled(table, name).cast(pa.float64()).to_numpy()
    if not np.abs(values).max() <= LARGEST:
        raise table.fault(name, first(~(np.abs(values) <= LARGEST)), f"is not a finite number within ±{LARGEST:g}")
    return values


def _plainly_spelled(table: Table, name: str) -> Text:
    """The column without padding or grouping, and with decimal points. All of it must follow one convention."""
    column = pc.replace_substring(trimmed(table[name]), "\N{MINUS SIGN}", "-")
    fits_point = np.asarray(pc.match_substring_regex(column, NUMBER.format(group=",", point=".")))
    fits_comma = np.asarray(pc.match_substring_regex(column, NUMBER.format(group=".", point=",")))
    if not (either := fits_point | fits_comma).all():
        raise table.fault(name, first(~either), "is not a finite number")
    if fits_point.all():
        if fits_comma.all() and (commas := np.asarray(pc.match_substring(column, ","))).any():
            raise table.fault(name, first(commas), "is ambiguous. Write a decimal point, and no grouping commas")
        return pc.replace_substring(column, ",", "")
    if not fits_comma.all():
        raise table.fault(name, first(~fits_point), "has a decimal comma among decimal points. Write points throughout")
    return pc.replace_substring(pc.replace_substring(column, ".", ""), ",", ".")
