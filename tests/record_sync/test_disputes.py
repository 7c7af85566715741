"""What becomes of a conflict, in a file or in xceweb, as more values arrive and as it is settled."""

import pytest

from scenarios.bugs.models import BugConflict, BugEvent
from tests.support.records import conflicts, record, settle, triage, value

pytest_plugins = ["tests.support.records", "tests.support.remote_records"]
pytestmark = pytest.mark.usefixtures("either_way")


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
