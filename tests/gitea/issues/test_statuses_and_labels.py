"""What a status, a note, a label and a sign-off become on the other side, in the real Gitea."""

import pytest

from scenarios.bugs.editing import create_bug, edit_bug, get_bug, sections_of, values_of
from scenarios.gitea import links
from scenarios.gitea.issues import opening
from tests.support.gitea import Repository
from tests.support.history import FAIL, send_name, sign


def note():
    return values_of(get_bug("bug-1")).get("status_note", "")


def test_a_stock_label_means_wontfix_also_when_it_comes_after_the_close(repository, linked, cli):
    for label in ("invalid", "Reviewed/Invalid"):
        number = linked().gitea_issue
        repository.add_label(number, label)
        repository.set_state(number, "closed")
    repository.set_state(linked().gitea_issue, "closed")
    cli("gitea_sync")
    assert [get_bug(f"bug-{number}").status for number in (1, 2, 3)] == ["wontfix", "wontfix", "fixed"]
    repository.add_label(3, "Status/Abandoned")
    cli("gitea_sync")
    assert get_bug("bug-3").status == "wontfix"


def test_the_sync_keeps_a_person_s_note_and_its_own_goes_once_it_is_false(repository, linked, cli, actor):
    linked()
    repository.set_state(1, "closed")
    cli("gitea_sync")
    assert note() == "Closed in Gitea (#1)."
    edit_bug(get_bug("bug-1"), {"status": "open"}, actor)
    assert note() == ""
    edit_bug(get_bug("bug-1"), {"status_note": "Waits for the new allocator."}, actor)
    cli("gitea_sync")
    assert get_bug("bug-1").events.get(kind="reopened").via == "to-gitea"
    repository.set_state(1, "closed")
    cli("gitea_sync")
    assert (get_bug("bug-1").status, note()) == ("fixed", "Waits for the new allocator.")


def test_an_organisation_s_label_gets_no_twin(gitea_server, repository, settings, cli, actor):
    owner = gitea_server.api("POST", "/orgs", json={"username": gitea_server.unique("team")})["username"]
    gitea_server.api("POST", f"/orgs/{owner}/labels", json={"name": "severity/high", "color": "#d93f0b"})
    theirs = Repository(gitea_server, gitea_server.api("POST", f"/orgs/{owner}/repos", json={"name": "scheduler"}))
    theirs.grant(gitea_server.bot, "write")
    settings.GITEA_REPO = theirs.full_name
    bug = create_bug(actor, title="A bug", severity="high")
    cli("gitea_sync", "--create", "bug-1")
    assert (theirs.labels(1), theirs.api("GET", "/labels")) == (["severity/high"], [])
    edit_bug(bug, {"severity": "low"}, actor)
    cli("gitea_sync")
    assert theirs.labels(1) == ["severity/low"]


def test_a_sign_off_against_the_run_says_so_with_its_signer_and_reason(repository, linked, cli):
    linked("fixed", public_id="bug-7")
    sign(send_name("b1", FAIL), reason="The expectation is out of date", note="Asked @gitea-admin")
    cli("gitea_sync")
    (comment,) = repository.comments(1)
    assert "**Verified**, though the run does not show it, on build `b1`. Signed off by `editor`." in comment
    assert "Reason: The expectation is out of date\n\nNote: Asked `@gitea-admin`" in comment


def test_after_an_unlink_a_new_issue_is_opened_with_the_typed_title(repository, cli, actor):
    bug = create_bug(actor, title="A bug")
    cli("gitea_sync", "--create", "bug-1")
    links.unlink_bug(get_bug("bug-1"), actor)
    opening.request_issue(bug, actor, "A better title")
    cli("gitea_sync")
    assert (get_bug("bug-1").gitea_issue, repository.issue(2)["title"]) == (2, "A better title")


def test_a_bug_made_from_an_issue_gets_its_sections(repository, actor):
    number = repository.open_issue(body="Slots leak.\r\n\r\n## Reproduction\r\n\r\nKill a job.")
    bug = opening.bug_from_issue(number, actor)
    assert sections_of(bug) == {"Description": "Slots leak.", "Reproduction": "Kill a job."}


@pytest.mark.parametrize("form", ["{}", "<{}>", "[the other]({})", "{}#issuecomment-1"])
def test_an_issue_s_address_adds_no_cross_reference(repository, cli, actor, form):
    address = repository.issue(repository.open_issue())["html_url"]
    create_bug(actor, title="A bug", sections={"Description": f"See {form.format(address)} too."})
    cli("gitea_sync", "--create", "bug-1")
    assert address in repository.issue(2)["body"]
    assert not repository.api("GET", "/issues/1/timeline")
