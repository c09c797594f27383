import pytest

from support.hooks import Claude


@pytest.fixture
def ann(shop):
    return Claude(shop, "ann")
