"""Each row of the table of evidence, from unit tests and from scenarios."""

from dataclasses import replace

import pytest

from scenarios.bugs.editing import edit_bug, get_bug
from scenarios.bugs.search.queues import queues
from scenarios.cluster import Step
from scenarios.git.provenance import CommitFacts, Provenance
from scenarios.guards.importing import import_cases, reinstate_results, withdraw_results
from scenarios.guards.models import Packed, UnitRun
from scenarios.library.saving import save_scenario, set_archived
from scenarios.library.snapshots import get_scenario
from scenarios.runs.builds import get_build, move_build
from tests.support.history import FAIL, LEAK, PASS, send, send_name
from tests.support.releases import cases
from tests.support.unit_tests import CI, evidence, guarded, send_tests

pytestmark = pytest.mark.django_db


def commit(number, branch="main", **options):
    """Commit N follows commit N - 1."""
    ids = [f"{each:x}" * 40 for each in range(1, number + 1)]
    commits = {sha: CommitFacts(tuple(ids[:at][-1:]), at + 1) for at, sha in enumerate(ids)}
    return Provenance(commit=ids[-1], branch=branch, commits=commits, **options)


@pytest.mark.parametrize("is_guard_first", [True, False], ids=["guard first", "results first"])
@pytest.mark.parametrize(
    ("history", "expected"),
    [
        ("absent", "none"),
        ("passed", "passing"),
        ("failed", "failing"),
        ("passed error", "failing"),
        ("failed passed", "proven"),
        ("failed passed passed", "proven"),
        ("error passed", "passing"),
        ("failed passed skipped", "incomplete"),
        ("passed absent", "incomplete"),
        ("passed failed absent", "failing"),
        ("failed absent passed", "proven"),
    ],
)
def test_a_tests_history_gives_its_bugs_evidence(history, expected, is_guard_first):
    if is_guard_first:
        guarded("test_kill")
    for number, state in enumerate(history.split(), 1):
        states = {"test_other": "passed", "test_kill": state}
        send_tests(commit(number), **{name: each for name, each in states.items() if each != "absent"})
    if not is_guard_first:
        guarded("test_kill")
        expected = expected.replace("proven", "passing")  # A checkout tells only the source of tests that are guards.
    assert (evidence(), get_bug("bug-7").verification) == (expected, "unverified")


def test_git_orders_the_results_and_not_their_arrival():
    guarded("test_kill")
    send_tests(commit(1), test_kill="passed")
    send_tests(commit(3), test_kill="passed")
    send_tests(commit(2), test_kill="failed")
    assert evidence() == "proven"


def test_builds_that_name_no_commit_follow_the_builds_page():
    guarded("test_kill")
    send_tests("first", test_kill="passed")
    send_tests("new", test_kill="passed")
    send_tests("old", test_kill="failed")
    assert evidence() == "failing"
    move_build(get_build("old"), get_build("new"), CI)
    assert evidence() == "proven"


@pytest.mark.parametrize("origin", [{"pr": 4}, {"branch": "topic"}, {"is_dirty": True}], ids=str)
def test_results_from_off_the_main_line_change_no_bug(origin):
    guarded("test_kill")
    send_tests(commit(1), test_kill="passed")
    send_tests(commit(2, **origin), test_kill="failed")
    assert evidence() == "passing"


def test_a_test_that_both_passed_and_failed_on_a_commit_is_flaky_and_proves_nothing():
    guarded("test_kill")
    send_tests(commit(1), test_kill="failed")
    send_tests(commit(1), test_kill="passed")
    assert evidence() == "incomplete"
    send_tests(commit(2), test_kill="passed")
    assert evidence() == "passing"


def test_a_pass_in_one_variant_does_not_hide_a_failure_in_another():
    guarded("test_kill")
    send_tests(commit(1, variant="asan"), test_kill="failed")
    send_tests(commit(2), test_kill="passed")
    assert evidence() == "failing"


def test_a_name_that_fits_several_tests_needs_them_all_and_a_bug_needs_every_guard():
    bug = guarded("test_size")
    send_tests("b1", **{"test_size[1]": "passed", "test_size[2]": "failed"})
    assert evidence() == "failing"
    edit_bug(bug, {"tests": ["test_size[1]"]}, CI)
    assert evidence() == "passing"
    edit_bug(bug, {"tests": ["test_size[1]", "test_mistyped"]}, CI)
    assert evidence() == "incomplete"


def test_the_shards_of_a_build_count_together():
    guarded("test_one", "test_two")
    send_tests(commit(1), test_one="passed")
    send_tests(commit(1), test_two="passed")
    assert evidence() == "passing"


def test_withdrawn_results_count_no_more_until_they_are_reinstated():
    guarded("test_kill")
    send_tests("b1", test_kill="passed")
    run = send_tests("b2", test_kill="failed")
    withdraw_results(run, "The disk was full", CI)
    assert evidence() == "passing"
    reinstate_results(run, CI)
    assert evidence() == "failing"


def test_results_that_did_not_change_are_stored_once():
    for build in ("b1", "b2", "b2"):
        send_tests(build, test_kill="failed", test_other="passed")
    assert (UnitRun.objects.count(), Packed.objects.count()) == (2, 2)


def test_a_scenario_is_proven_by_an_earlier_failure_only_as_it_is_today():
    guarded()
    send(commit(1), FAIL)
    assert evidence() == "failing"
    send(commit(2), PASS)
    assert evidence() == "proven"
    send(commit(3), "used=1", replace(LEAK, steps=(Step("info slots", "used=1\n"),)))
    assert evidence() == "passing"
    set_archived(get_scenario("leak"), True)
    assert evidence() == "none"


def test_a_scenario_that_came_with_its_fix_is_proven_on_an_old_build():
    guarded()
    send_name("new", PASS)
    assert evidence() == "passing"
    send_name("old", FAIL, expect_fail=True)
    assert evidence() == "proven"


def test_the_three_queues_hold_their_bugs():
    guarded("test_red", public_id="bug-1")
    guarded(public_id="bug-2")
    guarded("test_green", public_id="bug-3", status="open")
    guarded("test_green", public_id="bug-4")
    guarded("test_red", public_id="bug-5", status="open")
    guarded("test_that_never_ran", public_id="bug-6")
    guarded(public_id="bug-7")
    save_scenario(LEAK, CI)
    send_tests("b1", test_red="failed", test_green="passed")
    held = {each.queue.name: [bug.public_id for bug in each.bugs] for each in queues()}
    assert held["Needs a fix"] == ["bug-1"]
    assert held["Needs a guard"] == ["bug-6", "bug-2"]
    assert held["Needs a sign-off"] == ["bug-7", "bug-4", "bug-3"]


@pytest.mark.parametrize(
    ("failure", "fix", "expected"),
    [
        ("a", "a", "proven"),
        ("a", "b", "passing"),
        (None, None, "passing"),
        (None, "a", "passing"),
        ("a", None, "passing"),
    ],
)
def test_a_failure_proves_only_a_test_that_is_known_to_be_the_same(failure, fix, expected):
    """Each import has a digest of the test's source, or none if it is an upload."""
    guarded("test_kill")
    for number, (state, digest) in enumerate([("failed", failure), ("passed", fix)], 1):
        import_cases(commit(number), cases(test_kill=state), CI, digests=digest and {"test_kill": digest})
    assert evidence() == expected


def test_a_failure_counts_in_a_variant_that_began_after_its_source_was_told():
    guarded("test_kill")
    send_tests(commit(1), test_kill="passed")
    send_tests(commit(2, variant="asan"), test_kill="failed")
    send_tests(commit(3, variant="asan"), test_kill="passed")
    assert evidence() == "proven"


def test_withdrawing_the_results_that_told_a_source_does_not_void_later_failures():
    guarded("test_kill")
    withdraw_results(send_tests("b1", test_kill="passed"), "The disk was full", CI)
    send_tests("b2", test_kill="failed")
    send_tests("b3", test_kill="passed")
    assert evidence() == "proven"
