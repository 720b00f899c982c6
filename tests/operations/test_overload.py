"""Overload ends in a clear retry signal, and one run's flood costs the others little."""

import asyncio
import random
import threading
from collections import Counter
from contextlib import asynccontextmanager

import sqlalchemy as sa

from benchmarks.faults import read_log
from oracle.limits import LOGGED_REFUSALS
from oracle.runs import budget, ledger
from oracle.storage.schema import chunks, entries
from tests.operations.cluster import status
from verification_oracle import Agent, AsyncAgent, Unavailable


@asynccontextmanager
async def slow_commits(lab):
    """Holds every commit back, so that calls pile up as they do under overload."""
    engine, go_on = lab.server.service.database.engine, threading.Event()
    sa.event.listen(engine, "commit", lambda _: go_on.wait(60))
    try:
        yield
    finally:
        go_on.set()


async def flood(lab, run, count, shed):
    """Starts checks, and waits until so many have been turned away. Gives those errors, and the other calls."""
    agent = AsyncAgent(lab.server.address, run.token, retry_s=0)
    calls = [asyncio.create_task(agent.check(number)) for number in range(count)]
    async with asyncio.timeout(60):
        while sum(call.done() for call in calls) < shed:
            await asyncio.sleep(0.01)
    return [call.exception() for call in calls if call.done()], [call for call in calls if not call.done()]


def test_a_flooding_run_is_shed_past_its_share_and_another_run_is_not(fresh_lab):
    lab, share = fresh_lab, fresh_lab.server.service.calls.each_run
    task = lab.add_number()
    (flooding, _), (honest, _) = lab.open(task), lab.open(task)

    async def play():
        async with slow_commits(lab):
            errors, waiting = await flood(lab, flooding, share + 100, shed=100)
            check = asyncio.create_task(AsyncAgent(lab.server.address, honest.token, retry_s=0).check(42))
            await asyncio.wait([check], timeout=0.2)
        assert [type(error) for error in errors] == [Unavailable] * 100
        assert "This run has too many calls in progress" in str(errors[0])
        assert (await check).passed
        assert Counter(reply.reason for reply in await asyncio.gather(*waiting)) == {None: 3, "budget": share - 3}

    asyncio.run(play())
    assert "\noracle_shed_calls_total 100.0" in lab.get("/metrics").text


def test_a_full_service_says_to_try_again_and_stays_healthy(fresh_lab):
    lab = fresh_lab
    run, agent = lab.open(lab.add_number(checks=100))
    lab.server.service.calls.total = 20

    async def play():
        async with slow_commits(lab):
            errors, waiting = await flood(lab, run, 50, shed=30)
            assert status(f"{lab.server.url}/health") == 200
        assert all(isinstance(error, Unavailable) and "Try again in a second" in str(error) for error in errors)
        await asyncio.gather(*waiting)

    asyncio.run(play())
    assert agent.describe().checks_left == 80  # What was shed cost nothing.


def test_hanging_up_does_not_let_a_run_queue_more_than_its_share(fresh_lab):
    lab, service = fresh_lab, fresh_lab.server.service
    run, _ = lab.open(lab.add_number())
    service.calls.each_run = 5

    async def play():
        async with slow_commits(lab), AsyncAgent(lab.server.address, run.token, retry_s=0, timeout_s=0.2) as agent:
            for _ in range(4):
                await asyncio.gather(*(agent.validate(bytes(70_000)) for _ in range(5)), return_exceptions=True)

    asyncio.run(play())
    Agent(lab.server.address, run.token).validate(bytes(70_000))  # It waits its turn behind those that were queued.
    assert len(read_log(lab.operator, "validate")) <= 5 + 1


def test_slow_reads_do_not_make_a_sound_service_refuse_checks(fresh_lab):
    service, go_on = fresh_lab.server.service, threading.Event()

    async def probe_while_every_reader_is_busy():
        reads = [asyncio.create_task(service.database.read(lambda _: go_on.wait(60))) for _ in range(16)]
        await asyncio.sleep(0)
        healthy = await service.probe()
        go_on.set()
        await asyncio.gather(*reads)
        return healthy

    assert asyncio.run(probe_while_every_reader_is_busy())


def test_a_flood_of_refusals_is_counted_in_a_few_entries(fresh_lab):
    lab, count = fresh_lab, LOGGED_REFUSALS + 600
    run, _ = lab.open(lab.add_number(), checks=0)

    async def play():
        async with AsyncAgent(lab.server.address, run.token) as agent:
            for start in range(0, count, 200):
                await asyncio.gather(*map(agent.check, range(start, start + 200)))

    asyncio.run(play())
    logged = read_log(lab.operator, "check")
    assert sum(entry["count"] for entry in logged) == count
    assert len(logged) < LOGGED_REFUSALS + 20


def test_free_queries_stop_storing_answers_at_their_cap(fresh_lab, monkeypatch):
    cap, size, draw = 1 << 20, 200_000, random.Random(0)
    for module in (budget, ledger):
        monkeypatch.setattr(module, "MAX_FREE_BYTES", cap)
    _, agent = fresh_lab.open(fresh_lab.add_number(checks=1))
    reasons = [agent.validate(draw.randbytes(size)).reason for _ in range(10)]
    assert reasons == [None] * 6 + ["storage"] * 4
    assert agent.check(42).passed
    for length in (size, 60_000) * 10:
        assert agent.check(draw.randbytes(length)).reason == "budget"
    with fresh_lab.server.service.database.engine.connect() as connection:
        stored = [
            connection.scalar(sa.select(sa.func.sum(sa.func.length(c)))) for c in (chunks.c.data, entries.c.answer)
        ]
    assert sum(stored) == 6 * size + len("42")
