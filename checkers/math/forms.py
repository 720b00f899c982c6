"""What a formula is read as: a SymPy expression, or one of these around expressions."""

from dataclasses import dataclass
from typing import Any

Value = Any  # SymPy ships no type annotations


@dataclass(frozen=True)
class Group:
    """Items in brackets such as `()`, `[)` and `{}`, or joined by `,`, `or`, `:` or `cup`, or a `matrix` of rows."""

    kind: str
    items: tuple[Value, ...]


@dataclass(frozen=True)
class Relation:
    """Terms with a sign between each two: `=`, `!=`, `<`, `<=`, `>`, `>=` or `in`."""

    signs: tuple[str, ...]
    terms: tuple[Value, ...]


@dataclass(frozen=True)
class Quantity:
    """An amount with `°`, `%`, a base such as `_8`, or the words of a unit."""

    amount: Value
    unit: str


REFUSALS = (ArithmeticError, AttributeError, LookupError, NotImplementedError, TypeError, ValueError)
"""SymPy has no one exception for an argument that makes no sense, such as the double factorial of i."""
