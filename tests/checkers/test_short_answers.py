from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from checkers import BrokenTask, Invalid, Overrun, TaskFiles, build
from tests.support.shared import shared_lines
from tests.support.verdicts import verdict

PLANETS = ["Mercury", "Venus", "Mars", "Jupiter"]


def short(name, **keys):
    checker = build(name, keys, TaskFiles({}))
    checker.prove()
    return checker


@pytest.mark.parametrize(
    "reply",
    [
        "18",
        "\ufeff 18.\r\n",
        "**18**",
        "So she makes $\\boxed{18}$ a day.",
        "\\[\n\\boxed{\\$18.00}\n\\]",
        "\\boxed{\\boxed{18}}",
        "\\boxed{\\text{18}}",
        "\\boxed{18 \\text{ dollars}}",
        "\\boxed{ANSWER: 18}",
        "I must use \\boxed{}. It is \\boxed{18}, in \\boxed{} as asked.",
        "9 * 2\nANSWER: 18",
        "9 * 2\r\nANSWER: 18\r\nThanks for asking.",
        "9 * 2 is easy. Answer: 18",
        "**Answer:** 18",
        "**Answer**: 18",
        "**Final Answer: 18**",
        "**Final Answer: 18.**",
        "### Final answer:\n\n$$\n18\n$$\n",
        "#### Step 1\n9 * 2\n#### Final Answer\n18",
        "ANSWER: \\boxed{18}",
        "ANSWER: x = 18",
        "ANSWER: `18`",
        "ANSWER: (18)",
        "ANSWER: **$18**.",
        "Final Answer: The final answer is $18$. I hope it is correct.",
        "9 * 2\nThe final answer is 18.",
        "9 * 2 = 18, so the answer is **18**.",
        "Here is my answer: 18",
        "9 * 2\n#### 18",
        "<think>ANSWER: 7</think>\n<answer>\n18\n</answer>",
        "I use <answer> tags. <answer>18</answer>",
        "<answer>Answer: 18</answer>",
        "<answer>18",
        "\\boxed{17}. Wait, I dropped one: \\boxed{18}",
        "ANSWER: 17\nNo, that is a slip.\nANSWER: 18",
        "\\boxed{18}\nANSWER: 18",
        "\\boxed{18}\n#### Verification\nLet me check the answer: 9 * 2",
        "\\boxed{\\frac{36}{2}}\nANSWER: 18",
        "**Answer:** She makes \\boxed{18} a day.",
        "ANSWER:\n- **18** dollars",
        "**Final Answer:**\nANSWER: 18",
        "9 * 2\rANSWER: 18\rThanks.",
        "Answer: Let us take it step by step.\nANSWER: 18",
        "That is 36/2, or \\boxed{18}.",
    ],
)
def test_the_candidate_is_found_as_models_write_it(reply):
    assert verdict(short("number", answer=18), reply) == "pass"
    assert verdict(short("number", answer=17), reply) == "fail"


@pytest.mark.parametrize(
    "reply",
    [
        "",
        "17 or 18",
        "ANSWER: 17, 18",
        "ANSWER: 17 18",
        "ANSWER:\n- 18\n- 17",
        "ANSWER: 18 or more",
        "ANSWER: 18\nor 17",
        "ANSWER: 18 million",
        "ANSWER: 18 cents",
        "ANSWER: 18!",
        "ANSWER: 18...",
        "ANSWER: <18",
        "ANSWER: not 18",
        "ANSWER: 17\nANSWER: 18",
        "\\boxed{17} or \\boxed{18}",
        "\\boxed{17}\\boxed{18}",
        "\\boxed{17} \\boxed{18} \\boxed{18}",
        "ANSWER: 17 or ANSWER: 18",
        "\\boxed{17}, or\nANSWER: 18",
        "-\\boxed{18}",
        "$x = \\boxed{17}$ and $x = \\boxed{18}$",
        "\\boxed{17} if it rains, otherwise \\boxed{18}",
        "$\\boxed{18}$ or 17",
        "17 or $\\boxed{18}$",
        "It is not \\boxed{18}",
        "<answer>17</answer><answer>18</answer>",
        "\\boxed{1 + \\boxed{18}}",
        "\\boxed{18}. No, it must be \\boxed{1",
        "\\boxed{18",
        "I doubt that the answer is 18",
        "The answer is 17. Or the answer is 18.",
        "A wrong answer: 18",
        "She sold 18 eggs.",
        "1,8",
        "18/0",
        "nan",
        "1_8",
        "--18",
    ],
)
def test_a_hedged_or_unclear_reply_is_invalid(reply):
    assert verdict(short("number", answer=18), reply) == "invalid"


@pytest.mark.parametrize(
    ("answer", "reply", "expected"),
    [
        ("4,150", "$4150.00", "pass"),
        (1234567, "1{,}234{,}567", "pass"),
        (1234567, "1\\,234\\,567", "pass"),
        (1234567, "1\u202f234\u202f567", "pass"),
        (-5, "\u22125", "pass"),
        (-5, "-$5", "pass"),
        (-5, "$-5", "pass"),
        (-5, "5", "fail"),
        (5, "ANSWER: -5", "fail"),
        (0.5, "\\dfrac{1}{2}", "pass"),
        (0.5, "$\\frac12$", "pass"),
        (-0.5, "-\\frac{1}{2}", "pass"),
        (-0.5, "\\frac{-1}{2}", "pass"),
        (0.5, "-\\frac{-1}{2}", "pass"),
        (-1.5, "-1\\frac{1}{2}", "pass"),
        (1.5, "1 1/2", "pass"),
        (1.5, "2\\frac{-1}{2}", "invalid"),
        (0.5, ".50", "pass"),
        (0.5, "50\\%", "pass"),
        (0.5, "0.5%", "fail"),
        ("50%", "50", "pass"),
        ("50%", "**50** percent", "pass"),
        ("1/3", "0.3333333333333333", "fail"),
        (0.1, "1e-1", "pass"),
        (0.0012, "1.2 \\times 10^{-3}", "pass"),
        (0.0012, "1.2\u00d710⁻³", "pass"),
        (102, "10²", "fail"),
        (123, "0,123", "invalid"),
        ("12345678901234567", "12345678901234568", "fail"),
        (1, "1e999999999", "invalid"),
        (1, "7" * 6000, "invalid"),
    ],
)
def test_numbers_compare_by_exact_value(answer, reply, expected):
    assert verdict(short("number", answer=answer), reply) == expected


def test_only_a_declared_unit_is_accepted():
    checker = short("number", answer=5, unit=["km", "kilometres"])
    replies = ["5", "5km", "\\boxed{5\\,\\text{km}}", "$5$ kilometres", "6 km", "5 m"]
    assert [verdict(checker, reply) for reply in replies] == ["pass"] * 4 + ["fail", "invalid"]


@pytest.mark.parametrize("tolerance", [{"abs_tol": 0.1}, {"rel_tol": 0.1}, {"abs_tol": 0.1, "rel_tol": 0.01}])
def test_a_tolerance_includes_its_edge_and_no_more(tolerance):
    checker = short("number", answer=-1, **tolerance)
    assert [verdict(checker, x) for x in ("-1.1", "-0.9", "-1.1000000000000000001")] == ["pass", "pass", "fail"]


@settings(derandomize=True, deadline=None)
@given(st.integers(-(10**30), 10**30), st.integers(1, 10**6))
def test_every_spelling_of_a_fraction_has_its_value(top, bottom):
    checker = build("number", {"answer": 1}, TaskFiles({}))
    for reply in (f"{top:,}/{bottom}", f"\\boxed{{\\frac{{{top}}}{{{bottom}}}}}"):
        assert checker.parse(reply.encode()).value == Fraction(top, bottom)


@pytest.mark.parametrize(
    ("answer", "reply", "expected"),
    [
        ("New York", "ANSWER: **new   york**.", "pass"),
        ("New York", '"New York"', "pass"),
        ("Zoë's café", "Zoe\u0308\u2019s cafe\u0301", "pass"),
        ("U.S.", "\\boxed{\\text{U.S.}}", "pass"),
        ("__init__", "`__init__`", "pass"),
        ("__init__", "init", "fail"),
        ("[0, 1]", "(0, 1)", "fail"),
        ("a) or (b", "(a) or (b)", "fail"),
        ("C#", "C", "fail"),
        ("102", "10²", "fail"),
        ("Paris", "Paris, I think", "fail"),
        (["teal", "cyan"], "teal or cyan", "fail"),
        ("Paris", " \n", "invalid"),
        ("Paris", "Paris".encode("utf-16"), "invalid"),
    ],
)
def test_a_text_must_equal_an_accepted_one(answer, reply, expected):
    assert verdict(short("text", answer=answer), reply) == expected


def test_case_matters_when_the_task_says_so():
    assert verdict(short("text", answer="Co", case_sensitive=True), "CO") == "fail"


@pytest.mark.parametrize("options", [list("ABCD"), PLANETS, dict(zip("ABCD", PLANETS, strict=True))])
def test_a_choice_is_read_in_its_usual_forms(options):
    checker = short("choice", answer="C", options=options)
    chosen = ["C", "c", "(C)", "C.", "C)", "[C]", "Option C", "C) Mars", "(C) Mars.", "**C.** Mars", "C - Mars"]
    chosen += ["C (Mars)", "\\boxed{\\textbf{(C) } Mars}", "The correct answer is **C**.", "Answer: (C)"]
    unclear = ["Cannot tell", "E", "CD", "C, D", "C or D", "C/D", "(C) (D)", "C) or D)", "C. D", "(C) is wrong"]
    unclear += ["C) Mars or D) Jupiter", "C) Mars, maybe Venus", "C) Mars or Venus", "not C", "c) x d) y", "A planet"]
    assert [reply for reply in chosen if verdict(checker, reply) != "pass"] == []
    assert [reply for reply in unclear if verdict(checker, reply) != "invalid"] == []
    assert verdict(checker, "B") == "fail"
    assert checker.feedback == "format"


def test_an_option_is_also_named_by_its_text_which_must_agree_with_the_label():
    checker = short("choice", answer="Mars", options=PLANETS)
    assert [verdict(checker, reply) for reply in ("mars", "Venus", "C) Venus")] == ["pass", "fail", "invalid"]


def test_options_that_look_like_letters_are_not_lettered():
    assert verdict(short("choice", answer="O", options=["B", "A", "AB", "O"]), "D") == "invalid"


def test_options_that_differ_only_in_case_stay_apart():
    checker = short("choice", answer="Co", options=["CO", "Co"])
    assert [verdict(checker, reply) for reply in ("Co", "CO", "co")] == ["pass", "fail", "invalid"]


def test_extract_takes_the_last_match_and_overrides_the_markers():
    checker = short("number", answer=4, extract=r"A: (.*)")
    assert verdict(checker, "A: 3\nA: **4**\n\\boxed{5}") == "pass"
    assert verdict(checker, "\\boxed{4}") == "invalid"


@pytest.mark.parametrize("reply", [b"a" * 200 + b"!", (b"a" * 16 + b"!") * 3500], ids=["one match", "many matches"])
def test_a_pattern_that_backtracks_is_stopped_and_charged(reply):
    with pytest.raises(Overrun):
        short("text", answer="a", extract=r"(?:a|aa)+b|(!)").parse(reply)


@pytest.mark.parametrize(
    ("name", "keys", "key"),
    [
        ("number", {"answer": "many"}, "answer"),
        ("number", {"answer": True}, "answer"),
        ("number", {"answer": "(1,200)"}, "answer: .* may be negative"),
        ("number", {"answer": float("nan")}, "answer"),
        ("number", {"answer": 1, "abs_tol": -1}, "abs_tol"),
        ("text", {"answer": []}, "answer"),
        ("text", {"answer": " "}, "answer"),
        ("text", {"answer": "a", "extract": "no group"}, "extract"),
        ("text", {"answer": "a", "extract": "("}, "extract"),
        ("choice", {"answer": "E", "options": list("ABCD")}, "answer"),
        ("choice", {"answer": "A", "options": ["A"]}, "options"),
    ],
)
def test_a_broken_task_is_refused_with_its_key(name, keys, key):
    with pytest.raises(BrokenTask, match=f"task.toml: {key}"):
        short(name, **keys)


def test_cells_are_free_of_spelling():
    checker = short("number", answer=1)
    assert checker.cells(checker.parse(b"ANSWER: $1,000.50")) == {"answer": 1000.5}
    assert checker.cells(checker.parse(b"1e900")) == {"answer": str(10**900)}


PIECES = ["\\boxed{", "}", "{", "ANSWER:", "####", "<answer>", "</answer>", "The answer is", "\n", " ", "*", "$", "("]
PIECES += [")", "1", "2", "A", "B", ".", ",", "/", "-", "%", "\\frac", "²", "\\", " or ", "e", "\x7f"]


@settings(derandomize=True, deadline=None, max_examples=500)
@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join))
def test_what_an_invalid_reply_is_told_is_short_and_independent_of_the_reference(reply):
    def message(name, **keys):
        try:
            build(name, keys, TaskFiles({})).parse(reply.encode())
        except Invalid as fault:
            assert len(str(fault)) < 200
            return str(fault)

    assert message("number", answer=1) == message("number", answer=2)
    assert message("text", answer="A") == message("text", answer="B")
    assert message("choice", answer="A", options=["A", "B"]) == message("choice", answer="B", options=["A", "B"])


def test_every_gsm8k_solution_gets_the_published_verdict():
    agreed = 0
    for problem in shared_lines("data/gsm8k/solutions.jsonl"):
        checker = short("number", answer=problem["answer"], extract=r"A: (.*)")
        for model in problem["models"].values():
            agreed += (verdict(checker, model["solution"]) == "pass") == model["is_correct"]
    assert agreed == 5276


@pytest.mark.parametrize(
    "reply",
    [
        *("So.\n✅ **Answer: 18**", "*Answer: 18*", "*Answer:* *18*", "`ANSWER: 18`", "(ANSWER: 18).", '"ANSWER: 18"'),
        *("### 18", r"\left(18\right)", r"\boxed{\underline{18}}"),
        *("₩18", "18 ₽", "R$18", "USD 18", r"\boxed{\pounds 18}"),
    ],
)
def test_decorations_and_any_currency_sign_are_dropped(reply):
    assert verdict(short("number", answer=18), reply) == "pass"
    assert verdict(short("number", answer=8), reply) == "fail"


@pytest.mark.parametrize(("answer", "expected"), [(25, "pass"), (0.25, "pass"), (2500, "fail"), (2.5, "fail")])
def test_a_reference_above_one_may_be_a_percentage(answer, expected):
    assert verdict(short("number", answer=answer), r"\boxed{25\%}") == expected


@pytest.mark.parametrize(
    ("answer", "reply"),
    [("New York", r"\boxed{New\ York}"), ("R&D", r"\boxed{\text{R\&D}}"), ("Paris", "\u2018Paris\u2019")],
)
def test_text_may_be_spelled_in_latex_or_quoted(answer, reply):
    assert verdict(short("text", answer=answer), reply) == "pass"


@pytest.mark.parametrize(
    ("options", "answer", "right", "wrong"),
    [
        (["(A)", "(B)"], "(B)", "ANSWER: B", "A"),
        (["A) Venus", "B) Mars"], "B) Mars", "Mars", "Venus"),
        (["A. Venus", "B. Mars"], "B", "B. Mars", "A. Venus"),
        ([True, False], True, "true", "False"),
        ([0.5, 1.5], 0.5, "0.5", "1.5"),
    ],
)
def test_options_may_carry_their_letters_or_be_any_scalar(options, answer, right, wrong):
    checker = short("choice", options=options, answer=answer)
    assert (verdict(checker, right), verdict(checker, wrong)) == ("pass", "fail")


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        ("She makes $18 every day.", "pass"),
        ("She makes $17 every day.", "invalid"),
        ("It is surely not 18.", "invalid"),
    ],
)
def test_a_sentence_that_repeats_a_boxed_number_leaves_the_box_as_the_answer(sentence, expected):
    assert verdict(short("number", answer=18), f"So $\\boxed{{18}}$.\n\n**Answer:** {sentence}") == expected


def test_a_reply_that_is_cut_off_while_thinking_is_invalid():
    assert verdict(short("number", answer=18), "<think>Maybe \\boxed{18}? Let me redo") == "invalid"
