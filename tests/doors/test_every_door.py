"""The same cases, through every door."""

import re
from dataclasses import asdict

import pytest

from tests.doors.doors import DOORS, McpHttp, TurnedAway
from tests.doors.tasks import add_sevens


@pytest.fixture(params=DOORS)
def door(request, lab):
    return DOORS[request.param](lab)


def test_a_wrong_token_is_turned_away(door):
    with pytest.raises(TurnedAway, match="The token is unknown"):
        door.check("not-a-token", "7")


def test_a_token_of_another_role_is_turned_away(door, lab):
    with pytest.raises(TurnedAway, match="needs a token of the role run, and that token's role is harness"):
        door.check(lab.harness_token, "7")


def test_a_revoked_token_is_turned_away(door, lab):
    run, _ = lab.open(lab.add_number())
    lab.operator.revoke_token(run.id)
    with pytest.raises(TurnedAway, match="was revoked"):
        door.check(run.token, "7")


def test_a_malformed_request_is_told_its_fault_and_costs_nothing(door, lab):
    run, agent = lab.open(lab.add_number())
    causes = "not a valid CheckRequest|request_id must have|not valid JSON|and not `guess`|no file or folder missing"
    with pytest.raises(TurnedAway, match=causes):
        door.malformed(run.token)
    assert agent.describe().checks_left == 3


def test_the_four_outcomes_have_the_same_replies_and_are_logged(door, lab):
    task, answers = add_sevens(lab, checks=1), ["seven", "13", "14", "21"]
    (run, _), (_, twin) = lab.open(task), lab.open(task)
    replies = door.check(run.token, *answers)
    outcomes = ["invalid", "error", "scored", "refused"]
    assert [(r["outcome"], r["passed"], r["checks_left"]) for r in replies] == list(
        zip(outcomes, [None, None, True, None], [1, 1, 0, 0], strict=True)
    )
    assert replies == [asdict(twin.check(answer)) for answer in answers]
    assert "secret" not in str(replies)
    assert [event.outcome for event in lab.harness.get_run(run.id).events if event.kind == "check"] == outcomes


def test_an_answer_past_the_size_limit_is_told_the_limit_and_costs_nothing(door, lab):
    run, agent = lab.open(lab.add_number())
    if isinstance(door, McpHttp):  # The answer lies inside a body that is never read.
        with pytest.raises(TurnedAway, match="limit of 16 MiB"):
            door.oversize(run.token)
    else:
        reply = door.oversize(run.token)
        assert reply["outcome"] == "invalid"
        assert re.search("268,435,457 bytes, and the limit is 256 MiB", reply["message"])
    assert agent.describe().checks_left == 3
