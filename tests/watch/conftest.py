"""One store and one server for all of these tests. A test may add to the store, but relies on no other's additions."""

import pytest

from support.watched import add_markup, scratch_home, served, watched


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture(scope="package")
def busy(tmp_path_factory):
    """The watched shop. Its store also holds `vault`, which a token limited to the shop must never learn of."""
    folder = tmp_path_factory.mktemp("watched")
    with scratch_home(folder / "home"):
        repo = watched(folder)
        add_markup(repo)
        repo.vault = repo.sibling("vault")
        repo.vault.commit({"vault.py": "from shop.billing.prices import tax\n\ndef hoard():\n    return tax(1)\n"})
        repo.vault.text("claim", "hoard", "--why", "hoarding", "--agent", "keeper")
        repo.vault.text("decide", "Hoard in silver", "--why", "hoarding", "--agent", "keeper")
    return repo


@pytest.fixture(scope="package")
def address(busy):
    with scratch_home(busy.root.parent / "home"):
        serving = served(busy)
        printed = serving.__enter__()
    yield printed
    serving.__exit__(None, None, None)
