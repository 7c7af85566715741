"""Records that reach xceweb as with `--server`: the real client and the real API, with no socket between them.

PYTEST_DONT_REWRITE
"""

import os
from contextlib import contextmanager
from functools import partial

import httpx
import pytest
from django.test import Client

from scenarios.client.server import Server
from scenarios.core.accounts import create_token
from scenarios.management.record_sync.journal import journal_for
from scenarios.management.record_sync.remote import RemoteRecords
from scenarios.record_sync.importing import find_sources
from tests.support.records import Folder

URL = "http://testserver"


def answer(request):
    headers = {name: request.headers[name] for name in ("Authorization", "Idempotency-Key") if name in request.headers}
    response = Client().generic(request.method, request.url.path, request.content, "application/json", headers=headers)
    return httpx.Response(response.status_code, content=response.content)


class ThroughTheApi:
    """`relay` passes each request on, and a test may put another in its place."""

    def __init__(self):
        self.relay = answer
        self.has_a_machine_for_each_folder = False

    @contextmanager
    def _client(self, path):
        if self.has_a_machine_for_each_folder:
            os.environ["XCEWEB_MACHINE"] = path.parent.name
        with journal_for(URL, print) as journal:
            yield RemoteRecords(Server(URL), journal, print)

    def load(self, path, dry_run=False):
        with self._client(path) as client:
            return client.import_sources(find_sources([path]), dry_run, lambda: None)

    def export(self, path):
        with self._client(path) as client:
            return client.export_to(path, lambda done, total: None)


@pytest.fixture
def remote(account, monkeypatch, settings, tmp_path_factory):
    """Every `Folder` and `Clone` goes through the API."""
    way = ThroughTheApi()
    settings.DATA_DIR = tmp_path_factory.mktemp("client")
    monkeypatch.setenv("XCEWEB_TOKEN", create_token(account("editor", "importer"), "tests"))
    monkeypatch.setenv("XCEWEB_MACHINE", "laptop")
    transport = httpx.MockTransport(lambda request: way.relay(request))
    monkeypatch.setattr(httpx, "Client", partial(httpx.Client, transport=transport))
    monkeypatch.setattr(Folder, "way", way)
    return way


@pytest.fixture(params=["directly", "through the API"])
def either_way(request):
    """Gives what stands before the path of a folder."""
    if request.param == "directly":
        return ""
    request.getfixturevalue("remote")
    return "importer@laptop:"
