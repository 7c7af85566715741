"""Other people do not wait while a sync makes its plan."""

import pytest
from django.db import connection

from scenarios.bugs.bulk import edit_many
from scenarios.bugs.editing import create_bug, edit_bug, get_bug
from scenarios.bugs.models import Bug, BugConflict
from scenarios.record_sync import merge, target
from scenarios.record_sync.importing import find_sources, import_sources
from tests.support.records import IMPORTER, Folder, entry, record

pytest_plugins = ["tests.support.records"]


@pytest.fixture
def after(monkeypatch):
    """after(owner, "name", action) lets someone else act when that function has returned, the first `times` times."""

    def patch(owner, name, action, times=1):
        real, left = getattr(owner, name), [action] * times

        def interrupted(*arguments):
            result = real(*arguments)
            if left:
                left.pop()()
            return result

        monkeypatch.setattr(owner, name, interrupted)

    return patch


def test_a_file_that_another_sync_rewrites_after_it_was_read_is_not_taken_for_an_edit(folder):
    folder.add()
    folder.load()
    edit_many([get_bug("bug-5").pk], "assignee", "ada", IMPORTER)
    import_sources(find_sources([folder.path]), IMPORTER, advance=folder.export)
    assert (get_bug("bug-5").assignee, BugConflict.objects.count()) == ("ada", 0)


def test_two_syncs_at_once_lose_no_assignment(site, tmp_path):
    site.install(empty=True)
    folder = Folder(tmp_path / "bugs")
    for number in range(300):
        folder.add(f"bug-{number}")
    site.python(
        "from django.core.management import call_command; from scenarios.bugs.models import Bug\n"
        "from scenarios.bugs.bulk import edit_many; from scenarios.core.actor import Actor\n"
        f"call_command('import_bugs', {str(folder.path)!r})\n"
        "edit_many(list(Bug.objects.values_list('pk', flat=True)), 'assignee', 'ada', Actor('editor', 'page'))"
    )
    syncs = [site.start("sync_bugs", folder.path) for _ in range(2)]
    assert [sync.wait() for sync in syncs] == [0, 0], site.log.read_text()
    site.ok("export_bugs", tmp_path / "out")
    for each in (folder, Folder(tmp_path / "out")):
        assert sum('assignee: "ada"' in each.text(name) for name in each.names()) == 300


@pytest.mark.parametrize("times", [1, 3])
def test_an_edit_made_while_an_import_plans_is_not_overwritten(folder, after, actor, times):
    folder.add()
    folder.load()
    folder.add(severity="low", component="cli")
    words = ["high", "critical", "medium"][:times]
    after(merge, "place_text", lambda: edit_bug(get_bug("bug-5"), {"severity": words.pop()}, actor), times)
    assert folder.load() == {"bug-5": "conflicting"}
    assert (get_bug("bug-5").severity, get_bug("bug-5").component) == ("high", "cli")


def test_an_id_given_out_while_an_import_plans_becomes_a_clash(folder, after, actor):
    folder.add()
    after(merge, "match_file", lambda: create_bug(actor, title="Ours", public_id="bug-5"))
    assert (folder.load(), get_bug("bug-5").title) == ({"bug-5~2": "created"}, "Ours")


def test_a_branch_that_is_checked_out_while_an_import_runs_is_not_taken_for_an_edit(clones, after):
    clone = clones[0]
    clone.git("branch", "older")
    clone.bugs.add(severity="high")
    clone.commit()
    clone.sync()
    clone.bugs.add(severity="high", component="cli")
    clone.commit()
    after(merge, "place_text", lambda: clone.git("checkout", "older"))
    clone.bugs.load()
    assert (get_bug("bug-5").severity, BugConflict.objects.count()) == ("high", 0)


def test_a_file_that_is_saved_while_an_export_plans_is_held(folder, after, actor):
    folder.add()
    folder.load()
    edit_bug(get_bug("bug-5"), {"severity": "high"}, actor)
    after(target.Target, "plan", lambda: folder.add(component="cli"))
    assert (folder.export(), folder.text()) == ({"bug-5": "held"}, record(component="cli"))


def test_records_are_matched_and_merged_outside_any_transaction(folder, after):
    depths = []
    folder.add()
    folder.log(entry())
    for name in ("match_file", "match_entries"):
        after(merge, name, lambda: depths.append(len(connection.atomic_blocks)))
    folder.load()
    assert (depths, Bug.objects.count()) == ([len(connection.atomic_blocks)] * 2, 2)
