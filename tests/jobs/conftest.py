import pytest

from scenarios.bugs.editing import create_bug
from tests.support.job_queue import PlayedRunner

LEAK = """
    format: 2
    slug: leak
    bugs: [bug-7]
    steps:
      - submit 1
      - {run: step, contains: [started]}
"""


@pytest.fixture
def leak(stored, actor):
    """The fixed bug-7, and its scenario `leak`."""
    create_bug(actor, title="Slots leak", public_id="bug-7", status="fixed")
    return stored(LEAK)


@pytest.fixture
def runner(db):
    return PlayedRunner()


@pytest.fixture
def start(api):
    """start(kind="run", ...) asks for a job as the editor, and returns its number."""

    def ask(**wish):
        response = api.post("/api/v1/jobs", wish, "application/json")
        assert response.status_code == 201, response.text
        return response.json()["id"]

    return ask
