"""What a folder is synced with: this machine's database, or a server."""

import base64
from collections.abc import Mapping
from urllib.parse import quote

from scenarios.client.server import Server
from scenarios.cluster import Attachment, Document
from scenarios.core.actor import Actor
from scenarios.library.scenario_sync import exchange
from scenarios.library.scenario_sync.exchange import Answer, FileHistory, Folder, Holding
from scenarios.library.scenario_sync.merging import Side
from scenarios.library.snapshots import get_scenario, get_version, load_document
from scenarios.library.stored_steps import contents_of
from scenarios.readers.scenario_writer import write_scenario

_PATH = "/scenario-sync"


class Local:
    def __init__(self, folder: Folder, actor: Actor) -> None:
        self.folder = folder
        self.actor = actor

    def holdings(self) -> list[Holding]:
        return exchange.holdings(self.folder)

    def sync_file(self, document: Document, past: FileHistory, prefer: Side | None) -> Answer:
        return exchange.sync_file(self.folder, document, past, prefer, self.actor)

    def text(self, slug: str, number: int) -> str:
        return write_scenario(load_document(get_version(get_scenario(slug), number)))

    def contents(self, slug: str, number: int, name: str) -> bytes:
        digests = dict(get_version(get_scenario(slug), number).script["files"])
        return contents_of(Attachment(name, digests[name]), slug)

    def note_synced(self, numbers: Mapping[str, int]) -> None:
        exchange.note_synced(self.folder, numbers)


class Remote:
    def __init__(self, folder: Folder, server: Server) -> None:
        self.folder = folder.model_dump()
        self.server = server

    def holdings(self) -> list[Holding]:
        response = self.server.request("GET", _PATH, params=self.folder)
        with self.server.reading_the_answer():
            return [Holding.model_validate(each) for each in response.json()]

    def sync_file(self, document: Document, past: FileHistory, prefer: Side | None) -> Answer:
        body = {
            "folder": self.folder,
            "scenario": write_scenario(document),
            "files": {each.name: base64.b64encode(each.data or b"").decode() for each in document.files},
            "past": past.model_dump(),
            "prefer": prefer,
        }
        response = self.server.request("POST", _PATH, json=body)
        with self.server.reading_the_answer():
            return Answer.model_validate(response.json())

    def text(self, slug: str, number: int) -> str:
        return self.server.request("GET", f"/scenarios/{quote(slug, safe='')}/file", params={"version": number}).text

    def contents(self, slug: str, number: int, name: str) -> bytes:
        path = f"/scenarios/{quote(slug, safe='')}/files"
        return self.server.request("GET", path, params={"name": name, "version": number}).content

    def note_synced(self, numbers: Mapping[str, int]) -> None:
        self.server.request("PUT", _PATH, is_idempotent=True, json={"folder": self.folder, "numbers": dict(numbers)})
