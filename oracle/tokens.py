"""Tokens and roles. Only a token's hash is stored, and serves as its id; a run's id is the hash of its token."""

import hashlib
import secrets
from collections.abc import Callable
from dataclasses import dataclass

import sqlalchemy as sa

from oracle.errors import NotFound
from oracle.limits import check_choice, check_name
from oracle.log.entries import Entry, Log, microseconds, to_json
from oracle.storage.database import Database
from oracle.storage.engine import upsert
from oracle.storage.schema import runs, tokens
from verification_oracle.limits import ID_LENGTH
from verification_oracle.results import Token

STAFF_ROLES = ("harness", "viewer", "operator")
RUN_PREFIX = "run_"

_ROLE = sa.select(tokens.c.role).where(tokens.c.id == sa.bindparam("id"), ~tokens.c.revoked)


def token_id(token: str) -> str:
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()[:ID_LENGTH]


def new_token(role: str) -> str:
    return f"{role}_{secrets.token_hex(24)}"


@dataclass
class Tokens:
    database: Database
    log: Log
    clock: Callable[[], float]

    async def role(self, id: str) -> str | None:
        """Read on every call, so that a revocation holds at once on every replica."""
        rows = await self.database.rows(_ROLE, {"id": id})
        return rows[0].role if rows else None

    async def create(self, role: str, name: str, by: str | None, token: str | None = None) -> Token:
        """Makes a token, or registers a given one unless it is known."""
        check_choice("role", role, STAFF_ROLES)
        token = token or new_token(role)
        created = Token(token_id(token), role, name and check_name("name", name), self.clock(), token=token)
        await self.database.write(self._insert, created, by)
        return created

    async def list(self) -> list[Token]:
        return [Token(*row) for row in await self.database.rows(sa.select(tokens).order_by(tokens.c.created_at))]

    async def revoke(self, id: str, by: str) -> None:
        await self.database.write(self._revoke, check_name("id", id), by)

    def _insert(self, connection: sa.Connection, token: Token, by: str | None) -> None:
        row = {"id": token.id, "role": token.role, "name": token.name}
        insert = upsert(connection, tokens).values(**row, created_at=token.created_at).on_conflict_do_nothing()
        if connection.scalar(insert.returning(tokens.c.id)):
            self.log.append(connection, [Entry(microseconds(self.clock()), "token", by=by, detail=to_json(row))])

    def _revoke(self, connection: sa.Connection, id: str, by: str) -> None:
        if not any(
            connection.execute(t.update().filter_by(id=id).values(revoked=True)).rowcount for t in (tokens, runs)
        ):
            raise NotFound("No token or run has that id. `oracle token list` shows the tokens' ids.")
        detail = to_json({"id": id, "revoked": True})
        self.log.append(connection, [Entry(microseconds(self.clock()), "token", by=by, detail=detail)])
