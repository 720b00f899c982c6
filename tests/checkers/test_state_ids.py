import itertools
import uuid

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from checkers import BrokenTask
from checkers.matching import match
from tests.support.states import Folder, database, task, verdict

SHOP = {"orders": [{"id": 1, "note": "old"}], "lines": [{"id": 1, "order_id": 1, "item": "ink", "qty": 7}]}


def shop(orders, lines):
    return {
        "orders": SHOP["orders"] + [{"id": id_, "note": note} for id_, note in orders],
        "lines": SHOP["lines"] + [dict(zip(SHOP["lines"][0], line, strict=True)) for line in lines],
    }


def test_twin_parents_are_told_apart_by_their_children():
    checker = task(SHOP, shop([(2, ""), (3, "")], [(2, 2, "tea", 2), (3, 2, "jam", 3), (4, 3, "tea", 2)]))
    assert (
        verdict(checker, shop([(8, ""), (9, "")], [(5, 8, "tea", 2), (6, 9, "jam", 3), (7, 9, "tea", 2)])) == "passed"
    )
    assert verdict(checker, shop([(8, ""), (9, "")], [(5, 8, "tea", 2), (6, 9, "jam", 3), (7, 8, "tea", 2)])) == "both"


@pytest.mark.parametrize(
    ("orders", "lines", "expected"),
    [
        ([(9, "new")], [(5, 9, "tea", 2)], "passed"),
        ([(9.0, "new")], [(5.0, 9, "tea", 2)], "passed"),
        ([(1.0, "new")], [(5, 1.0, "tea", 2)], "both"),
        ([(9, "new")], [(5, 2, "tea", 2)], "both"),  # the reference's id, which is nobody's here
        ([(9, "new")], [(5, 1, "tea", 2)], "both"),
        ([(9, "new")], [(5, 9, "tea", 9)], "both"),  # a quantity that equalled the id by chance
        ([(9, "new")], [], "incomplete"),
        ([(9, "new"), (10, "new")], [(5, 9, "tea", 2)], "damaged"),
        ([(1, "new")], [(5, 1, "tea", 2)], "both"),  # an id that is taken
        ([(9, "new")], [(1, 9, "tea", 2)], "both"),
        ([(9, "new")], [(None, 9, "tea", 2)], "both"),
        ([("9", "new")], [(5, "9", "tea", 2)], "both"),
    ],
)
def test_a_new_record_may_have_any_new_id(orders, lines, expected):
    assert verdict(task(SHOP, shop([(2, "new")], [(2, 2, "tea", 2)])), shop(orders, lines)) == expected


def test_two_new_records_may_not_share_an_id():
    assert verdict(task(SHOP, shop([(2, "a"), (3, "b")], [])), shop([(2, "a"), (2, "b")], [])) == "both"


@pytest.mark.parametrize(
    ("table", "field", "old", "right", "other", "free"),
    [
        ("users", "id", [1, 2], 3, 9, True),
        ("users", "UserId", [], 1, 9, True),
        ("people", "person_id", [1, 2], 3, 9, True),
        ("users", "id", ["u1"], "u2", "u9", True),
        ("users", "id", [], str(uuid.UUID(int=1)), str(uuid.UUID(int=2)), True),
        ("bookings", "booking_id", ["4WQ150", "1N99U6"], "HATHAT", "HATHAU", True),
        ("seats", "id", ["A1"], "A7", "C9", False),
        ("users", "id", ["alice"], "bob", "eve", False),
        ("users", "id", [1, 5], 3, 9, False),
        ("budgets", "year", [2023, 2024], 2025, 2026, False),
        ("bans", "user_id", [1], 7, 8, False),
        ("countries", "code", ["DE"], "FR", "IT", False),
    ],
)
def test_only_ids_that_look_generated_are_free_unless_the_task_says(table, field, old, right, other, free):
    before = database(
        f"CREATE TABLE {table} ({field} PRIMARY KEY, x);"
        + "".join(f"INSERT INTO {table} VALUES ({id_!r}, 0);" for id_ in old)
    )
    reference, answer = (database(f"INSERT INTO {table} VALUES ({id_!r}, 'new')", before) for id_ in (right, other))
    assert task(before, reference).accepts(answer) == free
    assert task(before, reference, fields={f"{table}.{field}": {"generated": not free}}).accepts(answer) != free


def test_a_key_that_is_a_foreign_key_is_not_free():
    before = database(
        """CREATE TABLE users (id INTEGER PRIMARY KEY); INSERT INTO users VALUES (1), (2);
        CREATE TABLE admins (id INTEGER PRIMARY KEY REFERENCES users)"""
    )
    checker = task(before, database("INSERT INTO admins VALUES (1)", before))
    assert verdict(checker, database("INSERT INTO admins VALUES (2)", before)) == "both"


@pytest.mark.parametrize(
    ("right", "rest", "free"),
    [(1, {}, False), (3, {}, False), (3, {"qty": 1}, False), (1, {"qty": 1}, True), (9, {"qty": 1}, True)],
)
def test_a_number_that_names_a_record_of_another_table_is_not_free(right, rest, free):
    def state(*ids):
        return {"users": [{"id": 1}, {"id": 2}, {"id": 3}], "chosen": [{"id": id_, **rest} for id_ in ids]}

    def image(*ids):
        columns, values = "".join(f", {name}" for name in rest), "".join(f", {value}" for value in rest.values())
        script = "CREATE TABLE users (id INTEGER PRIMARY KEY); INSERT INTO users VALUES (1), (2), (3);"
        script += f"CREATE TABLE chosen (id INTEGER PRIMARY KEY{columns});"
        return database(script + "".join(f"INSERT INTO chosen VALUES ({id_}{values});" for id_ in ids))

    for form in (state, image):
        assert (verdict(task(form(), form(right)), form(2)) == "passed") == free


@pytest.mark.parametrize(
    ("table", "key", "rest", "free"),
    [
        ("user_profiles", "id", {"bio": "hi"}, False),
        ("admins", "id", {"email": "3@x"}, False),
        ("salaries", "emp_id", {"cents": 5}, False),
        ("user_posts", "id", {"user_id": 1}, True),
        ("user_roles", "id", {"title": "cook"}, True),
        ("orders", "id", {"email": "3@x", "user_id": 3}, True),
        ("orders", "id", {"email": "1@x", "status": "open"}, True),
    ],
)
def test_the_next_number_is_not_free_if_there_are_signs_that_it_is_another_tables(table, key, rest, free):
    users = [{key: n, "email": f"{n}@x", "status": "open", "role_id": 1} for n in (1, 2, 3, 4)]

    def state(*ids):
        return {"users": users, table: [{key: id_, **rest} for id_ in (1, 2, *ids)]}

    def image(*ids):
        script = ""
        for name, records in state(*ids).items():
            script += f"CREATE TABLE {name} ({', '.join(records[0])}, PRIMARY KEY ({key}));"
            script += "".join(f"INSERT INTO {name} VALUES {tuple(record.values())};" for record in records)
        return database(script)

    for form in (state, image):
        keys = {"keys": {"users": [key], table: [key]}}
        assert (verdict(task(form(), form(3), **keys), form(4)) == "passed") == free
        overruled = task(form(), form(3), fields={f"{table}.{key}": {"generated": not free}}, **keys)
        assert (verdict(overruled, form(4)) == "passed") != free


@pytest.mark.parametrize(("right", "other", "free"), [((2, 4), (2, 3), False), ((2, 3), (2, 4), True)])
def test_one_next_number_does_not_free_the_other_new_ids(right, other, free):
    def state(*ids):
        return {"users": [{"id": n} for n in (1, 2, 3, 4)], "bans": [{"id": n, "days": 7} for n in (1, *ids)]}

    assert (verdict(task(state(), state(*right)), state(*other)) == "passed") == free


def test_two_new_records_that_share_a_key_may_not_part():
    def state(user=None, profile=None):
        users, profiles = ([{"id": id_, "x": 0} for id_ in (1, new) if id_] for new in (user, profile))
        return {"users": users, "user_profiles": profiles}

    for rule, passing in [({}, [(2, 2)]), ({"refers_to": "users"}, [(2, 2), (9, 9)])]:
        checker = task(state(), state(2, 2), fields={"user_profiles.id": rule})
        assert [
            ids for ids in itertools.product((2, 9), repeat=2) if verdict(checker, state(*ids)) == "passed"
        ] == passing


def test_a_key_stays_free_in_the_table_that_its_namesake_points_at():
    before = database(
        """CREATE TABLE staff (emp_id INTEGER PRIMARY KEY, name);
        CREATE TABLE salaries (emp_id INTEGER PRIMARY KEY REFERENCES staff, cents)"""
    )
    hire = "INSERT INTO staff VALUES ({}, 'Bo'); INSERT INTO salaries VALUES ({}, 500)".format
    checker = task(before, database(hire(1, 1), before))
    assert [verdict(checker, database(hire(9, id_), before)) for id_ in (9, 1)] == ["passed", "both"]


def test_a_record_that_moves_to_another_table_keeps_its_id():
    def moved(id_):
        return {"todo": [], "done": [{"id": 1, "what": "wash"}, {"id": id_, "what": "dry"}]}

    checker = task({"todo": [{"id": 2, "what": "dry"}], "done": [{"id": 1, "what": "wash"}]}, moved(2))
    assert [verdict(checker, moved(id_)) for id_ in (2, 99)] == ["passed", "both"]


def test_an_id_is_followed_into_keys_and_lists():
    def state(*new, listed=None):
        trips = {id_: {"trip_id": id_, "to": "Oslo"} for id_ in ("4WQ150", "1N99U6", *new)}
        return {"trips": trips, "users": {"mia": {"booked": ["4WQ150", *(listed or new)]}}}

    checker = task(state(), state("HATHAT"))
    assert verdict(checker, state("ZZZ999")) == "passed"
    assert verdict(checker, state("ZZZ999", listed=["HATHAT"])) == "both"


def test_the_names_in_an_object_of_records_are_not_free():
    checker = task({"rooms": {"101": {"free": True}}}, {"rooms": {"101": {"free": True}, "102": {"free": True}}})
    assert verdict(checker, {"rooms": {"101": {"free": True}, "103": {"free": True}}}) == "both"


def test_a_field_that_may_be_a_reference_pins_the_id_until_the_task_says_what_it_is():
    def state(user, buyer):
        return {"users": [{"id": 1}, {"id": user}], "sales": [{"buyer": 1}, {"buyer": buyer}]}

    before = {"users": [{"id": 1}], "sales": [{"buyer": 1}]}
    for refers_to, passing in [(None, set()), ("users", {9}), (False, {2})]:
        checker = task(before, state(2, 2), fields={"sales.buyer": {"refers_to": refers_to}})
        assert {buyer for buyer in (2, 9) if verdict(checker, state(9, buyer)) == "passed"} == passing


def test_an_id_is_followed_into_another_database():
    def state(id_=None, noted=None):
        return Folder(
            {
                "bank.json": {"payments": [{"id": 1}] + [{"id": id_}] * bool(id_)},
                "mail.json": {"receipts": [{"payment_id": noted or id_}] * bool(id_)},
            }
        )

    assert verdict(task(state(), state(2)), state(9)) == "passed"
    assert verdict(task(state(), state(2)), state(9, noted=2)) == "both"


def test_a_new_row_may_take_the_id_of_a_removed_one():
    before = database("CREATE TABLE t (id INTEGER PRIMARY KEY, x); INSERT INTO t (x) VALUES ('a'), ('b')")
    insert, delete = "INSERT INTO t (x) VALUES ('c');", "DELETE FROM t WHERE x = 'b';"
    assert verdict(task(before, database(insert + delete, before)), database(delete + insert, before)) == "passed"


ORDERS = database(
    """CREATE TABLE orders (id INTEGER PRIMARY KEY, item); INSERT INTO orders (item) VALUES ('ink'), ('tea');
    CREATE TABLE notes (order_id, body)"""
)
ADD, REMOVE = "INSERT INTO orders (item) VALUES ('jam');", "DELETE FROM orders WHERE item = 'tea';"
NOTE = "INSERT INTO notes SELECT id, 'gift' FROM orders WHERE item = 'jam';"
REPLACED = [
    {"name": "cancelled", "removed": "orders", "where": {"item": "tea"}},
    {"name": "ordered", "added": "orders", "where": {"item": "jam"}},
]


@pytest.mark.parametrize(
    ("steps", "expected"),
    [
        (REMOVE + ADD + NOTE, "passed"),
        (ADD + REMOVE + NOTE, "passed"),
        (ADD + NOTE, "incomplete"),
        (REMOVE, "incomplete"),
        (ADD + REMOVE + "INSERT INTO notes VALUES (2, 'gift')", "both"),
        (ADD + NOTE + "DELETE FROM orders WHERE item = 'ink'", "both"),
        (REMOVE + "INSERT INTO orders (item) VALUES ('oil');", "both"),
    ],
)
def test_a_required_removal_and_addition_show_that_the_reference_reused_an_id(steps, expected):
    checker = task(ORDERS, database(REMOVE + ADD + NOTE, ORDERS), requirements=REPLACED)
    assert verdict(checker, database(steps, ORDERS)) == expected


def test_a_reused_id_is_an_update_unless_the_task_says_otherwise():
    assert verdict(task(ORDERS, database(REMOVE + ADD, ORDERS)), database(ADD + REMOVE, ORDERS)) == "both"
    with pytest.raises(BrokenTask, match="the reference fails 'cancelled'"):
        task(ORDERS, database(REMOVE + ADD, ORDERS), requirements=REPLACED[:1])


def test_a_removal_that_the_reference_meets_turns_no_update_into_a_new_record():
    kept, renumbered = ({"orders": [{"id": id_, "item": "jam"}, {"id": 3, "item": "jam"}]} for id_ in (1, 4))
    checker = task({"orders": [{"id": id_, "item": "tea"} for id_ in (1, 2)]}, kept, requirements=REPLACED)
    assert verdict(checker, renumbered) == "both"


@pytest.mark.parametrize("field", ["order_id", "about"])
def test_a_reused_id_that_an_old_record_points_at_is_not_free(field):
    before = database(f"CREATE TABLE tags ({field}); INSERT INTO tags VALUES (2)", ORDERS)
    checker = task(before, database(REMOVE + ADD, before), requirements=REPLACED)
    assert verdict(checker, database(ADD + REMOVE, before)) == "both"


def test_a_reused_id_that_no_counter_would_give_is_not_free():
    before = database("INSERT INTO orders VALUES (3, 'oil')", ORDERS)
    checker = task(before, database(REMOVE + "INSERT INTO orders VALUES (2, 'jam')", before), requirements=REPLACED)
    assert verdict(checker, database(ADD + REMOVE, before)) == "both"


def test_parents_are_told_apart_by_amounts_within_a_tolerance():
    reference = shop([(2, ""), (3, "")], [(2, 2, "tea", 10), (3, 2, "jam", 20), (4, 3, "tea", 30), (5, 3, "jam", 40)])
    checker = task(SHOP, reference, fields={"lines.qty": {"abs_tol": 1}})
    right = [(2, 2, "tea", 30.5), (3, 3, "jam", 20), (4, 3, "tea", 9.5), (5, 2, "jam", 40)]
    assert verdict(checker, shop([(2, ""), (3, "")], right)) == "passed"


def forest(parents, labels, ids):
    nodes = zip(ids, parents, labels, strict=True)
    return [{"id": id_, "parent_id": None if up is None else ids[up], "label": label} for id_, up, label in nodes]


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.data(), st.integers(1, 5))
def test_linked_records_pass_exactly_when_some_renaming_makes_them_equal(data, size):
    parents = st.lists(st.none() | st.integers(0, size - 1), min_size=size, max_size=size)
    labels = data.draw(st.lists(st.sampled_from("ab"), min_size=size, max_size=size))
    wanted, other = data.draw(parents), data.draw(parents)
    reference = forest(wanted, labels, range(1, size + 1))
    checker = task({"nodes": []}, {"nodes": reference}, fields={"nodes.parent_id": {"refers_to": "nodes"}})
    for links in (wanted, other):
        renamings = (forest(links, labels, ids) for ids in itertools.permutations(range(1, size + 1)))
        same = any(sorted(nodes, key=lambda node: node["id"]) == reference for nodes in renamings)
        answer = data.draw(st.permutations(forest(links, labels, data.draw(st.permutations(range(1, size + 1))))))
        assert (verdict(checker, {"nodes": answer}) == "passed") == same


@settings(derandomize=True, deadline=None, max_examples=200)
@given(st.sets(st.tuples(st.integers(0, 4), st.integers(0, 4))))
def test_a_matching_is_as_large_as_any(edges):
    found = match(range(5), range(5), lambda a, b: (a, b) in edges)
    assert {(a, b) for b, a in found.items()} <= edges
    assert len(set(found.values())) == len(found)
    assert len(found) == max(len(edges & set(enumerate(order))) for order in itertools.permutations(range(5)))
