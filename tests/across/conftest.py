import pytest


@pytest.fixture(autouse=True)
def failures_of_the_resolver_raise(home, monkeypatch):
    monkeypatch.setenv("WAKELINE_DEBUG", "1")
