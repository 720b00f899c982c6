import asyncio
import os
import subprocess
import time

import anyio
import pytest

from tests.support.lab import ORACLE
from verification_oracle import AsyncHarness, Harness, NotFound, PermissionDenied


def stored(lab, task):
    (run,) = lab.harness.list_runs(task=task)
    return run


def test_a_trial_is_finalized_with_its_answer_and_measures(lab):
    task = lab.add_number(42)
    before = time.monotonic()
    with lab.harness.trial(task, {"model": "m"}, repeat=2, checks=5) as trial:
        entered = time.monotonic()
        assert trial.agent.check(41).checks_left == 4
        trial.answer, trial.predicted_score, trial.billed_usd = 42, 0.7, 0.41
        inside = time.monotonic() - entered
    final, run = trial.final, stored(lab, task)
    assert (final.passed, final.checks_used, final.predicted_score, final.billed_usd) == (True, 1, 0.7, 0.41)
    assert inside <= final.seconds <= time.monotonic() - before
    assert (run.configuration, run.repeat, run.state, run.completed) == ({"model": "m"}, 2, "finalized", True)
    assert trial.run.token not in repr(trial)


@pytest.mark.parametrize("failure", [RuntimeError, TimeoutError, KeyboardInterrupt, SystemExit])
def test_a_trial_is_recorded_when_the_block_raises(lab, failure):
    task = lab.add_number(42)
    with pytest.raises(failure), lab.harness.trial(task) as trial:
        raise failure
    assert (stored(lab, task).state, trial.final.completed, trial.final.score) == ("finalized", False, None)
    assert trial.final.seconds > 0


def test_a_file_is_read_when_the_block_ends_and_may_be_missing(lab, caplog):
    path = lab.folder / "answer.txt"
    with lab.harness.trial(lab.add_number(42)) as trial:
        trial.answer = path
    assert trial.final.completed is False
    assert "answer.txt does not exist" in caplog.text
    with pytest.raises(TimeoutError), lab.harness.trial(lab.add_number(42)) as trial:
        trial.answer = path
        path.write_text("42")
        raise TimeoutError
    assert trial.final.passed is True


def test_a_subprocess_gets_the_runs_token(lab):
    with lab.harness.trial(lab.add_number(42)) as trial:
        subprocess.run([*ORACLE, "check", "--answer", "1"], env=os.environ | trial.environment, check=True)
    assert trial.final.checks_used == 1


def test_a_misspelt_attribute_raises(lab):
    with pytest.raises(AttributeError), lab.harness.trial(lab.add_number(42)) as trial:
        trial.anwser = 42


def test_an_unknown_task_raises_before_the_block(lab):
    with pytest.raises(NotFound), lab.harness.trial("no-such-task"):
        pytest.fail("The block ran.")


@pytest.mark.parametrize("failure", [None, RuntimeError])
def test_a_failure_to_finalize_is_raised_but_hides_no_exception(lab, failure):
    token = lab.operator.create_token("harness")
    harness = Harness(lab.server.address, token.token)
    with pytest.raises(failure or PermissionDenied) as raised, harness.trial(lab.add_number()) as trial:
        lab.operator.revoke_token(token.id)
        if failure:
            raise failure
    assert f"Run {trial.run.id} was not finalized" in raised.value.__notes__[0]


async def _returns(block):
    await block(lambda: asyncio.sleep(0))


async def _times_out(block):
    with pytest.raises(TimeoutError):
        async with asyncio.timeout(None) as timeout:
            await block(lambda: timeout.reschedule(0) or asyncio.Future())


async def _is_cancelled_again_and_again(block):
    with anyio.CancelScope() as scope:  # It cancels every later `await` too.
        await block(lambda: scope.cancel() or asyncio.Future())
    assert scope.cancelled_caught


@pytest.mark.parametrize("ending", [_returns, _times_out, _is_cancelled_again_and_again])
def test_an_async_trial_is_recorded_however_it_ends(lab, ending):
    task = lab.add_number(42)

    async def block(wait):
        async with AsyncHarness(lab.server.address, lab.harness_token) as harness, harness.trial(task) as trial:
            await trial.agent.check(41)
            trial.answer = 42
            await wait()

    asyncio.run(ending(block))
    final = stored(lab, task).final
    assert (final.passed, final.checks_used) == (True, 1)
    assert final.seconds > 0
