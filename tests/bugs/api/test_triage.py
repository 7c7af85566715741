"""Bulk edits, saved searches, records, conflicts and issues."""

import io
import zipfile

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone

from scenarios.bugs.editing import create_bug, edit_bug, get_bug
from scenarios.bugs.models import Bug
from scenarios.core.actor import Actor, Via
from tests.support.records import record

pytest_plugins = ["tests.support.api_calls"]


@pytest.fixture
def three(db, actor):
    for title, severity in (("One", "low"), ("Two", "low"), ("Three", "high")):
        create_bug(actor, title=title, severity=severity)


def statuses():
    return list(Bug.objects.order_by("pk").values_list("status", flat=True))


def test_a_bulk_edit_reaches_the_matches_and_its_undo_passes_over_a_bug_that_was_changed_again(three, call, actor):
    done = call("POST /bulk-edits", {"action": "status", "value": "fixed", "q": "severity:low", "count": 2})
    assert (sorted(done["changed"]), statuses()) == (["bug-1", "bug-2"], ["fixed", "fixed", "open"])
    edit_bug(get_bug("bug-2"), {"status": "wontfix"}, actor)
    undone = call(f"POST /bulk-edits/{done['batch']}/undo")
    assert (undone["changed"], undone["passed_over"], statuses()) == (["bug-1"], ["bug-2"], ["open", "wontfix", "open"])


def test_a_bulk_edit_passes_over_what_someone_changed_after_it_was_read(three, call):
    read_at = timezone.now().isoformat()
    edit_bug(get_bug("bug-2"), {"status": "wontfix"}, Actor("ada", Via.PAGE))
    done = call(
        "POST /bulk-edits", {"action": "status", "value": "fixed", "bugs": ["BUG-1", "bug-2"], "as_of": read_at}
    )
    assert (done["passed_over"], statuses()) == (["bug-2"], ["fixed", "wontfix", "open"])


@pytest.mark.parametrize(
    ("chosen", "status"),
    [
        ({}, 400),
        ({"q": "", "bugs": ["bug-1"]}, 400),
        ({"bugs": ["bug-1", "bug-9"]}, 404),
        ({"q": "severity:low", "count": 3}, 409),
        ({"q": "-severity:hgih"}, 400),
        ({"q": "", "cuont": 1}, 422),
    ],
)
def test_a_bulk_edit_that_may_not_mean_these_bugs_changes_none(three, call, chosen, status):
    call("POST /bulk-edits", {"action": "status", "value": "fixed"} | chosen, status)
    assert statuses() == ["open"] * 3


def test_a_saved_search_is_its_owners_alone(call, client_as, editor):
    call("PUT /searches/Mine/open", {"q": "status:open"})
    assert call("GET /searches")["items"] == [
        {"name": "Mine/open", "q": "status:open", "sort": "", "is_grouped": False}
    ]
    assert "Mine/open" in editor.get("/bugs/").text
    assert client_as("reader").get("/api/v1/searches").json()["count"] == 0
    call("DELETE /searches/Mine/open")
    assert call("GET /searches")["count"] == 0


def test_records_come_back_byte_for_byte_and_a_bad_file_stops_no_other(api, call):
    text = ("\ufeff" + record().replace("\n", "\r\n")).encode()
    files = [SimpleUploadedFile("bug-5.md", text), SimpleUploadedFile("bug-6.md", b"\xff\xfe")]
    answer = api.post("/api/v1/records", {"file": files})
    counts = answer.json()["counts"]
    assert (answer.status_code, counts["created"], counts["refused"]) == (400, 1, 1)
    assert "1 refused" in answer.json()["detail"]
    assert call("GET /bugs/bug-5/record") == text
    assert zipfile.ZipFile(io.BytesIO(call("GET /records.zip?q=status:open"))).read("bug-5.md") == text
    assert b'"bug-5","Slots are counted twice"' in call("GET /records.csv")


def test_an_import_is_held_to_its_dry_run(call):
    stamp = call("POST /records?name=bug-5.md&dry_run=true", record())["stamp"]
    call(f"POST /records?name=bug-5.md&stamp={stamp}", record(severity="high"), 409)
    call("POST /records", record(), 400)
    assert not Bug.objects.exists()
    assert call(f"POST /records?name=bug-5.md&stamp={stamp}", record())["counts"]["created"] == 1


def test_a_conflict_is_settled_only_between_the_values_that_were_listed(call):
    call("POST /records?name=bug-5.md", record(severity="low"))
    call("PATCH /bugs/bug-5", {"severity": "high"})
    call("POST /records?name=bug-5.md", record(severity="medium"))
    [conflict] = call("GET /conflicts?bug=bug-5")["items"]
    assert (conflict["field"], conflict["ours"], conflict["theirs"]) == ("severity", "high", "medium")
    call("PATCH /bugs/bug-5", {"severity": "critical"})
    call(f"POST /conflicts/{conflict['id']}", {"pick": "theirs", "stamp": conflict["stamp"]}, 409)
    [conflict] = call("GET /conflicts")["items"]
    assert (
        call(f"POST /conflicts/{conflict['id']}", {"pick": "theirs", "stamp": conflict["stamp"]})["severity"]
        == "medium"
    )
    assert call("GET /conflicts")["count"] == 0


def test_renumbering_ends_a_clash_of_ids(call):
    call("POST /bugs", {"title": "Ours", "id": "bug-5"})
    call("POST /bugs/bug-5/renumber", {}, 409)
    call("POST /records?name=bug-5.md", record(title="Theirs"))
    assert call("POST /bugs/bug-5/renumber", {"new_id": "bug-9"})["title"] == "Ours"
    assert (get_bug("bug-9").title, get_bug("bug-5").title, call("GET /conflicts")["count"]) == ("Ours", "Theirs", 0)


def test_issues_are_opened_linked_and_made_into_bugs_in_the_real_gitea(repository, three, call, cli):
    assert call("POST /bugs/bug-1/issue/request", {"title": "From a script"}, 202)["requested"]
    cli("gitea_sync")
    assert [issue["title"] for issue in repository.issues()] == ["From a script"]
    verification = call("GET /bugs/bug-1/issue")
    assert (verification["issue"]["number"], verification["drives"], verification["requested"]) == (1, True, False)

    assert not call("PUT /bugs/bug-2/issue", {"issue": repository.issue(1)["html_url"]})["drives"]
    call("PUT /bugs/bug-2/issue", {"issue": 2}, 409)
    call("DELETE /bugs/bug-2/issue?issue=2", status=409)
    assert call("DELETE /bugs/bug-2/issue?issue=1")["issue"] is None

    number = repository.open_issue("Filed in Gitea")
    cli("gitea_sync")
    assert [issue["number"] for issue in call("GET /gitea/issues?unlinked=true")["items"]] == [number]
    made = call(f"POST /gitea/issues/{number}/bug")
    assert (made["title"], made["gitea_issue"]) == ("Filed in Gitea", number)


def test_a_conflict_with_an_issue_is_listed_and_settled(repository, three, call, cli):
    number = repository.open_issue()
    repository.set_state(number, "closed")
    call("PUT /bugs/bug-1/issue", {"issue": number})
    cli("gitea_sync")
    [link] = call("GET /gitea/conflicts")["items"]
    assert (link["bug"], link["status"], link["issue"]["state"], link["conflicts"]) == ("bug-1", "open", "closed", True)
    assert (
        call("POST /bugs/bug-1/issue/settle", {"keep": "gitea", "status": "open", "state": "closed"})["status"]
        == "fixed"
    )


def test_without_gitea_nothing_is_queued(three, call):
    for line in ("POST /bugs/bug-1/issue/request", "PUT /bugs/bug-1/issue", "POST /gitea/sync"):
        body = {"issue": 7} if line.startswith("PUT") else {}
        assert "XCEWEB_GITEA" in call(line, body, 400)["detail"]
