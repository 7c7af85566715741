"""Reopening a regressed bug, by hand and automatically."""

import pytest

from scenarios.bugs.editing import create_bug, edit_bug, get_bug
from scenarios.gitea.issues.reopening import set_automatic
from scenarios.runs.history.withdrawing import reinstate_run, withdraw_run
from tests.support.history import CI, FAIL, PASS, send_name, sign
from tests.support.html_forms import Form

PAGE = "/bugs/bug-7/"


@pytest.fixture
def verified(db, actor):
    bug = create_bug(actor, title="Slots leak", public_id="bug-7", status="fixed")
    sign(send_name("b1", PASS))
    return bug


def status():
    return get_bug("bug-7").status


def test_only_a_regressed_bug_offers_reopen_and_a_second_press_undoes_nothing(verified, editor, client_as, actor):
    assert "/reopen/" not in editor.get(PAGE).text
    send_name("b2", FAIL)
    seen_by_a_reader = client_as("reader").get(PAGE).text
    assert ("Its status is still fixed" in seen_by_a_reader, "/reopen/" in seen_by_a_reader) == (True, False)
    first, second = Form(editor.get(PAGE), "Reopen"), Form(editor.get(PAGE), "Reopen")
    first.send()
    assert status() == "open"
    edit_bug(get_bug("bug-7"), {"status": "in-progress"}, actor)
    second.send()
    assert status() == "in-progress"


def test_an_old_page_does_not_reopen_what_is_no_longer_regressed(verified, editor, api):
    failure = send_name("b2", FAIL)
    old_page = Form(editor.get(PAGE), "Reopen")
    withdraw_run(failure, "The wrong binary", CI)
    assert (old_page.send().status_code, api.post("/api/v1/bugs/bug-7/reopen").status_code) == (409, 409)
    assert status() == "fixed"


@pytest.mark.parametrize(("before", "after"), [("fixed", "open"), ("wontfix", "wontfix")])
def test_the_switch_reopens_a_fixed_bug_but_overturns_no_decision(verified, client_as, actor, before, after):
    Form(client_as("admin").get("/gitea/settings/"), "Turn on").send()
    edit_bug(verified, {"status": before}, actor)
    send_name("b2", FAIL)
    assert (status(), get_bug("bug-7").verification) == (after, "regressed")


def test_a_bug_that_was_closed_again_is_not_reopened_for_the_same_build(verified, actor):
    set_automatic(True)
    failure = send_name("b2", FAIL)
    edit_bug(get_bug("bug-7"), {"status": "fixed"}, actor)
    withdraw_run(failure, "A slip", CI)
    reinstate_run(failure, CI)
    assert (status(), get_bug("bug-7").verification) == ("fixed", "regressed")


def test_the_issue_is_reopened_with_its_bug(repository, linked, cli, api):
    linked("fixed", public_id="bug-7")
    sign(send_name("b1", PASS))
    send_name("b2", FAIL)
    cli("gitea_sync")
    assert repository.issue(1)["state"] == "closed"
    assert api.post("/api/v1/bugs/bug-7/reopen").json()["status"] == "open"
    cli("gitea_sync")
    assert (repository.issue(1)["state"], repository.labels(1)) == ("open", ["verification/regressed"])
