"""Files on bugs and comments, through the pages and the API."""

import base64

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from scenarios.bugs.attachments.models import BugAttachment
from scenarios.bugs.editing import get_bug
from scenarios.library.snapshots import get_scenario, load_document
from scenarios.library.stored_steps import with_contents
from tests.support.populate import png, populate

pytestmark = pytest.mark.usefixtures("bundled")
BUG = "/bugs/bug-1800/"
LIMIT = 20 * 1024 * 1024


def comment(editor, text, **files):
    uploads = [SimpleUploadedFile(name, data, "text/html") for name, data in files.items()]
    return editor.post(BUG, {"comment": text, "attachments": uploads}, follow=True)


def only_file():
    return BugAttachment.objects.get()


@pytest.mark.parametrize(
    ("name", "data", "content_type", "disposition"),
    [
        ("shot.html", png(), "image/png", 'inline; filename="shot.png"'),
        ("a.html", b"<script>alert(1)</script>", "text/plain; charset=utf-8", 'inline; filename="a.html"'),
        ("a.svg", b"<svg onload='alert(1)'/>", "text/plain; charset=utf-8", 'inline; filename="a.svg"'),
        ("sim.log", b"\xef\xbb\xbfready\r\n", "text/plain; charset=utf-8", 'inline; filename="sim.log"'),
        ("a;'b.png", b"\x89PNG\0<script>", "application/octet-stream", 'attachment; filename="a__b.png"'),
    ],
)
def test_a_file_comes_back_whole_as_what_its_content_is_and_inert(editor, name, data, content_type, disposition):
    page = comment(editor, "Here.", **{name: data})
    assert f'href="{only_file().get_absolute_url()}"' in page.text
    served = editor.get(only_file().get_absolute_url())
    assert (served.content, served["Content-Type"], served["Content-Disposition"]) == (data, content_type, disposition)
    assert "sandbox" in served["Content-Security-Policy"]
    assert served["X-Content-Type-Options"] == "nosniff"


def test_files_need_no_comment_and_come_with_a_new_bug(editor):
    assert "2 files" in comment(editor, " ", a=b"1", b=b"2").text
    assert not get_bug("bug-1800").events.filter(kind="commented").exists()
    made = editor.post("/bugs/new/", {"title": "Hangs", "attachments": SimpleUploadedFile("s.png", png())})
    assert 'alt="Attachment s.png"' in editor.get(made.url, {"timeline": "latest"}).text


def test_one_past_the_limit_is_refused_and_the_comment_and_the_other_files_are_kept(editor):
    page = comment(editor, "Three paragraphs of analysis.", core=b"x" * (LIMIT + 1), log=b"ready")
    assert page.status_code == 400
    assert "limit of 20 MB" in page.text
    assert "Three paragraphs of analysis." in page.text
    assert ("<strong>log</strong>" in page.text, "<strong>core</strong>" in page.text) == (True, False)
    assert not BugAttachment.objects.exists()
    assert not get_bug("bug-1800").events.filter(kind="commented").exists()
    assert "up to 10 files can be" in comment(editor, "Many.", **{f"f{n}": b"x" for n in range(11)}).text.lower()
    assert comment(editor, "At the limit.", core=b"x" * LIMIT).status_code == 200


def test_a_new_bug_whose_file_is_refused_is_not_made(editor):
    report = {"title": "Hangs", "id": "bug-9", "attachments": SimpleUploadedFile("core", b"x" * (LIMIT + 1))}
    assert "limit of 20 MB" in editor.post("/bugs/new/", report).text
    assert editor.get("/bugs/bug-9/").status_code == 404


def test_a_file_is_as_private_as_its_bug(editor, client, client_as, settings):
    comment(editor, "Here.", log=b"secret")
    settings.PUBLIC_READ, number = False, only_file().pk
    assert "/accounts/login/" in client.get(f"/attachments/{number}/")["Location"]
    assert client.get(f"/api/v1/attachments/{number}").status_code == 401
    assert client_as("reader").get(f"/attachments/{number}/").content == b"secret"


def test_a_scenario_keeps_its_copy_of_a_file_that_is_then_removed(editor):
    assert "Add to the files of bug-1800" in comment(editor, "Replay this.", **{"a.replay": b"\0submit"}).text
    address = only_file().get_absolute_url()
    editor.post(f"{address}copy/", {"scenario": "bug-1800"})
    assert "removed the attachment" in editor.post(f"{address}remove/", follow=True).text
    assert editor.get(address).status_code == 404
    [file] = with_contents(load_document(get_scenario("bug-1800").current_version())).files
    assert (file.name, file.data) == ("a.replay", b"\0submit")


def test_a_sign_offs_screenshot_cannot_be_removed(editor):
    number = populate().screenshots.get().pk
    assert editor.post(f"/attachments/{number}/remove/").status_code == 404
    assert editor.get(f"/screenshots/{number}/").content == png()


def test_a_script_attaches_lists_reads_and_removes(api):
    bug = "/api/v1/bugs/bug-1800"
    added = api.post(f"{bug}/attachments?name=logs/sim.log", b"\xff\0", "application/x-www-form-urlencoded").json()
    assert (added["name"], added["size"], added["author"]) == ("sim.log", 2, "editor")
    written = {"text": "See.", "attachments": {"s.png": base64.b64encode(png()).decode()}}
    event = api.post(f"{bug}/comments", written, "application/json").json()["id"]
    listed = api.get(f"{bug}/attachments").json()["items"]
    assert [(each["name"], each["event"]) for each in listed] == [("sim.log", added["event"]), ("s.png", event)]
    assert api.get(f"/api/v1/attachments/{added['id']}").content == b"\xff\0"
    assert api.delete(f"/api/v1/attachments/{added['id']}").status_code == 204
    assert api.get(f"{bug}/attachments").json()["count"] == 1
    assert api.get(f"/api/v1/attachments/{10**30}").status_code == 404


def test_files_larger_than_a_restore_reads_at_once_come_back_from_a_backup(site, tmp_path):
    site.install()
    imports = "from scenarios.bugs.attachments.storing import *; from scenarios.bugs.editing import get_bug; "
    files = "[(str(n), bytes([n]) * 7_000_000) for n in range(3)]"
    site.python(f"{imports}attach(get_bug('bug-1800'), {files}, Actor('ada', 'page'))")
    site.ok("backup", tmp_path / "backup.zip")
    with type(site)(tmp_path / "restored") as restored:
        restored.ok("restore", tmp_path / "backup.zip")
        stored = "[(each.name, bytes(each.data)) for each in attachments_of(get_bug('bug-1800'))]"
        assert restored.python(f"{imports}print({stored} == {files})") == "True\n"
