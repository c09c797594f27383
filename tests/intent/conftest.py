import pytest

from support.intent import FILES, describe
from support.models import scripted_model


@pytest.fixture
def server(home, monkeypatch):
    with scripted_model(describe) as running:
        monkeypatch.setenv("WAKELINE_MODEL_ENDPOINT", running.url)
        yield running


@pytest.fixture
def cart(repo):
    repo.commit(FILES)
    return repo


@pytest.fixture
def compiled(cart, server):
    cart.text("compile")
    server.calls.clear()
    return cart
