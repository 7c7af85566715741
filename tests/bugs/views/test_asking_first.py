"""Edits that are resolved, refused, asked about or offered an undo, rather than taken as typed."""

import html
import re

import pytest

from scenarios.bugs.editing import create_bug, edit_bug, get_bug
from scenarios.bugs.models import Bug, BugConflict, SavedSearch
from scenarios.errors import InputError, RefusedError
from tests.support.records import conflicts, settle, triage, value

pytest_plugins = ["tests.support.records"]


def fields_of_form(page, css_class):
    form = re.search(f'<form class="[^"]*{css_class}".*?</form>', page, re.DOTALL)[0]
    return {name: html.unescape(text) for name, text in re.findall(r'name="(\w+)" value="([^"]*)"', form)}


@pytest.mark.parametrize(
    ("answer", "statuses"), [("originals", ["fixed", "duplicate", "duplicate"]), ("unmark", ["open", "fixed", "fixed"])]
)
def test_a_status_for_duplicates_without_their_original_is_asked_about(editor, actor, answer, statuses):
    def stored():
        return list(Bug.objects.order_by("pk").values_list("status", flat=True))

    create_bug(actor, title="Original")
    group = ",".join(str(create_bug(actor, title="Again", duplicate_of="1").pk) for _ in range(2))
    page = editor.post("/bugs/", {"bug": group, "action": "status", "value": "fixed"}).text
    assert stored() == ["open", "duplicate", "duplicate"]
    editor.post("/bugs/", fields_of_form(page, "question") | {"duplicates": answer})
    assert stored() == statuses


@pytest.mark.parametrize(("typed", "meant"), [("me", "ed"), ("@me", "ed"), ("@BOB", "bob"), ("Night shift",) * 2])
def test_an_assignee_is_resolved_on_every_page(client_as, account, actor, typed, meant):
    account("reader", "bob")
    client = client_as("editor", "ed")
    first, _ = create_bug(actor, title="One"), create_bug(actor, title="Two")
    client.post("/bugs/", {"bug": first.pk, "action": "assignee", "value": typed})
    client.post("/bugs/bug-2/", {"field": "assignee", "value": typed})
    client.post("/bugs/new/", {"title": "Three", "assignee": typed})
    assert list(Bug.objects.values_list("assignee", flat=True)) == [meant] * 3


@pytest.mark.parametrize("typed", ["1800", "#1800"])
def test_a_number_is_short_for_a_new_bugs_id(db, actor, typed):
    assert create_bug(actor, title="One", public_id=typed).public_id == "bug-1800"
    with pytest.raises(RefusedError, match="is taken"):
        create_bug(actor, title="Two", public_id=typed)


@pytest.mark.parametrize("name", ["1", "#1", "BUG-1", "bug-7 1"])
def test_a_bug_is_not_related_to_itself(db, actor, name):
    with pytest.raises(InputError, match="related to itself"):
        create_bug(actor, title="One", related=name)
    with pytest.raises(InputError, match="related to itself"):
        edit_bug(create_bug(actor, title="One"), {"related": name}, actor)


def test_a_forgotten_search_can_be_brought_back(editor):
    editor.post("/bugs/-/searches/", {"name": "A & B", "q": 'tag:a "b&c"', "sort": "id", "group": "kind"})
    page = editor.post("/bugs/-/searches/", {"forget": "A & B", "q": "other"}, follow=True).text
    assert not SavedSearch.objects.exists()
    editor.post("/bugs/-/searches/", fields_of_form(page, "taken-name"))
    saved = SavedSearch.objects.values_list("name", "query", "sort", "is_grouped").get()
    assert saved == ("A & B", 'tag:a "b&c"', "id", True)


@pytest.mark.parametrize("take_theirs", [False, True])
@pytest.mark.parametrize(
    ("base", "ours", "theirs"),
    [
        (("open", None), ("fixed", None), ("duplicate", "bug-1")),
        (("open", None), ("fixed", None), ("duplicate", "bug-99")),
        (("open", None), ("duplicate", "bug-1"), ("fixed", None)),
        (("duplicate", "bug-1"), ("duplicate", "bug-2"), ("fixed", None)),
    ],
)
def test_a_status_and_its_original_are_settled_together(folder, base, ours, theirs, take_theirs):
    def keys(status, original):
        return {"status": status} | ({"duplicate_of": original} if original else {})

    folder.add("bug-1")
    folder.add("bug-2")
    folder.add(**keys(*base))
    folder.load()
    triage(**keys(*ours))
    folder.add(**keys(*theirs))
    folder.load()
    assert conflicts() == [("status", theirs[0])]
    settle(BugConflict.objects.get(), take_theirs)
    assert (value("status"), value("duplicate_of")) == (theirs if take_theirs else ours)
    assert get_bug("bug-5").duplicate_of == (value("duplicate_of") or "")
