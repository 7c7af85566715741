"""Import, merge and export together: the round trips that a team makes."""

import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scenarios.bugs.editing import create_bug, edit_bug, get_bug, scenario_slugs, sections_of, values_of
from scenarios.bugs.models import Bug, BugConflict, BugEvent
from scenarios.errors import StaleError
from scenarios.record_sync import conflicts
from scenarios.record_sync.exporting import downloads
from scenarios.record_sync.importing import install_summaries
from tests.support.records import Folder, entry, link_scenario, record

pytest_plugins = ["tests.support.records"]


@pytest.fixture
def loaded(folder):
    folder.add()
    folder.load()
    return folder


def settle(actor, take_theirs):
    conflict = BugConflict.objects.get()
    stamp = conflicts.stamp_of(conflict, values_of(conflict.bug).get(conflict.field))
    conflicts.settle(conflict, take_theirs, actor, stamp)


def test_importing_twice_changes_nothing(loaded):
    loaded.log(entry(), entry(message="Another"), entry(None, "No id"))
    loaded.load()
    events = BugEvent.objects.count()
    assert set(loaded.load().values()) == {"unchanged"}
    assert (Bug.objects.count(), BugEvent.objects.count()) == (4, events)


def test_a_dry_run_tells_what_an_import_does_and_stores_nothing(loaded):
    loaded.edit('"open"', '"fixed"')
    loaded.log(entry(), entry(message="Another"))
    expected = {"bug-5": "updated", "bug-001": "created", "bug-001~2": "created"}
    assert loaded.load(dry_run=True) == expected
    assert [bug.status for bug in Bug.objects.all()] == ["open"]
    assert loaded.load() == expected


def test_a_reopened_bug_stays_open_after_its_exported_file_is_imported(loaded, actor):
    edit_bug(get_bug("BUG-5"), {"status": "fixed"}, actor)
    assert loaded.export() == {"bug-5": "written"}
    edit_bug(get_bug("bug-5"), {"status": "open"}, actor)
    assert loaded.load() == {"bug-5": "unchanged"}
    assert get_bug("bug-5").status == "open"


def test_neither_a_download_nor_an_export_elsewhere_moves_the_base(loaded, actor, tmp_path):
    bug = edit_bug(get_bug("bug-5"), {"status": "fixed"}, actor)
    assert 'status: "fixed"' in dict(downloads([bug.pk]))["bug-5.md"]
    Folder(tmp_path / "copy").export()
    loaded.edit("None yet.", "Count once.")
    assert loaded.load() == {"bug-5": "updated"}
    assert (get_bug("bug-5").status, sections_of(get_bug("bug-5"))["Fix"]) == ("fixed", "Count once.")


@pytest.mark.parametrize(("take_theirs", "severity"), [(True, "low"), (False, "high")])
def test_a_change_on_both_sides_keeps_both_until_someone_picks(loaded, actor, take_theirs, severity):
    edit_bug(get_bug("bug-5"), {"severity": "high", "component": "cli"}, actor)
    loaded.edit('"unknown"', '"low"')
    assert loaded.load() == loaded.load() == {"bug-5": "conflicting"}
    assert loaded.export() == {"bug-5": "held"}
    assert (get_bug("bug-5").severity, loaded.text()) == ("high", record(severity="low"))
    settle(actor, take_theirs)
    loaded.export()
    assert loaded.text() == record(severity=severity, component="cli")
    assert loaded.load() == {"bug-5": "unchanged"}


def test_a_conflict_ends_when_the_file_comes_round_and_cannot_be_settled_unseen(loaded, actor):
    edit_bug(get_bug("bug-5"), {"severity": "high"}, actor)
    loaded.edit('"unknown"', '"low"')
    loaded.load()
    with pytest.raises(StaleError):
        conflicts.settle(BugConflict.objects.get(), True, actor, "an older stamp")
    loaded.edit('"low"', '"high"')
    assert loaded.load() == {"bug-5": "unchanged"}
    assert not BugConflict.objects.exists()


def test_export_leaves_changed_files_and_deleted_ones_alone(loaded, actor):
    loaded.add("bug-6")
    loaded.load()
    for bug in Bug.objects.all():
        edit_bug(bug, {"severity": "high"}, actor)
    loaded.edit("None yet.", "Mine.")
    (loaded.path / "bug-6.md").unlink()
    assert loaded.export() == {"bug-5": "held", "bug-6": "deleted"}
    assert (loaded.names(), loaded.text()) == (["bug-5.md"], record().replace("None yet.", "Mine."))


def test_a_fresh_clone_is_exported_to_without_an_import(loaded, actor, tmp_path):
    clone = Folder(shutil.copytree(loaded.path, tmp_path / "clone"))
    edit_bug(get_bug("bug-5"), {"severity": "high"}, actor)
    assert clone.export() == {"bug-5": "written"}
    assert clone.text() == record(severity="high")


def test_a_renamed_file_is_followed(loaded, actor):
    (loaded.path / "bug-5.md").rename(loaded.path / "slots.txt")
    assert loaded.load() == {"bug-5": "unchanged"}
    edit_bug(get_bug("bug-5"), {"severity": "high"}, actor)
    loaded.export()
    assert (loaded.names(), loaded.text("slots.txt")) == (["slots.txt"], record(severity="high"))


def test_two_files_with_one_id_are_both_kept_and_export_as_they_were(loaded):
    other = record(title="Another", timestamp="2026-05-05")
    loaded.put("another.md", other)
    assert loaded.load() == {"bug-5": "unchanged", "bug-5~2": "created"}
    assert loaded.load() == loaded.export() == {"bug-5": "unchanged", "bug-5~2": "unchanged"}
    assert loaded.text("another.md") == other


def test_our_unexported_bug_can_be_renumbered_when_a_record_takes_its_id(folder, actor):
    link_scenario("ours", create_bug(actor, title="Ours", public_id="bug-5"))
    folder.add()
    assert folder.load() == {"bug-5~2": "created"}
    assert folder.export() == {"bug-5": "held", "bug-5~2": "unchanged"}
    conflicts.renumber(BugConflict.objects.get(), actor)
    assert (get_bug("bug-5").title, get_bug("bug-6").title) == ("Slots are counted twice", "Ours")
    assert (scenario_slugs(get_bug("bug-5")), scenario_slugs(get_bug("bug-6"))) == ([], ["ours"])
    assert folder.export() == {"bug-5": "unchanged", "bug-6": "written"}
    assert folder.load() == {"bug-5": "unchanged", "bug-6": "unchanged"}


def test_a_log_entry_is_known_by_its_timestamp_once_reworded_but_not_by_its_id_alone(folder):
    folder.log(entry())
    folder.load()
    folder.log(entry(message="Reworded"))
    assert folder.load() == {"bug-001": "updated"}
    folder.log(entry(message="Unrelated", timestamp="2026-06-01"))
    assert folder.load() == {"bug-001~2": "created"}
    assert get_bug("bug-001").title == "Reworded"


def test_a_log_and_the_records_exported_beside_it_do_not_undo_each_other(folder, actor):
    folder.log(entry(occurrences=1), entry(message="Twin", phase="beta"))
    folder.load()
    edit_bug(get_bug("bug-001"), {"title": "Better"}, actor)
    folder.export()
    assert "## Environment\n_Not recorded (migrated from buglog.json)._\n" in folder.text("bug-001~2.md")
    folder.log(entry(occurrences=4), entry(message="Twin", phase="beta"))
    assert folder.load() == {"bug-001": "updated", "bug-001~2": "unchanged"}
    assert (get_bug("bug-001").title, get_bug("bug-001").occurrences) == ("Better", 4)


def test_a_real_record_replaces_the_summary_and_keeps_its_scenarios(folder, tmp_path):
    summaries = Folder(tmp_path / "summaries")
    summaries.add(title="A summary", timestamp="2020-01-01", tags=["example"])
    install_summaries([summaries.path / "bug-5.md"])
    link_scenario("example", get_bug("bug-5"))
    assert folder.export() == {}
    folder.add()
    assert folder.load() == {"bug-5": "updated"}
    install_summaries([summaries.path / "bug-5.md"])
    bug = Bug.objects.get()
    assert (bug.bundled, bug.title, bug.tags, scenario_slugs(bug)) == (
        False,
        "Slots are counted twice",
        [],
        ["example"],
    )
    assert folder.export() == {"bug-5": "unchanged"}


def test_an_edited_summary_is_exported_and_stays_a_summary(folder, tmp_path, actor):
    summaries = Folder(tmp_path / "summaries")
    summaries.add()
    install_summaries([summaries.path / "bug-5.md"])
    edit_bug(get_bug("bug-5"), {"severity": "low"}, actor)
    assert folder.export() == {"bug-5": "written"}
    folder.load()
    assert get_bug("bug-5").bundled


def test_scenarios_are_written_only_once_a_person_sets_them(loaded, actor):
    link_scenario("first", get_bug("bug-5"))
    link_scenario("second")
    assert loaded.export() == {"bug-5": "unchanged"}
    edit_bug(get_bug("bug-5"), {"scenarios": ["second"]}, actor)
    loaded.export()
    loaded.edit('scenarios: ["second"]', 'scenarios: ["first", "elsewhere"]')
    loaded.load()
    assert scenario_slugs(get_bug("bug-5")) == ["first"]


def test_an_id_cannot_lead_an_export_out_of_its_folder(folder, actor):
    create_bug(actor, title="Climbs", public_id="../../up")
    assert folder.export() == {"../../up": "written"}
    assert len(folder.names()) == 1
    assert folder.load() == {"../../up": "unchanged"}


@given(st.lists(st.sampled_from(["page", "file", "import", "export"]), max_size=8))
def test_no_order_of_edits_and_syncs_loses_an_edit(db, actor, tmp_path_factory, steps):
    Bug.objects.all().delete()
    folder, component, fix = Folder(tmp_path_factory.mktemp("bugs")), "start", "None yet."
    folder.add(component=component)
    folder.load()
    for at, step in enumerate([*steps, "import", "export"]):
        if step == "page":
            edit_bug(get_bug("bug-5"), {"component": (component := f"part-{at % 2}")}, actor)
        elif step == "file":
            folder.edit(fix, fix := f"Fix {at % 2}.")
        else:
            folder.load() if step == "import" else folder.export()
    assert folder.text() == record(component=component).replace("None yet.", fix)
