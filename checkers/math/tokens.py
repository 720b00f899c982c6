"""Cuts LaTeX, or math typed as plain text, into tokens with one spelling for each thing."""

import re

from checkers.documents import excerpt
from checkers.errors import Invalid
from checkers.numerals import lowered_powers

_LETTERS = """
    alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi rho sigma tau upsilon phi chi psi omega
    Gamma Delta Theta Lambda Xi Pi Sigma Phi Psi Omega ell hbar
"""
_NAMES = "sin cos tan cot sec csc sinh cosh tanh arcsin arccos arctan arccot exp ln log min max"
GREEK, FUNCTIONS = _LETTERS.split(), _NAMES.split()

_SPELLINGS = {
    "frac": r"\frac \dfrac \tfrac \cfrac",
    "binom": r"\binom \dbinom \tbinom",
    "sqrt": r"\sqrt sqrt √",
    "pi": r"\pi pi π",
    "infinity": r"\infty infinity inf ∞",
    "reals": "\\mathbb{R} \\R \u211d",
    "nothing": r"\emptyset \varnothing ∅",
    "*": "\\times \\cdot \\ast \u00d7 · ⋅",
    "/": r"\div ÷",
    "-": "\u2212 \u2013",
    "^": "**",
    "+-": r"\pm ±",
    "-+": r"\mp ∓",
    "<": r"\lt",
    ">": r"\gt",
    "<=": r"\le \leq \leqslant ≤",
    ">=": r"\ge \geq \geqslant ≥",
    "!=": r"\ne \neq ≠",
    "in": r"\in ∈",
    "cup": "\\cup \u222a",
    "or": r"or \lor",
    ",": "and ;",
    "|": r"\vert \lvert \rvert",
    "%": r"\%",
    "\\langle": "⟨",
    "\\rangle": "⟩",
    "theta": "θ",
    "phi": r"\varphi φ",
    "epsilon": r"\varepsilon",
}
_CANONICAL = {spelling: token for token, spellings in _SPELLINGS.items() for spelling in spellings.split()}
_CANONICAL |= {prefix + name: name for name in GREEK + FUNCTIONS for prefix in ("\\", "")}

_REWRITES = [
    (r"\\\\(?:\[\w+\])?", " \\\\cr "),
    (r"(?<=\d)(?:\{,\}|,\\! ?|\\,)(?=\d{3}(?!\d))", ""),
    (r"\^ ?(?:\\circ|\{ ?\\circ ?\})|\\degree|\\text\{ ?degrees? ?\}|\bdegrees?\b", "°"),
    (r"\\(?:left|right|[bB]igg?[lr]?|displaystyle|q?quad)(?![a-zA-Z])|\\[][(),;:! ]|\\?\$|~", " "),
    (r"\\(?:text|textrm|mathrm|mbox|operatorname)\{ *(or|and|[ei]|" + "|".join(FUNCTIONS) + r") *\}", r" \1 "),
    (r", *(?=(?:and|or)\b)", " "),
    (r"\\(?:mathbf|boldsymbol|boxed)(?=\{)", ""),
    (r"\{([^{}]+)\\over(?![a-z])([^{}]+)\}", r"\\frac{\1}{\2}"),
    (r"\\begin\{array\}\{[clr]+\}", r"\\begin{matrix}"),
    (r"\\end\{array\}", r"\\end{matrix}"),
    (r"(?:(?<=[\d}])|(?<=\\pi)) *(?:\\approx|≈) *-?\d*\.\d+ *$", ""),
    (r"\{([^{}]+)\\choose([^{}]+)\}", r"\\binom{\1}{\2}"),
]
_TOKEN = re.compile(
    r"\d*\.\d*\\overline(?:\{\d+\}|\d)|(?:\d*\.\d+|\b1)e[-+]?\d+|\d+(?:E[-+]?|e)\d+|\d*\.\d+(?:E[-+]?\d+)?|\d+"
    r"|\\(?:text|textrm|mathrm|mbox)\{[^{}]*\}(?:\^\{?\d\}?)?|\\(?:begin|end|mathbb)\{\w+\}"
    r"|[a-zA-Z]\((?:[a-zA-Z]|-?\d+)(?:, ?(?:[a-zA-Z]|-?\d+))*\)(?= *=)"
    r"|\\[a-zA-Z]+|\\.|[a-zA-Z]+|<=|>=|(?<= )!=|\*\*|!!|\S",
    re.A,
)
_GROUPED = re.compile(r"[1-9]\d{0,2}(?:,\d{3})+(?!\d|,\d)(?:\.\d+)?", re.A)
_LONGEST_PRODUCT = 3


def tokenize(text: str) -> list[str]:
    """A comma between digits groups thousands outside brackets, and parts items inside them."""
    text = lowered_powers(text)
    for pattern, replacement in _REWRITES:
        text = re.sub(pattern, replacement, text)
    tokens: list[str] = []
    position = depth = 0
    while match := _TOKEN.search(text, position):
        match = (not depth and _GROUPED.match(text, match.start())) or match
        word, position = match[0], match.end()
        depth += (word in ("(", "[", "\\{", "\\langle")) - (word in (")", "]", "\\}", "\\rangle"))
        if word in _CANONICAL:
            tokens.append(_CANONICAL[word])
        elif word.isalpha():
            if len(word) > _LONGEST_PRODUCT and list(word) != sorted(set(word)):
                raise Invalid(f"The formula holds the word {excerpt(word)}. Give the formula alone.")
            tokens += word
        else:
            tokens.append(word.replace(",", "") if word[0].isdigit() else word)
    return tokens
