"""Reward functions for TRL and verl. Neither framework is imported.

A reward lies in [0, 1] and rises with quality whatever the metric's direction; a malformed answer gets 0.
An outage, a checker that fails and an unknown task all raise: a 0 would teach the model something false.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from verification_oracle.errors import NotFound, Unavailable
from verification_oracle.harness import Harness
from verification_oracle.replies import Outcome

_RETRY_S = 60.0
"""Long enough for the service to restart under a training run."""


class OracleReward:
    """An item of TRL's `reward_funcs`. The dataset's column `task_column` holds each prompt's task id."""

    def __init__(self, harness: Harness | None = None, *, task_column: str = "task") -> None:
        self.harness = harness or Harness(retry_s=_RETRY_S)
        self.task_column = task_column

    def __call__(self, prompts: object = None, completions: Sequence[Any] = (), **columns: Any) -> list[float]:
        if self.task_column not in columns:
            raise ValueError(f"The dataset has no column {self.task_column!r} of task ids. Add it, or set task_column.")
        results = _score(self.harness, columns[self.task_column], map(_text, completions))
        return [result["score"] for result in results]


def compute_score(
    data_source: object, solution_str: str, ground_truth: object, extra_info: object = None, **options: Any
) -> dict[str, float]:
    """verl's `custom_reward_function`. A row's `ground_truth` holds its task id."""
    return compute_scores([data_source], [solution_str], [ground_truth], [extra_info], **options)[0]


def compute_scores(
    data_sources: object,
    solution_strs: Iterable[str],
    ground_truths: Iterable[object],
    extra_infos: object = None,
    *,
    address: str | None = None,
    retry_s: float = _RETRY_S,
    **_others: object,
) -> list[dict[str, float]]:
    """`compute_score`, for verl's `batch` reward manager."""
    return _score(Harness(address, retry_s=retry_s), ground_truths, solution_strs)


def _score(harness: Harness, tasks: Iterable[object], answers: Iterable[str]) -> list[dict[str, float]]:
    items = [(str(task), answer) for task, answer in zip(tasks, answers, strict=True)]
    results = []
    for (task, _), result in zip(items, harness.score(items), strict=True):
        if result.reward is None:
            failure = NotFound if result.outcome == Outcome.REFUSED else Unavailable
            raise failure(f"There is no reward for task {task!r}. {result.message}")
        results.append({"score": result.reward, "valid": float(result.outcome == Outcome.SCORED)})
    return results


def _text(completion: str | Sequence[Mapping[str, Any]]) -> str:
    """Of a conversation, the model's last message: what a tool printed is not the model's answer."""
    if isinstance(completion, str):
        return completion
    said = [message.get("content") for message in completion if message.get("role", "assistant") == "assistant"]
    content = (said[-1] if said else None) or ""
    return content if isinstance(content, str) else "".join(part.get("text") or "" for part in content)
