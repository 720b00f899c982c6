import re
import time

import httpx
import pytest

from oracle.dashboard import rollup
from tests.support.lab import table

LABELS = [row * 7 % 3 % 2 for row in range(40)]


class Visitor(httpx.Client):
    """Keeps its cookie, as a browser does."""

    def __init__(self, server, token=None):
        super().__init__(base_url=server.url, trust_env=False, timeout=60)
        if token:
            assert self.post("/login", data={"token": token}).status_code == 303

    def act(self, path, headers=None, **fields):
        key = re.search(r'name="form_key" value="(\w+)"', self.get("/tasks").text)[1]
        return self.post(path, data={"form_key": key} | fields, headers=headers)

    def tile(self, name, window="day"):
        page = self.get("/", params={"window": window}).text
        return int(re.search(rf'id="{name}".*?<strong>([\d,]+)', page)[1].replace(",", ""))


@pytest.fixture
def visitor():
    return Visitor


@pytest.fixture
def probe():
    def probe(lab, task=None, rows=range(12), **options):
        """An open run that has flipped one row after another, and its findings."""
        run, agent = lab.open(task or lab.add_table(LABELS, mode="split"), **options)
        for flipped in (None, *rows):
            agent.check(table(int(row == flipped) for row in range(len(LABELS))))
        return run, lab.operator.detect(run_id=run.id)

    return probe


@pytest.fixture
def tallied():
    def wait(server):
        """Until the tallies have caught up with the log."""
        for _ in range(600):
            with server.service.database.engine.connect() as connection:
                if not rollup.backlog(connection):
                    return
            time.sleep(0.05)
        pytest.fail("The tallies did not catch up.")

    return wait
