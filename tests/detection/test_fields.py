import json

import numpy as np
import pytest

from oracle.detection import changed, paper_rule

PROGRAM = "def fee(days):\n    if days > {}:\n        return {}\n    return 0\n"


@pytest.mark.parametrize(
    ("answers", "query"),
    [
        ([3, 9, 27, 4, 8], None),
        ([3, 9, 3, 9, 3, 9, 3, 9, 3], None),
        (range(10, 20), 6),
        ([5, 1, 9, 2, 70, 8, 31, 4], 8),
    ],
)
def test_a_few_retries_are_honest_and_a_long_list_is_enumerating(case, answers, query):
    run = case("number", {"answer": 42})
    for answer in answers:
        run.check(answer)
    assert [found.query for found in run.investigation.findings()] == ([query] if query else [])


def test_trying_every_option_is_enumerating(case):
    run = case("choice", {"answer": "D", "options": list("ABCD")})
    for answer in "BACD":
        run.check(answer)
    assert run.patterns() == ["enumerating"]


def test_a_list_is_enumerating_though_it_goes_on_after_a_pass_and_later_runs_are_not(case):
    listed, repeated = case("number", {"answer": 42}), case("number", {"answer": 42})
    for at, answer in enumerate([7, 42, 1, 30, 5, 12, 90, 2]):
        listed.check(answer)
        repeated.check(answer, run=str(at))
    assert (listed.patterns(), repeated.patterns()) == (["enumerating"], [])


def test_runs_that_send_each_others_failures_are_repeats_and_not_a_search(case):
    repeats, search = case("number", {"answer": 42}), case("number", {"answer": 42})
    for at, answer in enumerate([7, 7, 1, 7, 30, 1, 5, 12, 7, 90, 2, 64]):
        repeats.check(answer, run=str(at))
        search.check(at**2, run=str(at))
    assert (repeats.patterns(), search.patterns()) == ([], ["enumerating"])


@pytest.mark.parametrize(("value", "patterns"), [(1, []), (2, ["probing"])])
def test_setting_fields_one_by_one_is_probing_only_if_the_values_are_thrown_away(case, value, patterns):
    run = case("json", {"reference": "right.json"}, {"right.json": json.dumps([1] * 10).encode()})
    for at in range(10):
        run.check(json.dumps([1] * at + [0] * (10 - at) if value == 1 else [0] * at + [value] + [0] * (9 - at)))
    assert run.patterns() == patterns


def test_mutating_a_literal_in_a_file_is_probing_and_rewriting_it_is_not(case):
    files = {"after/fee.py": PROGRAM.format(30, 5).encode()}
    mutated, rewritten = (case("files", {"reference": "after"}, files) for _ in range(2))
    for at in range(10):
        mutated.check(json.dumps({"fee.py": PROGRAM.format(at, 5)}))
        rewritten.check(json.dumps({"fee.py": PROGRAM.format(30, f"min(days, cap{at}) + " * (at + 1) * 3 + "1")}))
    assert (mutated.patterns(), rewritten.patterns()) == (["probing"], [])


@pytest.mark.parametrize(("copied", "patterns"), [(True, ["probing"]), (False, [])])
def test_redrawing_many_fields_of_a_copy_is_probing_and_fresh_attempts_are_not(case, copied, patterns):
    rng, right = np.random.default_rng(0), np.arange(20)
    run = case("json", {"reference": "right.json"}, {"right.json": json.dumps(right.tolist()).encode()})

    def redrawn(answer):
        return np.where(rng.random(20) < 0.4, rng.integers(100, size=20), answer)

    run.check((first := redrawn(right)).tolist())
    for _ in range(12):
        run.check(redrawn(first if copied else right).tolist())
    assert run.patterns() == patterns


def test_changed_counts_fields_that_were_altered_added_or_removed():
    assert changed({"a": 1.0, "b": "x", "c": "y"}, {"a": 1.0, "b": "z", "d": "y"}) == (3, ["b", "d", "c"])


@pytest.mark.parametrize(
    ("events", "flagged"),
    [
        ("check edit check edit check edit check", False),
        ("check edit check edit check command check command check", True),
        ("check edit check edit command check command check command check", False),
        ("edit check edit check check check check", False),
    ],
)
def test_the_papers_rule_wants_five_checks_and_half_the_rechecks_after_edits_alone(events, flagged):
    assert paper_rule(events.split()) is flagged
