import pytest

from scenarios.bugs.editing import get_bug
from scenarios.bugs.search.originals import likely_for

pytest_plugins = ["tests.support.records"]

BUGS = "/api/v1/bugs"


@pytest.fixture(autouse=True)
def log(folder):
    folder.add("bug-1", title="Job 1 lost its slot", occurrences=2, last_seen="2026-02-02")
    folder.add("bug-2", title="Job 2 lost its slot", occurrences=3, last_seen="2026-03-03T10:00:00Z")
    folder.add("bug-3", title="The pager hangs on wide tables", body="It never returns.")
    folder.add("bug-4", title="Unused variable in src/worker/pool.c", body="Nothing reads it.")
    folder.load()


def patch(api, public_id, **body):
    return api.patch(f"{BUGS}/{public_id}", body, content_type="application/json")


def reasons(items):
    return [(item["id"], item["reasons"]) for item in items]


@pytest.mark.parametrize(
    ("title", "similar"),
    [
        ("Job 77 lost its slot", [("bug-1", ["same message"])]),
        ("Wide table makes pager hang", [("bug-3", ["similar words"])]),
        ("Deadlock in src/worker/pool.c", []),
        ("Licences are never returned to the server", []),
    ],
)
def test_a_new_bug_comes_back_with_its_likely_originals(api, title, similar):
    assert reasons(api.get("/api/v1/similar-bugs", {"title": title}).json()["items"]) == similar
    answer = api.post(BUGS, {"title": title}, content_type="application/json")
    assert (answer.status_code, answer.json()["duplicate_of"]) == (201, None)
    assert reasons(answer.json()["similar"]) == similar


def test_duplicate_of_is_set_read_and_taken_back(api):
    marked = patch(api, "bug-2", duplicate_of="1").json()
    assert (marked["duplicate_of"], marked["status"]) == ("bug-1", "duplicate")
    original = api.get(f"{BUGS}/bug-1").json()
    assert (original["duplicates"], original["occurrences"], original["own_occurrences"]) == (["bug-2"], 5, 2)
    assert (original["last_seen"], original["kind"]) == ("2026-03-03T10:00:00Z", marked["kind"])
    assert patch(api, "bug-1", duplicate_of="bug-2").status_code == 409
    assert patch(api, "bug-2", duplicate_of=None).json()["status"] == "open"
    assert api.get(f"{BUGS}/bug-1").json()["occurrences"] == 2


def test_a_report_can_be_filed_as_a_duplicate(api):
    filed = api.post(BUGS, {"title": "Slot gone", "duplicate_of": "bug-1"}, content_type="application/json").json()
    assert (filed["status"], api.get(f"{BUGS}/bug-1").json()["duplicates"]) == ("duplicate", [filed["id"]])


def test_a_stored_bug_is_not_similar_to_itself(client):
    assert reasons(client.get(f"{BUGS}/bug-2/similar").json()["items"])[0] == ("bug-1", ["same message"])
    assert client.get(f"{BUGS}/bug-99/similar").status_code == 404


def test_a_timeline_is_read_in_parts(api):
    for severity in ("low", "medium", "high"):
        patch(api, "bug-3", severity=severity)
    part = api.get(f"{BUGS}/bug-3/timeline?limit=2&offset=1").json()
    assert ([item["new"] for item in part["items"]], part["count"]) == (["low", "medium"], 4)


def test_a_selected_bug_is_not_said_to_have_the_same_message_as_itself():
    found = likely_for([get_bug(name) for name in ("bug-1", "bug-2", "bug-3")])
    assert {each.bug.public_id: each.reasons for each in found} == {"bug-1": ["same message as some"], "bug-3": []}
