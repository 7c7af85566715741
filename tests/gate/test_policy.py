"""The gate's policy, on facts alone."""

from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scenarios.gate.facts import PASSED, SKIPPED, BugFacts, CheckName, Facts, GuardFacts, Owed, Seen
from scenarios.gate.policy import answer_of, findings_of
from scenarios.readers.unit_cases import State

KILL, OTHER, LEAK = CheckName("test", "test_kill"), CheckName("test", "test_other"), CheckName("scenario", "leak")
FAILED, FLAKY = Seen(State.FAILED), Seen(State.FLAKY)
KNOWN_OPEN = Seen(State.FAILED, known_open=True)
CRASHED = Seen(State.FAILED, crashes={"SIGSEGV": ()})


def can_ship(found, waived=()):
    return answer_of(each for each in found if each.id not in waived) == "success"


def bug(status, *checks, key="bug-1", **facts):
    return BugFacts(key, key, "A bug", status, guards=[GuardFacts(*check, [check]) for check in checks], **facts)


def listed(results, *bugs, **facts):
    """`results` are those of one variant, beside a test that passes."""
    return lists({"": {OTHER: PASSED} | results}, *bugs, **facts)


def lists(results, *bugs, **facts):
    found = findings_of(Facts(results, bugs, **facts))
    return can_ship(found), [(each.kind.name, each.name) for each in found]


@pytest.mark.parametrize("seen", [FAILED, FLAKY, KNOWN_OPEN, CRASHED])
def test_a_guard_of_a_fixed_bug_blocks_however_it_fails(seen):
    assert listed({KILL: seen}, bug("fixed", KILL)) == (False, [("failing_guard", "test_kill")])


def test_any_other_failure_or_crash_blocks_and_a_flaky_one_is_only_listed():
    assert listed({KILL: FAILED}) == (False, [("failure", "test_kill")])
    assert listed({LEAK: CRASHED}) == (False, [("crash", "leak")])
    assert listed({KILL: FLAKY}) == (True, [("flaky", "test_kill")])
    assert listed({LEAK: Seen(State.FLAKY, crashes={"SIGSEGV": ()})}) == (False, [("crash", "leak")])


def test_a_failure_is_known_if_it_is_marked_so_or_guards_an_open_bug():
    assert listed({LEAK: KNOWN_OPEN}) == (True, [("known_failure", "leak")])
    assert listed({KILL: CRASHED}, bug("in-progress", KILL)) == (True, [("known_failure", "test_kill")])
    assert listed({KILL: FAILED}, bug("wontfix", KILL)) == (False, [("failure", "test_kill")])


def test_filing_a_bug_excuses_nothing_that_passed_before():
    filed = bug("open", KILL)
    assert listed({KILL: FAILED}, filed, base={"": {KILL: PASSED}}) == (
        False,
        [("failure", "test_kill"), ("newly_failing", "test_kill")],
    )
    assert listed({KILL: FAILED}, filed, passed_earlier={KILL}) == (False, [("failure", "test_kill")])
    assert listed({KILL: FAILED}, filed, base={"": {KILL: FAILED}}, passed_earlier={KILL})[0]


def test_a_known_failure_of_one_variant_does_not_excuse_another():
    release = {"": {KILL: PASSED}, "asan": {KILL: FAILED}}
    assert lists(release, bug("open", KILL), base=release)[0]
    assert not lists({"": {KILL: FAILED}, "asan": {KILL: FAILED}}, bug("open", KILL), base=release)[0]


def test_a_scenario_answers_for_each_of_its_bugs_apart():
    bugs = bug("fixed", LEAK), bug("open", LEAK, key="bug-2")
    only_the_open_one = Seen(State.FAILED, {"bug-1": State.PASSED, "bug-2": State.FAILED})
    assert listed({LEAK: only_the_open_one}, *bugs) == (True, [("known_failure", "leak")])
    neither = Seen(State.FAILED, {"bug-1": State.SKIPPED, "bug-2": State.SKIPPED}, crashes={"SIGSEGV": ()})
    assert listed({LEAK: neither}, *bugs) == (False, [("crash", "leak"), ("missing_guard", "leak")])


def test_a_guard_is_due_once_it_has_run_on_an_ancestor_unless_it_is_bundled():
    assert listed({}, bug("fixed", KILL)) == (True, [("not_fixed_here", "bug-1")])
    assert listed({}, bug("fixed", KILL), ran_earlier={KILL}) == (False, [("missing_guard", "test_kill")])
    assert listed({}, bug("fixed", KILL, is_bundled=True), ran_earlier={KILL}) == (True, [])


def test_a_name_that_fits_several_tests_needs_them_all_to_pass():
    small, large = CheckName("test", "test_size[small]"), CheckName("test", "test_size[large]")
    sized = bug("fixed")._replace(guards=[GuardFacts("test", "test_size", [small, large])])
    assert listed({small: PASSED, large: PASSED}, sized) == (True, [])
    assert listed({small: PASSED, large: SKIPPED}, sized) == (False, [("missing_guard", "test_size")])
    assert listed({small: PASSED, large: FAILED}, sized) == (False, [("failing_guard", "test_size[large]")])


def test_variants_count_together_but_none_may_drop_a_guard_that_it_ran_for_the_last_release():
    fixed = bug("fixed", KILL)
    results = {"": {KILL: PASSED}, "asan": {KILL: SKIPPED, OTHER: PASSED}}
    assert lists(results, fixed, ran_earlier={KILL}, base=results) == (True, [])
    release = {"": {KILL: PASSED}, "asan": {KILL: PASSED}}
    assert lists(results, fixed, base=release) == (False, [("missing_guard", "test_kill")])
    owed = {"asan": Owed(tests=True)}
    assert lists({"": {KILL: PASSED}}, fixed, base=release, owed=owed) == (False, [("missing_variant", "asan")])


def test_no_results_a_missing_result_and_an_open_critical_bug_block():
    assert lists({}) == (False, [("no_results", "this build")])
    assert listed({}, owed={"": Owed(["leak"])}) == (False, [("missing_result", "leak")])
    assert listed({}, bug("open", severity="critical")) == (False, [("critical_bug", "bug-1")])
    assert listed({}, bug("wontfix", severity="critical"), bug("open", severity="high")) == (True, [])


def test_what_only_informs_does_not_block():
    assert listed({}, bug("fixed")) == (True, [("unguarded", "bug-1")])
    assert listed({KILL: PASSED}, bug("open", KILL)) == (True, [("now_passing", "bug-1")])
    release = {"": {KILL: FAILED, OTHER: FAILED}}
    fixed = [("newly_fixed", "bug-1"), ("newly_fixed", "test_other")]
    assert listed({KILL: PASSED}, bug("fixed", KILL), base=release) == (True, fixed)


def test_a_waiver_covers_one_blocker_and_not_its_spread_to_another_variant():
    (waived,) = findings_of(Facts({"": {KILL: FAILED}}))
    assert can_ship([waived], {waived.id})
    assert not can_ship(findings_of(Facts({"": {KILL: FAILED, OTHER: FAILED}})), {waived.id})
    assert not can_ship(findings_of(Facts({"": {KILL: FAILED}, "asan": {KILL: FAILED}})), {waived.id})


CHECKS = st.sampled_from([KILL, OTHER, LEAK])
KEYS = ["bug-1", "bug-2"]
STATUSES = st.sampled_from(["fixed", "open", "wontfix", "duplicate"])
# Passes are common, so that one failure is often all that blocks.
SEEN = st.sampled_from([PASSED] * 6 + [SKIPPED, FAILED, FLAKY, KNOWN_OPEN, CRASHED]) | st.builds(
    Seen,
    st.just(State.FAILED),
    st.dictionaries(st.sampled_from(KEYS), st.sampled_from([State.PASSED, State.FAILED, State.FLAKY, State.SKIPPED])),
    st.booleans(),
)
RESULTS = st.dictionaries(st.sampled_from(["", "asan"]), st.dictionaries(CHECKS, SEEN, min_size=1), min_size=1)


@st.composite
def any_facts(draw):
    bugs = [
        bug(draw(STATUSES), *draw(st.lists(CHECKS, min_size=1, max_size=2)), key=key, past=draw(st.sets(STATUSES)))
        for key in KEYS
    ]
    earlier = {"ran_earlier": draw(st.sets(CHECKS)), "passed_earlier": draw(st.sets(CHECKS))}
    return Facts(draw(RESULTS), bugs, draw(st.none() | RESULTS), **earlier)


def without(facts, check, instead):
    results = {}
    for variant, checks in facts.results.items():
        kept = {each: seen for each, seen in checks.items() if each != check}
        if instead and check in checks:
            kept[check] = instead
        if kept:
            results[variant] = kept
    return replace(facts, results=results)


def reopened(facts, which):
    again = which._replace(status="open", past={*which.past, which.status})
    return replace(facts, bugs=[again if each is which else each for each in facts.bugs])


@settings(max_examples=400)
@given(any_facts())
def test_neither_leaving_out_a_due_guard_nor_reopening_its_bug_turns_a_no_into_a_yes(facts):
    was_no = not can_ship(findings_of(facts))
    for each in facts.bugs:
        opened = reopened(facts, each)
        assert not (was_no and can_ship(findings_of(opened)))
        for check in {check for guard in each.guards for check in guard.checks} & facts.ran_earlier:
            for instead in (None, SKIPPED):
                assert not can_ship(findings_of(without(facts, check, instead)))
                assert not can_ship(findings_of(without(opened, check, instead)))
