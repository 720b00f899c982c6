"""The dashboard: pages for operators and viewers, made on the server, with no script."""

from starlette.routing import BaseRoute, Route

from oracle.api.methods import OPERATOR
from oracle.dashboard import lists, login, overview, report, rollup, run
from oracle.dashboard.visit import door, guarded
from oracle.service import Service

_TALLY_EVERY_S = 2


def routes(service: Service) -> list[BaseRoute]:
    """Also starts the chore that keeps the overview's tallies."""
    service.every(_TALLY_EVERY_S, lambda: rollup.catch_up(service.database, service.clock()))
    pages = {
        "/": overview.show,
        "/runs": lists.runs,
        "/runs/{id}": run.show,
        "/findings": lists.findings,
        "/report": report.show,
        "/tasks": lists.tasks,
        "/task": lists.versions,  # The id is a parameter, since it may hold slashes and dots.
    }
    actions = {"/runs/{id}/close": run.close, "/runs/{id}/findings/{finding:int}": run.review}
    return [
        *(Route(path, door(service, guarded(page))) for path, page in pages.items()),
        *(Route(path, door(service, guarded(act, OPERATOR)), methods=["POST"]) for path, act in actions.items()),
        Route("/login", door(service, login.sign_in), methods=["GET", "POST"]),
        Route("/logout", door(service, login.sign_out), methods=["POST"]),
    ]
