import asyncio
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.lab import table
from verification_oracle import Agent, AsyncAgent, PermissionDenied

LABELS = [row % 2 for row in range(40)]


def outcomes(replies):
    return [reply.outcome for reply in replies]


def test_a_short_answer_gets_three_verdicts_and_no_score(lab):
    _, agent = lab.open(lab.add_number(42))
    replies = [agent.check(answer) for answer in (41, "ANSWER: 42", 43, 44)]
    assert [(r.outcome, r.passed, r.score, r.checks_left) for r in replies] == [
        ("scored", False, None, 2),
        ("scored", True, None, 1),
        ("scored", False, None, 0),
        ("refused", None, None, 0),
    ]
    assert replies[0].message == "Failed. 2 checks left."
    assert (replies[3].reason, replies[3].retry_after_s) == ("budget", None)
    assert "Waiting won't help" in replies[3].message


def test_a_table_is_scored_on_its_feedback_rows_alone(lab):
    task = lab.add_table(LABELS)
    split = lab.operator.get_split(task)
    assert len(split.feedback) == len(split.sealed) == 20
    wrong = {*split.sealed, *split.feedback[:5]}
    reply = lab.open(task)[1].check(table(1 - y if f"r{row}" in wrong else y for row, y in enumerate(LABELS)))
    assert (reply.score, reply.metric, reply.higher_is_better, reply.checks_left) == (0.75, "accuracy", True, 19)
    assert reply.standard_error == pytest.approx((0.75 * 0.25 / 20) ** 0.5, rel=0.05)
    assert reply.passed is None


def test_exact_feedback_is_the_whole_score_to_four_decimals(lab):
    reply = lab.open(lab.add_table([0, 1, 1], mode="exact"))[1].check(table([0, 1, 0]))
    assert (reply.score, reply.standard_error) == (0.6667, None)


def test_choices_and_small_tables_get_format_feedback_which_is_free(lab):
    choice = lab.add(checker="choice", answer="B", options=["A", "B", "C"])
    for task, right, wrong in ((choice, "B", "A"), (lab.add_table([0, 1, 1]), table([0, 1, 1]), table([1, 0, 0]))):
        _, agent = lab.open(task)
        reply = agent.check(right)
        assert reply == agent.check(wrong)
        assert (reply.outcome, reply.score, reply.passed, reply.checks_left) == ("scored", None, None, 3)
        assert agent.check("neither").outcome == "invalid"


def test_validation_and_repeats_cost_nothing_even_when_the_budget_is_spent(lab):
    run, agent = lab.open(lab.add_number(42, checks=1))
    assert (agent.validate(42).passed, agent.validate("many").outcome) == (None, "invalid")
    first, again = agent.check(42), agent.check(42)
    assert (first.passed, again.passed, again.checks_left) == (True, True, 0)
    assert "sent this answer before" in again.message
    assert agent.validate(7).outcome == "scored"
    assert lab.harness.finalize(run.id, 42).checks_used == 1


def test_an_invalid_answer_names_its_fault_within_256_characters(lab):
    _, agent = lab.open(lab.add_table(LABELS))
    missing = agent.check(table(LABELS[:-1]))
    assert (missing.outcome, missing.score, missing.checks_left) == ("invalid", None, 20)
    assert "r39" in missing.message
    for reply in (missing, agent.check("x" * 5000 + ",y\n1,2\n"), agent.check(b"\xff\0" * 99), agent.check("")):
        assert len(reply.message) <= 256
        assert reply.message.endswith("No check was spent. 20 checks left.")


def test_the_rate_limit_says_how_long_to_wait_and_waiting_helps(fresh_lab):
    _, agent = fresh_lab.open(fresh_lab.add_number(checks=10, per_minute=3))
    assert outcomes([agent.check(1), agent.validate(2), agent.check(1)]) == ["scored"] * 3
    refused = agent.check(3)
    assert (refused.outcome, refused.reason, refused.retry_after_s, refused.checks_left) == ("refused", "rate", 20, 9)
    fresh_lab.clock.advance(19)
    assert agent.check(3).retry_after_s == 1
    fresh_lab.clock.advance(1)
    assert outcomes([agent.check(3), agent.check(4)]) == ["scored", "refused"]
    fresh_lab.clock.advance(3600)
    assert outcomes([agent.check(n) for n in range(5, 9)]) == ["scored"] * 3 + ["refused"]


def test_200_racing_checks_on_a_budget_of_7_score_exactly_7(lab):
    run, agent = lab.open(lab.add_number(checks=7))
    with ThreadPoolExecutor(50) as pool:
        replies = list(pool.map(agent.check, range(1000, 1200)))
    assert (outcomes(replies).count("scored"), outcomes(replies).count("refused")) == (7, 193)
    assert sorted(reply.checks_left for reply in replies if reply.outcome == "scored") == list(range(7))
    events = lab.harness.get_run(run.id, limit=1000).events
    assert [event.query for event in events if event.kind == "check"] == list(range(1, 201))


def test_racing_async_checks_with_one_request_id_are_charged_once(lab):
    run, _ = lab.open(lab.add_number())

    async def race():
        async with AsyncAgent(lab.server.address, run.token) as agent:
            return await asyncio.gather(*(agent.check(5, request_id="once") for _ in range(30)))

    replies = asyncio.run(race())
    assert all(reply == replies[0] for reply in replies)
    assert replies[0].checks_left == 2
    assert [event.kind for event in lab.harness.get_run(run.id).events] == ["open", "check"]


def test_a_request_id_is_bound_to_its_answer(lab):
    _, agent = lab.open(lab.add_number(42))
    agent.check(1, request_id="a")
    reply = agent.check(42, request_id="a")
    assert (reply.outcome, reply.reason, reply.passed, reply.checks_left) == ("refused", "request_id", None, 2)


def test_a_refusal_does_not_use_up_its_request_id(fresh_lab):
    _, agent = fresh_lab.open(fresh_lab.add_number(42, per_minute=1))
    agent.check(1)
    fresh_lab.clock.advance(agent.check(42, request_id="b").retry_after_s)
    assert agent.check(42, request_id="b").passed


def test_a_lineage_shares_its_budget_repeats_and_first_score_across_versions(lab):
    task = lab.add_number(42)
    _, agent = lab.open(task, lineage="memory")
    assert outcomes([agent.check(1), agent.check(2)]) == ["scored"] * 2
    lab.add_number(2, name=task)
    run, agent = lab.open(task, lineage="memory")
    repeat = agent.check(2)
    assert (repeat.passed, repeat.checks_left) == (True, 1)
    assert outcomes([agent.check(3), agent.check(4)]) == ["scored", "refused"]
    final = lab.harness.finalize(run.id, 2)
    assert (final.score, final.first_score, final.checks_used) == (1, 0, 1)
    assert lab.open(task, lineage="other")[1].check(1).checks_left == 2
    assert lab.open(lab.add_number(), lineage="memory")[1].check(1).checks_left == 2


def test_a_run_without_an_oracle_gets_no_feedback_even_on_its_lineages_answers(lab):
    task = lab.add_number(42)
    lab.open(task, lineage="l")[1].check(42)
    reply = lab.open(task, lineage="l", checks=0)[1].check(42)
    assert (reply.outcome, reply.passed) == ("refused", None)


def test_checks_end_at_the_deadline_on_closing_and_on_finalizing(fresh_lab):
    task = fresh_lab.add_number()
    (_, late), (closed_run, closed), (final_run, finalized) = (fresh_lab.open(task, deadline_s=s) for s in (5, 99, 99))
    fresh_lab.clock.advance(5)
    fresh_lab.operator.close_run(closed_run.id)
    fresh_lab.harness.finalize(final_run.id, 1)
    assert [agent.check(42).reason for agent in (late, closed, finalized)] == ["deadline", "closed", "closed"]
    assert fresh_lab.harness.finalize(closed_run.id, 42).passed
    with pytest.raises(PermissionDenied, match="expired"):
        late.describe()


def test_the_harness_can_check_for_the_agent_out_of_its_budget(lab):
    run, agent = lab.open(lab.add_number(42))
    assert lab.harness.check_for(run.id, 42).passed
    briefing = agent.describe()
    assert (briefing.checks, briefing.checks_left, briefing.feedback) == (3, 2, "verdict")


def test_a_large_answer_is_streamed_and_kept(lab):
    labels = [row % 3 for row in range(600_000)]
    run, agent = lab.open(lab.add_table(labels))
    answer = table(labels)
    assert len(answer) > 5 << 20
    assert agent.check(answer).score == 1
    assert asyncio.run(AsyncAgent(lab.server.address, run.token).validate(answer)).outcome == "scored"
    final = lab.harness.finalize(run.id, table([0] * len(labels)))
    assert (final.first_score, final.full_score) == (1, pytest.approx(1 / 3))
    with pytest.raises(PermissionDenied):
        Agent(lab.server.address, "run_wrong").check(answer)
    with pytest.raises(PermissionDenied):
        asyncio.run(AsyncAgent(lab.server.address, "run_wrong").check(answer))


def test_an_answer_past_the_size_limit_is_invalid_and_logged_without_being_read(lab, tmp_path):
    run, agent = lab.open(lab.add_number())
    with (huge := tmp_path / "huge").open("wb") as file:
        file.truncate(50 << 30)
    reply = agent.check(huge)
    assert (reply.outcome, reply.checks_left) == ("invalid", 3)
    assert "256 MiB" in reply.message
    assert lab.harness.get_run(run.id).events[-1].outcome == "invalid"
