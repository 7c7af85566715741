"""A passing run verifies a bug with no reason only if its scenario was seen to catch that bug."""

from dataclasses import replace

import pytest

from scenarios.bugs.editing import get_bug
from scenarios.cluster import Step
from scenarios.errors import InputError
from scenarios.gate.proven import sign_off_proven
from scenarios.git.provenance import Provenance
from scenarios.readers.rules import USUAL_RULES
from scenarios.readers.transcript import Exchange
from scenarios.runs.history.withdrawing import withdraw_run
from scenarios.runs.running.keeping import keep_suite
from scenarios.runs.signoff_texts import after_of
from tests.support.history import CI, CRASHED, FAIL, LEAK, PASS, send, send_name, sign
from tests.support.html_forms import Form
from tests.support.releases import EDITOR, Commits
from tests.support.unit_tests import guarded

pytestmark = pytest.mark.django_db


@pytest.fixture(autouse=True)
def bug():
    return guarded()


def on_pull_request(printed):
    return send(Provenance("other", commit="c" * 40, branch="other", pr=12), printed)


def assert_needs_a_reason(run):
    with pytest.raises(InputError, match="needs a reason"):
        sign(run, reason="")


def test_the_page_and_the_api_ask_for_a_reason_if_the_scenario_never_failed(editor, api):
    run = send_name("b1", PASS)
    refused = api.post("/api/v1/bugs/bug-7/signoffs", {"verdict": "verified", "run": run.pk}, "application/json")
    assert (refused.status_code, "never seen to catch" in refused.json()["detail"]) == (400, True)
    form = Form(editor.get(run.get_absolute_url()), "Sign off on b1")
    assert "needs a reason" in form.send({"verdict": "verified"}).text
    assert get_bug("bug-7").verification == "unverified"
    form.send({"verdict": "verified", "reason": "No old build is left."})
    assert get_bug("bug-7").signoffs.get().reason == "No old build is left."


@pytest.mark.parametrize("is_before", [False, True])
def test_a_failure_on_another_build_spares_the_reason(is_before):
    send_name("b1", FAIL, expect_fail=is_before)
    assert sign(send_name("b2", PASS), reason="").verdict == "verified"


def test_a_withdrawn_failure_or_a_pull_requests_caught_nothing():
    withdraw_run(send_name("b1", FAIL), "A stale binary", CI)
    on_pull_request(FAIL)
    assert_needs_a_reason(send_name("b2", PASS))


def test_a_failure_that_the_scenario_now_expects_caught_nothing():
    send_name("b1", FAIL)
    assert_needs_a_reason(send_name("b2", FAIL, document=replace(LEAK, steps=(Step("info slots", f"{FAIL}\n"),))))


def test_a_pull_requests_pass_is_the_after_only_once_it_is_signed_off(bug):
    failing = send_name("b1", FAIL)
    passing = on_pull_request(PASS)
    assert after_of(failing.scenario, bug, failing) is None
    sign(passing)
    assert after_of(failing.scenario, bug, failing) == passing


def test_a_crash_with_no_signature_is_caught_at_the_bugs_own_step():
    keep_suite(Provenance("b1"), [(LEAK, CRASHED)], USUAL_RULES, CI)
    assert sign(send_name("b2", PASS), reason="").verdict == "verified"


def test_a_crash_before_the_bugs_step_caught_nothing():
    at_the_start = replace(CRASHED, start=Exchange("", ()), typed=())
    keep_suite(Provenance("b1"), [(LEAK, at_the_start)], USUAL_RULES, CI)
    assert_needs_a_reason(send_name("b2", PASS))


def fails_on_main(commits):
    commits.play("a", FAIL)


def fails_as_the_before(commits):
    commits.play("a", FAIL, expect_fail=True)


def fails_in_a_trial(commits):
    commits.play("a", FAIL, {"is_trial": True})


def fails_on_a_branch(commits):
    commits.play("a", FAIL, {"branch": "topic"})


def fails_in_a_paste_that_is_corrected(commits):
    send_name("b1", FAIL)
    send_name("b1", PASS)


def fails_before_it_is_edited(commits):
    commits.play("a", FAIL, document=replace(LEAK, steps=(Step("info slots", "used=1\n"),)))


@pytest.mark.parametrize(
    ("history", "has_caught"),
    [
        (fails_on_main, True),
        (fails_as_the_before, True),
        (fails_in_a_trial, False),
        (fails_on_a_branch, False),
        (fails_in_a_paste_that_is_corrected, False),
        (fails_before_it_is_edited, False),
    ],
)
def test_a_sign_off_the_bugs_page_and_the_gate_agree_on_what_was_caught(editor, history, has_caught):
    history(commits := Commits())
    run = commits.play("fix", PASS)
    said = {
        "sign-off": "needs one" not in editor.get(run.get_absolute_url()).text,
        "page": "Fixed and proven" in editor.get("/bugs/bug-7/").text,
        "gate": bool(sign_off_proven(run.build, EDITOR)),
    }
    assert said == dict.fromkeys(said, has_caught)
