"""Small bug records, and a folder to keep them in. PYTEST_DONT_REWRITE"""

import json

import pytest

from scenarios.bugs.editing import edit_bug, get_bug, values_of
from scenarios.bugs.models import BugConflict
from scenarios.cluster import Document
from scenarios.core.actor import Actor, Via
from scenarios.library.saving import save_scenario
from scenarios.record_sync import conflicts as bug_conflicts
from scenarios.record_sync.exporting import downloads, export_to
from scenarios.record_sync.importing import find_sources, import_sources, uploaded
from tests.support.git import Repository

IMPORTER = Actor("importer", Via.IMPORT)


class Directly:
    """How a folder's records reach xceweb. See `remote_records` for the other way."""

    def load(self, path, dry_run=False):
        return import_sources(find_sources([path]), IMPORTER, dry_run=dry_run)

    def export(self, path):
        return export_to(path)


def record(public_id="bug-5", title="Slots are counted twice", body="The count doubles.", **keys):
    front = {"id": public_id, "status": "open", "severity": "unknown", "timestamp": "2026-02-01T09:00:00Z"} | keys
    lines = "".join(f"{key}: {json.dumps(value, ensure_ascii=False)}\n" for key, value in front.items())
    return f"---\n{lines}---\n\n# {public_id}: {title}\n\n## Description\n{body}\n\n## Fix\nNone yet.\n"


def entry(public_id="bug-001", message="The pager skips a row", **keys):
    return {"id": public_id, "timestamp": "2026-02-01T09:00:00Z", "error_message": message} | keys


class Folder:
    way = Directly()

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
        report = self.way.load(self.path, dry_run)
        return {each.public_id or each.source.rpartition("/")[2]: each.result for each in report.outcomes}

    def export(self):
        return {each.public_id: each.result for each in self.way.export(self.path).outcomes}


class Clone(Repository):
    """A checkout with the records in bugs/."""

    @property
    def bugs(self):
        return Folder(self.path / "bugs")

    def sync(self):
        """Import and export, as sync_bugs does. Gives the outcomes of both."""
        imported = Folder.way.load(self.bugs.path)
        return imported.outcomes + Folder.way.export(self.bugs.path).outcomes

    def pull(self, *options):
        self.git("pull", "--no-edit", *options or ["--no-rebase"])

    def push(self):
        self.commit()
        self.git("push", "origin", "HEAD")


def two_clones(path, text=None):
    """Both have one commit, with bug-5 in it."""
    remote = Clone.create(path / "remote", "--bare")
    first = remote.clone(path / "a")
    first.git("symbolic-ref", "HEAD", "refs/heads/main")
    first.bugs.put("bug-5.md", text or record())
    first.commit()
    first.git("push", "--set-upstream", "origin", "main")
    return first, remote.clone(path / "b")


def upload(text, name="bug-5.md"):
    [outcome] = import_sources([uploaded(name, lambda limit: text.encode())], IMPORTER).outcomes
    return outcome


def download(public_id="bug-5"):
    [(_, text)] = downloads([get_bug(public_id).pk])
    return text


def triage(**changes):
    edit_bug(get_bug("bug-5"), changes, Actor("editor", Via.PAGE))


def value(name):
    return values_of(get_bug("bug-5")).get(name)


def conflicts():
    return list(BugConflict.objects.order_by("pk").values_list("field", "theirs"))


def notes(outcomes):
    return [note for outcome in outcomes for note in outcome.notes]


def settle(conflict, take_theirs):
    stamp = bug_conflicts.stamp_of(conflict, values_of(get_bug(conflict.bug.public_id)).get(conflict.field))
    bug_conflicts.settle(conflict, take_theirs, IMPORTER, stamp)


@pytest.fixture
def clones(db, tmp_path):
    """Two clones, of which xceweb has read the first."""
    first, second = two_clones(tmp_path)
    first.sync()
    return first, second


@pytest.fixture
def clone(clones):
    return clones[0]


@pytest.fixture
def folder(db, tmp_path):
    return Folder(tmp_path / "bugs")


def link_scenario(slug, *bugs):
    save_scenario(Document(slug, bugs=tuple(bug.public_id for bug in bugs)), IMPORTER)
