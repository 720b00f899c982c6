import builtins
import importlib.util

import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st

from checkers import BrokenTask, TaskFiles, build
from tests.support.verdicts import verdict

SAME = r"""
    \frac{1}{2} ~ 0.5 ~ 1/2 ~ \dfrac12 ~ 2^{-1} ~ 50\% ~ \frac{1}{2} = 0.5 ~ x = \tfrac{2}{4} ~ \sin 30^\circ
    6 ~ 2(3) ~ 3! ~ \binom{4}{2} ~ {4 \choose 2} ~ \sqrt{36} ~ |-6| ~ \lfloor 2\pi \rfloor ~ 06
    \frac{7}{3} ~ 2\frac{1}{3} ~ 2 1/3 ~ 2\frac13 ~ 2.\overline{3}
    -\frac{7}{3} ~ -2\frac{1}{3} ~ \frac{-7}{3}
    1024 ~ 2^10 ~ 2**10 ~ 1,024 ~ 1{,}024 ~ 1,\!024 ~ \$1024.00 ~ 1.024e3 ~ 1.024 \times 10^3 ~ 2¹⁰
    512 ~ 2^3^2 ~ 2^{3^2}
    -2 ~ \sqrt[3]{-8} ~ \log_2 \frac14 ~ \log 0.01 ~ -\sqrt2^2
    \frac{\sqrt{2}}{2} ~ \frac{1}{\sqrt 2} ~ sqrt(2)/2 ~ \cos\frac{\pi}{4} ~ √2/2
    \sqrt{2}+\sqrt{3} ~ \sqrt{5+2\sqrt{6}}
    \frac{\pi}{4} ~ \arctan\frac12 + \arctan\frac13 ~ \tan^{-1} 1 ~ π/4
    0 ~ \ln 6 - \ln 2 - \ln 3 ~ e^{i\pi} + 1 ~ \cos^2 1 + \sin^2 1 - 1
    2e-1 ~ -1 + 2\mathrm{e}
    3+4i ~ (2+i)^2 ~ 4i + 3
    x^2+2x+1 ~ (x+1)^2 ~ (1+x)(x+1) ~ x(x+2)+1 ~ f(x) = \left(x+1\right)^{2}
    \sin 2x ~ 2\sin x\cos x ~ 2\sin(x)\cos(x)
    (2n)!! ~ (n+n)!!
    n!!(n+1) ~ n!!n + n!!
    |x| ~ \sqrt{x^2}
    a_1 b_{12} ~ b_{12}a_{1}
    2a+5b=9 ~ 9=5b+2a ~ 4a+10b-18=0 ~ a = \frac{9-5b}{2}
    y=2x+1 ~ 2x+1 ~ y-1=2x
    x=5 ~ 5 ~ \{5\}
    3 ~ AB=3 ~ f(2)=3 ~ P(A)=3 ~ g(-1, y) = 3 ~ \{3\}
    \{3\} ~ 3 ~ x=3
    2,3 ~ x_1=2, x_2=3 ~ x_1=3 \text{ or } x_2=2
    (3,2) ~ x=3, y=2
    (x,y)=(3,2) ~ x=3, y=2 ~ y=2, x=3
    (2,3) ~ x>2 \text{ and } x<3
    x=1, y=2 ~ y=2 \text{ and } x=1
    1+\sqrt2, 1-\sqrt2 ~ 1\pm\sqrt2 ~ x = 1 \mp \sqrt{2} ~ \{1-\sqrt2, 1+\sqrt2\}
    -2, 3 ~ 3,-2 ~ x=3 \text{ or } x=-2 ~ 3, and -2 ~ x = 3, -2 ~ \(3\), \(-2\)
    (1,\frac12) ~ \left( 1, 0.5 \right) ~ (x,y)=(1,1/2) ~ \begin{pmatrix}1\\ 0.5\end{pmatrix}
    (1,200) ~ (1, 200)
    [2,5) ~ 2\le x<5 ~ 5>x\geq 2 ~ x\in[2,5) ~ [2,3]\cup(3,5)
    x>2 ~ 2<x ~ (2,\infty) ~ -x<-2 ~ (2,+∞)
    (-\infty,0)\cup(0,\infty) ~ (0,\infty)\cup(-\infty,0) ~ x\ne0 ~ x<0 \text{ or } x>0
    \mathbb{R} ~ (-\infty,\infty)
    \emptyset ~ \{\}
    \begin{pmatrix}1&2\\3&4\end{pmatrix} ~ \begin{bmatrix} 1 & 2 \\ 3 & 2^2 \\ \end{bmatrix}
    90^\circ ~ 90 ~ 90° ~ 90^{\circ} ~ 90 \text{ degrees}
    90 ~ 90^\circ
    15\text{ cm}^2 ~ 15 ~ 15\,\mathrm{cm}^{2}
    52_8 ~ 52_{8} ~ 52
    \text{Evelyn} ~ Evelyn ~ \textbf{evelyn}
    \text{(C)} ~ C ~ (C)
    2^{20000} ~ 4^{10000}
"""
DIFFERENT = r"""
    5 ~ 2(3) ~ -5 ~ 5, 6 ~ 5 \text{ or } 6 ~ \pm 5 ~ 5 = 6 ~ x > 5 ~ 5\text{ million} ~ 5\text{ cents} ~ 5_8
    \frac13 ~ 0.333333333333333333333333 ~ \frac13 + 10^{-900}
    \pi ~ 3.14159265358979323846264338327950288419716939937510 ~ \pi + e^{-5000}
    \sqrt{2}+\sqrt{3} ~ \sqrt{5+2\sqrt{6}} + 10^{-300}
    0 ~ e^{-5000} ~ x ~ 0 = 0x + 1
    \infty ~ -\infty ~ 10^{100}
    x ~ X ~ |x| ~ \sqrt{x^2} ~ y
    100-x ~ |x-100|
    2a+5b=9 ~ 7a-b=9 ~ 9 ~ 0=0 ~ 2a+5b\le9 ~ a=a
    x=5 ~ y=5 ~ x^2=25 ~ x(x-5)=0
    x=1, y=2 ~ x=2, y=1 ~ 2, 1
    (1,2) ~ (2,1) ~ [1,2] ~ (1,2] ~ \{1,2\} ~ 1,2 ~ (1,2,3)
    (2,1) ~ (3,1) ~ \emptyset
    1,2 ~ 1 ~ 1,2,3 ~ 1,1
    x>2 ~ x\ge2 ~ x<2 ~ -x>-2 ~ y>2 ~ 2 ~ [2,\infty)
    x<0 \text{ or } x>1 ~ x<0 \text{ and } x>1
    3 ~ xy=3 ~ AB=4 ~ \{3,4\}
    AB=3 ~ CD=3
    2,3 ~ x=2, y=3 ~ x_1=2, y_2=3
    x_1=2, x_2=3 ~ x_1=3, x_2=2
    (3,2) ~ y=3, x=2 ~ x=2, y=3 ~ x=3 \text{ or } y=2 ~ x=3, x=2
    (x,y)=(3,2) ~ a=3, b=2
    \emptyset ~ x<0, x>1
    \frac{\pi}{2} ~ \frac{\pi}{2}^\circ
    4:30 ~ 2:15
    15\text{ cm} ~ 15\text{ m}
    \text{no} ~ on
    \begin{pmatrix}1&2\\3&4\end{pmatrix} ~ \begin{pmatrix}1&3\\2&4\end{pmatrix}
"""


def pairs(table):
    rows = [[cell.strip() for cell in line.split("~")] for line in table.strip().splitlines()]
    return [(reference, answer) for reference, *answers in rows for answer in answers]


def math(answer, **keys):
    checker = build("math", {"answer": answer, **keys}, TaskFiles({}))
    checker.prove()
    return checker


@pytest.mark.parametrize(("reference", "answer"), pairs(SAME))
def test_an_equivalent_formula_passes(reference, answer):
    checker, reply = math(reference), f"So we get $\\boxed{{{answer}}}$."
    assert verdict(checker, reply) == "pass"
    assert list(checker.cells(checker.parse(reply.encode()))) == ["answer"]


@pytest.mark.parametrize(("reference", "answer"), pairs(DIFFERENT))
def test_another_formula_fails(reference, answer):
    assert verdict(math(reference), f"\\boxed{{{answer}}}") == "fail"


@pytest.mark.parametrize(
    "answer",
    [
        *(
            "7 8",
            "7+",
            "7)",
            "\\frac{7}{0}",
            "7 \\approx 8",
            "I think that it is 7",
            "2(1,2)",
            "\\int_0^7 dx",
        ),
        *("9^{9^{9}}", "(10^9)!", "1e99999", "(" * 400 + "7" + ")" * 400, "1+" * 600 + "1", "__import__('os')"),
    ],
)
def test_what_is_no_formula_or_too_large_is_invalid(answer):
    assert verdict(math(7), answer) == "invalid"


def test_a_formula_that_sympy_chokes_on_is_no_error():
    assert verdict(math("x > 17"), r"(\exp((i)!!))!! < -1") == "invalid"


def test_a_tolerance_applies_to_each_constant():
    checker = math(r"(\pi, 1)", abs_tol=0.01)
    assert [verdict(checker, answer) for answer in ("(3.14, 1.01)", "(3.13, 1)")] == ["pass", "fail"]


def test_no_text_is_evaluated_as_python(monkeypatch):
    cases = [(math(reference), answer) for reference, answer in pairs(SAME)]
    expected = [verdict(checker, answer) for checker, answer in cases]  # SymPy's lazy imports happen here
    sympy.core.cache.clear_cache()
    monkeypatch.setattr(builtins, "eval", lambda *_: pytest.fail("eval was called"))
    assert [verdict(checker, answer) for checker, answer in cases] == expected


@pytest.mark.parametrize("answer", ["\frac{1}{2}", "1 +", ""])
def test_a_reference_that_cannot_be_read_is_refused(answer):
    with pytest.raises(BrokenTask, match=r"task\.toml: answer"):
        math(answer)


def test_a_missing_extra_names_the_command_that_installs_it(monkeypatch):
    assert importlib.util.find_spec("sympy")
    monkeypatch.setattr("checkers.math.find_spec", lambda name: None)
    with pytest.raises(BrokenTask, match=r"pip install 'verification-oracle\[math\]'"):
        math(1)


LEAVES = st.sampled_from([*sympy.symbols("x y", real=True), sympy.pi, sympy.sqrt(2), *map(sympy.S, (2, -3, 10))])
EXPRESSIONS = st.recursive(
    LEAVES,
    lambda inner: st.one_of(
        st.builds(sympy.Add, inner, inner),
        st.builds(sympy.Mul, inner, inner),
        st.builds(lambda top, bottom: top / (bottom**2 + 1), inner, inner),
        st.builds(sympy.sin, inner),
        st.builds(sympy.Abs, inner),
    ),
    max_leaves=6,
)


@settings(derandomize=True, deadline=None, max_examples=100)
@given(EXPRESSIONS)
def test_what_sympy_prints_is_read_back(expression):
    checker = math(sympy.latex(expression))
    assert sympy.simplify(checker.parse(sympy.latex(expression).encode()).value - expression) == 0
    assert verdict(checker, sympy.latex(expression + sympy.Rational(1, 10**30))) == "fail"


TOKENS = r"1 2 0 x y i ( ) [ ] { } \{ \} , + - / ^ _ ! = < \in \cup \pm \frac \sqrt \infty \sin \log \max | ° \% : or"


@settings(derandomize=True, deadline=None, max_examples=1000)
@given(st.lists(st.sampled_from(TOKENS.split()), min_size=1, max_size=7).map(" ".join))
def test_any_run_of_tokens_gets_a_verdict_and_none_passes_by_accident(answer):
    for reference in (r"\sqrt{17}", "x > 17", "y = 17x", r"[17, 18) \cup \{19\}"):
        assert verdict(build("math", {"answer": reference}, TaskFiles({})), answer) in ("fail", "invalid")


@pytest.mark.parametrize(
    ("reference", "answer", "expected"),
    [
        (r"3\sqrt{13}", r"3\sqrt{13}\text{ units}", "pass"),
        (r"16\sqrt3", r"16\sqrt{3}\,\text{cm}^2", "pass"),
        (r"\$40", r"40\text{ dollars}", "pass"),
        (r"864 \mbox{ inches}^2", r"864\text{ square inches}", "pass"),
        (r"864 \mbox{ inches}^2", r"864\text{ inches}", "fail"),
        ("25", r"25\%", "pass"),
        ("0.5", r"0.5\%", "fail"),
        (r"25\%", "25", "pass"),
        (r"25\%", "0.25", "pass"),
        ("25%", r"p = \frac14", "pass"),
        (r"(25\%, 150\%)", "(0.25, 1.5)", "pass"),
        (r"25\%", r"0.25\%", "fail"),
        (r"25\%", "2500", "fail"),
        (r"25\%", r"0.25\text{ cm}", "fail"),
        (r"25\%", "(0.25, 1)", "fail"),
        (r"25\text{ cm}", "0.25", "fail"),
        ("25", "0.25", "fail"),
        (r"\frac{14}{3}", r"\frac{14}{3} \approx 4.67", "pass"),
        ("4.67", r"\frac{14}{3} \approx 4.67", "fail"),
        ("0.5", r"{1\over2}", "pass"),
        (r"\begin{pmatrix}1\\2\end{pmatrix}", r"\left[\begin{array}{c}1\\2\end{array}\right]", "pass"),
        (r"\text{June 20}", r"\text{june 20}", "pass"),
        (r"\text{4:30 p.m.}", r"\text{4:30 a.m.}", "fail"),
        ("yes", "Yes", "pass"),
        ("no", "on", "fail"),
    ],
)
def test_answers_are_read_as_models_write_them(reference, answer, expected):
    checker = build("math", {"answer": reference}, TaskFiles({}))
    checker.prove()
    assert verdict(checker, f"\\boxed{{{answer}}}") == expected


def test_the_tolerance_of_a_percentage_is_in_points_however_the_answer_is_written():
    checker = build("math", {"answer": r"25\%", "abs_tol": 1}, TaskFiles({}))
    answers = "25.5", "0.255", "26.5", "0.265", "1"
    assert [verdict(checker, answer) for answer in answers] == ["pass", "pass", "fail", "fail", "fail"]
