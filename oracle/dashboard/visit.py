"""What happens around every page: who is asking, whether they may, and how the answer or a fault is shown."""

import asyncio
import base64
import hashlib
import hmac
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from importlib.resources import files
from typing import Any
from urllib.parse import parse_qsl, urlencode

from markupsafe import Markup
from starlette.requests import ClientDisconnect, Request
from starlette.responses import HTMLResponse, Response

from oracle import api, pages
from oracle.api.methods import VIEWER, public
from oracle.dashboard import sessions, words
from oracle.errors import BadRequest, Fault, Forbidden, Unauthenticated
from oracle.service import Service

_MAX_FORM_BYTES = 16 << 10
_FORM_S = 10

_STYLE = Markup(files(__package__).joinpath("style.css").read_text("utf-8"))
_STYLE_HASH = base64.b64encode(hashlib.sha256(_STYLE.encode()).digest()).decode()
_POLICY = pages.CONTENT_SECURITY_POLICY.replace("style-src", f"style-src 'sha256-{_STYLE_HASH}'")
_HEADERS = {
    "Content-Security-Policy": f"{_POLICY}; frame-ancestors 'none'",
    "Cache-Control": "no-store",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}

_templates = pages.environment("oracle.dashboard")
_templates.filters |= {name: getattr(words, name) for name in words.__all__}
_templates.globals |= {"dashboard_style": _STYLE, "content_security_policy": _POLICY, "link": words.link}


@dataclass
class Visit:
    service: Service
    request: Request
    form: dict[str, str] = field(default_factory=dict)
    role: str | None = None
    token_id: str = ""
    cookie: str = ""
    """Set if the visitor is known by a session, and not by an Authorization header."""

    @property
    def is_operator(self) -> bool:
        return self.role == "operator"

    @property
    def form_key(self) -> str:
        return sessions.form_key(self.cookie)

    def get(self, name: str) -> str | None:
        """A parameter of the address, or None if it is blank."""
        return self.request.query_params.get(name, "").strip() or None

    def whole_number(self, name: str, least: int, most: int) -> int:
        text = self.get(name) or str(least)
        if not (text.isdecimal() and len(text) < 20 and least <= int(text) <= most):
            raise BadRequest(f"{name} must be a whole number from {least} to {most:,}.")
        return int(text)

    def here(self, **changes: object) -> str:
        """This page's address with some parameters changed. None removes one."""
        parameters = {name: value for name, value in {**self.request.query_params, **changes}.items() if value}
        return self.request.url.path + (f"?{urlencode(parameters)}" if parameters else "")

    async def render(self, template: str, status: int = 200, /, **values: Any) -> Response:
        values |= {"visit": self, "now": self.service.clock()}
        return HTMLResponse(await asyncio.to_thread(lambda: _templates.get_template(template).render(values)), status)

    async def identify(self, roles: tuple[str, ...]) -> None:
        """The role is read on every visit, so that a revocation holds at once."""
        if bearer := api.bearer(self.request.headers.get("authorization")):
            caller = await api.authorize(self.service, bearer, VIEWER)
            self.role, self.token_id = caller.role, caller.id
        elif cookie := self.request.cookies.get(sessions.COOKIE):
            if not (found := await sessions.find(self.service, cookie)):
                raise Unauthenticated("Your session has ended, or its token was revoked.")
            (self.token_id, self.role), self.cookie = found, cookie
            sent = self.form.get("form_key", "")
            if self.request.method == "POST" and not hmac.compare_digest(sent.encode(), self.form_key.encode()):
                raise Forbidden("That form is not from this session. Load the page again.")
        else:
            raise Unauthenticated("")
        if self.role not in roles:
            raise Forbidden("Only an operator may do that.")


Page = Callable[[Visit], Awaitable[Response]]


def guarded(page: Page, roles: tuple[str, ...] = VIEWER) -> Page:
    async def show(visit: Visit) -> Response:
        await visit.identify(roles)
        return await page(visit)

    return show


def door(service: Service, page: Page) -> Callable[[Request], Awaitable[Response]]:
    async def respond(request: Request) -> Response:
        visit = Visit(service, request)
        try:
            if request.method == "POST":
                _refuse_other_sites(request)
                visit.form = await _read_form(request)
            response = await page(visit)
        except Exception as error:
            response = await _show_fault(visit, error if isinstance(error, Unauthenticated) else public(service, error))
        response.headers.update(_HEADERS)
        return response

    return respond


async def _show_fault(visit: Visit, fault: Fault) -> Response:
    """Whoever has no standing gets the form to sign in, and then the page that they asked for."""
    if visit.role or not isinstance(fault, Unauthenticated | Forbidden):
        response = await visit.render("fault.html", fault.http_status, fault=fault)
        if fault.http_status == 503 and visit.request.method == "GET":
            response.headers["Refresh"] = "5"  # An overview on a wall comes back after an outage.
        return response
    then = visit.here() if visit.request.method == "GET" else visit.form.get("then", "/")
    response = await visit.render("login.html", fault.http_status, problem=str(fault), then=then)
    response.headers["WWW-Authenticate"] = "Bearer"
    return response


def _refuse_other_sites(request: Request) -> None:
    """Browsers say where a post comes from: by Sec-Fetch-Site over TLS and on loopback, and otherwise by Origin."""
    site, origin = request.headers.get("sec-fetch-site"), request.headers.get("origin")
    own = site == "same-origin" if site else origin is None or origin.partition("://")[2] == request.headers.get("host")
    if not own:
        raise Forbidden("That form was sent from another site.")


async def _read_form(request: Request) -> dict[str, str]:
    body = b""
    try:
        async with asyncio.timeout(_FORM_S):
            async for piece in request.stream():
                if len(body := body + piece) > _MAX_FORM_BYTES:
                    raise BadRequest(f"The form is larger than the limit of {_MAX_FORM_BYTES >> 10} KiB.")
    except (TimeoutError, ClientDisconnect):
        raise BadRequest("The form did not arrive whole. Send it again.") from None
    return dict(parse_qsl(body.decode(errors="replace")))
