"""Signing in with a token, and out."""

import re

from starlette.responses import RedirectResponse, Response

from oracle import api
from oracle.api.methods import VIEWER
from oracle.dashboard import sessions
from oracle.dashboard.visit import Visit
from oracle.errors import Unauthenticated

_OWN_PAGE = re.compile(r"/(?![/\\])[!-~]*")


async def sign_in(visit: Visit) -> Response:
    if visit.request.method != "POST":
        return await visit.render("login.html", problem="", then="/")
    if not (token := visit.form.get("token", "").strip()):
        raise Unauthenticated("Enter a token.")
    caller = await api.authorize(visit.service, token, VIEWER)
    then = visit.form.get("then", "")
    response = RedirectResponse(then if _OWN_PAGE.fullmatch(then) else "/", 303)
    over_tls = "https" in (visit.request.url.scheme, visit.request.headers.get("x-forwarded-proto"))
    over_tls |= visit.request.headers.get("origin", "").startswith("https:")
    cookie = await sessions.start(visit.service, caller.id)
    # Lax, so that a link in an alert opens its page. Reading a page changes nothing.
    response.set_cookie(sessions.COOKIE, cookie, sessions.LIFETIME_S, secure=over_tls, httponly=True, samesite="lax")
    return response


async def sign_out(visit: Visit) -> Response:
    await visit.identify(VIEWER)
    await sessions.end(visit.service, visit.cookie)
    response = RedirectResponse("/login", 303)
    response.delete_cookie(sessions.COOKIE)
    return response
