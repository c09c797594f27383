import pytest

from support.swarms import PROJECT


@pytest.fixture
def project(repo):
    repo.commit(PROJECT)
    return repo
