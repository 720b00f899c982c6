"""The calls are those of TRL 1.21's GRPOTrainer, and of verl 0.9's reward managers."""

import multiprocessing
import pickle
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np
import pytest

from oracle import Server
from tests.doors.tasks import add_sevens
from tests.support.lab import Lab, table
from verification_oracle import Harness, NotFound, Unavailable
from verification_oracle.rewards import OracleReward, compute_score, compute_scores

pytestmark = pytest.mark.usefixtures("harness_environment")


def as_trl(reward, completions, **columns):
    count = len(completions)
    extras = {"trainer_state": None, "log_extra": print, "log_metric": print}
    return reward(prompts=["?"] * count, completions=completions, completion_ids=[[1]] * count, **columns, **extras)


def as_verl(task, answer, function=compute_score):
    extras = {"extra_info": {"num_turns": None}, "reward_router_address": None, "reward_model_tokenizer": None}
    return function(data_source="oracle", solution_str=answer, ground_truth=task, **extras)


def test_trl_gets_a_reward_for_each_text_or_conversation(lab):
    task = lab.add_number(42)
    said = partial(dict, role="assistant")
    completions = [
        "So \\boxed{42}",
        "41",
        [said(content="42")],
        [said(content=[{"type": "text", "text": "42"}])],
        [said(content="41"), {"role": "tool", "content": "1"}, said(content="42")],
        [said(content="41"), {"role": "tool", "content": "42"}],
        [said(tool_calls=[{}])],
    ]
    assert as_trl(OracleReward(), completions, task=[task] * 7) == [1, 0, 1, 1, 1, 0, 0]


def test_a_missing_column_of_task_ids_is_named(lab):
    with pytest.raises(ValueError, match="no column 'task'"):
        as_trl(OracleReward(), ["42"], problem=["a"])
    assert as_trl(OracleReward(task_column="problem"), ["42"], problem=[lab.add_number(42)]) == [1]


@pytest.mark.parametrize("metric", ["rmse", "r2"])
def test_a_reward_rises_with_quality_and_a_malformed_answer_never_beats_a_poor_one(lab, metric):
    task = lab.add_table(range(30), metric)
    answers = [table(value + error for value in range(30)) for error in (0, 1, 5, 1e9)] + ["id,label\n"]
    right, close, far, poor, malformed = rewards = as_trl(OracleReward(), answers, task=[task] * 5)
    assert 1 == right > close > far > poor >= malformed == 0
    results = [as_verl(task, answer) for answer in answers]
    assert results == [{"score": reward, "valid": float(row < 4)} for row, reward in enumerate(rewards)]
    batch = {"data_sources": np.array(["a"] * 5), "solution_strs": answers, "extra_infos": [None] * 5}
    assert compute_scores(ground_truths=np.array([task] * 5), **batch) == results


def test_a_failed_checker_and_an_unknown_task_raise(lab):
    for task, failure in ((add_sevens(lab), Unavailable), ("no-such-task", NotFound)):
        with pytest.raises(failure, match=task):
            as_trl(OracleReward(), ["7", "13"], task=[task] * 2)
        with pytest.raises(failure, match=task):
            as_verl(task, "13")


def test_an_outage_raises(tmp_path):
    with Server() as server:
        lab = Lab(server, tmp_path)
        task, reward = lab.add_number(42), OracleReward(Harness(server.address, lab.harness_token, retry_s=0))
        assert as_trl(reward, ["42"], task=[task]) == [1]
    with pytest.raises(Unavailable):
        as_trl(reward, ["42"], task=[task])
    with pytest.raises(Unavailable):
        as_verl(task, "42", partial(compute_score, address=server.address, retry_s=0))


def test_reward_functions_work_in_another_process_after_they_have_been_used(lab):
    task, reward = lab.add_number(42), OracleReward()
    assert as_trl(reward, ["42"], task=[task]) == as_trl(pickle.loads(pickle.dumps(reward)), ["42"], task=[task])
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        assert pool.submit(reward, prompts=["?"] * 2, completions=["42", "1"], task=[task] * 2).result() == [1, 0]
        assert pool.submit(compute_score, "oracle", "42", task, {}).result()["score"] == 1
