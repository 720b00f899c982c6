"""Whether two formulas mean the same."""

from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise

import sympy  # type: ignore[import-untyped]  # it ships no annotations

from checkers.math.forms import REFUSALS, Group, Quantity, Relation, Value
from checkers.math.units import known_unit
from checkers.numerals import Tolerance, exact
from checkers.values import can_pair

DIGITS = 1100  # more than an answer has room to write out

_UNORDERED = ("{}", ",", "or")
_INTERVALS = ("()", "[]", "(]", "[)")
_MIRRORED = {">": "<", ">=": "<=", "<": ">", "<=": ">="}


@dataclass(frozen=True)
class Equivalence:
    tolerance: Tolerance

    def holds(self, expected: Value, actual: Value) -> bool:
        """`x = 5` may stand for `5` and the reverse, but `y = 5` may not stand for `x = 5`."""
        if self._same(expected, actual):
            return True
        names, wanted = _unnamed(expected)
        other_names, given = _unnamed(_in_the_form_of(names, wanted, actual))
        if len(names | other_names) > 1:
            return False
        wanted, given = map(_sole_item, (wanted, given))
        if (wanted is not expected or given is not actual) and self._same(wanted, given):
            return True
        first, second = _real_set(wanted), _real_set(given)
        return first is not None and second is not None and self._same(_pieces(first), _pieces(second))

    def _same(self, expected: Value, actual: Value) -> bool:
        if isinstance(expected, Quantity) or isinstance(actual, Quantity):
            return self._same_quantity(expected, actual)
        if isinstance(expected, Group) and isinstance(actual, Group):
            return self._same_group(expected, actual)
        if isinstance(expected, Relation) and isinstance(actual, Relation):
            first, second = _links(expected), _links(actual)
            return len(first) == len(second) and can_pair(first, second, self._same_link)
        if not (isinstance(expected, sympy.Expr) and isinstance(actual, sympy.Expr)):
            return False
        return self._near(expected, actual) or _equal(expected, actual)

    def _same_quantity(self, expected: Value, actual: Value) -> bool:
        """The reference's unit may be left out. One that it lacks must be known to leave the amount alone.

        `%` is also a hundredth, on either side.
        """
        if not isinstance(actual, Quantity):
            is_share = expected.unit == "%" and isinstance(actual, sympy.Expr)
            return self._same(expected.amount, actual) or (is_share and self._same(expected.amount, actual * 100))
        if isinstance(expected, Quantity):
            wanted, given = (known_unit(side.unit) or side.unit for side in (expected, actual))
            return wanted == given and self._same(expected.amount, actual.amount)
        if actual.unit == "%":
            may_be_percentage = _is_real(expected) and bool(abs(expected) > 1)
            return self._same(expected, actual.amount / 100) or (
                may_be_percentage and self._same(expected, actual.amount)
            )
        in_radians = isinstance(expected, sympy.Expr) and expected.has(sympy.pi)
        harmless = not in_radians if actual.unit == "°" else known_unit(actual.unit)
        return bool(harmless) and self._same(expected, actual.amount)

    def _same_group(self, expected: Group, actual: Group) -> bool:
        expected, actual = _flattened(expected, actual), _flattened(actual, expected)
        if len(expected.items) != len(actual.items):
            return False
        if (expected.kind in _UNORDERED and actual.kind in _UNORDERED) or expected.kind == actual.kind == "cup":
            joined_alike = expected.kind == actual.kind or not any(map(_is_inequality, expected.items))
            return joined_alike and can_pair(list(expected.items), list(actual.items), self._same)
        return expected.kind == actual.kind and all(map(self._same, expected.items, actual.items))

    def _same_link(self, expected: tuple[Value, str, Value], actual: tuple[Value, str, Value]) -> bool:
        """Terms may change sides, and both sides may be scaled (by a positive number, in an inequality)."""
        (left, sign, right), (other_left, other_sign, other_right) = expected, actual
        if sign != other_sign:
            return False
        if self._same(left, other_left) and self._same(right, other_right):
            return True
        if not all(isinstance(side, sympy.Expr) for side in (left, right, other_left, other_right)):
            return False
        if not (left - right).free_symbols:
            return False
        ratio = sympy.simplify((other_left - other_right) / (left - right))
        scales = ratio.is_positive if sign in _MIRRORED else ratio.is_zero is False
        return bool(ratio.is_number and ratio.is_finite and scales)

    def _near(self, expected: Value, actual: Value) -> bool:
        if not (self.tolerance.is_set and all(side.is_number and side.is_finite for side in (expected, actual))):
            return False
        absolute, relative = (sympy.Rational(exact(part)) for part in (self.tolerance.abs_tol, self.tolerance.rel_tol))
        gap = abs(expected - actual)
        return any((margin - gap).evalf(30).is_nonnegative for margin in (absolute, relative * abs(expected)))


def _equal(first: Value, second: Value) -> bool:
    """Constants must agree to DIGITS places. With variables SymPy must prove it, as samples can't."""
    if first == second:
        return True
    difference = first - second
    if difference.has(sympy.nan, sympy.oo, -sympy.oo, sympy.zoo):
        return False
    if not (symbols := sorted(difference.free_symbols, key=str)):
        return _vanishes(difference)
    with suppress(*REFUSALS):  # one sample refutes most wrong answers quickly, if it is defined there
        sample = difference.xreplace({symbol: sympy.Rational(7 + 4 * i, 13) for i, symbol in enumerate(symbols)})
        if not sample.has(sympy.nan, sympy.zoo) and not _vanishes(sample):
            return False
    if sympy.expand(difference) == 0:
        return True
    return bool(sympy.simplify(difference) == 0 or sympy.simplify(difference.rewrite(sympy.exp)) == 0)


def _vanishes(constant: Value) -> bool:
    """A true zero is what shrinks without end as the precision grows."""
    if constant.is_Rational:
        return bool(constant == 0)
    rough = abs(constant.evalf(20))
    if rough.is_Float and rough > 1e-10 and abs(rough - abs(constant.evalf(40))) < rough / 1e10:
        return False
    fine = abs(constant.evalf(DIGITS))
    return bool(fine == 0 or (fine.is_Float and fine * 10 ** (DIGITS - 50) < 1 and fine * 10**500 < (rough or 1)))


def _flattened(group: Group, other: Group) -> Group:
    """A column vector is a tuple when it meets one."""
    if group.kind == "matrix" and other.kind == "()" and all(len(row.items) == 1 for row in group.items):
        return Group("()", tuple(row.items[0] for row in group.items))
    return group


def _is_inequality(value: Value) -> bool:
    return isinstance(value, Relation) and set(value.signs) != {"="}


def _links(relation: Relation) -> list[tuple[Value, str, Value]]:
    return [
        (right, _MIRRORED[sign], left) if sign.startswith(">") else (left, sign, right)
        for sign, (left, right) in zip(relation.signs, pairwise(relation.terms), strict=True)
    ]


def _in_the_form_of(names: set[Value], wanted: Value, actual: Value) -> Value:
    """`x = 2, y = 3` as a tuple, or `x_1 = 2, x_2 = 3` as a list of roots, if the reference is one."""
    if not (isinstance(actual, Group) and actual.kind in (",", "or") and all(map(_is_assignment, actual.items))):
        return actual
    values = dict(item.terms for item in actual.items)
    if len(values) < len(actual.items) or not isinstance(wanted, Group):
        return actual
    if wanted.kind == "()" and actual.kind == ",":
        order = next((name.items for name in names if isinstance(name, Group)), None)
        if order and set(order) == set(values):
            return Group("()", tuple(values[name] for name in order))
        if not names and list(values) == sorted(values, key=str):
            return Group("()", tuple(values.values()))
    stems = {str(name).partition("_")[0] for name in values}
    are_roots = wanted.kind in _UNORDERED and len(stems | set(map(str, names))) == 1
    return Group(actual.kind, tuple(values.values())) if are_roots else actual


def _is_assignment(value: Value) -> bool:
    return isinstance(value, Relation) and value.signs == ("=",) and isinstance(value.terms[0], sympy.Symbol)


def _sole_item(value: Value) -> Value:
    is_single = isinstance(value, Group) and value.kind == "{}" and len(value.items) == 1
    return value.items[0] if is_single and isinstance(value.items[0], sympy.Expr) else value


def _is_segment(value: Value) -> bool:
    """`AB`, which is read as a product."""
    return isinstance(value, sympy.Mul) and all(end.is_Symbol and str(end).isupper() for end in value.args)


def _unnamed(value: Value) -> tuple[set[Value], Value]:
    """The unknowns that a formula speaks of, and the formula without `x =`, `x \\in` and restatements."""
    if isinstance(value, Group) and value.kind in _UNORDERED:
        parts = [_unnamed(item) for item in value.items]
        return set().union(*(names for names, _ in parts)), Group(value.kind, tuple(item for _, item in parts))
    if not isinstance(value, Relation):
        return set(), value
    if set(value.signs) != {"="} and value.signs != ("in",):
        return {term for term in value.terms if isinstance(term, sympy.Symbol)}, value
    name, *rest = value.terms
    named = all(isinstance(part, sympy.Symbol) for part in (name.items if isinstance(name, Group) else [name]))
    named |= _is_segment(name) and _is_real(rest[0].amount if isinstance(rest[0], Quantity) else rest[0])
    stated = rest if named else value.terms
    if named and isinstance(rest[0], sympy.Expr) and name in rest[0].free_symbols:
        return set(), value
    if (named or value.signs != ("in",)) and all(Equivalence(Tolerance())._same(*pair) for pair in pairwise(stated)):
        return {name} if named else set(), stated[-1]
    return set(), value


def _real_set(value: Value) -> Value:
    """The real numbers that intervals or a solved inequality describe, or None."""
    if isinstance(value, Relation):
        parts = [_half_line(*link) for link in _links(value)]
        return None if None in parts else sympy.Intersection(*parts)
    if not isinstance(value, Group):
        return None
    if value.kind == "cup" or (value.kind == "or" and all(map(_is_inequality, value.items))):
        parts = [_real_set(item) for item in value.items]
        return None if None in parts else sympy.Union(*parts)
    if value.kind == "," and all(map(_is_inequality, value.items)):
        parts = [_real_set(item) for item in value.items]
        return None if None in parts or (common := sympy.Intersection(*parts)).is_empty else common
    if not all(map(_is_real, value.items)):
        return None
    if value.kind in _INTERVALS and len(value.items) == 2 and (value.items[1] - value.items[0]).is_extended_positive:
        opens = (value.kind[0] == "(", value.kind[1] == ")")
        closed_at_infinity = any(
            end.is_infinite and not is_open for end, is_open in zip(value.items, opens, strict=True)
        )
        return None if closed_at_infinity else sympy.Interval(*value.items, *opens)
    return sympy.FiniteSet(*value.items) if value.kind == "{}" else None


def _half_line(left: Value, sign: str, right: Value) -> Value:
    if isinstance(left, sympy.Symbol) and _is_real(right):
        if sign == "!=":
            return sympy.Reals - sympy.FiniteSet(right)
        return sympy.Interval(-sympy.oo, right, True, sign == "<") if sign in _MIRRORED else None
    if isinstance(right, sympy.Symbol) and _is_real(left) and sign in _MIRRORED:
        return sympy.Interval(left, sympy.oo, sign == "<", True)
    return None


def _is_real(value: Value) -> bool:
    return isinstance(value, sympy.Expr) and value.is_number and bool(value.is_extended_real)


def _pieces(reals: Value) -> Group:
    pieces = []
    for part in reals.args if isinstance(reals, sympy.Union) else [reals]:
        if isinstance(part, sympy.Interval):
            pieces.append(Group("[("[bool(part.left_open)] + "])"[bool(part.right_open)], (part.start, part.end)))
        else:
            pieces += part.args
    return Group("cup", tuple(pieces))
