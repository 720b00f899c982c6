"""Verifies the stored log, and the tables that must agree with it."""

import asyncio
from collections.abc import Sequence

import sqlalchemy as sa

from oracle.log.reading import read_head, read_pages
from oracle.log.verifier import MAX_FAULTS, Verifier
from oracle.storage.database import Database
from oracle.storage.schema import accounts, chains, entries, runs
from verification_oracle.results import Chain, Verification

_of_account = entries.c.account == accounts.c.id
_logged_steps = sa.select(sa.func.count()).where(_of_account).scalar_subquery()
_logged_charges = sa.select(sa.func.coalesce(sa.func.sum(entries.c.charged), 0)).where(_of_account).scalar_subquery()
_logged_final = sa.exists().where(
    entries.c.account == runs.c.account,
    entries.c.step >= runs.c.final_step,
    entries.c.run == runs.c.id,
    entries.c.reply == runs.c.final,
)

_CROSS_CHECKS = (
    (
        sa.select(entries.c.position, entries.c.chain)
        .outerjoin(chains, chains.c.id == entries.c.chain)
        .where(entries.c.position > sa.func.coalesce(chains.c.length, 0)),
        "Entry {} of chain {} lies past the head: it was added later, or the head was moved back.",
    ),
    (
        sa.select(accounts.c.task, accounts.c.key).where(
            (accounts.c.steps != _logged_steps) | (accounts.c.used != _logged_charges)
        ),
        "On task {}, the entries of run or lineage {} don't add up to its budget's counts.",
    ),
    (
        sa.select(runs.c.id).where(runs.c.final.is_not(None), ~_logged_final),
        "The final of run {} is not the one in the log.",
    ),
)
"""What reports and budgets read must agree with the log."""


async def verify_database(database: Database, earlier: Sequence[Chain]) -> Verification:
    head = await read_head(database)
    verifier = Verifier(head, earlier, answers=True)
    async for page in read_pages(database, head, answers=True):
        await asyncio.to_thread(verifier.add, page)
    lengths = {chain.id: chain.length for chain in head}
    for chain in await read_head(database):  # A pruning that began meanwhile lies past the head.
        since = entries.c.position > lengths.get(chain.id, 0)
        for (detail,) in await database.rows(
            sa.select(entries.c.detail).filter_by(chain=chain.id, kind="prune").where(since)
        ):
            verifier.allow_pruning(detail)
    for query, fault in _CROSS_CHECKS:
        for row in await database.rows(query.limit(MAX_FAULTS)):
            verifier.fault(fault.format(*row))
    return verifier.result()
