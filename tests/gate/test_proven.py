"""Signing off all that a build proves."""

import pytest

from scenarios.bugs.editing import get_bug
from scenarios.errors import StaleError
from scenarios.gate.answer import gate_of
from scenarios.gate.proven import proven_bugs, sign_off_proven
from scenarios.guards.proofs import keep_proof
from scenarios.proving.proofs import Proof
from scenarios.runs.models.runs import SignOff
from scenarios.runs.signoff_texts import signoff_blocks
from tests.support.history import FAIL, PASS
from tests.support.releases import EDITOR, build_of, guarded_bug, sha


def verifications(*numbers):
    return [get_bug(f"bug-{number}").verification for number in numbers]


@pytest.fixture
def fixed(commits):
    """A build on which bug-1 and bug-7 are proven, bug-2 only passes, and bug-3 has only timed out before."""
    guarded_bug()
    for number, test in enumerate(["test_kill", "test_sort", "test_wait"], 1):
        guarded_bug(test, public_id=f"bug-{number}")
    commits.test("before", test_kill="passed", test_sort="passed", test_wait="passed")
    commits.test("broken", test_kill="failed", test_sort="passed", test_wait="error")
    commits.play("broken", FAIL)
    commits.play("fixed", PASS)
    return commits.test("fixed", test_kill="passed", test_sort="passed", test_wait="passed")


def test_each_proven_bug_gets_a_sign_off_with_its_own_evidence_once(fixed):
    signoffs = sign_off_proven(fixed, EDITOR, "For 2.0")
    assert {each.bug.public_id: (each.proof, bool(each.run), each.note) for each in signoffs} == {
        "bug-1": ("test test_kill failed on broken and passes on fixed", False, "For 2.0"),
        "bug-7": ("scenario leak failed on broken and passes on fixed", True, "For 2.0"),
    }
    assert verifications(1, 2, 3, 7) == ["verified", "unverified", "unverified", "verified"]
    bug = get_bug("bug-1")
    assert r"(test test\_kill failed on broken and passes on fixed)" in signoff_blocks([bug])[bug.pk]
    assert sign_off_proven(fixed, EDITOR) == []


def test_a_pass_from_before_the_failure_is_no_fix(fixed):
    [proven] = proven_bugs(gate_of(build_of("before")))
    assert "on an earlier build" in proven.obstacle
    assert sign_off_proven(build_of("before"), EDITOR) == sign_off_proven(build_of("broken"), EDITOR) == []


def test_naming_a_bug_that_is_not_proven_signs_off_none(fixed):
    with pytest.raises(StaleError, match="bug-2"):
        sign_off_proven(fixed, EDITOR, only=["bug-1", "bug-2"])
    assert not SignOff.objects.exists()
    sign_off_proven(fixed, EDITOR, only=["BUG-1", "bug-1"])
    assert verifications(1, 7) == ["verified", "unverified"]


def test_a_bug_that_was_signed_off_by_its_scenario_regresses_with_it(fixed, commits):
    sign_off_proven(fixed, EDITOR)
    commits.play("again", FAIL)
    assert verifications(7) == ["regressed"]


def test_a_guard_that_came_with_its_fix_is_signed_off_by_its_proof(commits):
    guarded_bug("test_kill")
    for name in ("older", "broken"):
        commits.origin(name)
    fixed = commits.test("fixed", test_kill="passed")
    older = commits.test("older", test_kill="passed")
    fix = {"commit": sha("fixed"), "parent": sha("broken"), "found_by": "message"}
    guards = [{"kind": "test", "name": "test_kill", "verdict": "proven"}]
    keep_proof(Proof(bug="bug-7", verdict="proven", fix=fix, guards_from=sha("fixed"), guards=guards), EDITOR)
    assert sign_off_proven(older, EDITOR) == []
    [signoff] = sign_off_proven(fixed, EDITOR)
    assert signoff.proof == f"test test_kill failed on {sha('broken')[:7]} and passes on fixed"


def test_a_bug_whose_record_comes_after_its_runs_has_their_evidence(commits):
    commits.play("broken", FAIL)
    commits.play("fixed", PASS)
    commits.play("later", PASS)
    guarded_bug()
    assert get_bug("bug-7").evidence == "proven"
    [signoff] = sign_off_proven(build_of("later"), EDITOR)
    assert (signoff.proof, verifications(7)) == ("scenario leak failed on broken and passes on later", ["verified"])


def test_a_guard_that_missed_its_bug_is_no_ground_for_a_sign_off(commits):
    guarded_bug("test_kill", "test_sort")
    commits.test("a", test_kill="passed", test_sort="failed")
    early = commits.test("b", test_kill="passed", test_sort="passed")
    commits.test("broken", test_kill="failed", test_sort="passed")
    fixed = commits.test("fixed", test_kill="passed", test_sort="passed")
    fix = {"commit": sha("fixed"), "parent": sha("broken"), "found_by": "message"}
    guards = [
        {"kind": "test", "name": "test_kill", "verdict": "proven"},
        {"kind": "test", "name": "test_sort", "verdict": "missed"},
    ]
    keep_proof(Proof(bug="bug-7", verdict="proven", fix=fix, guards_from=sha("fixed"), guards=guards), EDITOR)
    assert sign_off_proven(early, EDITOR) == []
    [signoff] = sign_off_proven(fixed, EDITOR)
    assert signoff.proof == "test test_kill failed on broken and passes on fixed\ntest test_sort passes on fixed"
