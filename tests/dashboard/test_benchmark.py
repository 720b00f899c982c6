from benchmarks.dashboard import fill, pages
from oracle import Server
from verification_oracle import Operator


def test_the_benchmarks_log_verifies_and_its_pages_load(tmp_path, visitor):
    fill(tmp_path, 3000, tasks=10)

    with Server(tmp_path) as server:
        operator, browser = Operator(server.address, server.operator_token), visitor(server, server.operator_token)
        assert operator.verify_log().faults == []
        assert browser.tile("queries") >= 3000
        assert browser.tile("flagged") == len(operator.list_runs(flagged=True, limit=10_000))
        assert {browser.get(page).status_code for page in pages(operator)} == {200}
