from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection
from django.utils import timezone

from scenarios.bugs.bulk import edit_many, undo
from scenarios.bugs.editing import create_bug, edit_bug, get_bug, mark_seen, sections_of, values_of
from scenarios.bugs.models import Bug
from scenarios.core.actor import Actor, Via
from scenarios.errors import InputError, RefusedError, StaleError
from tests.support.records import record

pytest_plugins = ["tests.support.records"]

SECOND = Actor("second-editor", Via.API)


@pytest.fixture
def bug(folder):
    folder.add(tags=["cli"], status_updated="2026-02-01")
    folder.load()
    return get_bug("bug-5")


def test_a_new_bug_gets_the_highest_number_plus_one(bug, actor):
    create_bug(actor, title="Odd", public_id="BUG-win-017")
    assert create_bug(actor, title="Next").public_id == "bug-18"
    with pytest.raises(RefusedError, match="is taken"):
        create_bug(actor, title="Again", public_id="BUG-5")


def test_a_status_change_sets_its_date_and_enters_the_timeline(bug):
    edit_bug(bug, {"status": "Resolved"}, SECOND)
    assert values_of(bug)["status_updated"] == str(timezone.now().date())
    event = bug.events.get(field="status")
    assert (event.actor, event.via, event.old, event.new) == ("second-editor", "api", "open", "fixed")


def test_within_one_day_the_later_of_an_occurrence_and_a_fix_counts(bug, actor):
    assert not edit_bug(bug, {"status": "fixed"}, actor).seen_again
    assert (mark_seen(bug, actor).seen_again, bug.occurrences) == (True, 2)
    assert edit_bug(bug, {"title": "Renamed"}, actor).seen_again
    assert not edit_bug(bug, {"status": "open"}, actor).seen_again


def test_an_edit_over_a_value_that_moved_is_refused_whole(bug, actor):
    edit_bug(get_bug("bug-5"), {"severity": "low"}, SECOND)
    with pytest.raises(StaleError, match="to 'low'"):
        edit_bug(bug, {"severity": "high", "component": "cli"}, actor, seen={"severity": "unknown"})
    assert get_bug("bug-5").component == ""
    assert edit_bug(bug, {"component": "cli"}, actor, seen={"component": ""}).severity == "low"


def test_a_heading_typed_into_a_section_stays_inside_it(bug, actor):
    edit_bug(bug, {"section:solution": "## Steps\r\n```\nopen"}, actor)
    assert sections_of(bug)["Fix"] == "### Steps\n```\nopen\n```"


@pytest.mark.parametrize(
    "changes",
    [{"title": " "}, {"severty": "low"}, {"status": "x" * 101}, {"section:Fix": "x" * 2**21}, {"gitea_issue": "x"}],
)
def test_an_unusable_edit_changes_nothing(bug, actor, changes):
    with pytest.raises(InputError):
        edit_bug(bug, {"component": "cli"} | changes, actor)
    assert get_bug("bug-5").component == ""


@pytest.mark.parametrize(("action", "value"), [("status", "fixed"), ("add-tags", "CLI, new"), ("remove-tags", "CLI")])
def test_an_undone_bulk_edit_leaves_no_diff(bug, folder, actor, action, value):
    result = edit_many([bug.pk], action, value, actor)
    assert (result.changed, undo(result.batch, actor).changed) == (1, 1)
    assert folder.export() == {"bug-5": "unchanged"}
    assert folder.text() == record(tags=["cli"], status_updated="2026-02-01")


def test_bulk_edits_and_their_undoing_pass_over_what_someone_else_changed(bug, actor):
    other, drawn = create_bug(actor, title="Other"), timezone.now()
    edit_bug(bug, {"severity": "low"}, SECOND)
    result = edit_many([bug.pk, other.pk], "severity", "high", actor, drawn)
    assert (result.changed, result.passed_over) == (1, ["bug-5"])
    edit_bug(other, {"severity": "medium"}, SECOND)
    assert undo(result.batch, actor).passed_over == ["bug-6"]
    assert sorted(Bug.objects.values_list("severity", flat=True)) == ["low", "medium"]


def test_writers_at_once_lose_nothing_and_share_no_id(transactional_db, actor):
    pk = create_bug(actor, title="Busy").pk

    def work(number):
        try:
            mark_seen(Bug.objects.get(pk=pk), actor)
            edit_many([pk], "add-tags", f"tag-{number}", actor)
            return create_bug(actor, title="New").public_id
        finally:
            connection.close()

    with ThreadPoolExecutor(6) as pool:
        made = set(pool.map(work, range(18)))
    assert made == {f"bug-{number}" for number in range(2, 20)}
    assert (get_bug("bug-1").occurrences, len(get_bug("bug-1").tags)) == (19, 18)
