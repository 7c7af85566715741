import csv
import io
import re
import zipfile
from html import escape

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test.utils import CaptureQueriesContext

from scenarios.bugs.editing import add_comment, create_bug, edit_bug, get_bug, scenario_slugs, sections_of
from scenarios.bugs.models import Bug, BugConflict
from tests.support.records import link_scenario, record

pytest_plugins = ["tests.support.records"]

HTMX = {"HX-Request": "true"}


@pytest.fixture
def bug(folder):
    folder.add(body="See bug-6, bug-77 and `<name>` or <name>.", related=["bug-77"], phase="beta")
    folder.add("bug-6", title="Pager hangs", related=["bug-5"], status="fixed")
    folder.load()
    return get_bug("bug-5")


def test_the_pages_of_the_real_records_show_their_fields_and_sections(cli, shared, client):
    cli("import_bugs", *(shared / "records").glob("bug-*.md"))
    expected = {
        "bug-1590": [
            "src/controller/dataex.c",
            "~86-90",
            "tagged not-yet-fixed",
            "lower-priority follow-ups",
            "2026-09-24",
        ],
        "bug-1593": ["info resource &lt;name&gt;", 'href="/bugs/bug-1590/"', "host-based", "2026-08-19T08:00:00Z"],
        "bug-1800": ["used=87960930222080.00", "#269", "bug-1727", "Root cause", "Not recorded"],
    }
    for public_id, texts in expected.items():
        page = client.get(f"/bugs/{public_id}/").text
        assert [text for text in texts if text not in page] == []


def test_a_bug_page_links_the_ids_that_exist_and_shows_the_others_as_missing(bug, client):
    page = client.get("/bugs/BUG-5/").text
    assert '<a href="/bugs/bug-6/" title="Pager hangs">bug-6</a>, bug-77 and' in page
    assert all(text in page for text in ("or &lt;name&gt;.", "missing", "names this bug", "<dt>phase</dt><dd>beta"))
    assert "?edit=" not in page


def test_a_form_refused_over_someone_elses_edit_keeps_the_text_and_can_be_sent_again(bug, editor, actor):
    edit_bug(bug, {"section:Fix": "Theirs."}, actor)
    form = {"field": "section:Fix", "seen": "None yet.", "value": "Mine."}
    answer = editor.post("/bugs/bug-5/", form)
    assert answer.status_code == 409
    assert "Mine.</textarea>" in answer.text and 'name="seen" value="Theirs."' in answer.text
    assert editor.post("/bugs/bug-5/", form | {"seen": "Theirs."}).status_code == 302
    assert sections_of(get_bug("bug-5"))["Fix"] == "Mine."


def test_a_reader_cannot_edit(bug, client_as):
    reader = client_as("reader")
    assert reader.post("/bugs/bug-5/", {"field": "status", "value": "fixed"}).status_code == 403
    assert reader.post("/bugs/", {"bug": bug.pk, "action": "status", "value": "fixed"}).status_code == 403


def test_a_new_bug_opens_prefilled_and_survives_losing_its_offered_id(bug, editor, actor):
    link_scenario("pager")
    page = editor.get("/bugs/new/", {"title": "From a run", "scenario": "pager"}).text
    assert 'value="From a run"' in page and 'value="bug-7"' in page
    create_bug(actor, title="Quicker")
    form = {"title": "From a run", "description": "Evidence", "id": "bug-7", "offered": "bug-7", "scenario": "pager"}
    refused = editor.post("/bugs/new/", form | {"scenario": "nowhere"})
    assert refused.status_code == 400 and "Evidence</textarea>" in refused.text
    assert editor.post("/bugs/new/", form).url == "/bugs/bug-8/"
    assert scenario_slugs(get_bug("bug-8")) == ["pager"]


def test_the_list_shows_filters_facets_and_marked_words(bug, client):
    page = client.get("/bugs/", {"q": "pager status:fixed"}, headers=HTMX).text
    assert "<mark>Pager</mark> hangs" in page and "bug-5" not in page and "<html" not in page
    assert '<a class="chip accent" href="?q=pager"' in page
    assert re.search(
        r'href="\?q=pager\+status:fixed\+severity:unknown"[^>]*><span class="clip">unknown</span><span>1<', page
    )


def test_a_bulk_edit_reaches_every_match_and_can_be_undone(bug, editor):
    page = editor.post("/bugs/?q=severity:unknown", {"all": "on", "action": "severity", "value": "low"}).text
    assert "Changed 2 bugs" in page and "This list is clear" in page
    editor.post("/bugs/", {"undo": re.search('name="undo" value="(.*?)"', page)[1]})
    assert Bug.objects.filter(severity="unknown").count() == 2


def test_a_refused_bulk_edit_keeps_the_selection(bug, editor):
    answer = editor.post("/bugs/", {"bug": bug.pk, "action": "component", "value": "x" * 101})
    assert answer.status_code == 400 and 'aria-label="Select bug-5" checked' in answer.text and "x" * 101 in answer.text


def test_a_saved_search_is_its_owners(bug, client_as, editor):
    reader = client_as("reader")
    reader.post("/bugs/-/searches/", {"name": "My queue", "q": "status:open"})
    editor.post("/bugs/-/searches/", {"forget": "My queue"})
    assert "My queue" in reader.get("/bugs/").text and "My queue" not in editor.get("/bugs/").text
    reader.post("/bugs/-/searches/", {"forget": "My queue"})
    assert "My queue" not in reader.get("/bugs/").text


def test_an_upload_is_previewed_before_it_is_imported(editor):
    def send(**button):
        files = [SimpleUploadedFile("bug-5.md", record().encode()), SimpleUploadedFile("log.json", b"[")]
        return editor.post("/bugs/-/import/", {"files": files, **button}).text

    assert "not valid JSON" in send() and not Bug.objects.exists()
    assert 'href="/bugs/bug-5/"' in send(**{"import": "1"})
    assert editor.get("/bugs/bug-5/download/").text == record()


def test_a_conflict_is_settled_on_its_page(bug, folder, editor, actor):
    edit_bug(bug, {"section:Fix": "Ours."}, actor)
    folder.edit("None yet.", "Theirs.")
    folder.load()
    page = editor.get("/bugs/-/conflicts/?bug=bug-5").text
    assert "Ours." in page and "Theirs." in page and "Settle the conflict" in editor.get("/bugs/bug-5/").text
    form = dict(re.findall(r'name="(conflict|stamp)" value="(\w+)"', page))
    editor.post("/bugs/-/conflicts/", form | {"pick": "theirs"})
    assert (sections_of(get_bug("bug-5"))["Fix"], BugConflict.objects.count()) == ("Theirs.", 0)


def test_the_current_list_downloads_as_a_zip(bug, client, folder):
    archive = zipfile.ZipFile(io.BytesIO(client.get("/bugs/-/bugs.zip?q=status:fixed").getvalue()))
    assert {name: archive.read(name).decode() for name in archive.namelist()} == {"bug-6.md": folder.text("bug-6.md")}


def test_an_edit_does_not_fold_away_the_earlier_entries_that_are_shown(bug, editor, actor):
    for number in range(101):
        add_comment(bug, f"Seen on node {number}.", actor)
    for query, is_whole in (("", False), ("?timeline=all#timeline", True)):
        headers = HTMX | {"HX-Current-URL": f"http://testserver/bugs/bug-5/{query}"}
        answer = editor.post("/bugs/bug-5/", {"comment": "Again."}, headers=headers, follow=True)
        assert ("Seen on node 0." in answer.text) is is_whole


def test_the_timeline_is_drawn_only_when_it_is_asked_for(bug, editor, actor):
    add_comment(bug, "Seen on node 7.", actor)
    page = editor.get("/bugs/bug-5/").text
    assert "Seen on node 7." not in page and 'href="?timeline=latest#timeline"' in page
    assert "Seen on node 7." in editor.get("/bugs/bug-5/?timeline=latest").text
    alone = editor.get("/bugs/bug-5/", headers=HTMX | {"HX-Target": "timeline"}).text
    assert alone.strip().startswith('<ol id="timeline"') and "Seen on node 7." in alone
    assert "And on node 8." in editor.post("/bugs/bug-5/", {"comment": "And on node 8."}, follow=True).text


@pytest.mark.parametrize(
    "public_id", ["../../x", "..", "new", "-", "=1+1", '<img src="x">{{ 7 }}', "a%2Fb?c#d", "队列"]
)
def test_hostile_text_stays_text_in_pages_headers_and_spreadsheets(editor, actor, public_id):
    text = "=<script>{% now 'Y' %}</script>\0"
    fields = dict.fromkeys(["title", "status", "component", "tags", "files", "related", "status_note"], text)
    bug = create_bug(actor, public_id=public_id, sections={text: text}, **fields)
    add_comment(bug, text, actor)
    for path in (bug.timeline_url(), f"{bug.get_absolute_url()}?edit=tags", "/bugs/?q=script"):
        page = editor.get(path).text
        assert escape(public_id) in page and "<script>" not in page and "{% now" in page and '<img src="x"' not in page
    assert "/" not in editor.get(f"{bug.get_absolute_url()}download/").headers["Content-Disposition"]
    [_, row] = csv.reader(io.StringIO(editor.get("/bugs/-/bugs.csv").text))
    assert row[1].startswith("'=<script>") and not any(cell.startswith(("=", "-")) for cell in row)


@pytest.mark.parametrize(
    "path",
    [
        "/",
        "/bugs/",
        "/bugs/?q=slots tag:a",
        "/bugs/bug-1/?timeline=all",
        "/bugs/bug-1/similar/",
        "/api/v1/bugs",
        "/bugs/-/bugs.zip",
    ],
)
def test_query_counts_do_not_grow_with_the_data(folder, editor, actor, path):
    def queries(count):
        for number in range(1, count + 1):
            others = [f"bug-{other}" for other in range(2, count)]
            folder.add(f"bug-{number}", tags=["a"], related=others, body=" ".join(others), gitea_issue=number)
        folder.load()
        for _ in range(count):
            add_comment(get_bug("bug-1"), "See bug-2.", actor)
        with CaptureQueriesContext(connection) as captured:
            assert editor.get(path).status_code == 200
        return len(captured)

    assert queries(3) == queries(30)
