from types import SimpleNamespace

import pytest


@pytest.fixture
def session(tmp_path):
    # Imported here so that the first part of the test on a real GPU needs no LMDB.
    from wakeline.events.log import Log
    from wakeline.workspace.store import Store

    store = Store.locate(str(tmp_path / "store"))
    return SimpleNamespace(store=store, log=Log.open(store.log_folder), actor="test")
