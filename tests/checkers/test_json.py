import itertools
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from checkers import BrokenTask, Invalid, TaskFiles, build
from checkers.documents import read_json
from tests.support.verdicts import verdict

VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text(':"[\\a1é'),
    lambda inner: st.lists(inner) | st.dictionaries(st.text(':"{\\a'), inner),
    max_leaves=20,
)


def checker(reference, **keys):
    built = build("json", {"reference": "right.json", **keys}, TaskFiles({"right.json": reference.encode()}))
    built.prove()
    return built


@pytest.mark.parametrize(
    ("reference", "answer", "expected"),
    [
        ('{"a": 1, "b": [2]}', '\ufeff{"b": [2.0],\r\n "a": 1e0}', "pass"),
        ('{"a": 1}', 'Here:\r\n```json\r\n{"a": 1}\r\n```\r\nDone.', "pass"),
        ('"```"', '"```"', "pass"),
        ("1", "true", "fail"),
        ("[false]", "[0]", "fail"),
        ("1", '"1"', "fail"),
        ('{"a": null}', "{}", "fail"),
        ("{}", '{"a": null}', "fail"),
        ("[1, 2]", "[2, 1]", "fail"),
        ("0.3", "0.30000000000000004", "fail"),
        ("123456789012345678901234567890", "123456789012345678901234567891", "fail"),
        ('{"a": 1}', '{"a": 2, "a": 1}', "invalid"),
        ("1", "```\n2\n```\nor\n```\n1\n```", "invalid"),
        ("1", "NaN", "invalid"),
        ("1", "1 1", "invalid"),
    ],
)
def test_values_compare_by_type_and_value(reference, answer, expected):
    assert verdict(checker(reference), answer) == expected


def test_only_declared_lists_are_unordered():
    built = checker('{"rows": [{"tags": ["a", "a", "b"]}, {"tags": [1]}]}', unordered=["/rows/*/tags"])
    assert verdict(built, '{"rows": [{"tags": ["b", "a", "a"]}, {"tags": [1.0]}]}') == "pass"
    assert verdict(built, '{"rows": [{"tags": ["b", "b", "a"]}, {"tags": [1]}]}') == "fail"
    assert verdict(built, '{"rows": [{"tags": ["a", "a", "b"]}, {"tags": [true]}]}') == "fail"
    assert verdict(built, '{"rows": [{"tags": [1]}, {"tags": ["a", "a", "b"]}]}') == "fail"


POINTS = st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3)), min_size=4, max_size=4)


@settings(derandomize=True, deadline=None, max_examples=300)
@given(POINTS, POINTS)
def test_an_unordered_list_within_a_tolerance_passes_if_some_order_does(wanted, given):
    possible = any(
        all(abs(a - b) <= 1 for pair in zip(wanted, order, strict=True) for a, b in zip(*pair, strict=True))
        for order in itertools.permutations(given)
    )
    assert (verdict(checker(json.dumps(wanted), unordered=[""], abs_tol=1), json.dumps(given)) == "pass") == possible


def test_cells_are_the_leaves():
    built = checker("1")
    assert built.cells(built.parse(b'{"a/b": [1, "1", true], "c": {}}')) == {
        "/a~1b/0": 1.0,
        "/a~1b/1": '"1"',
        "/a~1b/2": "true",
        "/c": "{}",
    }


def test_the_deepest_value_is_graded():
    deep = "[0," * 200 + "1" + "]" * 200
    built = checker(deep, unordered=True, abs_tol=0.5)
    assert verdict(built, deep.replace("1", "1.2")) == "pass"
    assert len(built.cells(built.parse(deep.encode()))) == 201


@pytest.mark.parametrize(("reference", "keys"), [("{", {}), ('{"a": []}', {"unordered": ["/b"]})])
def test_a_broken_task_is_refused(reference, keys):
    with pytest.raises(BrokenTask, match=r"right\.json"):
        checker(reference, **keys)


@settings(derandomize=True, deadline=None, max_examples=200)
@given(VALUES, st.booleans())
def test_json_is_read_without_loss(value, ascii_only):
    assert repr(read_json(json.dumps(value, ensure_ascii=ascii_only).encode())) == repr(value)


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b'{"a": 1,\n "b": }', "line 2, column 7"),
        (b"[" * 201 + b"]" * 201, "200 levels"),
        (b'["\\\\",' + b"[" * 100_000, "200 levels"),
        (b'{"a": 1, "a": "\\u003a"}', "'a' appears twice"),
        ('["é", NaN]'.encode(), "'NaN]'"),
        (b"1" * 5000, "4,300 digits"),
        (b"1" * 400 + b".5", "1.8e308"),
        ("[1]".encode("utf-16"), "UTF-8"),
        (b'"\\ud800"', "Not valid JSON"),
    ],
)
def test_unreadable_json_is_refused_with_its_cause(data, message):
    with pytest.raises(Invalid, match=message):
        read_json(data)


def test_brackets_in_strings_are_not_nesting():
    assert read_json(json.dumps('"' + "[" * 500).encode()) == '"' + "[" * 500


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ('["</think>"]', "pass"),
        ('<think>```\n[0]\n```</think>["<\\/think>"]', "pass"),
        ('<think>\n```json\n["<\\/think>"]\n```', "invalid"),
    ],
)
def test_thinking_is_dropped_but_not_from_within_a_value(reply, expected):
    assert verdict(build("json", {"reference": "r"}, TaskFiles({"r": b'["</think>"]'})), reply) == expected
