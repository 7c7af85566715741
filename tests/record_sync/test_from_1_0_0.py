"""Release 1.0.0 stored texts without their commits, and split some records into other sections."""

import re
from datetime import timedelta
from importlib import import_module

import pytest
from django.apps import apps
from django.db.models import F

from scenarios.bugs.editing import edit_bug, get_bug, sections_of, values_of
from scenarios.bugs.models import BugConflict, BugFile, BugRecord, FormerText
from tests.support.records import Clone, record

pytest_plugins = ["tests.support.records"]


def forget_git():
    """Leave the rows as the migration does."""
    blank = {"commit": "", "standing": "", "path": "", "moves": 0, "stamps": {}}
    BugFile.objects.update(digest="", **blank)
    FormerText.objects.update(folder="", moves_when_gone=0, **blank)


@pytest.fixture
def clone(db, tmp_path, actor):
    """The severity was low before xceweb came, then unknown, and is now high by an export that is not committed."""
    clone = Clone.create(tmp_path)
    clone.bugs.add(severity="low")
    clone.commit()
    clone.git("branch", "earliest")
    clone.bugs.add()
    clone.commit()
    clone.sync()
    edit_bug(get_bug("bug-5"), {"severity": "high"}, actor)
    clone.sync()
    forget_git()
    # All that git did so far was a minute ago, and the export half a minute ago.
    reflog = clone.path / ".git/logs/HEAD"
    reflog.write_text(re.sub(r"(?<=> )\d+", lambda time: str(int(time[0]) - 60), reflog.read_text()))
    for model in (BugFile, FormerText):
        model.objects.update(at=F("at") - timedelta(seconds=30))
    return clone


@pytest.mark.parametrize(
    ("steps", "severity"),
    [
        ([], "high"),
        (["commit"], "high"),
        (["edit"], "medium"),
        (["edit", "commit"], "medium"),
        (["commit", "edit", "commit"], "medium"),
        (["commit", "revert HEAD"], "unknown"),
        (["stash"], "high"),
        (["commit", "checkout earliest"], "high"),
        (["commit", "sync", "checkout HEAD~"], "high"),
    ],
    ids=str,
)
def test_a_checkout_carries_on_without_a_conflict(clone, steps, severity):
    actions = {"commit": clone.commit, "sync": clone.sync, "edit": lambda: clone.bugs.edit('"high"', '"medium"')}
    for step in steps:
        if step in actions:
            actions[step]()
        else:
            clone.git(*step.split())
    clone.sync()
    assert (get_bug("bug-5").severity, BugConflict.objects.count()) == (severity, 0)
    assert clone.bugs.text() == record(severity=severity)


def test_a_bug_that_was_exported_on_a_side_branch_is_written_on_main_and_a_deleted_one_is_not(clone):
    clone.bugs.add("bug-7")
    clone.commit()
    clone.git("checkout", "-b", "side")
    clone.bugs.add("bug-6")
    clone.commit()
    clone.sync()
    clone.git("checkout", "main")
    clone.git("rm", "bugs/bug-7.md")
    clone.commit()
    forget_git()
    assert clone.bugs.export() == {"bug-5": "unchanged", "bug-6": "written", "bug-7": "deleted"}


def test_sections_that_were_misread_are_put_right_and_the_file_stays_as_it_is(folder):
    steps = "1. ```sh\n   make\n   ```"
    folder.add(body=steps)
    folder.load()
    stored = values_of(get_bug("bug-5")) | {"section:Description": f"{steps}\n\n## Fix\nNone yet."}
    del stored["section:Fix"]
    BugRecord.objects.update(fields=list(stored.items()))
    forget_git()
    import_module("scenarios.migrations.0010_reread_sections").reread_sections(apps, None)
    assert sections_of(get_bug("bug-5")) == {"Description": steps, "Fix": "None yet."}
    assert (folder.load(), folder.export()) == ({"bug-5": "unchanged"}, {"bug-5": "unchanged"})
