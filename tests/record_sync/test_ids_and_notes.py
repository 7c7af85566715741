"""Two bugs with one id, bundled summaries, deleted files, and edits from side branches."""

import pytest

from scenarios.bugs import bulk
from scenarios.bugs.editing import add_comment, create_bug, edit_bug, get_bug, values_of
from scenarios.bugs.models import Bug, BugConflict
from scenarios.ops.setup import FIXTURES
from scenarios.record_sync import conflicts
from scenarios.record_sync.importing import install_summaries
from scenarios.record_sync.notes import file_notes
from tests.support.records import IMPORTER, Folder, record, settle

pytest_plugins = ["tests.support.records", "tests.support.remote_records"]
pytestmark = pytest.mark.usefixtures("either_way")


def notes_of(public_id="bug-5"):
    bug = get_bug(public_id)
    return file_notes(bug, values_of(bug))


def headings(folder):
    lines = (line for name in folder.names() for line in folder.text(name).split("\n"))
    return sorted(line for line in lines if line.startswith("# "))


def test_a_bug_first_exported_on_a_side_branch_is_written_on_main_too(clone, actor):
    create_bug(actor, title="New")
    clone.git("checkout", "-b", "side")
    clone.sync()
    clone.commit()
    clone.git("checkout", "main")
    assert (clone.bugs.export()["bug-6"], notes_of("bug-6").deleted) == ("written", [])


def test_a_new_file_that_was_stashed_is_written_again_but_one_that_was_removed_is_not(clone, actor):
    create_bug(actor, title="New")
    clone.sync()
    clone.git("stash", "--include-untracked")
    assert clone.bugs.export()["bug-6"] == "written"
    (clone.bugs.path / "bug-6.md").unlink()
    assert clone.bugs.export()["bug-6"] == "deleted"
    clone.git("reset", "--hard")
    assert clone.bugs.export()["bug-6"] == "deleted"


def test_a_deleted_file_stays_deleted_in_every_clone_and_its_bug_says_so_until_it_is_back(either_way, clones):
    first, second = clones
    (first.bugs.path / "bug-5.md").unlink()
    assert first.bugs.export() == {"bug-5": "deleted"}
    first.push()
    second.pull()
    assert first.bugs.export() == second.bugs.export() == {"bug-5": "deleted"}
    assert [note.place for note in notes_of().deleted] == [f"{either_way}{each.bugs.path}" for each in clones]
    first.git("revert", "HEAD")
    first.push()
    second.pull()
    for clone in clones:
        clone.sync()
    assert notes_of().deleted == []


@pytest.mark.parametrize("how", ["merge", "squash", "fetched"])
def test_a_bug_says_which_branch_an_edit_came_from_until_the_main_line_has_it(clones, how):
    first, second = clones
    first.git("checkout", "-b", "fix/slots")
    first.bugs.add(status="fixed", severity="high")
    first.bugs.add("bug-6")
    first.commit()
    first.sync()
    second.sync()  # What an export writes into the work tree of main is not on main yet.
    assert get_bug("bug-5").status == "fixed"
    assert notes_of().branches == [("fix/slots", ["status", "severity"])]
    assert notes_of("bug-6").branches == [("fix/slots", [])]
    if how == "fetched":
        first.git("push", "origin", "HEAD:main")
    else:
        first.git("checkout", "main")
        first.git("merge", "--squash" if how == "squash" else "--no-ff", "fix/slots")
        first.commit()
    first.sync()
    assert notes_of().branches == notes_of("bug-6").branches == []


def test_the_main_line_can_be_another_branch_and_a_later_edit_ends_the_note(clone, settings, actor):
    settings.MAIN_BRANCH = "trunk"
    clone.git("checkout", "-b", "trunk")
    clone.bugs.add(component="cli")
    clone.commit()
    clone.sync()
    assert notes_of().branches == []
    clone.git("checkout", "main")
    clone.bugs.add(severity="high")
    clone.sync()
    assert notes_of().branches == [("main", ["severity"])]
    edit_bug(get_bug("bug-5"), {"severity": "low"}, actor)
    assert notes_of().branches == []


@pytest.fixture
def rivals(clone, actor):
    """Two branches have each added another bug-2.md. The first bug has been worked on; the second is checked out."""
    for branch, title, day in (("one", "First", "2026-03-01"), ("other", "Second", "2026-03-02")):
        clone.git("checkout", "-b", branch, "main")
        clone.bugs.add("bug-2", title=title, timestamp=day)
        clone.commit()
        clone.sync()
        if branch == "one":
            add_comment(get_bug("bug-2"), "Checked.", actor)
            Bug.objects.filter(key="bug-2").update(verification="verified")
    return clone


def test_another_timestamp_and_title_under_the_same_name_is_another_bug(rivals):
    first, second = get_bug("bug-2"), get_bug("bug-2~2")
    assert (first.title, first.verification, first.events.filter(kind="commented").count()) == ("First", "verified", 1)
    assert (second.title, second.verification, second.events.count()) == ("Second", "unverified", 1)
    rivals.git("checkout", "one")
    assert rivals.bugs.load() == {"bug-2": "unchanged", "bug-5": "unchanged"}
    assert Bug.objects.count() == 3


@pytest.mark.parametrize("change", [{"title": "Renamed"}, {"timestamp": "2026-05-05"}])
def test_a_record_with_only_a_new_title_or_a_new_timestamp_is_the_same_bug_in_any_clone(clones, change):
    clones[1].bugs.add(**change)
    assert clones[1].bugs.load() == {"bug-5": "updated"}


@pytest.mark.parametrize("branch", ["one", "other"])
@pytest.mark.parametrize(
    ("way_out", "expected"),
    [
        ("leave", ["# bug-2: First", "# bug-2: Second"]),
        ("bug-2", ["# bug-2: Second", "# bug-6: First"]),
        ("bug-2~2", ["# bug-2: First", "# bug-6: Second"]),
    ],
)
def test_every_way_out_of_a_clash_ends_with_both_bugs_exported(rivals, cli, branch, way_out, expected):
    rivals.git("checkout", branch)
    stuck = cli("sync_bugs", rivals.bugs.path)
    assert stuck.code == 1 and "xceweb renumber_bug" in stuck.err
    if way_out == "leave":
        settle(BugConflict.objects.get(), take_theirs=False)
    else:
        assert f"{way_out} is now bug-6" in cli("renumber_bug", way_out).out
    for _ in range(2):
        result = cli("sync_bugs", rivals.bugs.path)
        assert result.code == 0, result.err
        rivals.commit()
    assert [each for each in headings(rivals.bugs) if "bug-5" not in each] == expected
    assert (Bug.objects.count(), BugConflict.objects.count()) == (3, 0)
    if way_out != "leave":
        assert rivals.bugs.names() == ["bug-2.md", "bug-5.md", "bug-6.md"]


def test_leaving_both_ids_gives_our_unexported_bug_a_file_of_its_own(folder, cli, actor):
    create_bug(actor, title="Ours", public_id="bug-5")
    folder.add()
    folder.load()
    settle(BugConflict.objects.get(), take_theirs=False)
    assert [cli("sync_bugs", folder.path).code for _ in range(2)] == [0, 0]
    assert (headings(folder), folder.text()) == (["# bug-5: Ours", "# bug-5: Slots are counted twice"], record())


def test_three_bugs_with_one_id_can_all_be_settled(folder, cli):
    for number in (1, 2, 3):
        folder.put(f"{number}.md", record(title=f"Bug {number}", timestamp=f"2026-03-0{number}"))
    folder.load()
    assert [cli("renumber_bug", "bug-5", new_id).code for new_id in ("bug-10", "bug-11")] == [0, 0]
    assert cli("sync_bugs", folder.path).code == 0
    assert headings(folder) == ["# bug-10: Bug 1", "# bug-11: Bug 2", "# bug-5: Bug 3"]


def test_an_id_is_permanent_unless_it_clashes_and_a_new_one_must_be_free(rivals, cli):
    assert "no other bug has the id bug-5" in cli("renumber_bug", "bug-5").err
    assert "'bug-5' is taken" in cli("renumber_bug", "bug-2", "bug-5").err
    assert (cli("renumber_bug", "bug-99").code, BugConflict.objects.count()) == (2, 1)


def test_related_follows_a_renumbered_bug_unless_it_came_with_the_newcomer(folder, actor):
    create_bug(actor, title="Ours", public_id="bug-5")
    create_bug(actor, title="Typed here", public_id="bug-1", related=["BUG-5", "bug-99"])
    folder.add()
    folder.add("bug-3", related=["bug-5"])
    folder.load()
    create_bug(actor, title="Names the newcomer", public_id="bug-2", related=["bug-5~2"])
    conflicts.renumber(BugConflict.objects.get(), actor)
    related = {name: values_of(get_bug(name))["related"] for name in ("bug-1", "bug-2", "bug-3")}
    assert related == {"bug-1": ["bug-6", "bug-99"], "bug-2": ["bug-5"], "bug-3": ["bug-5"]}


def test_a_second_file_of_one_bug_is_refused_once_it_differs(folder):
    folder.add()
    folder.put("copy.md", record())
    folder.load()
    folder.put("copy.md", record(severity="high"))
    assert (folder.load(), Bug.objects.count()) == ({"bug-5": "refused"}, 1)


@pytest.mark.parametrize(("take_theirs", "number"), [(True, 269), (False, 7)])
def test_a_real_records_issue_conflicts_with_one_opened_from_its_summary(folder, actor, take_theirs, number):
    install_summaries([FIXTURES / "bugs/bug-1800.md"])
    edit_bug(get_bug("bug-1800"), {"gitea_issue": 7, "assignee": "ada"}, actor)
    folder.add("bug-1800", gitea_issue=269)
    assert (folder.load(), folder.export()) == ({"bug-1800": "conflicting"}, {"bug-1800": "held"})
    assert folder.text("bug-1800.md") == record("bug-1800", gitea_issue=269)
    settle(BugConflict.objects.get(), take_theirs)
    folder.export()
    assert folder.text("bug-1800.md") == record("bug-1800", gitea_issue=number, assignee="ada")


def test_a_bulk_edit_does_not_put_the_bundled_summaries_into_the_teams_folder(folder):
    install_summaries(sorted(FIXTURES.glob("bugs/*.md")))
    folder.add()
    folder.load()
    everything = list(Bug.objects.values_list("pk", flat=True))
    bulk.undo(bulk.edit_many(everything, "assignee", "bob", IMPORTER).batch, IMPORTER)
    bulk.edit_many(everything, "assignee", "ada", IMPORTER)
    assert get_bug("bug-1590-logs").assignee == "ada"
    assert (folder.export(), folder.names()) == ({"bug-5": "written"}, ["bug-5.md"])


def test_a_linked_subfolder_is_skipped_with_a_note(folder, tmp_path, cli):
    Folder(tmp_path / "elsewhere").add()
    (folder.path / "more").symlink_to(tmp_path / "elsewhere")
    result = cli("sync_bugs", folder.path)
    assert (result.code, Bug.objects.count()) == (0, 0)
    assert f"skipped: {folder.path / 'more'}: it is a link to a folder" in result.err
