"""Numbers as people and models write them, read exactly and compared within a tolerance."""

import re
from fractions import Fraction
from typing import Annotated

from pydantic import Field

from checkers.base import Options
from checkers.errors import Invalid

MAX_DIGITS = 1000
MAX_EXPONENT = 1000

Exact = int | Fraction
Margin = Annotated[float, Field(ge=0, allow_inf_nan=False, strict=True)]

_SIGNS = str.maketrans("\u2212\u2013\u2044\u00d7\u00b7\u00a0\u2009\u202f~", "--/**    ")
_SUPERSCRIPT = re.compile("[⁺⁻]?[⁰¹²³⁴⁵⁶⁷⁸⁹]+")
_LOWERED = str.maketrans("⁺⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "+-0123456789")
_LATEX = [
    (re.compile(r"\{,\}|,\\! ?"), ","),
    (re.compile(r"\\[,;:! ]|\\displaystyle"), " "),
    (re.compile(r"\\(?:text|textbf|mathrm|mathbf|mbox)\{([^{}]*)\}"), r"\1"),
    (re.compile(r"\\([$%])"), r"\1"),
    (re.compile(r"\\(?:textdollar|pounds|(?:text)?euro|yen)(?![a-z])(?:\{\})?"), "$"),
    (re.compile(r"\\times|\\cdot"), "*"),
    (re.compile(r"\^ ?(?:\\circ|\{\\circ\})"), "°"),
    (re.compile(r"\\approx"), "≈"),
    (re.compile(r"\\[dt]?frac ?(?:\{ ?([^{} ]+) ?\}|(\d)) ?(?:\{ ?([^{} ]+) ?\}|(\d))"), r" \1\2/\3\4 "),
]
_THIN_SPACE = re.compile(r"(?<=\d)(?:\\,|[\u00a0\u2009\u202f])(?=\d{3}(?![\d/]))")
_DECIMAL = r"(?:(?:[1-9]\d{0,2}(?:,\d{3})+|\d+)(?:\.\d*)?|\.\d+)"
_CURRENCY = r"[$£¥฿\u20a0-\u20c0]"
_NUMERAL = re.compile(
    rf"(?P<sign>[-+]?) ?(?:(?:{_CURRENCY}|[A-Z]{{1,2}}\$|USD|EUR|GBP) ?)?(?P<inner_sign>-?)(?:"
    rf"(?:(?P<whole>\d+) (?=\d+/\d))?(?P<top>{_DECIMAL}) ?/ ?(?P<bottom>-?{_DECIMAL})"
    rf"|(?:(?P<digits>{_DECIMAL})(?:[eE](?P<e>[-+]?\d+))?|(?:(?P<factor>{_DECIMAL}) ?[*x] ?)?"
    rf"10\^[{{(]?(?P<power>[-+]?\d+)[}})]?))(?: ?{_CURRENCY})?",
    re.A,
)


class Tolerance(Options):
    """A number passes within `abs_tol` of the reference, or within `rel_tol` times the reference's size."""

    rel_tol: Margin = 0
    abs_tol: Margin = 0

    @property
    def is_set(self) -> bool:
        return bool(self.rel_tol or self.abs_tol)

    def around(self, reference: Exact) -> Exact:
        return max(exact(self.abs_tol), exact(self.rel_tol) * max(reference, -reference))

    def admits(self, reference: Exact, number: Exact) -> bool:
        if not self.is_set:
            return number == reference
        return -(margin := self.around(reference)) <= number - reference <= margin


def exact(number: float) -> Exact:
    """The number as it was written: 0.1 is one tenth."""
    return Fraction(repr(number)) if isinstance(number, float) else number


def cell(number: Exact | float) -> str | float:
    """A float, unless a float can't tell it from its neighbours."""
    return float(number) if -(2**53) <= number <= 2**53 else str(number)


def plain_notation(text: str) -> str:
    """LaTeX and typographic spellings of signs, spaces, powers and fractions, in plain characters."""
    if "\\" in text or "{" in text or not text.isascii():
        text = _THIN_SPACE.sub(",", text)
        for pattern, replacement in _LATEX:
            text = pattern.sub(replacement, text)
        text = lowered_powers(text)
    return " ".join(text.translate(_SIGNS).split())


def lowered_powers(text: str) -> str:
    """10⁻³ as 10^{-3}."""
    return _SUPERSCRIPT.sub(lambda raised: f"^{{{raised[0].translate(_LOWERED)}}}", text)


def read_numeral(text: str) -> Exact | None:
    """The value of a decimal, a fraction or a power of ten in plain notation, or None if it is anything else."""
    if len(text) > MAX_DIGITS:
        if sum(map(str.isdigit, text)) > MAX_DIGITS:
            raise Invalid(f"The number has too many digits. The limit is {MAX_DIGITS:,}.")
        if len(text) > 2 * MAX_DIGITS:
            return None
    numeral = _NUMERAL.fullmatch(text)
    if not numeral or (numeral["sign"] and numeral["inner_sign"] and not numeral["top"]):
        return None
    if numeral["top"]:
        if not (bottom := _decimal(numeral["bottom"])):
            return None
        value: Exact = int(numeral["whole"] or 0) + Fraction(_decimal(numeral["top"]), bottom)
    else:
        value = _decimal(numeral["digits"] or numeral["factor"] or "1")
        if exponent := int(numeral["e"] or numeral["power"] or 0):
            if abs(exponent) > MAX_EXPONENT:
                raise Invalid(f"The number's exponent is past the limit of {MAX_EXPONENT:,}.")
            value *= Fraction(10) ** exponent
    return -value if (numeral["sign"] == "-") != bool(numeral["inner_sign"]) else value


def _decimal(digits: str) -> Exact:
    whole, _, decimals = digits.replace(",", "").partition(".")
    return Fraction(int(whole + decimals), 10 ** len(decimals)) if decimals.strip("0") else int(whole or 0)
