"""The two forms that take a file's word act only on what they showed."""

import re

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from scenarios.bugs.editing import create_bug, edit_bug, get_bug
from scenarios.bugs.models import Bug, BugConflict
from tests.support.records import record

pytest_plugins = ["tests.support.records"]
CONFLICTS = "/bugs/-/conflicts/"


def hidden(page):
    return dict(re.findall(r'name="(conflict|stamp|new_id|shown)" value="([\w-]+)"', page))


def send(editor, text, **fields):
    return editor.post("/bugs/-/import/", {"files": [SimpleUploadedFile("bug-5.md", text.encode())], **fields})


@pytest.mark.parametrize("padding", ["", "It was seen on many hosts, and then again. " * 40], ids=["short", "long"])
def test_a_conflict_in_a_section_marks_the_words_that_differ(folder, editor, actor, padding):
    folder.add(body=f"{padding}The count doubles.")
    folder.load()
    edit_bug(get_bug("bug-5"), {"section:Description": f"{padding}The sum doubles."}, actor)
    folder.edit("The count", "The <b>total</b>")
    folder.load()
    marked = re.findall(r"<(?:del|ins)>(.*?)</(?:del|ins)>", editor.get(CONFLICTS).text)
    assert marked == ["sum", "&lt;b&gt;total&lt;/b&gt;"]


def test_an_old_page_does_not_take_a_value_that_the_file_got_later(folder, editor, actor):
    folder.add()
    folder.load()
    edit_bug(get_bug("bug-5"), {"severity": "high"}, actor)
    folder.add(severity="low")
    folder.load()
    form = hidden(editor.get(CONFLICTS).text)
    folder.add(severity="medium")
    folder.load()
    assert "changed again" in editor.post(CONFLICTS, form | {"pick": "theirs"}, follow=True).text
    assert (get_bug("bug-5").severity, BugConflict.objects.get().theirs) == ("high", "medium")


def test_renumbering_gives_the_id_that_the_button_named_or_nothing(folder, editor, actor):
    create_bug(actor, title="Ours", public_id="bug-5")
    folder.add()
    folder.load()
    form = hidden(editor.get(CONFLICTS).text) | {"pick": "renumber"}
    create_bug(actor, title="Takes bug-6")
    assert "is taken" in editor.post(CONFLICTS, form, follow=True).text
    editor.post(CONFLICTS, form | hidden(editor.get(CONFLICTS).text))
    assert get_bug("bug-7").title == "Ours"


def test_an_import_that_would_differ_from_its_preview_is_previewed_again(editor, actor):
    send(editor, record(), **{"import": "1"})
    text = record(severity="low")
    form = hidden(send(editor, text).text) | {"import": "1"}
    edit_bug(get_bug("bug-5"), {"severity": "high"}, actor)
    again = send(editor, text, **form)
    assert (again.status_code, BugConflict.objects.count()) == (409, 0)
    assert "Nothing was imported" in again.text
    assert send(editor, text, **form | hidden(again.text)).status_code == 200
    assert BugConflict.objects.get().theirs == "low"


def test_other_files_than_those_previewed_are_not_imported(editor):
    form = hidden(send(editor, record()).text) | {"import": "1"}
    assert (send(editor, record(title="Another"), **form).status_code, Bug.objects.count()) == (409, 0)


def test_a_bugs_page_tells_of_a_side_branch_and_of_a_deleted_file(clones, editor):
    clone = clones[0]
    clone.git("checkout", "-b", "fix/<b>")
    clone.bugs.add(severity="high")
    clone.sync()
    (clone.bugs.path / "bug-5.md").unlink()
    clone.sync()
    page = " ".join(editor.get("/bugs/bug-5/").text.split())
    assert "The edit of severity came from <code>fix/&lt;b&gt;</code>" in page
    assert "Its file <code>bug-5.md</code> was deleted" in page
