"""Records in real git: no value is replaced except by someone who had seen it, and nothing else is a conflict."""

import pytest

from scenarios.bugs.editing import get_bug, values_of
from scenarios.bugs.models import BugConflict
from scenarios.record_sync.importing import find_sources, import_sources
from tests.support.records import (
    IMPORTER,
    Clone,
    Folder,
    conflicts,
    entry,
    notes,
    record,
    triage,
    two_clones,
    value,
)

pytest_plugins = ["tests.support.records", "tests.support.remote_records"]
pytestmark = pytest.mark.usefixtures("either_way")


@pytest.mark.parametrize("how", ["by hand", "git revert"])
def test_a_bug_reopened_in_a_second_clone_after_a_pull_is_open(clones, how):
    first, second = clones
    second.sync()
    triage(status="fixed")
    first.sync()
    first.push()
    second.pull()
    if how == "by hand":
        second.bugs.edit('"fixed"', '"open"')
        second.commit()
    else:
        second.git("revert", "HEAD")
    second.sync()
    assert (value("status"), conflicts(), second.git("status", "--porcelain")) == ("open", [], "")


def test_an_export_alone_does_not_overwrite_a_revert_that_it_has_not_read(clones):
    first, second = clones
    second.sync()
    triage(status="fixed")
    first.sync()
    first.push()
    second.pull()
    second.git("revert", "HEAD")
    assert (second.bugs.export(), second.bugs.text()) == ({"bug-5": "held"}, record())


def test_exports_and_commits_can_alternate_without_an_import(clone):
    for severity in ("low", "high", "low"):
        triage(severity=severity)
        assert (clone.bugs.export(), clone.bugs.text()) == ({"bug-5": "written"}, record(severity=severity))
        clone.commit()


@pytest.mark.parametrize("commits", ["none", "first", "second", "both"])
def test_a_record_moved_to_done_and_back_as_open_is_open(clone, commits):
    done = Folder(clone.bugs.path / "done")
    (clone.bugs.path / "bug-5.md").unlink()
    done.add(status="fixed")
    if commits in ("first", "both"):
        clone.commit()
    clone.sync()
    assert value("status") == "fixed"
    (done.path / "bug-5.md").unlink()
    clone.bugs.add()
    if commits in ("second", "both"):
        clone.commit()
    clone.sync()
    assert (value("status"), conflicts()) == ("open", [])
    assert clone.bugs.text() == record()


def take_back_in_one_clone(tmp_path):
    """Both clones get a triaged value. Only the second hears that it was taken back, and so is as committed again."""
    first, second = two_clones(tmp_path, record(component="repl"))
    first.sync()
    second.sync()
    triage(component="queue")
    first.sync()
    second.sync()
    triage(component="repl")
    second.sync()
    assert not second.git("status", "--porcelain")
    return first, second


def test_committing_an_export_does_not_bring_back_a_value_that_was_taken_back(db, tmp_path):
    first, _ = take_back_in_one_clone(tmp_path)
    first.commit()
    first.sync()
    assert (value("component"), conflicts()) == ("repl", [])


@pytest.mark.parametrize("is_committed", [False, True])
def test_whoever_saw_a_value_taken_back_may_type_it_again(db, tmp_path, is_committed):
    _, second = take_back_in_one_clone(tmp_path)
    second.bugs.edit('"repl"', '"queue"')
    if is_committed:
        second.commit()
    second.sync()
    assert (value("component"), conflicts()) == ("queue", [])


def test_a_merge_that_brings_back_a_reverted_export_is_a_conflict(db, tmp_path):
    first, second = two_clones(tmp_path, record(component="repl"))
    first.sync()
    triage(component="queue")
    first.sync()
    second.sync()
    first.commit()
    first.git("revert", "--no-edit", "HEAD")
    first.sync()
    first.push()
    second.commit("Export")
    second.pull()
    assert '"queue"' in second.bugs.text()
    second.sync()
    assert (value("component"), conflicts()) == ("repl", [("component", "queue")])


def test_an_export_finds_a_record_in_a_new_clone_that_has_not_moved_it_yet(db, tmp_path):
    first, second = two_clones(tmp_path)
    first.sync()
    (first.bugs.path / "done").mkdir()
    first.git("mv", first.bugs.path / "bug-5.md", first.bugs.path / "done")
    first.sync()
    triage(status="fixed")
    assert second.bugs.export() == {"bug-5": "written"}
    assert list(second.bugs.path.rglob("*.md")) == [second.bugs.path / "bug-5.md"]
    assert 'status: "fixed"' in second.bugs.text()


@pytest.mark.parametrize("way", ["stash", "restore", "older branch", "commit before the first sync"])
def test_an_old_copy_changes_nothing_and_the_output_says_so(db, tmp_path, way):
    clone = Clone.create(tmp_path)
    clone.bugs.add(severity="low")
    earliest = clone.commit()
    clone.bugs.add()
    clone.commit()
    clone.git("branch", "older")
    clone.sync()
    triage(status="fixed", severity="high")
    clone.sync()
    if way in ("stash", "restore"):
        clone.git(*{"stash": ["stash"], "restore": ["restore", "."]}[way])
    else:
        clone.commit()
        clone.git("checkout", "older" if way == "older branch" else earliest)
    assert notes(clone.sync()) == ["it is an old copy, so it does not change severity, status"]
    assert (value("status"), value("severity"), conflicts()) == ("fixed", "high", [])


def test_an_amended_commit_is_an_edit_of_the_one_that_it_replaces(clone):
    clone.bugs.edit('"unknown"', '"low"')
    clone.commit()
    clone.sync()
    clone.bugs.edit('"low"', '"high"')
    clone.git("commit", "--all", "--amend", "--no-edit")
    clone.sync()
    assert (value("severity"), conflicts()) == ("high", [])


def bring_side_to_main(clone, how):
    clone.git("checkout", "main")
    clone.bugs.edit("None yet.", "Count once.")
    clone.commit()
    if how == "rebase":
        clone.git("rebase", "main", "side")
        clone.git("checkout", "main")
    clone.git("merge", *["--squash"] * (how == "squash"), "side")
    clone.commit()


@pytest.mark.parametrize("how", ["merge", "squash", "rebase"])
def test_a_side_branch_that_reaches_main_does_not_bring_back_what_the_team_changed_since(clone, how):
    clone.git("checkout", "-b", "side")
    clone.bugs.edit('"unknown"', '"low"')
    clone.commit()
    clone.sync()
    triage(severity="high")
    bring_side_to_main(clone, how)
    clone.sync()
    assert (value("severity"), value("section:Fix"), conflicts()) == ("high", "Count once.", [])


@pytest.mark.parametrize(("how", "expected"), [("merge", []), ("squash", [("severity", "low")])])
def test_a_side_branchs_edit_that_the_team_took_back_is_not_taken_again(clone, how, expected):
    clone.git("checkout", "-b", "side")
    clone.bugs.edit('"unknown"', '"low"')
    clone.commit()
    clone.sync()
    triage(severity="")
    bring_side_to_main(clone, how)
    clone.sync()
    assert (value("severity"), conflicts()) == (None, expected)


def test_two_branches_that_change_one_field_conflict(clone):
    for branch, severity in (("one", "low"), ("other", "high")):
        clone.git("checkout", "-b", branch, "main")
        clone.bugs.add(severity=severity)
        clone.commit()
        clone.sync()
    assert (value("severity"), conflicts()) == ("low", [("severity", "high")])
    assert BugConflict.objects.get().source == "bug-5.md on other"


def test_a_clone_that_lacks_the_commit_which_xceweb_read_is_an_old_copy(db, tmp_path):
    first = Clone.create(tmp_path / "a")
    first.bugs.add()
    first.commit()
    second = first.clone(tmp_path / "b")
    first.bugs.add(severity="high")
    first.commit()
    first.sync()
    assert notes(second.sync()) == ["it is an old copy, so it does not change severity"]
    assert (value("severity"), conflicts()) == ("high", [])


def test_one_call_can_read_two_clones_of_which_the_second_is_behind(db, tmp_path):
    first = Clone.create(tmp_path / "a")
    first.bugs.add()
    first.commit()
    second = first.clone(tmp_path / "b")
    first.bugs.add(severity="high")
    first.commit()
    import_sources(find_sources([first.bugs.path, second.bugs.path]), IMPORTER)
    assert (value("severity"), conflicts()) == ("high", [])


def test_a_log_on_an_older_branch_is_an_old_copy_but_a_revert_of_it_is_an_edit(clone):
    for fix in ("Old.", "New."):
        clone.bugs.log(entry(fix=fix))
        clone.commit()
        clone.bugs.load()
    clone.git("checkout", "HEAD~")
    assert clone.bugs.load()["bug-001"] == "unchanged"
    clone.git("checkout", "main")
    clone.git("revert", "HEAD")
    assert clone.bugs.load()["bug-001"] == "updated"
    assert values_of(get_bug("bug-001"))["section:Fix"] == "Old."
