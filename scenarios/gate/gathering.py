"""Reading the facts that the policy needs: two builds' results, the bugs, and as little history as will do."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from scenarios.gate.ancestry import EarlierBuilds
from scenarios.gate.bases import Base, has_lost_results
from scenarios.gate.bug_facts import bug_facts, bundled_scenarios
from scenarios.gate.earlier_results import checks_that_ran, first_failures, is_corrected
from scenarios.gate.edits import edits_between
from scenarios.gate.facts import FAILING, SCENARIO, CheckName, Facts, Owed, Purpose
from scenarios.gate.owing import count_missing, owed_by, usual_variants
from scenarios.gate.policy import has_verdict
from scenarios.gate.reported import Reported, reported_by
from scenarios.gate.seen import failing_tests, names_of_tests, results_of
from scenarios.guards.fitting import guarding_tests
from scenarios.guards.results import read_runs
from scenarios.library.models.scenarios import Scenario
from scenarios.library.scenario_sync.not_in_git import not_in_git
from scenarios.readers.unit_cases import State
from scenarios.runs.models.runs import Suite
from scenarios.verification.unit_results import bits_of, first_of, without

_LONGEST_BUILD_OUTPUT = 2000
_MOST_FAILED_TESTS = 500


def facts_of(own: Reported, suites: Sequence[Suite], purpose: Purpose, base: Base, earlier: EarlierBuilds) -> Facts:
    if has_lost_results(own.build):
        return Facts({}, has_lost_results=True)
    before = reported_by([base.build], as_it_was=True)[0] if base.build else None
    guarding = guarding_tests()
    guards = bits_of(key for fitting in guarding.values() for keys in fitting.values() for key in keys)
    failed_before = failing_tests(before) if before else 0
    unlisted = _unlisted_failures(own, guards | (failed_before if base.is_merge_base else 0))
    wanted = without(guards | failing_tests(own) | first_of(failed_before, _MOST_FAILED_TESTS), unlisted)
    names = names_of_tests(wanted)

    bundled, untested = bundled_scenarios(), _with_withdrawn_tests(own)
    retired = {*bundled, *Scenario.objects.filter(archived=True).values_list("slug", flat=True)}
    owed = _as_stored(owed_by(own, before, _expected(own, suites, untested), retired))
    results = results_of(own, names, wanted, guards)
    edits = edits_between(own, before, owed) if before and purpose is Purpose.PULL_REQUEST else {}
    has_files = own.declaration is not None and own.declaration.scenarios is not None
    facts = Facts(
        results,
        bug_facts(own.build, guarding, names, results, edited=edits, bundled=bundled, has_files=has_files),
        results_of(before, names, wanted, guards) if before else None,
        purpose,
        base.is_merge_base,
        owed,
        usual_variants=usual_variants(before) if before and purpose is Purpose.PULL_REQUEST else (),
        tested=own.tested - untested,
        build_failures={
            each.variant: each.build_failure[-_LONGEST_BUILD_OUTPUT:] for each in suites if each.build_failure
        },
        edits=edits,
        unlisted_failures=unlisted.bit_count(),
        has_verdicts=any(count for word, count in own.counts().items() if word != State.SKIPPED),
    )
    if has_files and not facts.is_pull_request:
        facts = replace(facts, not_in_git=list(not_in_git().values_list("slug", flat=True)))
    if base.is_merge_base and before and not count_missing(before):
        return facts  # A pull request answers only for what it changes, and its base tells what that is.
    return _with_history(facts, earlier, names)


def _unlisted_failures(own: Reported, excusable: int) -> int:
    """Return the failed tests, past the first few hundred, that nothing can excuse. They block as one."""
    failed = 0
    for results in own.tests.values():
        failed |= without(results.failed | results.errors, results.explained | excusable)
    return without(failed, first_of(failed, _MOST_FAILED_TESTS))


def _with_withdrawn_tests(own: Reported) -> set[str]:
    """Return the variants that have had a test's result withdrawn, and none in its place."""
    withdrawn = read_runs(own.build.unit_runs.exclude(withdrawn_by="").exclude(suite__is_trial=True))
    present = {variant: results.present for variant, results in own.tests.items()}
    return {run.variant for run in withdrawn if run.results.present & ~present.get(run.variant, 0)}


def _expected(own: Reported, suites: Sequence[Suite], untested: Collection[str]) -> dict[str, Owed]:
    """Return, by variant, what its senders set out to run and what has been withdrawn."""
    slugs: dict[str, set[str]] = defaultdict(set)
    for suite in suites:
        if suite.scenarios:
            slugs[suite.variant].update(suite.scenarios)
    withdrawn = own.build.runs.filter(withdrawn=True, expect_fail=False).exclude(suite__is_trial=True)
    for variant, slug in withdrawn.values_list("suite__variant", "scenario__slug"):
        slugs[variant or ""].add(slug)
    return {variant: Owed(slugs[variant], variant in untested) for variant in {*slugs, *untested}}


def _as_stored(owed: Mapping[str, Owed]) -> dict[str, Owed]:
    """Spell each slug as it is stored, since a file may have it in another letter case."""
    stored = {slug.casefold(): slug for slug in Scenario.objects.values_list("slug", flat=True)}
    return {
        variant: each._replace(scenarios={stored.get(slug.casefold(), slug) for slug in each.scenarios})
        for variant, each in owed.items()
    }


def _corrected(facts: Facts, passed_earlier: Collection[CheckName], earlier: EarlierBuilds) -> set[CheckName]:
    """Find the failing scenarios that passed, on the base or earlier, only because they expected their open bug."""
    never_closed = {bug.key for bug in facts.bugs if bug.is_open and not bug.was_closed}
    corrected = set()
    for variant, checks in facts.results.items():
        base = (facts.base or {}).get(variant, {})
        for check, seen in checks.items():
            if seen.run is None or seen.state is not State.FAILED:
                continue
            has_passed = check in passed_earlier or (check in base and base[check].state is State.PASSED)
            if has_passed and is_corrected(seen.run, never_closed.intersection(seen.bugs), earlier):
                corrected.add(check)
    return corrected


def _with_history(facts: Facts, earlier: EarlierBuilds, tests: Mapping[int, CheckName]) -> Facts:
    """Add what history says of the guards that do not pass, and of the failures that something may excuse."""
    guards = {check for bug in facts.bugs for guard in bug.guards for check in guard.checks}
    passing, excusable = set(), set()
    for checks in facts.results.values():
        for check, seen in checks.items():
            if seen.state is State.PASSED:
                passing.add(check)
            elif seen.state in FAILING and (check in guards or check.type == SCENARIO):
                excusable.add(check)
    unreleased = {check for check in excusable if not has_verdict(check, facts.base or {})}
    passed_earlier = checks_that_ran(unreleased, earlier, tests, passing=True)
    return replace(
        facts,
        corrected=_corrected(facts, passed_earlier, earlier),
        ran_earlier=checks_that_ran(guards - passing, earlier, tests),
        passed_earlier=passed_earlier,
        first_failures=first_failures(unreleased, earlier),
    )
