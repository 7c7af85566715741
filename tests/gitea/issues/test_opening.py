"""Opening issues in the real Gitea, and making bugs from them."""

import pytest

from scenarios.bugs.editing import create_bug, edit_bug, get_bug, sections_of
from scenarios.bugs.models import Bug
from scenarios.errors import InputError
from scenarios.gitea.issues import opening


def test_an_issue_carries_the_text_the_before_and_after_and_a_link_back(repository, bundled, cli, settings):
    settings.BASE_URL = "https://xceweb.example.invalid"
    assert cli("gitea_sync", "--create", "bug-1800").code == 0
    (issue,) = repository.issues()
    assert (issue["title"][:10], issue["state"], get_bug("bug-1800").gitea_issue) == ("bug-1800: ", "closed", 1)
    diff = issue["body"].partition("```diff\n")[2]
    assert "-  resource mem: value=20684476416.00 used=87960930222080.00" in diff
    assert "+  resource mem: value=20684476416.000000 (19.26 GB)" in diff
    assert "## Root cause" in issue["body"]
    assert "(<https://xceweb.example.invalid/bugs/bug-1800/>)" in issue["body"]


def test_no_issue_is_opened_unasked_and_asking_twice_opens_one(repository, cli, actor):
    bug = create_bug(actor, title="A bug", severity="high")
    cli("gitea_sync")
    assert repository.issues() == []
    opening.request_issue(bug, actor, "An edited title")
    opening.request_issue(bug, actor, "An edited title")
    cli("gitea_sync", "--create", "bug-1", "BUG-1")
    assert "bug-1: already linked to #1" in cli("gitea_sync", "--create", "bug-1").err
    assert [issue["title"] for issue in repository.issues()] == ["An edited title"]
    assert repository.labels(1) == ["severity/high"]


@pytest.mark.parametrize("edit", [{"title": "Retitled"}, {"body": "Rewritten, marker and all"}])
def test_an_issue_whose_answer_was_lost_is_found_again_even_if_edited(repository, relay, cli, actor, edit):
    bug = create_bug(actor, title="A bug")
    relay.after("POST", "/issues", answer=False)
    assert "cannot be reached" in cli("gitea_sync", "--create", "bug-1").err
    repository.api("PATCH", "/issues/1", json=edit)
    edit_bug(bug, {"status": "fixed"}, actor)
    assert cli("gitea_sync").code == 0
    assert [(issue["number"], issue["state"]) for issue in repository.issues()] == [(1, "closed")]


def test_an_older_issue_of_the_same_title_is_not_taken_for_ours(repository, cli, actor):
    create_bug(actor, title="A bug")
    repository.open_issue("bug-1: A bug", body="It mentions <!-- xceweb:bug-1 --> in passing.")
    cli("gitea_sync", "--create", "bug-1")
    assert get_bug("bug-1").gitea_issue == 2


def test_record_text_pings_nobody_and_keeps_its_placeholders(repository, cli, actor):
    server, other = repository.server, repository.open_issue()
    text = f"@gitea-admin saw #{other} with info worker <name>"
    create_bug(actor, title=text, sections={"Description": text})
    cli("gitea_sync", "--create", "bug-1")
    assert not repository.api("GET", f"/issues/{other}/timeline")
    assert repository.api("GET", "/issues", params={"mentioned_by": "gitea-admin"}) == []
    page = server.http.post("/markdown", json={"text": repository.issue(2)["body"]}, headers=server.admin).text
    assert "&lt;name&gt;" in page


def test_an_archived_repository_keeps_the_request_until_it_can_be_granted(repository, cli, actor):
    create_bug(actor, title="A bug")
    repository.edit(archived=True)
    result = cli("gitea_sync", "--create", "bug-1")
    assert result.code == 1
    assert f"bug-1: The repository {repository.full_name} is archived" in result.err
    repository.edit(archived=False)
    assert cli("gitea_sync").code == 0
    assert len(repository.issues()) == 1


def test_a_bug_made_from_an_issue_takes_its_text_state_and_severity_once(repository, relay, cli, actor):
    number = repository.open_issue("slots go negative", body="Seen on <node>.\r\n\r\nTwice.", closed=True)
    repository.add_label(number, "severity/high")
    bug = opening.bug_from_issue(number, actor)
    assert (bug.title, bug.status, bug.severity, bug.gitea_issue) == ("slots go negative", "fixed", "high", 1)
    assert sections_of(bug) == {"Description": "Seen on <node>.\n\nTwice."}
    assert opening.bug_from_issue(number, actor) == bug
    assert (cli("gitea_sync").code, len(relay.writes), Bug.objects.count()) == (0, 1, 1)
    assert "/bugs/bug-1/" in repository.comments(number)[0]


def test_no_bug_is_made_from_an_issue_that_is_not_there(repository, actor):
    with pytest.raises(InputError, match="#7 is not in the repository"):
        opening.bug_from_issue(7, actor)
