"""The inbox, Watch and `assignee:me`, on the pages and through the API."""

import re

import pytest
from django.test import Client

from scenarios.bugs import bulk
from scenarios.bugs.editing import add_comment, create_bug, edit_bug
from scenarios.core.accounts import create_token
from scenarios.core.actor import Via
from scenarios.core.models.accounts import User
from scenarios.inbox.models import InboxEntry
from tests.support.inbox import ADA, BOB, told, user


@pytest.fixture
def ada(client_as):
    """A reader: an inbox takes no more than that."""
    return client_as("reader", "ada")


@pytest.fixture
def adas_api(ada):
    token = create_token(user(ADA), "tests")
    client = Client(headers={"Authorization": f"Bearer {token}"})

    def call(method, path, **body):
        if method == "get":
            return client.get(f"/api/v1{path}")
        return getattr(client, method)(f"/api/v1{path}", body, "application/json")

    return call


@pytest.fixture
def bug(ada):
    return create_bug(BOB, title="The <b>pager</b> hangs", public_id="bug-1")


def count_in_header(client):
    found = re.search(r'class="count unread">(\d+)', client.get("/bugs/").text)
    return int(found[1]) if found else 0


def mark_all_value(page):
    return re.search(r'name="read" value="([^"]*)">.*Mark all read', page.text)[1]


def listed(client, query):
    return sorted(each["id"] for each in client.get("/api/v1/bugs", {"q": query}).json()["items"])


def test_mark_all_read_leaves_what_came_after_the_page_was_drawn(ada, bug):
    for number in range(32):
        add_comment(bug, f"@ada, number {number}", BOB)
    page = ada.get("/inbox/")
    add_comment(bug, "@ada, the late one", BOB)
    assert count_in_header(ada) == 33
    ada.post("/inbox/", {"read": mark_all_value(page)})
    assert count_in_header(ada) == 1
    unread = ada.get("/inbox/?show=unread").text
    assert "the late one" in unread
    assert "number 31" not in unread


def test_opening_an_entry_marks_it_read_and_it_can_be_marked_unread_again(ada, bug):
    edit_bug(bug, {"assignee": "ada"}, BOB)
    shown = mark_all_value(ada.get("/inbox/"))
    assert ada.post("/inbox/", {"open": shown})["Location"] == "/bugs/bug-1/"
    assert count_in_header(ada) == 0
    ada.post("/inbox/", {"unread": shown})
    assert count_in_header(ada) == 1


def test_an_entry_is_its_owners_alone(ada, bug, editor, api):
    edit_bug(bug, {"assignee": "ada"}, BOB)
    key = InboxEntry.objects.get().pk
    assert editor.get(f"/inbox/{key}/").status_code == api.get(f"/api/v1/inbox/{key}").status_code == 404
    assert editor.post("/inbox/", {"open": f"{key}:1"}).status_code == 404
    assert api.post("/api/v1/inbox/read", {"items": [{"id": key}]}, "application/json").json()["changed"] == 0
    assert count_in_header(ada) == 1


@pytest.mark.parametrize("value", ["x", "1", "1:" + "9" * 30, "9" * 30 + ":1"])
def test_a_button_that_names_no_entry_is_refused(ada, value):
    assert ada.post("/inbox/", {"read": value}).status_code == 400


def test_a_title_and_a_comment_stay_text(ada, bug):
    add_comment(bug, "@ada <script>alert(1)</script>", BOB)
    page = ada.get("/inbox/").text
    assert "The &lt;b&gt;pager&lt;/b&gt; hangs" in page
    assert "&lt;script&gt;alert(1)" in page


def test_a_large_entry_shows_a_few_bugs_and_leads_to_them_all(ada, adas_api):
    keys = [create_bug(BOB, title=f"Report {number}.").pk for number in range(1, 54)]
    bulk.edit_many(keys, "assignee", "ada", BOB)
    page = ada.get("/inbox/")
    assert "53 bugs assigned to you" in page.text
    assert "and 50 more" in page.text
    address = ada.post("/inbox/", {"open": mark_all_value(page)})["Location"]
    titles = re.findall(r"Report (\d+)\.", ada.get(address).text + ada.get(address, {"page": 2}).text)
    assert titles == [str(number) for number in range(1, 54)]
    last = adas_api("get", f"{address.rstrip('/')}?offset=52").json()
    assert (last["bug_count"], [each["title"] for each in last["bugs"]]) == (53, ["Report 53."])


def test_watch_and_unwatch_do_what_the_button_said_however_often_it_is_pressed(ada, bug):
    assert 'value="on"' in ada.get("/bugs/bug-1/").text
    for _ in range(2):
        assert "You watch this bug." in ada.post("/bugs/bug-1/watch/", {"watch": "on"}, follow=True).text
    edit_bug(bug, {"status": "fixed"}, BOB)
    ada.post("/bugs/bug-1/watch/", {"watch": "off"})
    edit_bug(bug, {"status": "open"}, BOB)
    assert told(ADA) == [("bob", "open → fixed")]


def test_me_is_whoever_asks(ada, adas_api, client):
    for number, assignee in enumerate(["ada", "@Ada", "bob", "me"], 1):
        create_bug(BOB._replace(via=Via.IMPORT), title=f"Report {number}", assignee=assignee)
    assert listed(ada, "assignee:me") == ["bug-1", "bug-2"]
    assert listed(ada, "-assignee:@ME") == ["bug-3", "bug-4"]
    assert listed(ada, "assignee:me,bob") == ["bug-1", "bug-2", "bug-3"]
    assert listed(ada, 'assignee:"me"') == ["bug-4"]
    assert adas_api("get", "/bugs?q=assignee:me").json()["count"] == 2
    page = ada.get("/bugs/?q=assignee:me").text
    assert "Report 2" in page
    assert "Report 4" not in page
    assert listed(client, "assignee:me") == []
    assert "sign in to use assignee:me" in client.get("/bugs/?q=assignee:me").text.lower()


def test_me_is_understood_by_downloads_and_bulk_edits_too(api, editor):
    create_bug(BOB, title="Mine", assignee="editor")
    create_bug(BOB, title="Not mine", assignee="bob")
    for client, address in ((api, "/api/v1/records.csv"), (editor, "/bugs/-/bugs.csv")):
        assert re.findall(r"bug-\d", client.get(address, {"q": "assignee:me"}).text) == ["bug-1"]
    edit = {"q": "assignee:me", "action": "status", "value": "in-progress"}
    assert api.post("/api/v1/bulk-edits", edit, "application/json").json()["changed"] == ["bug-1"]


def test_watcher_lists_the_bugs_that_one_would_hear_of(ada, adas_api):
    create_bug(ADA, title="Filed")
    for assignee in ("ada", "ada", "", ""):
        create_bug(BOB, title="Another's", assignee=assignee)
    assert adas_api("get", "/bugs/bug-3/watch").json() == {"is_watching": True, "cause": "assigned"}
    assert adas_api("delete", "/bugs/bug-3/watch").json() == {"is_watching": False, "cause": None}
    assert adas_api("put", "/bugs/bug-4/watch").json() == {"is_watching": True, "cause": "chosen"}
    assert listed(ada, "watcher:me") == ["bug-1", "bug-2", "bug-4"]


def test_the_home_page_has_ones_own_open_bugs(ada, client):
    create_bug(BOB, title="To do", assignee="ada")
    create_bug(BOB, title="Done", assignee="ada", status="fixed")
    create_bug(BOB, title="For Bob", assignee="bob")
    assert [bug.title for bug in ada.get("/").context["mine"].bugs] == ["To do"]
    assert "mine-heading" not in client.get("/").text


def test_assignees_complete_from_the_active_accounts(bug, editor, adas_api):
    User.objects.create_user("adam", is_active=False)
    for address in ("/bugs/-/assignees/", "/bugs/new/", "/bugs/bug-1/?edit=assignee"):
        page = editor.get(address).text
        assert '<option value="ada">' in page
        assert "adam" not in page
    assert adas_api("get", "/assignees?q=AD").json() == {"items": ["ada"], "count": 1}
    editor.post("/bugs/new/", {"title": "Assigned at once", "assignee": "ada"})
    assert told(ADA) == [("editor", "assigned to you")]


def test_a_script_reads_its_inbox_and_sends_the_entries_back_to_mark_them(adas_api, bug):
    edit_bug(bug, {"assignee": "ada", "status": "in-progress"}, BOB)
    [entry] = adas_api("get", "/inbox?unread=true").json()["items"]
    assert (entry["actor"], entry["is_read"], entry["bugs"][0]["id"]) == ("bob", False, "bug-1")
    assert entry["bugs"][0]["changes"] == [
        {"reason": "assigned", "old": "", "new": ""},
        {"reason": "status", "old": "open", "new": "in-progress"},
    ]
    assert adas_api("post", "/inbox/read", items=[entry]).json() == {"changed": 1, "unread": 0}
    assert adas_api("get", "/inbox?unread=true").json() == {"items": [], "count": 0, "unread": 0}
    assert adas_api("post", "/inbox/unread", items=[entry]).json() == {"changed": 1, "unread": 1}


def test_a_cookie_reads_the_inbox_through_the_api_but_cannot_write(ada):
    assert ada.get("/api/v1/inbox").status_code == 200
    assert ada.post("/api/v1/inbox/read", {"items": []}, "application/json").status_code == 401


@pytest.mark.parametrize("address", ["", "ada", "a@x.org, b@x.org", "a@x.org\nBcc: b@x.org", '"a\\\tb"@x.org'])
def test_only_one_plain_address_is_taken(ada, adas_api, address):
    assert ada.post("/inbox/mail/", {"address": address, "is_on": "on"}).status_code == 400
    assert adas_api("put", "/inbox/mail", address=address, is_on=True).status_code == 400


def test_turning_mail_off_keeps_the_address(ada, adas_api):
    ada.post("/inbox/mail/", {"address": " ada@example.org ", "is_on": "on"})
    assert adas_api("get", "/inbox/mail").json()["is_on"]
    choice = adas_api("put", "/inbox/mail", is_on=False).json()
    assert choice == {
        "is_on": False,
        "address": "ada@example.org",
        "is_confirmed": False,
        "has_server": False,
        "error": "",
    }


def test_an_entry_quotes_a_comment_as_it_reads(ada, bug):
    add_comment(bug, "@ada see [#2](https://git.example.org/issues/2), **<b>** & more", BOB)
    assert "<blockquote>@ada see #2, &lt;b&gt; &amp; more</blockquote>" in ada.get("/inbox/").text
