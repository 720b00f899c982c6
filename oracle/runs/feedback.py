"""Builds replies. Whatever an agent learns of an answer passes through `reveal`."""

from dataclasses import replace

from oracle.grading.jobs import Graded
from oracle.tasks.task import Profile
from verification_oracle import Outcome, Reply
from verification_oracle.limits import MAX_MESSAGE_CHARACTERS
from verification_oracle.replies import Verdict

_REFUSALS = {
    "budget": "no checks are left. Give your final answer.",
    "closed": "this run is closed.",
    "deadline": "this run is past its deadline.",
    "invalid_limit": "too many answers were malformed, so this run gets no more checks.",
    "storage": "this run has sent its limit of 1 GiB for format validation.",
    "request_id": "this request id was used for another answer. Send a new id.",
}


def reveal(profile: Profile, graded: Graded, checks_left: int, *, charged: bool) -> Reply:
    """The fields that the task's feedback mode allows, and no others."""
    reply = Reply(graded.outcome, "", None, None, checks_left, None, profile.metric, profile.higher_is_better)
    if result := graded.result:
        if profile.mode == "split":
            reply.score, reply.standard_error, reply.passed = result.score, graded.standard_error, result.passed
        elif profile.mode == "exact":
            reply.score, reply.passed = round(result.score, 4), result.passed
        elif profile.mode == "verdict":
            reply.passed = result.passed
        elif profile.mode == "requirements":
            reply.requirements = [Verdict(each.name, bool(each.passed)) for each in result.requirements if each.visible]

    if graded.outcome == Outcome.SCORED:
        news = (
            _feedback(profile.mode, reply) if result else "The answer is well formed. This doesn't say if it is right."
        )
    elif graded.outcome == Outcome.INVALID:
        news = f"Invalid answer: {graded.message}"
    else:
        news = "The checker failed, so there is no result. You may send the answer again."
    if not charged:
        return _worded(reply, news, "No check was spent. ")
    return _worded(reply, news, "" if result else "This cost a check. ")


def repeat(profile: Profile, earlier: Reply, checks_left: int) -> Reply:
    reply = replace(earlier, checks_left=checks_left)
    return _worded(reply, _feedback(profile.mode, reply), "You sent this answer before, so no check was spent. ")


def refuse(profile: Profile, reason: str, checks_left: int, retry_after_s: float | None) -> Reply:
    reply = Reply(Outcome.REFUSED, "", None, None, checks_left, retry_after_s, profile.metric, profile.higher_is_better)
    reply.reason = reason
    if retry_after_s is not None:
        return _worded(reply, f"Refused: too many checks a minute. Wait {retry_after_s:g} s, then send it again.", "")
    return _worded(reply, f"Refused: {_REFUSALS[reason]}", "Waiting won't help. ")


def _feedback(mode: str, reply: Reply) -> str:
    verdict = {True: "Passed.", False: "Failed.", None: ""}[reply.passed]
    if mode == "requirements":
        failed = [each.name for each in reply.requirements if not each.passed]
        tally = f"{len(reply.requirements) - len(failed)} of {len(reply.requirements)} visible requirements are met."
        return f"{tally} Not met: {', '.join(failed)}." if failed else f"{tally} There may be hidden ones."
    if reply.score is None or reply.metric == "passed":
        return verdict
    error = "" if reply.standard_error is None else f" (standard error {reply.standard_error:.2g})"
    rows = " on the feedback rows" if mode == "split" else ""
    direction = "higher" if reply.higher_is_better else "lower"
    return f"{reply.metric} = {reply.score:.6g}{error}{rows}; {direction} is better. {verdict}".rstrip()


def _worded(reply: Reply, news: str, cost: str) -> Reply:
    """The news is shortened if need be, since the end tells the model what it can still do."""
    end = f" {cost}{reply.checks_left} {'check' if reply.checks_left == 1 else 'checks'} left."
    room = MAX_MESSAGE_CHARACTERS - len(end)
    reply.message = (news if len(news) <= room else news[: room - 3] + "...") + end
    return reply
