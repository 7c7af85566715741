"""Searches as people type them, and what the list says about them."""

import re
from html import unescape

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.template.loader import render_to_string

from scenarios.bugs.editing import edit_bug, get_bug, values_of
from scenarios.bugs.models import SavedSearch
from scenarios.bugs.search.queues import queues
from scenarios.templatetags.site import markdown
from tests.support.records import entry

pytest_plugins = ["tests.support.records"]

SEARCHES = "/bugs/-/searches/"


@pytest.fixture
def log(folder):
    folder.add("bug-1800", body="Only with --incremental.", tags=["repl"], files=["repl_info.c"], component="Scheduler")
    folder.add("bug-1593", title="Pager", related=["bug-1800"], assignee="zed", status="fixed", component="scheduler")
    folder.add("bug-1801", title="Other", status="fixed", severity="high", component="scheduler core")
    folder.load()
    return folder


def listed(client, address):
    return re.findall(r'<span class="mono">(.*?)</span>', client.get(f"/bugs/{address}").text)


@pytest.mark.parametrize(
    ("query", "numbers"),
    [
        ("--incremental", [1800]),
        ("bug-1800", [1800, 1593]),
        ("id:1800", [1800]),
        ("id:#1800", [1800]),
        ("related:1800", [1593]),
        ("tag:#repl", [1800]),
        ("assignee:@zed", [1593]),
        ("file:/repl_info.c", [1800]),
    ],
)
def test_a_search_is_read_as_it_was_meant(log, client, query, numbers):
    answer = client.get("/api/v1/bugs", {"q": query}).json()
    assert ([item["id"] for item in answer["items"]], answer["hints"]) == ([f"bug-{each}" for each in numbers], [])


@pytest.mark.parametrize(
    ("query", "hint"),
    [
        ("severity:hgih", "No bug has the severity 'hgih'; did you mean 'high'?"),
        ("status:open,fxed", "did you mean 'fixed'?"),
        ("tag:#relp", "did you mean 'repl'?"),
        ("id:7", "There is no bug '7'"),
    ],
)
def test_a_value_that_no_bug_has_gets_a_hint(log, client, query, hint):
    assert hint in unescape(client.get("/bugs/", {"q": query}).text)


@pytest.mark.parametrize("query", ["", "status:open,fixed", "status:open status:fixed", "-severity:high", "pager"])
def test_each_facet_lists_as_many_bugs_as_it_says(log, client, query):
    page = client.get("/bugs/", {"q": query}).text
    facets = re.findall(r'<a href="([^"]*)" data-swap><span class="clip">[^<]*</span><span>(\d+)</span>', page)
    assert len(facets) >= 4
    assert [len(listed(client, unescape(href))) for href, _ in facets] == [int(count) for _, count in facets]


def test_the_list_as_json_is_the_whole_list(folder, client):
    folder.log(*(entry(f"bug-{number}") for number in range(1, 61)))
    folder.load()
    address = re.search('href="([^"]*)">This list, as JSON', client.get("/bugs/?sort=id").text)[1]
    items = client.get(unescape(address)).json()["items"]
    assert [item["id"] for item in items] == [f"bug-{number}" for number in range(1, 61)]


def test_a_saved_search_keeps_its_order_and_grouping(log, editor):
    editor.post(SEARCHES, {"name": "Mine", "q": "status:fixed", "sort": "id", "group": "kind"})
    assert 'href="?q=status:fixed&amp;sort=id&amp;group=kind" data-swap>Mine' in editor.get("/bugs/").text


def test_a_saved_search_is_replaced_only_on_request(log, editor):
    editor.post(SEARCHES, {"name": "Mine", "q": "pager"})
    page = editor.post(SEARCHES, {"name": "Mine", "q": "other"}, follow=True).text
    assert "You already have a search named “Mine”" in page and SavedSearch.objects.get().query == "pager"
    editor.post(SEARCHES, {"name": "Mine", "q": "other", "replace": "Mine"})
    assert SavedSearch.objects.get().query == "other"


def test_a_blank_name_leads_back_to_the_search(log, editor):
    answer = editor.post(SEARCHES, {"name": "  ", "q": "pager"}, follow=True)
    assert answer.status_code == 200 and "needs a name" in answer.text and 'value="pager"' in answer.text


@pytest.mark.parametrize("typed", ["1593, #1801", "bug-1593 bug-1801", "#1593 1801"])
def test_related_takes_numbers_and_spaces(log, editor, typed):
    editor.post("/bugs/bug-1800/", {"field": "related", "value": typed})
    assert values_of(get_bug("bug-1800"))["related"] == ["bug-1593", "bug-1801"]


def test_a_file_keeps_its_own_spelling_of_related_and_the_page_follows_it(log, client):
    log.add("bug-9", title="Ninth", related=["1593 #1801"])
    log.load()
    page = client.get("/bugs/bug-9/").text
    assert 'href="/bugs/bug-1593/"' in page and 'href="/bugs/bug-1801/"' in page and ">missing<" not in page
    assert log.export()["bug-9"] == "unchanged"


def test_pasted_output_keeps_its_lines_and_indents():
    html = markdown("It prints:\n(sim) info worker w1\nworker w1\n  mem  <4>\n\n  cpus *2*\n\nThat is *wrong*.")
    assert "<pre><code>(sim) info worker w1\nworker w1\n  mem  &lt;4&gt;\n\n  cpus *2*\n</code></pre>" in html
    assert "<em>wrong</em>" in html
    assert "<br" in markdown("mem total=4\ncpus total=2")


def test_an_empty_queue_is_called_clear(log, client):
    assert "This queue is clear" in client.get("/bugs/?q=is:seen-again").text
    assert "No bug matches" in client.get("/bugs/?q=zebra").text


def test_an_upload_that_is_all_refused_is_not_called_imported(db, editor):
    page = editor.post("/bugs/-/import/", {"files": SimpleUploadedFile("bug-1.md", b""), "import": "1"}).text
    assert "<h2>Nothing was imported</h2>" in page


def test_only_editors_are_offered_a_new_bug(log, client_as):
    for address in ("/", "/bugs/"):
        assert "/bugs/new/" in client_as("editor").get(address).text
        assert "/bugs/new/" not in client_as("reader").get(address).text


def test_a_row_follows_its_bug_and_its_reader(log, editor, client, actor):
    assert "Select bug-1593" in editor.get("/bugs/").text
    assert "Select bug-1593" not in client.get("/bugs/").text
    edit_bug(get_bug("bug-1593"), {"assignee": "<ann>", "files": "a.c, b.c", "tags": "a, b, c, d, e, f"}, actor)
    page = editor.get("/bugs/").text
    assert all(text in page for text in ("@&lt;ann&gt;", "a.c +1", ">#d</a>", "<span>+2</span>"))


def test_drawing_the_queues_asks_the_database_nothing(log, django_assert_num_queries):
    context = {"queues": queues()}
    with django_assert_num_queries(0):
        assert "bug-1800" in render_to_string("bugs/_queues.html", context)
