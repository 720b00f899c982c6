"""Real evals, with Inspect's mock model."""

import math

import pytest
from inspect_ai import Task, eval, score
from inspect_ai.agent import AgentAttempts, react
from inspect_ai.dataset import Sample
from inspect_ai.log import read_eval_log
from inspect_ai.model import ModelOutput, ModelUsage, get_model
from inspect_ai.solver import generate, solver

from tests.doors.tasks import add_sevens
from tests.support.lab import table
from verification_oracle.inspect_ai import oracle_feedback, oracle_run, oracle_scorer, oracle_tools

pytestmark = pytest.mark.usefixtures("harness_environment")
LABELS = [0, 1] * 20


def uses(tool, **arguments):
    return lambda: ModelOutput.for_tool_call("mockllm/model", tool, arguments, content="Let me try 5 or 6.")


def says(text):
    return lambda: ModelOutput.from_content("mockllm/model", text)


def run_eval(lab, samples, script, *, options=None, **task):
    """Every sample and epoch plays the script."""

    def play(messages, *_):
        output = script[sum(message.role == "assistant" for message in messages)]()
        output.usage = ModelUsage()  # Or the mock model would download a tokenizer.
        return output

    task = Task(samples, **{"setup": oracle_run(), "scorer": oracle_scorer()} | task)
    model = get_model("mockllm/model", custom_outputs=play)
    (log,) = eval(task, model, log_dir=str(lab.folder / "logs"), log_format="json", display="none", **options or {})
    return log


@pytest.fixture(autouse=True)
def inspect_keeps_its_files_apart(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "share"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))


def test_each_sample_and_epoch_has_one_run_whose_attempts_are_checks(lab):
    solved, failed = lab.add_number(42, checks=5), lab.add_number(7, checks=5)
    samples = [Sample("?", id=solved), Sample("?", id="other", metadata={"oracle_task": failed})]
    script = [
        uses("oracle_describe"),
        uses("oracle_validate", answer="many"),
        uses("oracle_check", answer=40),
        *(uses("submit", answer=answer) for answer in ("41", "42", "43")),
    ]
    agent, setup = react(tools=oracle_tools(), attempts=3), oracle_run(configuration={"oracle": "on"})
    log = run_eval(lab, samples, script, solver=agent, setup=setup, epochs=2)

    assert log.status == "success", log.error
    assert log.results.scores[0].metrics["mean"].value == 0.5
    for task, passed in ((solved, True), (failed, False)):
        runs = lab.harness.list_runs(task=task)
        assert sorted(run.repeat for run in runs) == [0, 1]
        for run in runs:
            assert run.configuration == {"model": "mockllm/model", "oracle": "on"}
            assert (run.final.passed, run.final.checks_used) == (passed, 3)
            assert run.final.seconds > 0
            kinds = [event.kind for event in lab.harness.get_run(run.id).events]
            assert kinds == ["open", "validate", "check", "check", "check", "final"]
    told = [message.text for message in log.samples[0].messages if message.role == "tool"]
    assert "5 of 5 checks left" in told[0]
    assert told[1].startswith("Invalid answer")
    assert told[2] == "Failed. 4 checks left."

    written = next((lab.folder / "logs").glob("*.json")).read_text()
    opening = log.samples[0].store["oracle:opening"]
    run = lab.harness.open_run(**opening)
    assert run.id in written
    assert run.token not in written
    assert lab.harness_token not in written

    again = score(read_eval_log(log.location), oracle_scorer(), action="overwrite", display="none")
    assert again.results.scores[0].metrics["mean"].value == 0.5
    assert [event.kind for event in lab.harness.get_run(run.id).events].count("final") == 1


def test_attempts_on_a_table_hear_the_feedback_score_and_the_final_is_sealed(lab):
    task = lab.add_table(LABELS)
    sealed = lab.operator.get_split(task).sealed
    answer = table(1 - label if f"r{row}" in sealed[:5] else label for row, label in enumerate(LABELS))
    agent = react(attempts=AgentAttempts(2, incorrect_message=oracle_feedback))
    (sample,) = run_eval(lab, [Sample("?", id=task)], [uses("submit", answer=answer)] * 2, solver=agent).samples
    attempt, final = (event.score for event in sample.events if event.event == "score")
    assert math.isnan(attempt.value)
    assert any(message.text.startswith("accuracy = 1 ") for message in sample.messages)
    assert (final.value, final.metadata["score"], final.metadata["full_score"]) == (0.75, 0.75, 0.875)


def test_a_long_submission_is_scored_whole_and_without_the_models_remarks(lab):
    labels = LABELS * 500
    log = run_eval(lab, [Sample("?", id=lab.add_table(labels))], [uses("submit", answer=table(labels))], solver=react())
    assert log.samples[0].scores["oracle_scorer"].metadata["full_score"] == 1


def test_without_checks_the_first_attempt_is_final(lab):
    script = [uses("submit", answer="41"), uses("submit", answer="42")]
    samples = [Sample("?", id=lab.add_number(42))]
    log = run_eval(lab, samples, script, solver=react(attempts=2), setup=oracle_run(checks=0))
    assert log.samples[0].scores["oracle_scorer"].value == 0
    assert not any("incorrect" in message.text for message in log.samples[0].messages if message.role == "user")


def test_a_plain_reply_is_the_answer_and_a_malformed_one_counts_as_zero(lab):
    samples = [Sample("?", id=lab.add_number(42)), Sample("?", id=lab.add_table(LABELS))]
    log = run_eval(lab, samples, [says("6 times 7.\nANSWER: 42")], solver=generate())
    assert sorted(sample.scores["oracle_scorer"].value for sample in log.samples) == [0, 1]


def test_a_failed_checker_is_an_error_and_no_score(lab):
    log = run_eval(lab, [Sample("?", id=add_sevens(lab))], [says("13")], solver=generate())
    assert log.status == "error"
    assert "its outcome is error" in log.error.message
    assert "secret" not in log.model_dump_json()


def test_files_are_read_from_the_sandbox(lab):
    task = lab.add_number(42)
    paths = ("out.txt", str(lab.folder / "key.txt"), "../out.txt", "gone.txt")
    script = [*(uses("oracle_check", submission_path=path) for path in paths), uses("submit", answer="done")]
    options = {"solver": react(tools=oracle_tools(paths=True)), "scorer": oracle_scorer("out.txt"), "sandbox": "local"}
    (sample,) = run_eval(lab, [Sample("?", id=task, files={"out.txt": "42"})], script, **options).samples
    results = [message for message in sample.messages if message.role == "tool"]
    assert results[0].text == "Passed. 2 checks left."
    assert [each.error.type for each in results[1:4]] == ["unknown", "unknown", "file_not_found"]
    assert sample.scores["oracle_scorer"].value == 1


@pytest.mark.parametrize(("retries", "state"), [(0, "open"), (1, "finalized")])
def test_a_sample_that_fails_keeps_its_one_run(lab, retries, state):
    task, failures = lab.add_number(42), [RuntimeError("once")]

    @solver
    def flaky():
        async def solve(state, generate):
            if failures:
                raise failures.pop()
            return await generate(state)

        return solve

    run_eval(lab, [Sample("?", id=task)], [says("42")], solver=flaky(), options={"retry_on_error": retries})
    assert [run.state for run in lab.harness.list_runs(task=task)] == [state]


def test_a_task_without_the_setup_is_told_to_add_it(lab):
    log = run_eval(lab, [Sample("?")], [says("42")], solver=generate(), setup=None)
    assert "setup=oracle_run()" in log.error.message
