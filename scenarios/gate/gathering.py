"""Reading the facts that the policy needs: two builds' results, the bugs, and as little history as will do."""

from collections.abc import Collection, Mapping
from dataclasses import replace

from scenarios.gate import scenario_results, unit_results
from scenarios.gate.ancestry import EarlierBuilds
from scenarios.gate.bug_facts import bug_facts
from scenarios.gate.facts import FAILING, CheckName, CheckState, Facts, Results, Seen
from scenarios.gate.models import Pruning
from scenarios.gate.policy import has_verdict
from scenarios.gate.scenario_results import ScenarioResults
from scenarios.guards import results as test_results
from scenarios.guards.fitting import guarding_tests
from scenarios.runs.models.runs import Build
from scenarios.verification.unit_results import bits_of, keys_in


def has_results(build: Build) -> bool:
    tests = test_results.counting_runs().exclude(suite__is_trial=True)
    return tests.filter(build=build).exists() or scenario_results.counting_runs().filter(build=build).exists()


def is_pruned(build: Build) -> bool:
    """Until results are sent again. It is then judged like a new build, of which the due guards are asked."""
    pruning = Pruning.objects.filter(build=build).first()
    if pruning is None:
        return False
    runs = scenario_results.counting_runs().filter(build=build, judged__gt=pruning.created)
    tests = test_results.counting_runs().filter(build=build, sent__gt=pruning.created).exclude(suite__is_trial=True)
    return not (runs.exists() or tests.exists())


def facts_of(build: Build, release: Build | None, ancestry: EarlierBuilds) -> Facts:
    if is_pruned(build):
        return Facts({}, is_pruned=True)
    scenarios = ScenarioResults(build)
    own_tests = test_results.results_of(build)
    released_tests = {}
    if release:
        released_tests = test_results.results_of(release)
    guarding = guarding_tests()
    checks = unit_results.checks_of_tests()
    guards = bits_of(key for fitting in guarding.values() for keys in fitting.values() for key in keys)

    texts, address = unit_results.failure_texts(build), unit_results.address_of_tests(build)
    seen = {name: unit_results.seen_tests(each, checks, guards, texts, address) for name, each in own_tests.items()}
    results = _together(seen, scenarios.by_variant)
    released = None
    if release:
        seen = {name: unit_results.seen_tests(each, checks, guards, {}) for name, each in released_tests.items()}
        released = _together(seen, ScenarioResults(release, as_it_was=True).by_variant)

    facts = Facts(results, bug_facts(guarding, checks, results), released, missing_shards=scenarios.missing_shards())
    return _with_history(facts, ancestry, checks)


def _together(tests: dict[str, dict[CheckName, Seen]], scenarios: Results) -> Results:
    """A variant in which nothing came to a verdict has not run."""
    for variant, checks in scenarios.items():
        tests.setdefault(variant, {}).update(checks)
    results = {}
    for variant, checks in tests.items():
        if any(seen.word is not CheckState.SKIPPED for seen in checks.values()):
            results[variant] = checks
    return results


def _with_history(facts: Facts, ancestry: EarlierBuilds, tests: Mapping[int, CheckName]) -> Facts:
    """Where all guards pass, nothing is asked of it."""
    passing: set[CheckName] = set()
    failing: set[CheckName] = set()
    for checks in facts.results.values():
        for check, seen in checks.items():
            if seen.word is CheckState.PASSED:
                passing.add(check)
            elif seen.word in FAILING:
                failing.add(check)
    guards: set[CheckName] = set()
    for bug in facts.bugs:
        for guard in bug.guards:
            guards.update(guard.checks)
    facts = replace(facts, ran_earlier=_earlier(guards - passing, ancestry, tests, passing=False))
    unreleased = {check for check in failing if not has_verdict(check, facts.release or {})}
    return replace(facts, passed_earlier=_earlier(unreleased, ancestry, tests, passing=True))


def _earlier(
    wanted: Collection[CheckName], ancestry: EarlierBuilds, tests: Mapping[int, CheckName], passing: bool
) -> set[CheckName]:
    if not wanted:
        return set()
    keys = bits_of(key for key, check in tests.items() if check in wanted)
    found = {tests[key] for key in keys_in(unit_results.tests_that_ran(keys, ancestry, passing=passing))}
    return found | scenario_results.scenarios_that_ran(wanted, ancestry, passing=passing)
