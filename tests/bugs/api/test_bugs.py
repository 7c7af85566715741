import pytest

from scenarios.bugs.editing import get_bug

pytest_plugins = ["tests.support.records"]

JSON = "application/json"


@pytest.fixture(autouse=True)
def log(folder):
    folder.add(files=["a.c (here)", "b.c"], tags=["cli"], phase="beta")
    folder.add("bug-6", status="fixed")
    folder.load()


def test_a_list_is_searched_and_paged(client):
    answer = client.get("/api/v1/bugs", {"q": "slots", "sort": "id", "limit": 1, "offset": 1}).json()
    assert (answer["count"], [item["id"] for item in answer["items"]]) == (2, ["bug-6"])


def test_a_bug_has_its_fields_and_sections(client):
    expected = {
        "id": "bug-5",
        "status": "open",
        "severity": "unknown",
        "verification": "unverified",
        "files": ["a.c", "b.c"],
        "file_notes": {"a.c": "here"},
        "related": [],
        "gitea_issue": None,
        "extra": {"phase": "beta"},
        "sections": {"Description": "The count doubles.", "Fix": "None yet."},
    }
    assert client.get("/api/v1/bugs/BUG-5").json().items() >= expected.items()
    assert client.get("/api/v1/bugs/bug-404").status_code == 404


def test_a_patch_changes_only_what_it_names(api):
    body = {"status": "fixed", "files": ["a.c", "c.c"], "tags": None, "sections": {"fix": "Done."}}
    bug = api.patch("/api/v1/bugs/bug-5", body, JSON).json()
    assert (bug["status"], bug["tags"], bug["file_notes"]) == ("fixed", [], {"a.c": "here"})
    assert bug["sections"] == {"Description": "The count doubles.", "Fix": "Done."}
    events = api.get("/api/v1/bugs/bug-5/timeline").json()["items"]
    assert (events[1]["actor"], events[1]["via"], events[1]["field"]) == ("editor", "api", "status")


@pytest.mark.parametrize(
    ("body", "status"),
    [({"status": "wontfix", "seen": {"status": "fixed"}}, 409), ({"stauts": "fixed"}, 422), ({"title": ""}, 400)],
)
def test_a_refused_patch_changes_nothing(api, body, status):
    assert api.patch("/api/v1/bugs/bug-5", body | {"component": "cli"}, JSON).status_code == status
    assert get_bug("bug-5").component == ""


def test_a_bug_is_created_commented_on_and_seen_again(api, client):
    assert client.post("/api/v1/bugs", {"title": "New"}, JSON).status_code == 401
    made = api.post("/api/v1/bugs", {"title": "New", "sections": {"Description": "Text"}}, JSON)
    assert (made.status_code, made.json()["id"], made.json()["sections"]) == (201, "bug-7", {"Description": "Text"})
    assert api.post("/api/v1/bugs/bug-7/comments", {"text": "Me too"}, JSON).json()["new"] == "Me too"
    assert api.post("/api/v1/bugs/bug-7/seen").json()["occurrences"] == 2
