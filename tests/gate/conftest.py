import pytest

from tests.support.releases import Commits


@pytest.fixture
def commits(db):
    return Commits()
