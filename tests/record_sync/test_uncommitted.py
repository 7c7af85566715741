"""Exports and edits that lie uncommitted in a work tree, and are then stashed, restored or committed."""

import pytest

from tests.support.records import (
    conflicts,
    record,
    triage,
    two_clones,
    value,
)

pytest_plugins = ["tests.support.records", "tests.support.remote_records"]
pytestmark = pytest.mark.usefixtures("either_way")


@pytest.mark.parametrize("head", ["main", "--detach"])
def test_a_value_that_was_stashed_is_not_answered_by_the_next(db, tmp_path, head):
    first, _ = two_clones(tmp_path, record(component="repl"))
    first.sync()
    triage(component="queue")
    first.git("checkout", head)
    first.bugs.edit('"repl"', '"parser"')
    first.sync()
    first.git("stash")
    first.bugs.edit('"repl"', '"pager"')
    first.sync()
    assert conflicts() == [("component", "parser"), ("component", "pager")]


def test_an_export_finds_a_record_whose_move_was_stashed(clones):
    first, _ = clones
    (first.bugs.path / "done").mkdir()
    first.git("mv", "bugs/bug-5.md", "bugs/done/bug-5.md")
    first.sync()
    first.git("stash")
    triage(component="queue")
    first.bugs.export()
    [path] = first.bugs.path.rglob("*.md")
    assert path == first.bugs.path / "bug-5.md"
    assert '"queue"' in path.read_text()


def test_an_edit_made_while_the_export_is_stashed_changes_only_its_own_field(clone):
    triage(severity="high")
    clone.sync()
    clone.git("stash")
    clone.bugs.edit("None yet.", "Count once.")
    clone.sync()
    assert (value("severity"), value("section:Fix"), conflicts()) == ("high", "Count once.", [])


def test_an_edit_of_the_very_field_that_is_stashed_is_a_conflict(clone):
    triage(severity="high")
    clone.sync()
    clone.git("stash")
    clone.bugs.edit('"unknown"', '"low"')
    clone.sync()
    assert (value("severity"), conflicts()) == ("high", [("severity", "low")])


@pytest.mark.parametrize("is_committed", [False, True])
def test_so_is_one_made_while_an_edited_export_is_stashed(clone, is_committed):
    triage(severity="high")
    clone.sync()
    clone.bugs.edit('"high"', '"medium"')
    clone.git("stash")
    clone.bugs.edit('"unknown"', '"low"')
    if is_committed:
        clone.commit()
    clone.sync()
    assert (value("severity"), conflicts()) == ("high", [("severity", "low")])


def test_a_stash_of_other_files_leaves_an_edit_of_the_export_an_edit(clone):
    (clone.path / "main.c").write_text("int main;\n")
    clone.git("add", "main.c")
    triage(severity="high")
    clone.sync()
    clone.git("stash", "push", "main.c")
    clone.git("reset")
    clone.bugs.edit('"high"', '"low"')
    clone.sync()
    assert (value("severity"), conflicts()) == ("low", [])


def test_an_export_committed_on_another_branch_does_not_make_a_value_that_was_taken_back_an_edit(clone):
    clone.git("branch", "side")
    triage(severity="high")
    clone.sync()
    clone.commit()
    clone.bugs.edit('"high"', '"low"')
    clone.sync()
    triage(severity="high")
    clone.commit()
    clone.git("switch", "side")
    clone.sync()
    clone.commit("Export")
    clone.git("switch", "main")
    clone.sync()
    assert value("severity") == "high"


def test_an_old_value_that_may_come_from_git_restore_is_a_conflict(clone):
    triage(severity="high")
    clone.sync()
    clone.git("restore", ".")
    clone.bugs.edit("None yet.", "Count once.")
    clone.sync()
    assert (value("severity"), value("section:Fix"), conflicts()) == ("high", "Count once.", [("severity", None)])


@pytest.mark.parametrize("status", ["open", "wontfix"])
@pytest.mark.parametrize("synced", ["uncommitted", "committed", "in the other clone", "after a rebase"])
def test_an_edit_on_top_of_an_export_that_was_never_committed_is_taken(clones, status, synced):
    first, second = clones
    triage(status="fixed")
    first.sync()
    first.bugs.edit('"fixed"', f'"{status}"')
    if synced != "uncommitted":
        first.commit()
    if synced == "after a rebase":
        second.bugs.edit("None yet.", "Count once.")
        second.push()
        first.pull("--rebase")
    if synced == "in the other clone":
        first.push()
        second.pull()
        second.sync()
    first.sync()
    assert (value("status"), conflicts()) == (status, [])


def test_a_pulled_edit_is_not_taken_for_one_on_top_of_an_export_that_was_thrown_away(clones):
    first, second = clones
    triage(severity="high")
    first.sync()
    second.bugs.edit('"unknown"', '"low"')
    second.push()
    first.git("restore", ".")
    first.pull()
    first.sync()
    assert (value("severity"), conflicts()) == ("high", [("severity", "low")])


def test_an_export_that_is_committed_after_the_browser_took_it_back_changes_nothing(clone):
    triage(severity="high")
    clone.sync()
    triage(severity="")
    clone.bugs.edit("None yet.", "Count once.")
    clone.commit()
    clone.sync()
    assert (value("severity"), value("section:Fix"), conflicts()) == (None, "Count once.", [])


@pytest.mark.parametrize(("ours", "expected"), [("", ("high", [])), ("low", ("low", [("severity", "high")]))])
def test_a_value_that_lies_uncommitted_in_another_clone_was_typed_here_afresh(clones, ours, expected):
    first, second = clones
    triage(severity="high")
    first.sync()
    triage(severity=ours)
    second.bugs.add(severity="high")
    second.sync()
    assert (value("severity"), conflicts()) == expected


def test_an_edit_that_the_browser_took_back_stays_so_when_it_is_committed_at_last(clones):
    first, second = clones
    second.bugs.add(severity="low")
    second.commit()
    second.bugs.add(severity="high")
    second.sync()
    triage(severity="low")
    first.sync()
    second.commit()
    second.sync()
    assert (value("severity"), conflicts()) == ("low", [])


def test_a_squash_merge_in_place_of_a_discarded_export_does_not_undo_the_rest_of_it(clone):
    clone.git("checkout", "-b", "side")
    clone.bugs.edit("None yet.", "Count once.")
    clone.commit()
    clone.sync()
    clone.git("checkout", "main")
    triage(severity="high")
    clone.sync()
    clone.git("restore", ".")
    clone.git("merge", "--squash", "side")
    clone.commit()
    clone.sync()
    assert value("severity") == "high"
