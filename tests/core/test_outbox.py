"""The outbox's own rules, and what an upgrade carries into it."""

import json
import zipfile
from datetime import timedelta

import pytest
from django.utils import timezone

from scenarios.core import outbox
from scenarios.core.models.accounts import User
from scenarios.core.models.outbox import OutboxItem
from tests.support.site import ROOT

GREET = outbox.Kind("greet", User, kept_for=timedelta(days=1))
MINUTE = timedelta(minutes=1)


@pytest.fixture
def item(account):
    outbox.queue(GREET, [account("editor").pk])
    return outbox.due(GREET).get()


def test_one_process_gets_the_claim(item):
    assert [outbox.claim(item, MINUTE), outbox.claim(item, MINUTE)] == [True, False]
    assert not outbox.due(GREET, at_once=True)


def test_what_another_process_has_just_failed_at_is_not_claimed(item):
    outbox.postpone(OutboxItem.objects.get(), "no answer")
    assert not outbox.claim(item, MINUTE)
    assert not outbox.due(GREET)
    assert outbox.due(GREET, at_once=True).get().error == "no answer"


@pytest.mark.parametrize("end", [outbox.retire, lambda item: outbox.postpone(item, "no answer")])
def test_what_is_queued_again_while_it_is_sent_gets_another_turn(item, end):
    outbox.claim(item, MINUTE)
    outbox.queue(GREET, [item.key])
    assert not outbox.due(GREET)
    end(item)
    outbox.retire(outbox.due(GREET).get())
    assert not OutboxItem.objects.exists()


def test_an_item_ends_with_its_row_or_its_time(item, account):
    gone, kept = account("reader"), account("admin")
    outbox.queue(GREET, [gone.pk, kept.pk])
    gone.delete()
    OutboxItem.objects.filter(pk=item.pk).update(queued_at=timezone.now() - timedelta(days=2))
    assert outbox.waiting(GREET).get().key == kept.pk
    outbox.drop_unwanted(GREET)
    assert OutboxItem.objects.get().key == kept.pk


def backup_of_1_1_0(path, **tables):
    """Write the release's backup with these tables' rows in place of its own."""
    with zipfile.ZipFile(ROOT / "tests/releases/1.1.0/backup.zip") as old, zipfile.ZipFile(path, "w") as new:
        files = {name: old.read(name) for name in old.namelist()}
        manifest = json.loads(files["manifest.json"])
        for table, rows in tables.items():
            manifest["tables"][f"scenarios_{table}"]["rows"] = len(rows)
            files[f"scenarios_{table}.jsonl"] = "".join(json.dumps(row) + "\n" for row in rows)
        for name, content in (files | {"manifest.json": json.dumps(manifest)}).items():
            new.writestr(name, content)
    return path


READ_BACK = """
import json
from scenarios.core.models.outbox import OutboxItem
from scenarios.gitea.models.issues import IssueRequest
items = [[i.kind, i.key, i.queued_at.year, i.due_at.year, i.attempts, i.error] for i in OutboxItem.objects.all()]
print(json.dumps([sorted(items), list(IssueRequest.objects.values_list())]))
"""


def test_what_waited_in_1_1_0_still_waits(site, tmp_path):
    times = ["2026-01-01T00:00:00+00:00", "2027-01-01T00:00:00+00:00"]
    backup = backup_of_1_1_0(
        tmp_path / "backup.zip",
        issue=[[7, "An issue", "open", [], [], "", False]],
        outboxentry=[
            [1, 2, "reconcile", *times, 1, "archived", "", "", "", None],
            [2, 3, "create", *times, 0, "", "A title", "ada", "fixed", 7],
        ],
        issuepost=[
            [4, 7, 1, None, None, "sent", 99, *times, 0, ""],
            [5, 7, 2, None, None, "m", None, *times, 2, "500"],
        ],
        delivery=[[1, 4, None, "status", "t", *times, 0, ""], [2, None, 1, "mail", "t", *times, 3, "refused"]],
    )
    site.ok("restore", backup)
    items, requests = json.loads(site.python(READ_BACK))
    assert items == [
        ["create", 3, 2026, 2027, 0, ""],
        ["mail", 1, 2026, 2027, 3, "refused"],
        ["post", 5, 2026, 2027, 2, "500"],
        ["reconcile", 2, 2026, 2027, 1, "archived"],
        ["status", 6, 2026, 2027, 0, ""],  # The build of suite 4.
    ]
    assert requests == [[3, "A title", "ada", "fixed", 7]]
