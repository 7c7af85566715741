import pytest

from scenarios.bugs.editing import edit_bug, get_bug, mark_seen
from scenarios.bugs.models import Bug
from tests.support.html_forms import Form

pytest_plugins = ["tests.support.records"]
QUEUE = "/bugs/?q=severity:unknown"
TO_ALL = {"all": "on", "action": "component", "value": "pager"}


def add(folder, numbers):
    for number in numbers:
        folder.add(f"bug-{number}", title=f"Bug number {number}")
    folder.load()


@pytest.fixture
def form(folder, editor):
    add(folder, range(1, 36))
    return Form(editor.get(QUEUE), "Apply")


def changed():
    return set(Bug.objects.filter(component="pager").values_list("number", flat=True))


def test_to_all_35_is_refused_once_an_import_has_made_them_75(form, folder):
    add(folder, range(36, 76))
    refused = form.send(TO_ALL)
    assert (refused.status_code, changed()) == (409, set())
    assert "now has 75 matches" in refused.text
    assert "Changed 75 bugs" in Form(refused, "Apply").send().text


def test_a_bug_that_took_the_place_of_another_is_left_alone(form, folder, actor):
    edit_bug(get_bug("bug-1"), {"severity": "low"}, actor)
    add(folder, [36])
    assert "changed meanwhile: bug-36" in form.send(TO_ALL).text
    assert changed() == set(range(2, 36))


@pytest.mark.parametrize("seen_again", [True, False])
def test_undo_returns_a_bug_to_seen_again_only_if_it_was_there(folder, editor, actor, seen_again):
    add(folder, [1])
    bug = edit_bug(get_bug("bug-1"), {"status": "fixed"}, actor)
    if seen_again:
        mark_seen(bug, actor)
    done = editor.post("/bugs/", {"bug": bug.pk, "action": "status", "value": "open"})
    assert not get_bug("bug-1").seen_again
    Form(done, "Undo").send()
    assert (get_bug("bug-1").status, get_bug("bug-1").seen_again) == ("fixed", seen_again)
