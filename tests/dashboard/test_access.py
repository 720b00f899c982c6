import pytest

from oracle import Server
from oracle.dashboard.sessions import COOKIE, LIFETIME_S
from verification_oracle import Operator, PermissionDenied

PAGES = ["/", "/runs", "/findings", "/tasks", "/report"]


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


def test_only_viewers_and_operators_get_any_page(lab, visitor):
    task = lab.add_number()
    run, _ = lab.open(task)
    viewer, stranger = lab.operator.create_token("viewer").token, visitor(lab.server)
    statuses = {viewer: 200, lab.server.operator_token: 200, lab.harness_token: 403, run.token: 403, "wrong": 401}

    for path in [*PAGES, f"/runs/{run.id}", f"/task?id={task}"]:
        assert stranger.get(path).status_code == 401
        for token, status in statuses.items():
            page = stranger.get(path, headers=bearer(token))
            assert (page.status_code, 'name="token"' in page.text) == (status, status != 200), path
    for token in lab.harness_token, run.token, "wrong", "", "\0\u2603":
        assert stranger.post("/login", data={"token": token}).status_code in (401, 403)
        assert not stranger.cookies


def test_the_cookie_is_hidden_from_scripts_and_is_no_token(lab, visitor):
    token = lab.server.operator_token
    plain = visitor(lab.server).post("/login", data={"token": f" {token}\n"})
    proxied = visitor(lab.server).post("/login", data={"token": token}, headers={"X-Forwarded-Proto": "https"})

    cookie = plain.headers["set-cookie"]
    assert "HttpOnly" in cookie and "SameSite=lax" in cookie and token not in cookie
    assert "Secure" not in cookie and "Secure" in proxied.headers["set-cookie"]
    with pytest.raises(PermissionDenied):
        Operator(lab.server.address, plain.cookies[COOKIE]).list_tasks()


def test_pages_forbid_scripts_frames_and_caches(lab, visitor):
    for page in lab.get("/"), lab.get("/runs/none"), visitor(lab.server).get("/"):
        policy = page.headers["content-security-policy"]
        assert "default-src 'none'" in policy and "frame-ancestors 'none'" in policy
        assert "script-src" not in policy and "unsafe" not in policy
        assert page.headers["cache-control"] == "no-store"


@pytest.mark.parametrize("then", ["//example.invalid", "/\\example.invalid", "https://example.invalid", "/\t/x", ""])
def test_signing_in_leads_to_no_other_site(lab, visitor, then):
    reply = visitor(lab.server).post("/login", data={"token": lab.server.operator_token, "then": then})
    assert reply.headers["location"] == "/"


def test_a_session_holds_on_every_replica_until_its_token_is_revoked(fresh_lab, visitor):
    token = fresh_lab.operator.create_token("viewer")
    here = visitor(fresh_lab.server, token.token)
    with Server(fresh_lab.server.data, clock=fresh_lab.clock) as replica:
        assert here.get(replica.url).status_code == 200
        fresh_lab.operator.revoke_token(token.id)
        assert [here.get(url).status_code for url in (replica.url, "/")] == [401, 401]


def test_a_session_ends_in_time_and_on_signing_out(fresh_lab, visitor):
    leaving, staying = (visitor(fresh_lab.server, fresh_lab.server.operator_token) for _ in range(2))
    copied = {"Cookie": f"{COOKIE}={leaving.cookies[COOKIE]}"}

    assert leaving.act("/logout").status_code == 303
    assert [leaving.get("/", headers=copied).status_code, staying.get("/").status_code] == [401, 200]
    fresh_lab.clock.advance(LIFETIME_S)
    assert staying.get("/").status_code == 401


def test_only_an_operators_own_form_acts(lab, visitor, probe):
    run, (finding, *_) = probe(lab)
    operator = visitor(lab.server, lab.server.operator_token)
    viewer = visitor(lab.server, lab.operator.create_token("viewer").token)
    review = f"/runs/{run.id}/findings/{finding.id}"

    for path in review, f"/runs/{run.id}/close":
        refused = [
            viewer.act(path, status="dismissed"),
            operator.post(path, data={"status": "dismissed"}),
            operator.act(path, status="dismissed", form_key="\u2603"),
            operator.act(path, {"Sec-Fetch-Site": "same-site"}, status="dismissed"),
            operator.act(path, {"Origin": "http://127.0.0.1:1"}, status="dismissed"),
            visitor(lab.server).post(path, data={"status": "dismissed"}, headers=bearer(run.token)),
        ]
        assert [reply.status_code for reply in refused] == [403] * 6
        assert operator.get(path).status_code == 405
    history = lab.harness.get_run(run.id)
    assert (history.run.state, history.findings[0].status) == ("open", "open")

    signed = bearer(lab.server.operator_token)
    assert visitor(lab.server).post(review, data={"status": "confirmed"}, headers=signed).status_code == 303
    assert lab.harness.get_run(run.id).findings[0].status == "confirmed"


def test_another_site_cannot_sign_a_browser_in(lab, visitor):
    stranger = visitor(lab.server)
    reply = stranger.post("/login", data={"token": lab.server.operator_token}, headers={"Origin": "null"})
    assert reply.status_code == 403 and not stranger.cookies


def test_a_huge_form_is_refused(lab, visitor):
    reply = visitor(lab.server).post("/login", data={"token": "x" * 20_000})
    assert reply.status_code == 400 and "16 KiB" in reply.text
