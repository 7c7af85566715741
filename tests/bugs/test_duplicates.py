import random
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest
from django.db import connection
from django.utils import timezone

from scenarios.bugs import bulk
from scenarios.bugs.editing import edit_bug, get_bug, mark_seen, values_of
from scenarios.bugs.models import Bug
from scenarios.core.actor import Actor, Via
from scenarios.errors import InputError, RefusedError

pytest_plugins = ["tests.support.records"]

OTHER = Actor("other", Via.PAGE)


@pytest.fixture
def log(folder):
    folder.add("bug-1", title="Job 1 lost its slot", occurrences=2, last_seen="2026-02-02")
    folder.add("bug-2", title="Job 2 lost its slot", occurrences=3, last_seen="2026-03-03", status="in-progress")
    folder.add("bug-3", title="Job 3 lost its slot")
    folder.add("bug-4", title="The pager hangs in a.c")
    folder.add("bug-5", title="The pager hangs in b.c")
    folder.add("bug-6", title="Nothing like it")
    folder.load()
    return folder


def mark(number, original, actor=OTHER):
    edit_bug(get_bug(f"bug-{number}"), {"duplicate_of": original}, actor)


def figures(number):
    bug = get_bug(f"bug-{number}")
    return bug.duplicate_count, bug.occurrences, str(bug.last_seen.date())


def pks(*numbers):
    return [get_bug(f"bug-{number}").pk for number in numbers]


def originals():
    return dict(Bug.objects.exclude(duplicate_of="").values_list("number", "duplicate_of"))


@pytest.mark.parametrize("name", ["bug-1", "BUG-1", "1", "#1", " bug-1 "])
def test_the_original_gains_the_occurrences_and_when_it_was_last_seen(log, name):
    mark(2, name)
    assert (originals(), get_bug("bug-2").status) == ({2: "bug-1"}, "duplicate")
    assert figures(1) == (1, 5, "2026-03-03")
    assert get_bug("bug-1").events.filter(kind="added the duplicate", new="bug-2", actor="other").count() == 1


def test_taking_it_back_restores_both_bugs_and_their_files(log):
    mark(2, "bug-1")
    mark(2, "")
    assert (figures(1), get_bug("bug-2").status) == ((0, 2, "2026-02-02"), "in-progress")
    log.export()
    assert "duplicate" not in log.text("bug-1.md") + log.text("bug-2.md")


def test_another_status_drops_the_original(log, actor):
    mark(2, "bug-1")
    edit_bug(get_bug("bug-2"), {"status": "open"}, actor)
    assert (originals(), figures(1)) == ({}, (0, 2, "2026-02-02"))


def test_it_counts_once_however_often_it_is_synced(log):
    before = log.text("bug-1.md")
    mark(2, "bug-1")
    for _ in range(3):
        log.export()
        log.load()
    assert figures(1) == (1, 5, "2026-03-03")
    assert log.text("bug-1.md") == before
    assert 'duplicate_of: "bug-1"' in log.text("bug-2.md")
    log.edit("occurrences: 3", "occurrences: 10", "bug-2.md")
    log.load()
    assert figures(1) == (1, 12, "2026-03-03")


def test_a_chain_counts_for_its_end(log):
    mark(3, "bug-2")
    mark(2, "bug-1")
    assert (figures(1), figures(2)) == ((2, 6, "2026-03-03"), (0, 3, "2026-03-03"))
    mark(2, "")
    assert (figures(1), figures(2)) == ((0, 2, "2026-02-02"), (1, 4, "2026-03-03"))


@pytest.mark.parametrize(
    ("original", "error", "message"),
    [
        ("bug-1", RefusedError, "of itself"),
        ("bug-2", RefusedError, "bug-2 is a duplicate of bug-1"),
        ("bug-3", RefusedError, "bug-3 is a duplicate of bug-1"),
        ("bug-99", InputError, "there is no bug 'bug-99'"),
    ],
)
def test_a_circle_or_a_missing_original_is_refused(log, original, error, message):
    mark(2, "bug-1")
    mark(3, "bug-2")
    with pytest.raises(error, match=message):
        mark(1, original)
    assert (originals(), get_bug("bug-1").status) == ({2: "bug-1", 3: "bug-2"}, "open")


def test_a_circle_in_files_is_kept_but_not_followed(folder, cli, client):
    folder.add("bug-1", title="One", duplicate_of="bug-2")
    folder.add("bug-2", title="Two", duplicate_of="bug-1")
    assert "duplicate_of is not followed" in cli("import_bugs", folder.path).err
    assert (figures(1)[:2], figures(2)[0]) == ((1, 2), 0)
    assert values_of(get_bug("bug-1"))["duplicate_of"] == "bug-2"
    assert "leads back to this bug" in client.get("/bugs/bug-1/").text


def test_an_original_that_arrives_later_gains_its_duplicates(folder):
    folder.add("bug-2", duplicate_of="bug-1", status="duplicate", occurrences=3)
    folder.load()
    folder.add("bug-1", title="The first", occurrences=2)
    folder.load()
    assert figures(1)[:2] == (1, 5)


def test_a_fixed_original_is_seen_again_unless_the_report_is_from_before_the_fix(log, actor):
    log.add("bug-7", title="Fixed", status="fixed", status_updated="2026-02-15")
    log.load()
    mark(1, "bug-7")
    assert not get_bug("bug-7").seen_again
    mark(2, "bug-7")
    assert get_bug("bug-7").seen_again
    mark(2, "")
    assert not get_bug("bug-7").seen_again
    mark_seen(get_bug("bug-1"), actor)
    assert list(Bug.objects.filter(seen_again=True)) == [get_bug("bug-7")]


def test_a_new_status_answers_a_duplicate_until_its_undo(log, actor):
    log.add("bug-7", title="Fixed", status="fixed", status_updated="2026-02-15")
    log.load()
    mark(2, "bug-7")
    result = bulk.edit_many(pks(7), "status", "open", actor)
    assert not get_bug("bug-7").seen_again
    bulk.undo(result.batch, actor)
    assert get_bug("bug-7").seen_again


def test_a_selection_may_hold_its_own_original(log, actor):
    result = bulk.edit_many(pks(1, 2, 3), "duplicate-of", "2", actor)
    assert (originals(), result.changed) == ({1: "bug-2", 3: "bug-2"}, 2)


def test_each_kind_is_merged_into_its_oldest_report_and_undo_takes_it_all_back(log, actor):
    result = bulk.edit_many(pks(1, 2, 3, 4, 5, 6), "merge-kinds", "", actor)
    assert originals() == {2: "bug-1", 3: "bug-1", 5: "bug-4"}
    bulk.undo(result.batch, actor)
    assert (originals(), figures(1), get_bug("bug-2").status) == ({}, (0, 2, "2026-02-02"), "in-progress")
    assert set(log.export().values()) == {"unchanged"}


def test_a_kind_is_merged_into_the_bug_that_its_duplicates_lead_to(log, actor):
    mark(2, "bug-6")
    bulk.edit_many(pks(1, 3, 6), "merge-kinds", "", actor)
    assert originals() == {1: "bug-6", 2: "bug-6", 3: "bug-6"}


def test_fixing_a_merged_kind_fixes_its_original_and_keeps_the_marks(log, actor):
    bulk.edit_many(pks(1, 2, 3, 4, 5), "merge-kinds", "", actor)
    result = bulk.edit_many(pks(1, 2, 3, 5), "status", "fixed", actor)
    assert (sorted(result.bugs.values()), originals()) == (["bug-1", "bug-5"], {2: "bug-1", 3: "bug-1"})
    assert not get_bug("bug-1").seen_again


def test_a_bulk_edit_passes_over_a_bug_that_someone_has_dealt_with_meanwhile(log, actor):
    shown = timezone.now()
    edit_bug(get_bug("bug-2"), {"status": "fixed"}, OTHER)
    result = bulk.edit_many(pks(2, 3), "duplicate-of", "bug-1", actor, shown)
    assert (originals(), result.passed_over) == ({3: "bug-1"}, ["bug-2"])


def test_an_undo_closes_no_circle(log, actor):
    mark(2, "bug-1")
    result = bulk.edit_many(pks(2), "duplicate-of", "", actor)
    mark(1, "bug-2")
    assert bulk.undo(result.batch, actor).passed_over == ["bug-2"]
    assert originals() == {1: "bug-2"}


def test_no_order_of_marks_loses_or_doubles_an_occurrence(log):
    chance = random.Random(14)
    own = {1: 2, 2: 3, 3: 1, 4: 1, 5: 1, 6: 1}
    named = {}

    def chain(number):
        return [number, *chain(named[number])] if number in named else [number]

    for _ in range(40):
        number, original = chance.randint(1, 6), chance.randint(0, 6)
        if original == 0:
            mark(number, "")
            named.pop(number, None)
        elif number in chain(original):
            with pytest.raises(RefusedError):
                mark(number, f"bug-{original}")
        else:
            mark(number, f"bug-{original}")
            named[number] = original
        for bug in Bug.objects.filter(duplicate_of=""):
            family = [each for each in own if chain(each)[-1] == bug.number]
            assert (bug.duplicate_count, bug.occurrences or 1) == (len(family) - 1, sum(own[each] for each in family))


@pytest.mark.django_db(transaction=True)
def test_of_two_people_who_mark_each_others_bug_at_once_one_is_refused(log):
    start = Barrier(2)

    def attempt(number, original):
        start.wait()
        try:
            mark(number, original)
        except RefusedError:
            return "refused"
        finally:
            connection.close()
        return "marked"

    with ThreadPoolExecutor(2) as pool:
        assert sorted(pool.map(attempt, [1, 2], ["bug-2", "bug-1"])) == ["marked", "refused"]
    assert len(originals()) == 1
