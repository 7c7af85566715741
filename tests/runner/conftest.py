import pytest

from tests.support.programs import Checkout


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("FORCE_COLOR", raising=False)
    checkout = Checkout(tmp_path)
    checkout.format = 3
    return checkout
