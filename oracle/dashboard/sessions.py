"""Browser sessions. They are in the database, so any replica knows them, and they end when their token is revoked.

The cookie is not the token: browsers send a host's cookies to all of its ports, and it opens nothing but the dashboard.
"""

import sqlalchemy as sa

from oracle.dashboard.tables import sessions
from oracle.service import Service
from oracle.tokens import new_token, token_id

COOKIE = "oracle_session"
LIFETIME_S = 12 * 3600


async def start(service: Service, token: str) -> str:
    """The cookie of a new session for the token with that id."""
    cookie, now = new_token("session"), service.clock()

    def add(connection: sa.Connection) -> None:
        connection.execute(sessions.delete().where(sessions.c.expires_at <= now))
        connection.execute(sessions.insert().values(id=token_id(cookie), token=token, expires_at=now + LIFETIME_S))

    await service.database.write(add)
    return cookie


async def find(service: Service, cookie: str) -> tuple[str, str] | None:
    """The id and role of the token that started the session, unless it was revoked or the session has ended."""
    query = sa.select(sessions.c.token).filter_by(id=token_id(cookie)).where(sessions.c.expires_at > service.clock())
    service.lookups.enter(None, 1)
    try:
        token = next((row.token for row in await service.database.rows(query)), None)
        return (token, role) if token and (role := await service.tokens.role(token)) else None
    finally:
        service.lookups.leave(None, 1)


async def end(service: Service, cookie: str) -> None:
    await service.database.write(
        lambda connection: connection.execute(sessions.delete().filter_by(id=token_id(cookie)))
    )


def form_key(cookie: str) -> str:
    """What a session's forms must send back. Another site can't know it, and it doesn't give the cookie away."""
    return token_id(f"form {cookie}")
