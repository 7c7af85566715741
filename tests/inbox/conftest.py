import pytest

from scenarios.bugs.editing import create_bug
from tests.support.inbox import ADA, BOB, CLEO, user


@pytest.fixture
def bug(db):
    """Ada filed it. Bob and Cleo have accounts too."""
    for actor in (ADA, BOB, CLEO):
        user(actor)
    return create_bug(ADA, title="The pager hangs")
