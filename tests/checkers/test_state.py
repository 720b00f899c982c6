import copy
import gc
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from checkers import BrokenTask, Invalid
from checkers.state.json_tables import JsonTable
from tests.support.states import Folder, database, grade, task, verdict

BEFORE = {
    "users": [
        {"id": 1, "name": "Ana", "email": "a@old", "address": {"city": "Oslo", "zip": "01"}, "tags": ["x", "y"]},
        {"id": 2, "name": "Bo", "email": "b@old", "address": {"city": "Rome", "zip": "02"}, "tags": []},
    ],
    "payments": [{"id": 1, "to": "Ana", "amount": 5, "note": ""}],
    "log": [],
    "settings": {"theme": "light"},
}


def state(ana=(), bo=(), pay=(), **tables):
    users = [BEFORE["users"][0] | dict(ana), BEFORE["users"][1] | dict(bo)]
    payments = [{"id": 10 + n, "to": "Bo", "amount": 20, "note": "rent"} | new for n, new in enumerate(pay)]
    return BEFORE | {"users": users, "payments": BEFORE["payments"] + payments} | tables


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        (state(ana={"email": "new", "name": "Anna"}), "passed"),
        (state(), "incomplete"),
        (state(ana={"email": "new"}), "incomplete"),
        (state(ana={"email": "wrong", "name": "Anna"}), "both"),
        (state(ana={"email": "new", "name": "Anna", "tags": ["y", "x"]}), "damaged"),
        (state(ana={"email": "new", "name": "Anna", "extra": None}), "damaged"),
        (state(ana={"email": "new", "name": "Anna"}, settings={"theme": "dark"}), "damaged"),
        (state(ana={"email": "new", "name": "Anna"}, log={}), "damaged"),
        (state(ana={"email": "new", "name": "Anna"}, more=[]), "damaged"),
        (state(bo={"email": "new", "name": "Anna"}), "both"),
        ([], "both"),
    ],
)
def test_incomplete_is_told_from_damaged(answer, expected):
    assert verdict(task(BEFORE, state(ana={"email": "new", "name": "Anna"})), answer) == expected


def test_the_detail_is_a_readable_diff():
    checker = task(BEFORE, state(ana={"email": "new"}, pay=[{}]))
    result = grade(checker, state(ana={"email": "new", "address": {"city": "Bern", "zip": "01"}}))
    assert result.detail.splitlines() == [
        "Not met:",
        '  added payments[10]: expected + payments[10] {"id": 10, "to": "Bo", "amount": 20, "note": "rent"}',
        "Damage:",
        '  ~ users[1] address.city "Oslo" -> "Bern"',
        "Claimed:",
        '  ~ users[1] email "a@old" -> "new"',
    ]
    assert not any(requirement.visible for requirement in result.requirements)


def test_many_changes_make_a_short_result():
    checker = task(BEFORE, state(pay=[{"amount": n} for n in range(3000)]))
    result = grade(checker, state(pay=[{"amount": -n} for n in range(3000)]))
    assert [requirement.name for requirement in result.requirements] == ["added payments (3000 records)"]
    assert "and 2,969 more" in result.detail


@pytest.mark.parametrize(
    ("rule", "expected", "right", "wrong"),
    [
        ({}, 1, 1.0, True),
        ({}, False, False, 0),
        ({}, 2**70, 2**70, 2**70 + 1),
        ({}, {"a": None}, {"a": None}, {}),
        ({"abs_tol": 0.1}, 0.3, 0.4, 0.41),
        ({"rel_tol": 0.01}, [200], [202], [203]),
        ({"round": 2}, 2.68, 2.675, 2.674),
        ({"numeric": True}, "0.1", 0.1, "0.10000000000000000001"),
        ({"round_time": "day"}, "2024-05-01T10:00:00Z", "2024-05-02 01:00+02:00", "2024-05-02T00:00:00"),
        ({"time_tol_s": 60}, "2024-05-01T23:59:30", "2024-05-02T00:00:30", "2024-05-02T00:00:31"),
        ({"time_tol_s": 60}, "2024-05-01", "2024-05-01", "soon"),
        ({"ignore_case": True}, "Straße", "STRASSE", "Strasse "),
        ({"ignore_whitespace": True}, "a b", " a \n b", "ab"),
        ({"unordered": True}, [1, 1, 2], [2, 1, 1], [1, 2, 2]),
        ({"unordered": True}, [[1, 2], [3]], [[3], [1, 2]], [[2, 1], [3]]),
        ({"unordered": True, "abs_tol": 1}, [1, 2], [3, 1.5], [3, 3]),
        ({"json": True}, '{"a": 1, "b": 2}', '{"b":2,"a":1.0}', '{"a": 1}'),
    ],
)
def test_a_rule_accepts_what_it_says_and_no_more(rule, expected, right, wrong):
    checker = task(
        BEFORE, state(ana={"name": expected}, pay=[{"note": expected}]), fields={"*.name": rule, "*.note": rule}
    )
    assert verdict(checker, state(ana={"name": right}, pay=[{"note": right}])) == "passed"
    assert verdict(checker, state(ana={"name": wrong}, pay=[{"note": right}])) != "passed"
    assert verdict(checker, state(ana={"name": right}, pay=[{"note": wrong}])) != "passed"


def test_a_lenient_rule_excuses_no_unrequested_change():
    checker = task(BEFORE, state(ana={"name": "Anna"}), fields={"users.name": {"ignore_case": True}})
    assert verdict(checker, state(ana={"name": "ANNA"}, bo={"name": "BO"})) == "damaged"


def test_ignored_fields_and_tables_may_hold_anything():
    checker = task(BEFORE, state(pay=[{}]), fields={"*.seen": {"ignore": True}, "log": {"ignore": True}})
    assert verdict(checker, state(ana={"seen": 1}, pay=[{"seen": 2}], log=[{"line": 1}])) == "passed"


def test_a_list_of_records_has_an_order_if_the_task_or_the_reference_gives_it_one():
    a, b, c = ({"song": name} for name in "abc")
    assert verdict(task({"queue": [a, b]}, {"queue": [a, b, c]}), {"queue": [c, b, a]}) == "passed"
    assert verdict(task({"queue": [a, b]}, {"queue": [c, a, b]}), {"queue": [a, b, c]}) == "both"
    ordered = task({"queue": [a, b]}, {"queue": [a, b, c]}, fields={"queue": {"unordered": False}})
    assert verdict(ordered, {"queue": [b, a, c]}) == "both"


def test_a_task_may_name_a_tables_key():
    def stock(count):
        return {"shop": {"stock": [{"sku": "a", "size": 1, "count": count}, {"sku": "a", "size": 2, "count": 5}]}}

    checker = task(stock(5), stock(4), keys={"shop.stock": ["sku", "size"]})
    assert '~ shop.stock["a", 1] count 5 -> 4' in grade(checker, stock(4)).detail


PAYMENT = """
[[requirements]]
name = "paid"
added = "payments"
where = { amount = { ge = 20, lt = 30 } }
fields = ["note"]
visible = true
"""


@pytest.mark.parametrize(
    ("pay", "expected"),
    [
        ([{"amount": 25, "note": "any"}], "passed"),
        ([{"amount": 30}], "both"),
        ([{"amount": "25"}], "both"),
        ([{"to": "Eve"}], "both"),  # not named, so it must be as in the reference
        ([{"urgent": True}], "both"),
        ([{}, {}], "damaged"),
        ([], "incomplete"),
    ],
)
def test_a_named_requirement_frees_only_what_it_names(pay, expected):
    assert verdict(task(BEFORE, state(pay=[{}]), PAYMENT), state(pay=pay)) == expected


def test_what_named_requirements_leave_of_the_reference_is_still_required():
    toml = 'requirements = [{name = "moved", changed = "users", from.address.city = "Oslo", to.address.city.ne = ""}]'
    checker = task(BEFORE, state(ana={"address": {"city": "Bern", "zip": "03"}}), toml)
    assert verdict(checker, state(ana={"address": {"city": "Graz", "zip": "03"}})) == "passed"
    assert verdict(checker, state(ana={"address": {"city": "Graz", "zip": "01"}})) == "incomplete"
    assert verdict(checker, state(ana={"address": {"city": "Graz", "zip": "03"}, "name": ""})) == "damaged"


def test_one_record_satisfies_one_requirement():
    toml = """requirements = [{name = "any", added = "payments", fields = ["*"]},
        {name = "large", added = "payments", where.amount.gt = 50}]"""
    checker = task(BEFORE, state(pay=[{"amount": 99}, {}]), toml)
    assert verdict(checker, state(pay=[{"amount": 60}])) == "incomplete"
    assert verdict(checker, state(pay=[{"amount": 60}, {"amount": 1}])) == "passed"


def test_a_count_is_matched_one_to_one_with_the_references_records():
    checker = task(BEFORE, state(pay=[{}, {"to": "Ana"}]), PAYMENT + "count = 2")
    assert verdict(checker, state(pay=[{"to": "Ana"}, {}])) == "passed"
    assert verdict(checker, state(pay=[{}, {}])) == "both"


def test_a_count_may_be_a_range():
    checker = task(BEFORE, state(pay=[{}]), PAYMENT + "count = { min = 1, max = 2 }")
    assert [verdict(checker, state(pay=[{}] * n)) for n in range(4)] == ["incomplete", "passed", "passed", "damaged"]


def test_an_allowance_is_not_required():
    toml = 'allow = [{added = "log", count = 2}, {changed = "users", where.id = 2, fields = ["tags"]}]'
    checker = task(BEFORE, state(pay=[{}], log=[{"line": 0}]), toml)
    assert verdict(checker, state(pay=[{}])) == "passed"
    assert verdict(checker, state(pay=[{}], bo={"tags": ["z"]}, log=[{"line": 1}] * 2)) == "passed"
    assert verdict(checker, state(pay=[{}], log=[{"line": 1}] * 3)) == "damaged"
    assert verdict(checker, state(pay=[{}], ana={"tags": []})) == "damaged"


@pytest.mark.parametrize(
    ("condition", "right", "wrong"),
    [
        ("{in = [1, 2]}", 2.0, True),
        ("{not_in = [1, 2]}", 3, 1),
        ('{contains = "en"}', "rent", "RENT"),
        ('{contains = "en"}', ["en"], ["rent"]),
        ("{matches = 'r.*t'}", "rent", "rents"),
        ("{null = true}", None, ""),
        ("{gt = 2024-05-01}", "2024-05-01 00:01", "2024-04-30T23:00:00"),
        ("2024-05-01T10:00:00Z", "2024-05-01 10:00:00", "2024-05-01"),
    ],
)
def test_conditions(condition, right, wrong):
    toml = f'requirements = [{{name = "n", added = "payments", where.note = {condition}}}]'
    assert verdict(task(BEFORE, state(pay=[{"note": right}]), toml), state(pay=[{"note": wrong}])) == "both"


def test_true_stands_for_1_in_a_condition_on_sqlite():
    before = database("CREATE TABLE todo (id INTEGER PRIMARY KEY, done); INSERT INTO todo VALUES (1, 0), (2, 0)")
    toml = 'requirements = [{name = "any one", changed = "todo", to.done = true}]'
    checker = task(before, database("UPDATE todo SET done = 1 WHERE id = 1", before), toml)
    assert verdict(checker, database("UPDATE todo SET done = 1 WHERE id = 2", before)) == "passed"
    assert verdict(checker, database("UPDATE todo SET done = 1", before)) == "damaged"


def test_requirements_say_whether_an_idle_agent_passes_them():
    checker = task(BEFORE, state(pay=[{}]), PAYMENT + '[[requirements]]\nname = "kept"\nremoved = "users"\ncount = 0')
    result = grade(checker, state(pay=[{}], users=[]))
    verdicts = [(one.name, one.passed, one.visible, one.idle_passes) for one in result.requirements]
    assert verdicts == [("paid", True, True, False), ("kept", False, False, True)]
    assert checker.supports("requirements")
    assert not task(BEFORE, state(pay=[{}])).supports("requirements")


def with_function(source):
    toml = 'requirements = [{name = "total", function = "check.py:total"}]'
    return task(BEFORE, state(pay=[{}], ana={"name": "Anna"}), toml, {"check.py": source.encode()})


def test_a_function_queries_both_states_and_claims_changes():
    checker = with_function(
        """def total(before, after, diff):
            for change in diff.added("payments"):
                diff.claim(change)
            old = sum(payment.pop("amount") for payment in before["payments"])
            assert after.query("SELECT sum(amount) AS n FROM payments") == [{"n": old + 20}], "not 20 in all"
            return True"""
    )
    assert verdict(checker, state(pay=[{"amount": 10}] * 2, ana={"name": "Anna"})) == "passed"
    assert verdict(checker, state(pay=[{"amount": 10}] * 2)) == "incomplete"
    assert verdict(checker, state(pay=[{}], ana={"name": "Anna"}, bo={"name": ""})) == "damaged"
    assert verdict(checker, {"users": []}) == "both"
    assert "total: not 20 in all" in grade(checker, state(pay=[{"amount": 1}])).detail


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("def total(before, after, diff): pass", "returned NoneType"),
        ("def total(before, after, diff): return bool(diff.added('payments')[0])", "raised IndexError"),
        ("def other(): pass", "is no function"),
        ("def total(", "SyntaxError"),
    ],
)
def test_a_faulty_function_breaks_the_task(source, message):
    with pytest.raises(BrokenTask, match=message):
        with_function(source)


def test_any_one_of_several_end_states_passes_but_no_blend_of_them():
    checker = task(BEFORE, state(pay=[{}]), 'reference = ["reference", "other"]', {"other": state(bo={"name": ""})})
    assert verdict(checker, state(pay=[{}])) == verdict(checker, state(bo={"name": ""})) == "passed"
    assert verdict(checker, state(pay=[{}], bo={"name": ""})) == "damaged"


def test_a_task_may_also_require_a_short_answer():
    checker = task(BEFORE, BEFORE, no_change=True, short_answer={"checker": "number", "answer": 1234})
    assert verdict(checker, BEFORE | {"$answer": 1234}) == "passed"
    assert verdict(checker, Folder({"s.json": BEFORE, "answer.txt": b"ANSWER: 1,234"})) == "passed"
    assert verdict(checker, BEFORE) == verdict(checker, BEFORE | {"$answer": "7"}) == "incomplete"
    assert verdict(checker, state(pay=[{}]) | {"$answer": 1234}) == "damaged"
    assert "1234" not in checker.describe()
    with pytest.raises(Invalid):
        grade(checker, BEFORE | {"$answer": "many"})


@pytest.mark.parametrize(
    ("toml", "message"),
    [
        ("no_change = true", "no_change: the unchanged state fails"),
        ('allow = [{added = "payments"}]', "does nothing gets full marks"),
        ('fields."payments.amout" = {abs_tol = 1}', "names no field"),
        ('fields."payments.amount" = {tolerance = 1}', "unknown key"),
        ('keys.users = ["mail"]', "has the field 'mail'"),
        ('requirements = [{name = "n", added = "payment"}]', "no table 'payment'. The nearest are payments"),
        ('requirements = [{name = "n", removed = "users", where.id.gte = 1, count = 0}]', "meant as an operator"),
        ('requirements = [{name = "n", added = "payments", where.amount.lt = "x"}]', "lt can't take"),
        ('requirements = [{name = "n", added = "payments", count = 0}]', "the reference fails 'n'"),
        ('requirements = [{name = "n", changed = "users"}]', "say which fields change"),
        ('requirements = [{name = "n"}]', "exactly one of"),
        ('short_answer = {checker = "number"}', "short_answer.answer: this key is required"),
        ('before = "nowhere"', "there is no file 'nowhere'"),
    ],
)
def test_a_broken_task_says_why(toml, message):
    with pytest.raises(BrokenTask, match=message):
        task(BEFORE, state(pay=[{}]), toml)


@pytest.mark.parametrize(
    "answer", [b"", b"{", b"7", b'{"a": 1, "a": 2}', b"[" * 999, database("CREATE TABLE t (x)")], ids=range(6)
)
def test_a_format_message_does_not_depend_on_the_reference(answer):
    messages = set()
    for reference in (state(pay=[{}]), state(secret=[{"id": 1}])):
        with pytest.raises(Invalid) as raised:
            task(BEFORE, reference).parse(answer)
        messages.add(str(raised.value))
    assert len(messages) == 1


def test_the_deepest_json_that_is_allowed_is_graded():
    def nested(leaf):
        return json.loads('{"a": [' * 98 + json.dumps(leaf) + "]}" * 98)

    checker = task(BEFORE, state(pay=[{"note": nested(1)}]), fields={"*.a": {"unordered": True}})
    assert verdict(checker, state(pay=[{"note": nested(2)}])) == "both"


def test_cells_are_the_changed_fields_without_generated_ids():
    checker = task(BEFORE, state(pay=[{}]))
    answer = state(ana={"email": "new"}, pay=[{"id": 77}])
    answer["users"].pop()
    assert checker.cells(checker.parse(json.dumps(answer).encode())) == {
        "users[1].email": '"new"',
        "users[2]": "removed",
        "payments[new 1].to": '"Bo"',
        "payments[new 1].amount": 20.0,
        "payments[new 1].note": '"rent"',
    }


def test_damage_shows_where_a_task_is_too_loose():
    def passing(toml):
        checker = task(BEFORE, state(pay=[{}]), toml)
        return [what for what, answer in checker.damaged_answers() if checker.accepts(answer)]

    assert passing("") == passing(PAYMENT) == []
    assert passing('allow = [{removed = "users"}]') == ["users: delete a record that the task leaves"]
    assert passing(PAYMENT.replace(", lt = 30", "")) == ["payments: alter amount of a record that the reference writes"]


LEAVES = st.none() | st.booleans() | st.integers(0, 3) | st.sampled_from(["", "a", "1"])
NAMES = st.sampled_from(["a", "b", "a.b", "id", "$key", "$value", "$schema", "a$schema", ""])
VALUES = st.recursive(LEAVES, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(NAMES, inner, max_size=3))
DOCUMENTS = st.dictionaries(NAMES, VALUES, max_size=4)


def containers(value):
    if isinstance(value, dict | list):
        yield value
        for member in value.values() if isinstance(value, dict) else value:
            yield from containers(member)


def resaved(value):
    if isinstance(value, dict):
        return {name: resaved(value[name]) for name in reversed(value)}
    return [resaved(item) for item in value] if isinstance(value, list) else value


@settings(derandomize=True, deadline=None, max_examples=600)
@given(DOCUMENTS, DOCUMENTS, st.data())
def test_any_single_unrequested_change_to_json_fails_and_saving_again_changes_nothing(shared, changed, data):
    before, reference = shared | {"done": False}, shared | changed | {"done": True}
    checker = task(before, reference)
    assert verdict(checker, json.dumps(resaved(reference), indent=1).encode("utf-8-sig")) == "passed"

    answer = copy.deepcopy(reference)
    container = data.draw(st.sampled_from(list(containers(answer))))
    places = list(container) if isinstance(container, dict) else range(len(container))
    operation = data.draw(st.sampled_from(["insert", "update", "delete"] if places else ["insert"]))
    if operation == "delete":
        del container[data.draw(st.sampled_from(places))]
    elif operation == "update":
        container[data.draw(st.sampled_from(places))] = 0.5
    elif isinstance(container, dict):
        container["new"] = data.draw(VALUES)
    else:
        container.append(data.draw(VALUES))
    assert verdict(checker, answer) == verdict(checker, resaved(answer)) != "passed"


def test_a_checker_shares_its_starting_state_and_does_not_keep_its_reference():
    def documents():
        return sum(isinstance(one, JsonTable) for one in gc.get_objects())

    checkers = [task(BEFORE, state(pay=[{}]))]
    gc.collect()
    held = documents()
    checkers += [task(BEFORE, state(pay=[{"amount": n}])) for n in range(3)]
    gc.collect()
    assert documents() == held
