"""Builds SymPy objects straight from tokens. No text reaches `sympify` or `eval`, and no token is skipped."""

import re
from collections.abc import Callable
from fractions import Fraction

import sympy  # type: ignore[import-untyped]  # it ships no annotations

from checkers.documents import excerpt
from checkers.errors import Invalid
from checkers.math.forms import REFUSALS, Group, Quantity, Relation, Value
from checkers.math.tokens import FUNCTIONS, GREEK, tokenize
from checkers.numerals import read_numeral

MAX_BITS = 1_000_000
MAX_FACTORIAL = 20_000

_CONSTANTS = {"pi": sympy.pi, "e": sympy.E, "i": sympy.I, "infinity": sympy.oo}
_SETS = {"reals": Group("()", (-sympy.oo, sympy.oo)), "nothing": Group("{}", ())}
_ROUNDINGS = {"\\lfloor": ("\\rfloor", sympy.floor), "\\lceil": ("\\rceil", sympy.ceiling)}
_RENAMED = {"ln": "log", "min": "Min", "max": "Max"}
_SIGNS = ("=", "!=", "<", "<=", ">", ">=", "in")
_OPENERS = {"(", "{", "frac", "binom", "sqrt", *_CONSTANTS, *_ROUNDINGS, *GREEK, *FUNCTIONS}
_MATRIX = re.compile(r"\\begin\{([pb]?matrix)\}")
_TEXT = re.compile(r"\\(?:text|textrm|mathrm|mbox)\{(.*?)\}(.*)", re.S)
_REPEATING = re.compile(r"(\d*)\.(\d*)\\overline\{?(\d+)\}?")
_TOO_LARGE = "The formula holds a number that is too large to evaluate."


def read_formula(text: str) -> Value:
    reader = _Reader(tokenize(text))
    try:
        return reader.whole()
    except RecursionError:
        raise Invalid("The formula is nested too deeply.") from None
    except REFUSALS:
        raise Invalid("The formula has no defined value.") from None


class _Reader:
    """Recursive descent, from the loosest binding to the tightest."""

    def __init__(self, tokens: list[str]) -> None:
        self._tokens, self._position = tokens, 0
        self._plus_minus, self._plus_minuses = 1, 0
        self._in_bars = self._in_function = False

    def whole(self) -> Value:
        items = self._items()
        self._expect("")
        return items[0] if len(items) == 1 else Group("or" if "or" in self._tokens else ",", items)

    def _items(self) -> tuple[Value, ...]:
        """An item with ± is read twice, once with each sign."""
        items: list[Value] = []
        while not items or self._take(",", "or"):
            start, seen = self._position, self._plus_minuses
            items.append(self._relation())
            if self._plus_minuses > seen:
                self._position, self._plus_minus = start, -1
                items.append(self._relation())
                self._plus_minus, self._plus_minuses = 1, seen
        return tuple(items)

    def _relation(self) -> Value:
        signs, terms = [], [self._term()]
        while sign := self._take(*_SIGNS):
            signs.append(sign)
            terms.append(self._term())
        return Relation(tuple(signs), tuple(terms)) if signs else terms[0]

    def _term(self) -> Value:
        first = self._quantity()
        joint = self._take("cup", ":")
        return Group(joint, (first, *self._separated(self._quantity, joint))) if joint else first

    def _quantity(self) -> Value:
        amount = self._sum()
        if isinstance(amount, sympy.Expr) and amount.has(sympy.nan, sympy.zoo, sympy.AccumBounds):
            raise ValueError
        if unit := self._take("°", "%"):
            return Quantity(_scalar(amount), unit)
        if self._take("_"):
            return Quantity(_scalar(amount), "_" + self._subscript())
        if words := _TEXT.fullmatch(self._peek()):
            self._next()
            return Quantity(_scalar(amount), re.sub(r"[\s{}]", "", words[1] + words[2]))
        return amount

    def _sum(self) -> Value:
        total = self._product()
        while self._peek() in ("+", "-", "+-", "-+"):
            total = _scalar(total) + _scalar(self._product())
        return total

    def _product(self) -> Value:
        total = self._signed(self._power)
        while (sign := self._take("*", "/")) or self._at_factor():
            factor = _scalar(self._signed(self._power))
            total = _scalar(total) / factor if sign == "/" else _scalar(total) * factor
        return total

    def _signed(self, read: Callable[[], Value]) -> Value:
        if not (sign := self._take("+", "-", "+-", "-+")):
            return read()
        self._plus_minuses += len(sign) - 1
        factor = (1 if sign[0] == "+" else -1) * (self._plus_minus if len(sign) == 2 else 1)
        return factor * _scalar(self._signed(read))

    def _power(self) -> Value:
        base = self._mixed_number() or self._atom()
        while mark := self._take("!", "!!"):
            base = (sympy.factorial if mark == "!" else sympy.factorial2)(_modest(base))
        if self._in_function and self._take("°"):
            return _scalar(base) * sympy.pi / 180
        return _raised(_scalar(base), self._exponent()) if self._take("^") else base

    def _exponent(self) -> Value:
        exponent = _scalar(self._signed(self._atom))
        return _raised(exponent, self._exponent()) if self._take("^") else exponent

    def _mixed_number(self) -> Value:
        """An integer before a proper fraction of integers, as in 2\\frac{1}{3} and 2 1/3."""
        ahead = " ".join(self._tokens[self._position : self._position + 8])
        mixed = re.match(r"(\d+) (?:frac \{ (\d+) \} \{ (\d+) \}|frac (\d)(\d)\b|(\d+) / (\d+)(?!\S))(?! \^)", ahead)
        whole, top, bottom = map(int, filter(None, mixed.groups())) if mixed else (0, 0, 0)
        if not mixed or not 0 < top < bottom:
            return None
        self._position += len(mixed[0].split())
        return whole + sympy.Rational(top, bottom)

    def _atom(self) -> Value:
        token = self._next()
        if _is_number(token):
            return _number(token)
        if token in ("(", "[", "\\langle"):
            return self._bracketed(token)
        if token == "{":
            return self._closed_by("}")
        if token == "\\{":
            items = () if self._peek() == "\\}" else self._items()
            self._expect("\\}")
            return Group("{}", items)
        if token == "|":
            return sympy.Abs(self._closed_by("|"))
        if token in _ROUNDINGS:
            closing, rounding = _ROUNDINGS[token]
            return rounding(self._closed_by(closing))
        if token == "frac":
            return self._argument() / self._argument()
        if token == "binom":
            return sympy.binomial(self._argument(), _modest(self._argument()))
        if token == "sqrt":
            return self._root()
        if token in FUNCTIONS:
            return self._function(token)
        if matrix := _MATRIX.fullmatch(token):
            return self._matrix(f"\\end{{{matrix[1]}}}")
        if token in _SETS:
            return _SETS[token]
        if token in _CONSTANTS and self._peek() != "_":
            return _CONSTANTS[token]
        if token in GREEK or (token[:1].isalpha() and (len(token) == 1 or token.endswith(")"))):
            return sympy.Symbol(f"{token}_{self._subscript()}" if self._take("_") else token, real=True)
        raise _unexpected(token)

    def _bracketed(self, opening: str) -> Value:
        outside, self._in_bars = self._in_bars, False
        items = self._separated(self._relation, ",")
        self._in_bars = outside
        kind = "()" if opening == "\\langle" and self._expect("\\rangle") else opening + self._expect(")", "]")
        if len(items) != 2 and kind not in ("()", "[]"):
            raise _unexpected(kind[1])
        return items[0] if len(items) == 1 else Group(kind, items)

    def _closed_by(self, closing: str) -> Value:
        outside, self._in_bars = self._in_bars, closing == "|"
        inner = _scalar(self._sum())
        self._in_bars = outside
        self._expect(closing)
        return inner

    def _argument(self) -> Value:
        """As in TeX, \\frac12 takes one digit at a time."""
        if (token := self._peek()).isdigit() and len(token) > 1:
            self._tokens[self._position : self._position + 1] = token[0], token[1:]
        return _scalar(self._atom())

    def _root(self) -> Value:
        degree = self._closed_by("]") if self._take("[") else sympy.Integer(2)
        radicand = _scalar(self._atom())
        if degree.is_odd and radicand.is_negative:
            return -_raised(-radicand, 1 / degree)
        return _raised(radicand, 1 / degree)

    def _function(self, name: str) -> Value:
        base = self._argument() if name == "log" and self._take("_") else 10
        power = self._exponent() if self._take("^") else sympy.S.One
        if power == -1 and f"arc{name}" in FUNCTIONS:
            name, power = f"arc{name}", sympy.S.One
        outside, self._in_function = self._in_function, True
        enclosed = self._peek() in ("(", "{")
        argument = self._atom() if enclosed else self._signed(self._power)
        while not enclosed and self._at_factor() and self._peek() not in (*FUNCTIONS, "("):
            argument = _scalar(argument) * _scalar(self._power())
        self._in_function = outside
        several = isinstance(argument, Group) and name in ("min", "max")
        arguments = [_scalar(each) for each in (argument.items if several else [argument])]
        function = getattr(sympy, _RENAMED.get(name, name.replace("arc", "a")))
        return _raised(function(*arguments, base) if name == "log" else function(*arguments), power)

    def _matrix(self, end: str) -> Group:
        rows = []
        while not self._take(end):
            rows.append(Group("()", self._separated(self._quantity, "&")))
            if self._peek() != end:
                self._expect("\\cr")
        return Group("matrix", tuple(rows))

    def _subscript(self) -> str:
        if not self._take("{"):
            return self._next() or self._expect("{")
        parts = []
        while not self._take("}"):
            parts.append(self._next() or self._expect("}"))
        return "".join(parts)

    def _separated(self, read: Callable[[], Value], separator: str) -> tuple[Value, ...]:
        items = [read()]
        while self._take(separator):
            items.append(read())
        return tuple(items)

    def _at_factor(self) -> bool:
        """Whether a product goes on without a sign. Two numbers in a row are no product."""
        token = self._peek()
        if _is_number(token):
            return self._tokens[self._position - 1] in (")", "}", "!")
        return token in _OPENERS or (len(token) == 1 and token.isalpha()) or (token == "|" and not self._in_bars)

    def _peek(self) -> str:
        return self._tokens[self._position] if self._position < len(self._tokens) else ""

    def _next(self) -> str:
        token = self._peek()
        self._position += bool(token)
        return token

    def _take(self, *tokens: str) -> str:
        return self._next() if self._peek() in tokens else ""

    def _expect(self, *tokens: str) -> str:
        if self._peek() not in tokens:
            raise _unexpected(self._peek())
        return self._next()


def _unexpected(token: str) -> Invalid:
    fault = f"{excerpt(token)} is not expected there" if token else "it ends too early"
    return Invalid(f"The answer can't be read as LaTeX math: {fault}. Give one formula alone, in \\boxed{{}}.")


def _is_number(token: str) -> bool:
    return (token.isascii() and token.lstrip(".")[:1].isdigit()) or bool(_REPEATING.fullmatch(token))


def _number(token: str) -> Value:
    if repeating := _REPEATING.fullmatch(token):
        whole, once, period = repeating.groups()
        return (int(whole + once or 0) + sympy.Rational(int(period), 10 ** len(period) - 1)) / 10 ** len(once)
    if (number := read_numeral(token)) is None:
        raise _unexpected(token)
    return sympy.Rational(*Fraction(number).as_integer_ratio())


def _scalar(value: Value) -> Value:
    if not isinstance(value, sympy.Expr):
        raise Invalid("The formula calculates with a tuple, set, matrix or unit. Write the result out.")
    return value


def _modest(value: Value) -> Value:
    if _scalar(value).is_Rational and abs(value) > MAX_FACTORIAL:
        raise Invalid(_TOO_LARGE)
    return value


def _raised(base: Value, exponent: Value) -> Value:
    if exponent.is_number and exponent.is_finite and base not in (0, 1, -1):
        bits = max((max(abs(part.p), part.q).bit_length() for part in base.atoms(sympy.Rational)), default=1)
        if abs(exponent.evalf()) * bits > MAX_BITS:
            raise Invalid(_TOO_LARGE)
    return base**exponent
