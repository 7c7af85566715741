"""The gate on stored results: what is due, what the last release is, and what editors can do."""

from dataclasses import replace

import pytest
from django.db import transaction
from hypothesis import given, settings
from hypothesis import strategies as st

from scenarios.bugs.editing import edit_bug, get_bug, values_of
from scenarios.cluster import Document, Step
from scenarios.core.actor import Actor, Via
from scenarios.errors import InputError, NotFoundError, RefusedError, StaleError
from scenarios.gate.answer import gate_named, gate_of
from scenarios.gate.facts import CheckName
from scenarios.gate.retiring import retire
from scenarios.gate.waivers import waive, withdraw_waiver
from scenarios.git.declaration import Declaration
from scenarios.git.provenance import Provenance
from scenarios.guards.importing import import_cases, withdraw_results
from scenarios.library.models.scenarios import Scenario
from scenarios.readers.rules import USUAL_RULES
from scenarios.readers.unit_cases import Case, State
from scenarios.runs.history.withdrawing import reinstate_run, withdraw_run
from scenarios.runs.running.keeping import Roster, keep_suite
from tests.support.git import Repository
from tests.support.history import CI, CRASHED, FAIL, LEAK, PASS, send, sign, verification
from tests.support.populate import populate
from tests.support.releases import EDITOR, Commits, build_of, cases, guarded_bug, listed, sha

MISSING = (False, [("missing_guard", "test_kill")])
NOT_FIXED_HERE = (True, [("not_fixed_here", "bug-7")])


def test_a_fixed_bugs_test_blocks_while_it_fails_errs_or_is_flaky(commits):
    guarded_bug("test_kill")
    for state in ("failed", "error"):
        commits.test(state, test_kill=state)
        assert listed(state) == (False, [("failing_guard", "queue::test_kill")])
    commits.test("mended", test_kill="passed")
    assert listed("mended") == (True, [])
    commits.test("mended", test_kill="failed")
    [blocker] = gate_of(build_of("mended")).blockers
    assert (blocker.note, blocker.detail) == ("it both passed and failed", "test_kill said no")


def test_a_failed_test_is_listed_with_its_complaint(commits):
    [failed] = cases(test_kill="failed")
    failed.text = "time 1\ntests.c:57: 2 slots are taken"
    import_cases(commits.origin("a"), [failed], CI)
    [blocker] = gate_of(build_of("a")).blockers
    assert blocker.detail == "tests.c:57: 2 slots are taken"


def test_a_fixed_bugs_scenario_blocks_until_its_failure_is_withdrawn(commits):
    guarded_bug()
    commits.play("a", PASS)
    failure = commits.play("a", FAIL)
    assert listed("a") == (False, [("failing_guard", "leak")])
    withdraw_run(failure, "The wrong binary", EDITOR)
    assert listed("a") == (True, [])


@pytest.mark.parametrize("left_out", [{}, {"test_kill": "skipped"}])
def test_a_guard_stays_due_however_many_builds_have_left_it_out(commits, left_out):
    guarded_bug("test_kill")
    commits.test("first", test_kill="passed")
    for number in range(14):
        commits.test(f"later-{number}", **left_out)
    assert listed("later-13") == MISSING


def test_a_scenario_is_due_on_a_build_that_sent_only_unit_tests(commits):
    guarded_bug()
    commits.play("a", PASS)
    commits.test("b")
    assert listed("b") == (False, [("missing_guard", "leak")])


def test_a_release_branch_is_not_asked_for_guards_that_came_later(commits, settings):
    settings.BRANCHES = ["release/*"]
    guarded_bug("test_kill")
    commits.test("fork")
    commits.test("fix", test_kill="passed")
    commits.test("patch", {"after": "fork", "branch": "release/1"})
    commits.test("topic", {"after": "fix", "branch": "topic", "pr": 3})
    assert [listed(name) for name in ("fork", "patch", "topic")] == [NOT_FIXED_HERE, NOT_FIXED_HERE, MISSING]


def test_a_guard_that_only_a_pull_request_ran_is_not_due_on_main(commits):
    guarded_bug("test_kill")
    commits.test("fork")
    commits.test("topic", {"branch": "topic", "pr": 3}, test_kill="passed")
    commits.test("next", {"after": "fork"})
    assert listed("next") == NOT_FIXED_HERE


@pytest.mark.parametrize("branch", ["main", "topic", ""])
def test_a_shallow_clone_excuses_no_guard(commits, branch):
    guarded_bug("test_kill")
    commits.test("fix", test_kill="passed")
    commits.origin("unsent")
    commits.origin("unsent too")
    commits.test("tip", {"is_shallow": True, "branch": branch})
    assert gate_of(build_of("tip")).state == "failure"
    assert listed("tip")[1][0] == ("missing_guard", "test_kill")


def test_without_commits_a_guard_is_due_after_the_first_build_that_ran_it(db):
    guarded_bug("test_kill")
    for name, own in [("one", {}), ("two", {"test_kill": "passed"}), ("three", {})]:
        import_cases(Provenance(name), cases(test_always="passed", **own), CI)
    assert [gate_named(name).ship for name in ("one", "two", "three")] == [True, True, False]


def test_bundled_examples_are_never_due(bundled):
    populate()
    import_cases(Provenance("build-3"), cases(test_always="passed"), CI)
    assert gate_named("build-3").blockers == []


def test_a_trial_and_withdrawn_results_leave_a_build_with_none(commits):
    commits.test("dirty", {"is_dirty": True})
    [blocker] = gate_of(build_of("dirty")).blockers
    assert blocker.kind.name == "no_results"
    withdraw_results(commits.test("withdrawn").unit_runs.get(), "The wrong binary", EDITOR)
    assert listed("withdrawn") == (False, [("no_results", "this build"), ("missing_variant", "default")])


def test_a_shard_blocks_until_it_has_arrived(commits):
    commits.play("a", PASS, roster=Roster(["leak", "other"], 1, 2))
    assert listed("a") == (False, [("missing_result", "other")])
    commits.play("a", PASS, document=replace(LEAK, slug="other"), roster=Roster(["leak", "other"], 2, 2))
    assert listed("a") == (True, [])


def test_the_last_release_is_the_nearest_tagged_version_among_the_ancestors(commits):
    commits.test("one", {"tag": "v1.0"})
    commits.test("two", {"tag": "v2.0"})
    commits.test("candidate", {"tag": "v3.0-rc1"})
    commits.test("tip")
    commits.test("patch", {"after": "one", "branch": "release/1", "tag": "v1.1"})
    releases = [gate_of(build_of(name)).base.build for name in ("one", "two", "tip", "patch")]
    assert releases == [None, build_of("one"), build_of("two"), build_of("one")]


def test_a_build_is_compared_with_the_last_release_or_the_one_that_is_asked_for(commits):
    guarded_bug("test_kill")
    commits.test("old", {"tag": "v1.0"}, test_kill="failed", test_sort="passed")
    commits.test("old", {"variant": "asan"})
    commits.test("between", test_kill="passed", test_sort="failed")
    commits.test("new", test_kill="passed", test_sort="failed")
    failure = ("failure", "queue::test_sort")
    news = [("newly_fixed", "bug-7"), ("newly_failing", "queue::test_sort")]
    assert listed("new") == (False, [failure, ("missing_variant", "asan"), *news])
    assert listed("new", against="between") == (False, [failure])


def test_a_build_is_compared_neither_with_itself_nor_with_one_without_results(commits):
    commits.test("dirty", {"is_dirty": True})
    commits.test("a")
    with pytest.raises(InputError, match="itself"):
        gate_named("a", sha("a"))
    with pytest.raises(RefusedError, match="no results"):
        gate_named("a", "dirty")


@pytest.mark.parametrize("tag", ["", "v1.0"])
def test_filing_a_bug_excuses_a_test_that_never_passed_and_no_other(commits, tag):
    commits.test("old", {"tag": tag})
    commits.test("added", test_sort="passed")
    commits.test("new", test_sort="failed", test_kill="failed")
    guarded_bug("test_sort", "test_kill", status="open")
    ship, lists = listed("new")
    assert (ship, lists[0], lists[-1]) == (
        False,
        ("failure", "queue::test_sort"),
        ("known_failure", "queue::test_kill"),
    )


STATES = st.sampled_from(["passed", "passed", "failed", "error", "skipped"])


@settings(max_examples=15)
@given(st.lists(STATES, max_size=2), STATES, st.sampled_from(["", "v1.0"]))
def test_neither_leaving_out_a_stored_guard_nor_reopening_its_bug_turns_a_no_into_a_yes(db, between, last, tag):
    with transaction.atomic():
        commits, bug = Commits(), guarded_bug("test_kill")
        commits.test("first", {"tag": tag}, test_kill="failed")
        for number, state in enumerate(between):
            commits.test(f"between-{number}", test_kill=state)
        commits.test("with", test_kill=last)
        commits.test("without")
        for status in ("fixed", "open", "wontfix", "in-progress"):
            edit_bug(bug, {"status": status}, EDITOR)
            assert (listed("with")[0], listed("without")[0]) == (last == "passed", False)
        transaction.set_rollback(True)


def test_a_waiver_holds_for_one_blocker_of_one_build_until_it_is_withdrawn(commits):
    build = commits.test("a", test_kill="failed", test_sort="failed")
    commits.test("b", test_kill="failed")
    kill, sort = gate_of(build).blockers
    waiver = waive(gate_of(build), kill.id, " Only on\nthe old kernel ", EDITOR)
    assert (waiver.reason, listed("a")) == ("Only on the old kernel", (False, [("failure", "queue::test_sort")]))
    waive(gate_of(build), sort.id, "Next week", EDITOR)
    assert (gate_of(build).summary, listed("b")[0]) == ("Nothing blocks it; 2 waived", False)

    withdraw_waiver(build, waiver.pk, Actor("qa", Via.PAGE))
    assert listed("a") == (False, [("failure", "queue::test_kill")])
    waive(gate_of(build), kill.id, "After all", EDITOR)
    assert [each.withdrawn_by for each in gate_of(build).waivers] == ["qa", "", ""]


def test_a_waiver_needs_a_reason_and_a_blocker_that_nobody_else_has_waived(commits):
    gate = gate_of(commits.test("a", test_kill="failed"))
    blocker = gate.blockers[0].id
    with pytest.raises(InputError, match="reason"):
        waive(gate, blocker, " \n", EDITOR)
    with pytest.raises(StaleError, match="no blocker"):
        waive(gate, "0" * 12, "Why not", EDITOR)
    assert waive(gate, blocker, "Known", EDITOR) == waive(gate, blocker, "Known", EDITOR)
    with pytest.raises(StaleError, match="waived already, by editor: Known"):
        waive(gate, blocker, "Mine", Actor("qa", Via.PAGE))


def test_a_hotfix_is_guarded_by_its_own_scenario_before_main_has_that(commits):
    guarded_bug()
    commits.test("released", {"tag": "v1.0"})
    commits.play("hotfix", PASS, {"branch": "", "tag": "v1.0.1"})
    commits.test("hotfix", {"branch": "", "tag": "v1.0.1"})
    assert listed("hotfix") == (True, [("newly_fixed", "bug-7")])
    commits.test("main", {"after": "released"})
    assert listed("main") == (True, [("unguarded", "bug-7")])


def test_a_retired_test_is_due_no_more_and_stays_on_the_report(commits):
    guarded_bug("Test_Kill")
    commits.test("a", test_kill="passed")
    commits.test("b")
    retire(CheckName("test", "test_kill"), "Kill is gone", EDITOR)
    assert listed("b") == (True, [("unguarded", "bug-7")])
    assert [(each.name, each.bug_ids) for each in gate_of(build_of("b")).retirements] == [("test_kill", ["bug-7"])]
    with pytest.raises(NotFoundError, match="retired already"):
        retire(CheckName("test", "test_kill"), "Again", EDITOR)


def test_a_scenario_is_replaced_only_by_a_guard_that_is_known(commits):
    guarded_bug()
    commits.play("a", PASS)
    commits.test("b", test_kill="passed")
    with pytest.raises(InputError, match="no result names a test"):
        retire(CheckName("scenario", "leak"), "Now a unit test", EDITOR, "test_kil")
    retire(CheckName("scenario", "leak"), "Now a unit test", EDITOR, "test_kill")
    assert (values_of(get_bug("bug-7"))["tests"], Scenario.objects.get().archived) == (["test_kill"], True)
    assert listed("b") == (True, [])


def test_retiring_a_guard_that_still_fails_lets_nothing_through(commits):
    guarded_bug("test_kill")
    commits.test("a", test_kill="failed")
    retire(CheckName("test", "test_kill"), "It is in the way", EDITOR)
    assert listed("a") == (False, [("failure", "queue::test_kill"), ("unguarded", "bug-7")])


def test_a_withdrawn_failure_is_owed_again_and_its_repeat_is_a_new_result(commits):
    guarded_bug()
    sign(commits.play("a", PASS))
    commits.test("tagged", {"tag": "v1.0"})
    stale = commits.play("tagged", FAIL)
    withdraw_run(stale, "A stale binary", EDITOR)
    assert (gate_named("v1.0").state, verification()) == ("pending", "verified")
    assert commits.play("tagged", FAIL) != stale
    assert (gate_named("v1.0").state, verification()) == ("failure", "regressed")
    with pytest.raises(RefusedError, match="sent again"):
        reinstate_run(stale, EDITOR)


def test_a_tag_is_where_it_was_last_sent_but_by_a_trial(commits):
    good = import_cases(replace(commits.origin("good", tag="v2.4"), name=""), cases(test_kill="passed"), CI).run.build
    commits.test("bad", {"tag": "v2.4", "is_dirty": True}, test_kill="failed")
    assert gate_named("v2.4").build == good
    bad = commits.test("bad", {"tag": "v2.4"}, test_kill="failed")
    assert (gate_named("v2.4").build, gate_named("v2.4").ship, gate_of(build_of("good")).tag) == (bad, False, "")


def test_in_a_checkout_the_command_asks_git_where_a_tag_is(db, cli, tmp_path, monkeypatch):
    repository = Repository.create(tmp_path / "clone")
    import_cases(Provenance(commit=repository.commit(), tags=("v2.4",)), cases(test_kill="passed"), CI)
    import_cases(Provenance("v2.3"), cases(test_kill="passed"), CI)
    moved = repository.commit()
    repository.git("tag", "v2.4")
    repository.git("tag", "v2.3")
    monkeypatch.chdir(repository.path)
    assert (cli("gate", "v2.4").code, cli("gate", "v2.3").code) == (2, 0)
    import_cases(Provenance(commit=moved, branch="main"), cases(test_kill="failed"), CI)
    assert cli("gate", "v2.4").code == 1


def test_an_upload_that_is_named_like_a_version_is_a_release(commits):
    commits.test("old", {"tag": "v2.1"})
    for name, variant in [("v3.1", ""), ("v3.1", "asan"), ("v3.2", "")]:
        import_cases(Provenance(name, sha(name), variant=variant), cases(test_always="passed"), CI)
    gate = gate_named("v3.2")
    assert (gate.base.build.name, gate.state, gate.summary) == ("v3.1", "pending", "1 missing variant")


def test_only_a_release_is_held_by_a_critical_bug_or_a_variant_that_is_not_for_pull_requests(commits):
    declared = Declaration(variants=["", "valgrind"], release_only=["valgrind"], tests=["", "valgrind"])
    guarded_bug(status="open", severity="critical")
    on_main = gate_of(commits.test("main", {"declaration": declared}))
    assert (on_main.state, on_main.ship) == ("success", False)
    assert on_main.summary == "1 open critical bug, 1 missing variant would block a release"
    assert gate_of(commits.test("topic", {"declaration": declared, "branch": "topic", "pr": 3})).ship
    released = gate_of(commits.test("main", {"declaration": declared, "tag": "v1.0"}))
    assert (released.state, released.summary) == ("failure", "1 open critical bug, 1 missing variant")


def test_a_build_with_nothing_but_an_undecided_paste_has_no_results(commits):
    assert not gate_of(send(Provenance("2.4"), PASS, Document("empty")).build).ship


@pytest.mark.parametrize("tag", ["", "v1.0"])
def test_an_open_bugs_scenario_blocks_once_a_wrong_line_has_become_a_crash(commits, tag):
    guarded_bug(status="open")
    commits.play("wrong", FAIL, {"tag": tag})
    commits.play("still", FAIL)
    assert listed("still") == (True, [("known_failure", "leak")])
    keep_suite(commits.origin("crashes"), [(LEAK, CRASHED)], USUAL_RULES, CI)
    assert listed("crashes") == (False, [("crash", "leak")])


def test_a_waiver_covers_no_crash_that_came_after_it(commits):
    guarded_bug()
    build = commits.play("a", FAIL).build
    waive(gate_of(build), gate_of(build).blockers[0].id, "Cosmetic", EDITOR)
    keep_suite(commits.origin("a"), [(LEAK, CRASHED)], USUAL_RULES, CI)
    assert listed("a") == (False, [("failing_guard", "leak")])
    waive(gate_of(build), gate_of(build).blockers[0].id, "That too", EDITOR)
    assert listed("a") == (True, [])


def test_a_program_that_fails_through_its_function_is_counted_on_every_build(commits):
    failing = [Case("", "queue", State.FAILED, is_explained=True), *cases(test_kill="failed")]
    counts = gate_of(import_cases(commits.origin("a"), failing, CI).run.build).counts
    assert {word: count for word, count in counts.items() if count} == {"failed": 1, "explained": 1}


def test_a_flood_of_failed_tests_is_counted_whole_and_listed_in_part(commits):
    guarded_bug("test_699")
    gate = gate_of(commits.test("a", **{f"test_{number}": "failed" for number in range(700)}))
    assert gate.summary == "1 failing guard, 699 other failures"
    assert (len(gate.blockers), gate.blockers[-1].name) == (502, "199 more of its tests")


@pytest.mark.parametrize("first", [{}, {"tag": "v1.0"}])
def test_correcting_a_scenario_that_expected_its_open_bug_gives_a_known_failure(commits, first):
    guarded_bug(status="open")
    commits.play("recorded", FAIL, first, replace(LEAK, steps=(Step("info slots", f"{FAIL}\n"),)))
    commits.play("corrected", FAIL)
    assert gate_of(build_of("corrected")).ship
    assert ("known_failure", "leak") in listed("corrected")[1]

    commits.play("mended", PASS)
    commits.play("broken", FAIL)
    assert not gate_of(build_of("broken")).ship
    assert gate_of(build_of("corrected")).ship


def test_naming_a_new_bug_in_a_scenario_that_passed_excuses_no_failure(commits):
    commits.play("good", PASS, document=replace(LEAK, bugs=()))
    guarded_bug(status="open")
    commits.play("broken", FAIL)
    assert listed("broken") == (False, [("failure", "leak")])
