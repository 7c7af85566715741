import pytest

from scenarios.git.actions import COMMIT_VARIABLES
from tests.support.programs import Checkout


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    folder = tmp_path / "checkout"
    folder.mkdir()
    monkeypatch.chdir(folder)
    monkeypatch.delenv("FORCE_COLOR", raising=False)
    for name in COMMIT_VARIABLES:
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("XCEWEB_RETRY_SECONDS", "0")
    return Checkout(folder)
