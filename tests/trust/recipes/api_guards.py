from scenarios.guards.importing import withdraw_results
from scenarios.guards.models import UnitTest
from tests.support.unit_tests import guarded, send_tests
from tests.support.writes import ACTOR, Write, recipe


def failed_test():
    send_tests("rc1", test_kill="failed")
    return f"/api/v1/tests/{UnitTest.objects.get().pk}"


@recipe("POST /api/v1/test-imports/{number}/withdrawal")
def withdraw():
    run = send_tests("rc1", test_kill="failed")
    return Write(f"/api/v1/test-imports/{run.pk}/withdrawal", {"reason": "The wrong binary"})


@recipe("DELETE /api/v1/test-imports/{number}/withdrawal")
def reinstate():
    run = send_tests("rc1", test_kill="failed")
    withdraw_results(run, "The wrong binary", ACTOR)
    return Write(f"/api/v1/test-imports/{run.pk}/withdrawal")


@recipe("POST /api/v1/tests/{number}/bug")
def open_a_bug():
    return Write(f"{failed_test()}/bug", {"title": "Slots leak"})


@recipe("POST /api/v1/tests/{number}/guard")
def guard_a_bug():
    return Write(f"{failed_test()}/guard", {"bug": "bug-1800"})


@recipe("POST /api/v1/bugs/{id}/tests")
def accept_a_proposal():
    return Write("/api/v1/bugs/bug-1800/tests", {"names": ["test_kill"]})


@recipe("POST /api/v1/proposals")
def accept_all_proposals():
    send_tests("rc1", test_kill="passed")
    guarded(sections={"Fix": "Added test_kill."})
    return Write("/api/v1/proposals")


@recipe("POST /api/v1/proofs")
def keep_a_proof():
    fix = {"commit": "b" * 40, "parent": "a" * 40, "found_by": "message"}
    guards = [{"kind": "test", "name": "test_kill", "verdict": "proven"}]
    return Write("/api/v1/proofs", {"bug": "bug-1800", "verdict": "proven", "fix": fix, "guards": guards})


@recipe("POST /api/v1/proofs/pull-request")
def report_a_pull_requests_proofs():
    proofs = [{"bug": "bug-1800", "verdict": "unknown", "reason": "it has no guard"}]
    return Write("/api/v1/proofs/pull-request", {"commit": "b" * 40, "proofs": proofs, "files": ["sim.c"]})
