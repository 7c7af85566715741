from scenarios.guards.importing import withdraw_results
from tests.support.unit_tests import guarded, junit, result_url, send_tests
from tests.support.writes import ACTOR, Write, recipe


@recipe("POST /api/v1/tests/cases")
def keep_cases():
    return Write("/api/v1/tests/cases?build=rc1", {"cases": [{"name": "test_kill", "state": "failed"}]})


@recipe("POST /api/v1/tests")
def keep_a_report():
    return Write("/api/v1/tests?build=rc1", '<testsuite><testcase name="test_kill"/></testsuite>')


@recipe("tests-upload")
def upload_a_report():
    report = ("testlog.junit.xml", junit({"test_kill": "failed"}).encode())
    return Write("/builds/tests/upload/", {"build": "rc1"}, {"reports": report})


@recipe("tests-withdraw")
def withdraw():
    return Write(f"/builds/tests/{send_tests('rc1', test_kill='failed').pk}/withdraw/", {"why": "The wrong binary"})


@recipe("tests-reinstate")
def reinstate():
    run = send_tests("rc1", test_kill="failed")
    withdraw_results(run, "The wrong binary", ACTOR)
    return Write(f"/builds/tests/{run.pk}/reinstate/")


@recipe("unit-bug")
def open_a_bug():
    return Write(result_url(send_tests("rc1", test_kill="failed"), "test_kill") + "bug/", {"title": "Slots leak"})


@recipe("unit-guard")
def guard_a_bug():
    return Write(result_url(send_tests("rc1", test_kill="failed"), "test_kill") + "guard/", {"bug": "bug-1800"})


@recipe("bug-guards")
def accept_a_proposal():
    return Write("/bugs/bug-1800/guards/", {"test": "test_kill"})


@recipe("proposals")
def accept_all_proposals():
    send_tests("rc1", test_kill="passed")
    guarded(sections={"Fix": "Added test_kill."})
    return Write("/bugs/-/proposals/")
