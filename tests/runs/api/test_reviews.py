"""Sign-offs, and what is done with runs and builds."""

from base64 import b64encode

import pytest

from scenarios.bugs.editing import create_bug, get_bug
from tests.support.populate import png
from tests.support.reviews import file_of, send_files
from tests.support.unit_tests import guarded, send_tests

pytest_plugins = ["tests.support.api_calls"]


@pytest.fixture
def judge(stored, call, actor):
    create_bug(actor, title="The job never ends", status="fixed")
    stored("slug: job\nbugs: [bug-1]\nsteps:\n  - {run: info job 7, expect: 'job 7: done'}\n")
    return lambda build, state: call(
        f"POST /scenarios/job/runs?build={build}", f"(sim) info job 7\njob 7: {state}\n(sim) "
    )


def test_a_sign_off_on_a_run_that_failed_needs_a_reason(judge, call, client):
    verified = {"verdict": "verified", "run": judge("b1", "running")["id"]}
    assert "reason" in call("POST /bugs/bug-1/signoffs", verified, 400)["detail"]
    shots = {"a.png": b64encode(png()).decode()}
    signoff = call("POST /bugs/bug-1/signoffs", verified | {"reason": "It was slow", "screenshots": shots}, 201)
    assert (signoff["build"], signoff["scenario"], signoff["author"]) == ("b1", "job", "editor")
    assert client.get(signoff["screenshots"][0]).content == png()
    assert (get_bug("bug-1").verification, call("GET /bugs/bug-1/signoffs")["items"]) == ("verified", [signoff])


def test_a_sign_off_by_eye_turns_stale_with_the_scenario_that_it_names(judge, call):
    call("POST /bugs/bug-1/signoffs", {"verdict": "verified"}, 400)
    assert call("POST /bugs/bug-1/signoffs", {"verdict": "failed", "build": "b1"})["scenario"] is None
    call("POST /bugs/bug-1/signoffs", {"verdict": "verified", "build": "b2", "scenario": "job"})
    [note] = call("PUT /scenarios/job/steps/1", {"run": "info job 7", "expect": "job 7: ended"})["notes"]
    assert "bug-1 is stale" in note


def test_an_approved_baseline_passes_its_run_and_fails_an_earlier_one_that_is_judged_again(judge, call):
    old, new = judge("b1", "done"), judge("b2", "ended")
    assert (old["passed"], new["passed"]) == (True, False)
    assert call(f"POST /runs/{new['id']}/baseline", {"command": "info job 7"})["passed"]
    assert not call(f"POST /runs/{old['id']}/again")["passed"]
    assert [run["verdict"] for run in call("GET /runs?scenario=job&build=b1")["items"]] == ["failed", "passed"]
    assert b"job 7: ended" in call(f"GET /runs/{new['id']}/capture")
    assert b"<failure" in call(f"GET /runs/{new['id']}/junit")


def test_a_bug_that_is_opened_from_a_run_has_a_scenario_and_the_difference_as_its_text(judge, call):
    run = judge("b1", "running")["id"]
    call(f"POST /runs/{run}/bug", {}, 404)
    bug = call(f"POST /runs/{run}/bug", {"difference": "0-0", "severity": "high"}, 201)
    assert (bug["severity"], bug["scenarios"]) == ("high", ["bug-2"])
    assert "job 7: running" in bug["sections"]["Description"]


def test_a_capture_becomes_a_scenario_with_its_before(judge, call):
    sent = {"capture": "(sim) info job 7\njob 7: lost\n(sim) ", "slug": "lost", "bug": "bug-1", "shows_bug": True}
    made = call("POST /captures", sent, 201)
    assert call(f"GET /runs/{made['before']}")["expect_fail"]
    assert call("GET /bugs/bug-1")["scenarios"] == ["job", "lost"]
    call("POST /captures", sent, 409)


def test_a_diagnosis_names_a_known_bug(call):
    capture = "(sim) info worker a\n  resource mem: value=20684476416.00 used=87960930222080.00\n(sim) "
    present = [each["bug"] for each in call("POST /diagnose", capture)["quirks"] if each["presence"] == "present"]
    assert "bug-1800" in present


def test_builds_are_read_and_moved_by_names_with_slashes(judge, call):
    judge("nightly/1", "done")
    failed = judge("nightly/2", "running")
    report = call("GET /builds/nightly/2")
    assert (report["totals"]["failed"], [each["run"] for each in report["findings"]]) == (1, [failed["id"]])
    call("POST /builds/nightly/2/move", {"before": "nightly/1"})
    assert [build["name"] for build in call("GET /builds")["items"]] == ["nightly/1", "nightly/2"]
    assert call("GET /builds/nightly/2/tests") == {"items": [], "count": 0}


def test_a_branchs_difference_is_accepted_as_a_patch_and_git_places_its_build(call):
    send_files({"a.yaml": (file_of("a"), "used=1")})
    [difference] = call("GET /builds/aaaaaaa/differences")["items"]
    assert b"-      used=0\n+      used=1\n" in call(f"GET /builds/aaaaaaa/patch?accept={difference['key']}")
    call("POST /builds/aaaaaaa/move", {"before": None}, 409)


def test_a_failing_test_gets_one_bug_and_its_results_can_be_withdrawn(call):
    send_tests("rc1", test_kill="failed")
    [result], [imported] = call("GET /builds/rc1/tests")["items"], call("GET /builds/rc1/test-imports")["items"]
    assert call(f"POST /tests/{result['test']}/bug", {"title": "Slots leak"}, 201)["tests"] == ["test_kill"]
    call(f"POST /tests/{result['test']}/bug", {"title": "Slots leak"}, 409)
    call(f"POST /test-imports/{imported['id']}/withdrawal", {"reason": "The wrong binary"})
    assert call("GET /builds/rc1/tests")["count"] == 0
    call(f"DELETE /test-imports/{imported['id']}/withdrawal")
    assert call("GET /bugs/bug-1")["evidence"] == "failing"


def test_proposals_are_accepted_only_as_they_were_listed(call):
    send_tests("rc1", test_kill="passed", test_wait="passed")
    guarded(sections={"Fix": "Added test_kill."})
    listed = call("GET /proposals")
    assert listed["items"] == [{"bug": "bug-7", "name": "test_kill", "doubt": ""}]
    guarded(public_id="bug-8", sections={"Fix": "Added test_wait."})
    call("POST /proposals", {"stamp": listed["stamp"]}, 409)
    assert call("POST /proposals", {"stamp": call("GET /proposals")["stamp"]}) == {"added": 2}
