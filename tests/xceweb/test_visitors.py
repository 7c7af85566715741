"""Without an account, a local server shows the bundled examples to all, and the rest only through its link."""

import pytest
from django.test import Client

from scenarios.gitea.models.issues import Issue
from xceweb.visitors import reading_link

JUNIT = '<testsuite><testcase classname="pager" name="scrolls"/></testsuite>'
PAGES = ["/", "/bugs/", "/bugs/bug-1800/", "/scenarios/bug-1800/", "/api/v1/bugs", "/api/v1/records.zip"]
RECORD = "---\nid: bug-1800\ntitle: The real record\n---\n"
WRITES = {
    "a new bug": ("POST", "/bugs", '{"title": "Ours"}'),
    "a comment on an example": ("POST", "/bugs/bug-1800/comments", '{"text": "Ours"}'),
    "an edit of an example's bug": ("PATCH", "/bugs/bug-1800", '{"title": "Ours"}'),
    "the record of an example": ("POST", "/records?name=bug-1800.md", RECORD),
    "a new scenario": ("POST", "/scenarios", '{"slug": "ours"}'),
    "an edit of an example": ("PATCH", "/scenarios/bug-1800", '{"title": "Ours"}'),
    "a run": ("POST", "/scenarios/bug-1800/runs?build=v1", "(xce) info worker pc13v\nours\n(xce) "),
    "unit tests": ("POST", "/tests?build=v1", JUNIT),
}


@pytest.fixture(autouse=True)
def by_default(settings, bundled):
    settings.PUBLIC_READ = False


@pytest.fixture
def own_bug(api):
    assert api.post("/api/v1/bugs", {"title": "Ours"}, "application/json").status_code == 201


def readable(client):
    return [page for page in PAGES if client.get(page).status_code == 200]


def test_the_examples_are_open_to_all_even_once_there_are_accounts(client, api):
    assert readable(client) == PAGES


@pytest.mark.parametrize("write", WRITES)
def test_any_data_of_ones_own_closes_it(client, api, write):
    method, path, body = WRITES[write]
    assert api.generic(method, f"/api/v1{path}", body, "application/json").status_code in (200, 201)
    assert readable(client) == []
    assert readable(api) == ["/api/v1/bugs", "/api/v1/records.zip"]


def test_an_issue_that_was_read_from_gitea_closes_it(client):
    Issue.objects.create(number=1, title="From a private repository")
    assert readable(client) == []


def test_the_link_lets_one_browser_read_and_not_write(client, own_bug):
    assert client.get(f"{reading_link('/bugs/')}&q=ours")["Location"] == "/bugs/?q=ours"
    assert readable(client) == PAGES
    assert client.post("/bugs/bug-1800/")["Location"].startswith("/accounts/login/")
    assert readable(Client()) == []


def test_the_link_never_leads_to_another_site(client):
    query = reading_link().partition("?")[2]
    assert client.get("/", PATH_INFO="//example.com/", QUERY_STRING=query)["Location"] == "/%2Fexample.com/"


@pytest.mark.parametrize("key", ["", "0" * 32, "ключ"])
def test_a_wrong_key_opens_nothing(client, own_bug, key):
    assert client.get("/", {"read_key": key})["Location"].startswith("/accounts/login/")
    assert readable(client) == []


def test_a_new_secret_key_withdraws_the_link(client, own_bug, settings):
    client.get(reading_link())
    settings.SECRET_KEY = "another" * 8
    assert readable(client) == []


def test_with_a_base_url_neither_the_examples_nor_the_link_are_open(client, settings):
    link = reading_link()
    settings.BASE_URL = "http://tools.example.com"
    client.get(link)
    assert readable(client) == []
    assert reading_link() == "http://tools.example.com/"


def test_public_reading_opens_everything(client, own_bug, settings):
    settings.PUBLIC_READ = True
    assert readable(client) == PAGES
