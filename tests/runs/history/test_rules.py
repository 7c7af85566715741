"""The table of a verified bug's failures, on real commits."""

from dataclasses import replace

import pytest
from django.db import transaction
from hypothesis import given, settings
from hypothesis import strategies as st

from scenarios.bugs.editing import create_bug, get_bug
from scenarios.bugs.models import BugEvent
from scenarios.cluster import Step
from scenarios.core.branches import MAIN
from scenarios.errors import InputError, RefusedError
from scenarios.git.provenance import CommitFacts, Provenance
from scenarios.runs.builds import find_build
from scenarios.runs.history.graph import current_history
from scenarios.runs.history.places import learn_commits
from scenarios.runs.history.withdrawing import reinstate_run, withdraw_run
from scenarios.runs.models.history import BranchState, Regression
from scenarios.runs.models.runs import Build, Run, SignOff
from scenarios.runs.models.shared_details import Judgement
from scenarios.runs.signoff_texts import latest_verdict, signoff_blocks
from scenarios.runs.verification_state import refresh_bugs, regression_of
from tests.support.git import Repository
from tests.support.history import (
    CI,
    FAIL,
    LEAK,
    PASS,
    came_back_on,
    facts_in,
    send,
    send_name,
    sign,
    state_on,
    verification,
)


@pytest.fixture(autouse=True)
def bug(db, actor, settings):
    settings.BRANCHES = ["release/*"]
    return create_bug(actor, title="Slots leak", public_id="bug-7")


@pytest.fixture
def git(tmp_path):
    return Repository.create(tmp_path / "repository")


@pytest.fixture
def ran(git):
    def run(commit, printed, branch="main", depth=None, document=LEAK, expect_fail=False, **sent):
        provenance = Provenance(commit=commit, branch=branch, commits=facts_in(git, commit, depth), **sent)
        return send(provenance, printed, document, expect_fail=expect_fail)

    return run


def commits(git, count):
    return [git.commit(f"Work {number} on {git.git('branch', '--show-current')}") for number in range(count)]


def test_the_main_line_regresses_since_its_earliest_failing_commit_whichever_run_comes_first(git, ran):
    fix, good, bad, worse = commits(git, 4)
    sign(ran(fix, PASS))
    ran(worse, FAIL)
    assert (verification(), came_back_on()) == ("regressed", worse)
    ran(bad, FAIL)
    ran(good, PASS)
    assert (came_back_on(), regression_of(get_bug("bug-7")).last_good.commit) == (bad, good)
    assert state_on(MAIN) == ("failed", bad, good)


def test_a_failure_at_an_ancestor_of_the_sign_off_is_its_before_however_late_it_arrives(git, ran):
    broken, fix = commits(git, 2)
    sign(ran(fix, PASS))
    ran(broken, FAIL)
    assert (verification(), state_on(MAIN)) == ("verified", ("passed", fix, broken))
    assert latest_verdict(get_bug("bug-7")).verdict == "verified"


@pytest.mark.parametrize("sent", [{"branch": "feature"}, {"pr": 4}, {"is_dirty": True}])
def test_a_failure_elsewhere_changes_no_bug_record_or_issue(git, ran, bug, sent):
    fix, later = commits(git, 2)
    sign(ran(fix, PASS))
    before = BugEvent.objects.count(), signoff_blocks([get_bug("bug-7")]), latest_verdict(bug)
    assert ran(later, FAIL, **sent).verdict == "failed"
    assert (BugEvent.objects.count(), signoff_blocks([get_bug("bug-7")]), latest_verdict(bug)) == before
    assert (verification(), state_on(MAIN)) == ("verified", ("passed", fix, None))


def test_a_branchs_failure_still_says_nothing_once_its_commit_is_on_the_main_line(git, ran):
    fix, slip, mended = commits(git, 3)
    sign(ran(fix, PASS))
    ran(slip, FAIL, "feature")
    ran(mended, PASS)
    assert verification() == "verified"


def test_a_release_branch_is_not_fixed_until_it_gets_a_cherry_pick_and_can_regress_by_itself(git, ran):
    broken, fix = commits(git, 2)
    ran(broken, FAIL)
    sign(ran(fix, PASS))
    git.git("switch", "--create", "release/2.3", broken)
    ran(git.commit("Prepare 2.3"), FAIL, "release/2.3")
    assert state_on("release/2.3") == ("failed", broken, None)
    git.git("cherry-pick", "--allow-empty", fix)
    picked = git.git("rev-parse", "HEAD")
    ran(picked, PASS, "release/2.3")
    ran(undone := git.commit("Undo it"), FAIL, "release/2.3")
    assert (state_on("release/2.3"), verification()) == (("failed", undone, picked), "verified")


def test_a_release_branch_takes_over_the_passes_from_before_it_forked(git, ran):
    (fix,) = commits(git, 1)
    sign(ran(fix, PASS))
    git.git("switch", "--create", "release/2.4")
    ran(slip := git.commit("Slip"), FAIL, "release/2.4")
    assert state_on("release/2.4") == ("failed", slip, fix)


def squash(git):
    git.git("switch", "main")
    git.git("merge", "--squash", "fix")
    return git.commit("The fix, squashed")


def rebase(git):
    git.git("rebase", "--keep-empty", "main")
    git.git("switch", "main")
    git.git("merge", "--ff-only", "fix")
    return git.git("rev-parse", "HEAD")


def merge(git):
    git.git("switch", "main")
    git.git("merge", "--no-ff", "fix")
    return git.git("rev-parse", "HEAD")


@pytest.mark.parametrize("take_in", [squash, rebase, merge])
def test_a_sign_off_on_a_pull_request_waits_for_the_main_line_and_then_detects_a_regression(git, ran, take_in):
    healthy, broken = commits(git, 2)
    ran(healthy, PASS)
    ran(broken, FAIL)
    git.git("switch", "--create", "fix")
    sign(ran(git.commit("The fix"), PASS, "fix", pr=3))
    git.git("switch", "main")
    ran(git.commit("Other work"), FAIL)
    assert (verification(), SignOff.objects.get().pending) == ("unverified", True)

    git.git("switch", "fix")
    ran(take_in(git), PASS)
    assert (verification(), SignOff.objects.get().pending) == ("verified", False)
    ran(slip := git.commit("Slip"), FAIL)
    assert (verification(), came_back_on()) == ("regressed", slip)


def test_a_merge_that_contains_the_fix_and_fails_is_a_regression(git, ran):
    ran(git.commit("Broken"), FAIL)
    git.git("switch", "--create", "fix")
    sign(ran(git.commit("The fix"), PASS, "fix", pr=3))
    ran(merged := merge(git), FAIL)
    assert (verification(), came_back_on()) == ("regressed", merged)


def test_a_regression_that_a_force_push_takes_away_is_gone(git, ran):
    fix, slip = commits(git, 2)
    sign(ran(fix, PASS))
    ran(slip, FAIL)
    git.git("reset", "--hard", fix)
    ran(git.commit("Done again, rightly"), PASS)
    assert (verification(), state_on(MAIN)) == ("verified", ("passed", fix, None))


def test_a_shallow_clone_is_placed_by_its_parent_and_across_a_gap_the_order_is_unknown(git, ran):
    fix, following, _, _, far = commits(git, 5)
    sign(ran(fix, PASS, depth=1))
    ran(following, PASS, depth=1)
    run = ran(far, FAIL, depth=1)
    assert (verification(), regression_of(get_bug("bug-7")).unordered) == ("verified", run)
    assert current_history().is_later(run.build, find_build(fix)) is None
    learn_commits(facts_in(git, far), CI)
    assert (verification(), came_back_on()) == ("regressed", far)
    assert current_history().is_later(run.build, find_build(fix)) is True


def test_a_sign_off_on_a_typed_name_takes_effect_at_the_first_commit_that_passes(git, ran):
    broken, good, bad = commits(git, 3)
    sign(send_name("1.0", PASS))
    ran(broken, FAIL)
    assert verification() == "regressed"  # Until then, it goes by the order of arrival.
    ran(good, PASS)
    assert verification() == "verified"
    ran(bad, FAIL)
    assert came_back_on() == bad


def test_a_regressed_bug_says_since_when_it_passes_again_and_a_sign_off_there_ends_it(git, ran):
    fix, slip, mend, later = commits(git, 4)
    sign(ran(fix, PASS))
    ran(slip, FAIL)
    ran(later, PASS)
    ran(mend, PASS)
    mended = regression_of(get_bug("bug-7")).mended
    assert (verification(), mended.build.commit) == ("regressed", mend)
    sign(mended)
    assert (verification(), came_back_on()) == ("verified", None)


def test_a_failed_sign_off_on_a_later_commit_does_not_forget_where_the_regression_began(git, ran):
    fix, slip, later = commits(git, 3)
    sign(ran(fix, PASS))
    ran(slip, FAIL)
    sign(ran(later, FAIL), "failed")
    assert (verification(), came_back_on()) == ("regressed", slip)


def test_each_variant_has_a_history_of_its_own(git, ran):
    fix, slip = commits(git, 2)
    sign(ran(fix, PASS))
    ran(slip, FAIL, variant="asan")
    assert not ran(slip, PASS).flaky
    assert (came_back_on(), state_on(MAIN)[0], state_on(MAIN, "asan")[0]) == (slip, "passed", "failed")


def test_both_verdicts_on_one_commit_are_flaky_until_one_run_is_withdrawn(git, ran):
    fix, shaky = commits(git, 2)
    sign(ran(fix, PASS))
    ran(shaky, FAIL)
    lucky = ran(shaky, PASS)
    assert (verification(), Run.objects.filter(flaky=True).count()) == ("verified", 2)
    lucky.refresh_from_db()
    with pytest.raises(InputError, match="both passed and failed"):
        sign(lucky, reason="")
    withdraw_run(lucky, "It ran a stale binary", CI)
    assert (verification(), Run.objects.filter(flaky=True).count()) == ("regressed", 0)
    reinstate_run(lucky, CI)
    assert verification() == "verified"


def test_a_run_is_withdrawn_only_with_a_reason_and_never_from_under_a_sign_off(git, ran):
    run = ran(git.commit(), PASS)
    with pytest.raises(InputError, match="say why"):
        withdraw_run(run, " ", CI)
    sign(run)
    with pytest.raises(RefusedError, match="sign-off's evidence"):
        withdraw_run(run, "A slip", CI)


def test_a_commit_that_edits_the_expectation_and_fails_it_regresses_the_bug(git, ran):
    fix, slip = commits(git, 2)
    sign(ran(fix, PASS))
    ran(slip, FAIL, document=replace(LEAK, steps=(Step("info slots", contains=("used=0",)),)))
    assert came_back_on() == slip
    ran(
        git.commit("Expect something else"), PASS, document=replace(LEAK, steps=(Step("info slots", contains=("=0",)),))
    )
    assert came_back_on() == slip


def test_a_commit_is_one_build_by_its_id_its_tags_and_a_name_that_it_had_before(git, ran):
    first, second = commits(git, 2)
    typed = send_name("2.4.1", PASS).build
    assert ran(first, PASS, tags=("v2.4.1",), name="2.4.1").build == typed
    assert {find_build(name) for name in ("v2.4.1", first, first[:8].upper())} == {typed}
    assert ran(second, PASS, name="2.4.1").build.name == "2.4.1"


def test_a_suite_that_is_sent_again_adds_nothing_and_equal_results_are_stored_once(git, ran):
    first, second = commits(git, 2)
    assert ran(first, PASS) == ran(first, PASS) != ran(second, PASS)
    assert (Run.objects.count(), Build.objects.count(), Judgement.objects.count()) == (2, 2, 1)
    assert Run.objects.last().details["verdict"] == "passed"


def test_a_commit_must_be_given_by_its_full_id():
    with pytest.raises(InputError, match="not a commit's full id"):
        send(Provenance(commit="abc123"), PASS)


def sha(name):
    return f"{ord(name):040x}"


# Main is a to f. A release forks at b, and a pull request at c, which is squashed into e.
PARENTS = {"a": "", "b": "a", "c": "b", "d": "c", "e": "d", "f": "e", "r": "b", "s": "r", "p": "c"}
BRANCHES = {"r": "release/1", "s": "release/1", "p": "fix"}


def made_up(name, is_shallow, variant):
    known, waiting = {}, name
    while waiting:
        known[sha(waiting)] = CommitFacts(tuple(map(sha, PARENTS[waiting])), list(PARENTS).index(waiting) + 1)
        waiting = "" if is_shallow else PARENTS[waiting]
    branch = BRANCHES.get(name, "main")
    return Provenance(commit=sha(name), branch=branch, pr=3 if name == "p" else None, variant=variant, commits=known)


def answers():
    def commit(run):
        return run and run.build.commit

    states = {(s.line, s.variant, s.verdict, commit(s.since), commit(s.before)) for s in BranchState.objects.all()}
    regressions = [
        (s.build and s.build.commit, commit(s.mended), commit(s.unordered)) for s in Regression.objects.all()
    ]
    return verification(), states, regressions, SignOff.objects.get().pending


RUNS = st.tuples(st.sampled_from(list(PARENTS)), st.booleans(), st.sampled_from(["", "", "asan"]), st.booleans())


@pytest.mark.slow
@settings(max_examples=15)
@given(st.lists(RUNS, min_size=3, max_size=7), st.sampled_from("bdp"), st.randoms(use_true_random=False))
def test_the_order_in_which_runs_arrive_changes_no_final_answer(runs, signed, random):
    events = [*runs, (signed, False, "", None)]
    results = []
    for order in (events, random.sample(events, len(events))):
        with transaction.atomic():
            for name, is_shallow, variant, fails in order:
                run = send(made_up(name, is_shallow, variant), FAIL if fails else PASS)
                if fails is None:
                    run.refresh_from_db()
                    sign(run, reason="It is shaky on this commit")
            results.append(answers())
            # What was kept up to date run by run is what the whole history gives.
            refresh_bugs([get_bug("bug-7")], CI)
            assert answers() == results[-1]
            transaction.set_rollback(True)
    assert results[0] == results[1]
