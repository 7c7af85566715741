"""What puts a bug in Seen again, what takes it out, and how occurrences are counted."""

import csv
import io
import re
from datetime import UTC, datetime

import pytest
from django.utils import timezone

from scenarios.bugs import bulk
from scenarios.bugs.editing import edit_bug, get_bug, mark_seen
from scenarios.core.actor import Actor, Via
from tests.support.records import conflicts, download, value

pytest_plugins = ["tests.support.records"]

OTHER = Actor("other", Via.PAGE)


def edit(numbers, action, text, actor, as_of=None):
    return bulk.edit_many([get_bug(f"bug-{number}").pk for number in numbers], action, text, actor, as_of)


def is_seen_again():
    return get_bug("bug-5").seen_again


@pytest.fixture
def fixed_at_13(folder, actor, monkeypatch):
    folder.add(last_seen="2026-02-01T09:00:00Z")
    folder.load()
    moment = datetime(2026, 3, 1, 13, tzinfo=UTC)
    with monkeypatch.context() as patch:
        patch.setattr(timezone, "now", lambda: moment)
        edit_bug(get_bug("bug-5"), {"status": "fixed"}, actor).events.update(at=moment)
    return folder


@pytest.mark.parametrize(("hour", "is_news"), [("01", False), ("15", True)])
@pytest.mark.parametrize("way", ["own record", "marked in its file", "marked here"])
def test_a_report_on_the_day_of_the_fix_is_judged_by_the_time(fixed_at_13, actor, way, hour, is_news):
    seen = f"2026-03-01T{hour}:00:00Z"
    if way == "own record":
        fixed_at_13.edit('last_seen: "2026-02-01T09:00:00Z"', f"last_seen: {seen}")
    else:
        fixed_at_13.add("bug-6", timestamp=seen, **({"duplicate_of": "bug-5"} if "file" in way else {}))
    fixed_at_13.load()
    if way == "marked here":
        edit([6], "duplicate-of", "5", actor)
    assert is_seen_again() == is_news


@pytest.fixture
def reported_again(fixed_at_13, actor):
    fixed_at_13.add("bug-6", timestamp="2026-04-01")
    fixed_at_13.load()
    edit([6], "duplicate-of", "5", actor)
    return fixed_at_13


@pytest.mark.parametrize("also_pressed", [False, True])
def test_a_dismissal_lasts_until_its_undo_or_the_next_occurrence(reported_again, actor, also_pressed):
    if also_pressed:
        mark_seen(get_bug("bug-5"), actor)
    first = edit([5], "dismiss", "", actor)
    assert (is_seen_again(), value("status")) == (False, "fixed")
    bulk.undo(first.batch, actor)
    assert is_seen_again()

    edit([5], "dismiss", "", actor)
    reported_again.export()
    reported_again.edit("The count doubles.", "It triples.")
    reported_again.load()
    assert not is_seen_again()
    mark_seen(get_bug("bug-6"), actor)
    assert is_seen_again()


@pytest.mark.parametrize("seen", ["bug-5", "bug-6"])
def test_a_dismissal_spares_an_occurrence_that_its_author_was_not_shown(reported_again, actor, seen):
    shown = timezone.now()
    mark_seen(get_bug(seen), OTHER)
    assert (edit([5], "dismiss", "", actor, shown).passed_over, is_seen_again()) == (["bug-5"], True)


@pytest.mark.parametrize(("action", "text"), [("status", "open"), ("dismiss", "")])
def test_not_a_duplicate_ends_seen_again_after_an_undo_too(reported_again, actor, action, text):
    bulk.undo(edit([5], action, text, actor).batch, actor)
    assert is_seen_again()
    edit([6], "duplicate-of", "", actor)
    assert not is_seen_again()


def test_a_fixed_bug_is_the_original_of_its_kind(folder, actor):
    folder.add("bug-4", timestamp="2026-01-01")
    folder.add("bug-5", timestamp="2026-02-01", status="fixed", status_updated="2026-02-02")
    folder.add("bug-6", timestamp="2026-03-01")
    folder.add("bug-7", timestamp="2026-01-02", status="wontfix")
    folder.load()
    edit([4, 5, 6, 7], "merge-kinds", "", actor)
    assert [get_bug(f"bug-{number}").duplicate_of for number in (4, 5, 6, 7)] == ["bug-5", "", "bug-5", ""]
    assert (is_seen_again(), value("status")) == (True, "fixed")


@pytest.mark.parametrize(("in_file", "total"), [(2, 3), (5, 6)])
def test_occurrences_here_and_in_the_file_add_up_once(folder, actor, in_file, total):
    folder.add(occurrences=1)
    folder.load()
    mark_seen(get_bug("bug-5"), actor)
    folder.edit("occurrences: 1", f"occurrences: {in_file}")
    for _ in range(2):
        folder.load()
        assert (value("occurrences"), conflicts()) == (total, [])
        folder.export()


def test_an_occurrence_that_comes_back_in_a_download_is_not_counted_again(folder, actor):
    folder.add(occurrences=1)
    folder.load()
    mark_seen(get_bug("bug-5"), actor)
    text = download()
    mark_seen(get_bug("bug-5"), actor)
    folder.put("bug-5.md", text.replace("doubles", "triples"))
    folder.load()
    assert (value("occurrences"), conflicts()) == (3, [])


def test_the_csv_says_what_the_pages_say(folder, actor, client):
    sentence = "The pager drops its last row whenever the terminal is exactly as high as the table."
    folder.add("bug-5", title="The pager drops its last row whenever the…", body=sentence, occurrences=1)
    folder.add("bug-6", occurrences=44, last_seen="2026-05-05T05:00:00Z")
    folder.load()
    edit([6], "duplicate-of", "5", actor)
    original, duplicate = csv.DictReader(io.StringIO(client.get("/bugs/-/bugs.csv?sort=id").text))
    assert (original["title"], original["occurrences"]) == (sentence, "45")
    assert (original["last_seen"], duplicate["duplicate_of"]) == ("2026-05-05T05:00:00Z", "bug-5")


def test_an_occurrence_is_dismissed_on_the_bugs_page(reported_again, editor):
    def shown():
        return {"dismiss": re.search('name="dismiss" value="(.*?)"', editor.get("/bugs/bug-5/").text)[1]}

    outdated = shown()
    mark_seen(get_bug("bug-5"), OTHER)
    editor.post("/bugs/bug-5/", outdated)
    assert is_seen_again()
    editor.post("/bugs/bug-5/", shown())
    assert not is_seen_again()
