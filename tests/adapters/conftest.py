import pytest


@pytest.fixture
def harness_environment(lab, monkeypatch):
    monkeypatch.setenv("ORACLE_ADDRESS", lab.server.address)
    monkeypatch.setenv("ORACLE_TOKEN", lab.harness_token)
