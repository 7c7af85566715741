"""Records in real git: no value is replaced except by someone who had seen it, and nothing else is a conflict."""

import subprocess

import pytest

from scenarios.models.bugs import BugConflict, BugEvent, BugFile
from scenarios.services.actor import Actor, Via
from scenarios.services.bug_import import find_sources, import_sources
from scenarios.services.bugs import edit_bug, get_bug, values_of
from scenarios.services.record_sync import unchanged
from tests.support.records import IMPORTER, Clone, Folder, download, entry, record, settle, two_clones, upload

pytest_plugins = ["tests.support.records", "tests.support.remote_records"]
pytestmark = pytest.mark.usefixtures("either_way")


def triage(**changes):
    edit_bug(get_bug("bug-5"), changes, Actor("editor", Via.PAGE))


def value(name):
    return values_of(get_bug("bug-5")).get(name)


def conflicts():
    return list(BugConflict.objects.order_by("pk").values_list("field", "theirs"))


def notes(outcomes):
    return [note for outcome in outcomes for note in outcome.notes]


@pytest.fixture
def clone(clones):
    return clones[0]


def test_an_upload_of_an_earlier_text_conflicts_with_a_later_edit_and_its_file_is_not_overwritten(folder):
    upload(record(status="fixed"))
    triage(status="open")
    folder.export()
    triage(status="in-progress")
    folder.add(status="fixed")
    assert upload(folder.text()).result == "conflicting"
    assert (folder.load(), folder.export()) == ({"bug-5": "conflicting"}, {"bug-5": "held"})
    assert (value("status"), conflicts(), folder.text()) == (
        "in-progress",
        [("status", "fixed")],
        record(status="fixed"),
    )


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


def test_without_git_a_record_moved_to_done_and_back_as_open_is_open(folder):
    folder.add()
    folder.load()
    done = Folder(folder.path / "done")
    (folder.path / "bug-5.md").rename(done.path / "bug-5.md")
    done.edit('"open"', '"fixed"')
    folder.load()
    (done.path / "bug-5.md").rename(folder.path / "bug-5.md")
    folder.edit('"fixed"', '"open"')
    assert (folder.load(), folder.export()) == ({"bug-5": "updated"}, {"bug-5": "unchanged"})
    assert value("status") == "open"


def test_a_download_that_is_reopened_and_uploaded_reopens_the_bug(db):
    upload(record())
    triage(status="fixed")
    assert upload(download().replace('"fixed"', '"open"')).result == "updated"
    assert (value("status"), conflicts()) == ("open", [])


def test_a_download_that_is_put_back_to_an_earlier_text_is_not_called_unchanged(clone):
    triage(severity="high")
    assert upload(download().replace('"high"', '"unknown"')).result == "conflicting"
    assert (value("severity"), conflicts()) == ("high", [("severity", None)])


@pytest.mark.parametrize("either_way", ["directly"], indirect=True)  # A server cannot look at a file of a client.
def test_an_upload_of_a_synced_file_that_only_its_author_changed_is_no_conflict(clone):
    upload(record())
    triage(severity="high")
    clone.sync()
    clone.bugs.edit('"high"', '"low"')
    assert upload(clone.bugs.text()).result == "updated"
    clone.sync()
    assert (value("severity"), conflicts(), clone.bugs.text()) == ("low", [], record(severity="low"))


def test_an_upload_is_merged_only_where_every_text_that_it_could_stem_from_agrees(clone):
    triage(severity="high")
    clone.sync()
    upload(record(severity="low", component="cli"))
    assert (value("severity"), value("component"), conflicts()) == ("high", "cli", [("severity", "low")])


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
def test_so_is_one_made_while_an_edited_export_is_stashed(either_way, clone, is_committed):
    triage(severity="high")
    clone.sync()
    clone.bugs.edit('"high"', '"medium"')
    clone.git("stash")
    clone.bugs.edit('"unknown"', '"low"')
    if is_committed:
        clone.commit()
    clone.sync()
    assert (value("severity"), conflicts()) == ("high", [("severity", "low")])


def test_a_stash_of_other_files_leaves_an_edit_of_the_export_an_edit(either_way, clone):
    (clone.path / "main.c").write_text("int main;\n")
    clone.git("add", "main.c")
    triage(severity="high")
    clone.sync()
    clone.git("stash", "push", "main.c")
    clone.git("reset")
    clone.bugs.edit('"high"', '"low"')
    clone.sync()
    assert (value("severity"), conflicts()) == ("low", [])


def test_an_export_committed_on_another_branch_does_not_make_a_value_that_was_taken_back_an_edit(either_way, clone):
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


def test_a_checkout_that_keeps_no_reflog_still_tells_a_revert_from_an_old_copy(clone, tmp_path):
    other = clone.clone(tmp_path / "other", "--config", "core.logAllRefUpdates=false")
    triage(severity="high")
    other.sync()
    other.commit()
    other.git("revert", "HEAD")
    other.sync()
    other.git("checkout", "HEAD~")
    other.sync()
    assert (value("severity"), conflicts()) == (None, [])


def test_a_damaged_history_stops_the_import_with_gits_reason(clone, cli):
    clone.bugs.add(severity="high")
    tree = clone.git("rev-parse", f"{clone.commit()}:bugs")
    (clone.path / ".git/objects" / tree[:2] / tree[2:]).unlink()
    result = cli("sync_bugs", clone.bugs.path)
    assert (result.code, value("severity")) == (1, None)
    assert "git could not read the history" in result.err


def test_a_shallow_clone_cannot_be_placed_so_a_return_to_an_earlier_value_conflicts(clone, tmp_path):
    triage(severity="high")
    clone.sync()
    clone.commit()
    clone.bugs.add(component="cli")
    clone.commit()
    clone.clone(tmp_path / "shallow", "--depth=1").sync()
    assert (value("severity"), value("component"), conflicts()) == ("high", "cli", [("severity", None)])


def test_a_checkout_that_git_cannot_read_is_named_and_undoes_nothing(clone, monkeypatch):
    triage(severity="high")
    clone.sync()
    clone.git("stash")
    monkeypatch.setenv("PATH", "")
    assert any("git cannot be asked" in note for note in notes(clone.sync()))
    assert (value("severity"), conflicts()) == ("high", [("severity", None)])


def test_a_checkout_with_windows_line_ends_is_placed_like_any_other(clone, tmp_path):
    windows = clone.clone(tmp_path / "windows", "--config", "core.autocrlf=true")
    triage(severity="high")
    windows.sync()
    assert windows.bugs.text() == record(severity="high").replace("\n", "\r\n")
    windows.commit()
    windows.git("revert", "HEAD")
    windows.sync()
    assert (value("severity"), conflicts()) == (None, [])


def test_an_unfinished_merge_is_refused_and_never_written_to_and_its_edits_are_not_lost(clones):
    first, second = clones
    second.bugs.edit("None yet.", "Theirs.")
    second.push()
    first.bugs.add(component="cli")
    first.bugs.edit("None yet.", "Ours.")
    first.commit()
    assert first.attempt("pull", "--no-rebase").returncode == 1
    unfinished = first.bugs.text()
    triage(severity="high")
    assert [outcome.result for outcome in first.sync()] == ["refused", "held"]
    assert first.bugs.text() == unfinished
    first.git("checkout", "--ours", ".")
    first.commit()
    first.sync()
    assert (value("severity"), value("component"), value("section:Fix"), conflicts()) == ("high", "cli", "Ours.", [])


def test_a_second_files_value_joins_an_open_conflict_and_both_are_in_the_timeline(clones):
    triage(severity="high")
    for clone, severity in zip(clones, ("low", "medium"), strict=True):
        clone.bugs.add(severity=severity)
        clone.sync()
    assert conflicts() == [("severity", "low"), ("severity", "medium")]
    assert list(BugEvent.objects.filter(field="severity").values_list("new", flat=True)) == ["high", "low", "medium"]
    settle(BugConflict.objects.get(theirs="medium"), take_theirs=True)
    assert (value("severity"), conflicts()) == ("medium", [("severity", "low")])


def test_a_file_that_changes_its_disputed_value_replaces_it_in_the_conflict(clone):
    triage(severity="high")
    for severity in ("low", "medium"):
        clone.bugs.add(severity=severity)
        clone.sync()
    assert conflicts() == [("severity", "medium")]


def test_a_value_that_was_passed_over_does_not_conflict_again_in_another_clone(clones):
    first, second = clones
    triage(severity="high")
    first.bugs.add(severity="low")
    first.sync()
    settle(BugConflict.objects.get(), take_theirs=False)
    first.push()
    second.pull()
    second.sync()
    assert (conflicts(), second.bugs.text()) == ([], record(severity="high"))


@pytest.mark.parametrize(
    ("take_theirs", "expected"), [(True, ("wontfix", "2026-03-01")), (False, ("fixed", "2026-04-01"))]
)
def test_the_status_that_is_picked_brings_its_own_date(clone, take_theirs, expected):
    triage(status="fixed", status_updated="2026-04-01")
    clone.bugs.add(status="wontfix", status_updated="2026-03-01")
    clone.sync()
    settle(BugConflict.objects.get(), take_theirs)
    assert (value("status"), value("status_updated")) == expected


def test_a_file_that_no_commit_touches_is_noted_anew_once_it_lags_and_old_copies_are_still_known(clone, monkeypatch):
    monkeypatch.setattr(unchanged, "_MOST_COMMITS_BEHIND", 1)
    earlier = clone.git("rev-parse", "HEAD")
    clone.commit()
    head = clone.commit()
    clone.sync()
    assert BugFile.objects.get().commit == head
    clone.bugs.add(severity="high")
    clone.commit()
    clone.sync()
    clone.git("checkout", earlier)
    clone.sync()
    assert (value("severity"), conflicts()) == ("high", [])


def test_git_is_only_read_and_is_asked_as_often_for_thirty_files_as_for_three(db, tmp_path, monkeypatch):
    started = []
    start = subprocess.Popen.__init__

    def counted(process, command, **options):
        started.append(command)
        start(process, command, **options)

    def questions(numbers):
        clone = Clone.create(tmp_path / str(numbers.start))
        for severity in ("low", "medium", "high"):
            for number in numbers:
                clone.bugs.add(f"bug-{number}", severity=severity)
            clone.commit()
            inside = {path: path.stat().st_mtime_ns for path in (clone.path / ".git").rglob("*")}
            started.clear()
            with monkeypatch.context() as patch:
                patch.setattr(subprocess.Popen, "__init__", counted)
                clone.bugs.load()
            assert {path: path.stat().st_mtime_ns for path in (clone.path / ".git").rglob("*")} == inside
        assert get_bug(f"bug-{numbers.start}").severity == "high"
        return len([command for command in started if command[2] == clone.path])

    assert 0 < questions(range(1, 4)) == questions(range(100, 130))
