"""Small bug records, and a folder to keep them in. PYTEST_DONT_REWRITE"""

import json

import pytest

from scenarios.cluster import Document
from scenarios.services.actor import Actor, Via
from scenarios.services.bug_export import export_to
from scenarios.services.bug_import import find_sources, import_sources
from scenarios.services.scenarios import save_scenario

IMPORTER = Actor("importer", Via.IMPORT)


def record(public_id="bug-5", title="Slots are counted twice", body="The count doubles.", **keys):
    front = {"id": public_id, "status": "open", "severity": "unknown", "timestamp": "2026-02-01T09:00:00Z"} | keys
    lines = "".join(f"{key}: {json.dumps(value, ensure_ascii=False)}\n" for key, value in front.items())
    return f"---\n{lines}---\n\n# {public_id}: {title}\n\n## Description\n{body}\n\n## Fix\nNone yet.\n"


def entry(public_id="bug-001", message="The pager skips a row", **keys):
    return {"id": public_id, "timestamp": "2026-02-01T09:00:00Z", "error_message": message} | keys


class Folder:
    def __init__(self, path):
        self.path = path
        path.mkdir(exist_ok=True)

    def put(self, name, text):
        (self.path / name).write_bytes(text.encode())

    def add(self, public_id="bug-5", **options):
        self.put(f"{public_id}.md", record(public_id, **options))

    def log(self, *entries):
        self.put("buglog.json", json.dumps({"version": 1, "bugs": entries}))

    def text(self, name="bug-5.md"):
        return (self.path / name).read_bytes().decode()

    def edit(self, old, new, name="bug-5.md"):
        assert old in self.text(name)
        self.put(name, self.text(name).replace(old, new))

    def names(self):
        return sorted(path.name for path in self.path.iterdir())

    def load(self, dry_run=False):
        """Import it, and give the result for each bug or refused file."""
        report = import_sources(find_sources([self.path]), IMPORTER, dry_run=dry_run)
        return {each.public_id or each.source.rpartition("/")[2]: each.result for each in report.outcomes}

    def export(self):
        return {each.public_id: each.result for each in export_to(self.path).outcomes}


@pytest.fixture
def folder(db, tmp_path):
    return Folder(tmp_path / "bugs")


def link_scenario(slug, *bugs):
    save_scenario(Document(slug, bugs=tuple(bug.public_id for bug in bugs)), IMPORTER)
