"""A build's results, as the policy takes them. Only what did not pass is read any further."""

from collections.abc import Collection, Mapping, Sequence

from django.urls import reverse

from scenarios.core.models.bulk import batches
from scenarios.gate.facts import PASSED, SCENARIO, SKIPPED, TEST, CheckName, Results, Seen
from scenarios.gate.reported import Added, Reported
from scenarios.guards.models import UnitRun, UnitTest
from scenarios.guards.results import texts_of
from scenarios.readers.failure_lines import telling_line
from scenarios.readers.unit_cases import State
from scenarios.runs.briefs import Brief
from scenarios.runs.latest_results import STATES
from scenarios.runs.overview.summaries import run_addresses
from scenarios.runs.pruned_runs import briefs_in
from scenarios.text import storable
from scenarios.verification import unit_results
from scenarios.verification.results import Verdict
from scenarios.verification.unit_results import keys_in

_LONGEST_DETAIL = 200
# No more is known of how a test program crashed or timed out, so all such errors are the same one.
_ERROR: Mapping[str, Collection[str]] = {"error": ()}


def names_of_tests(tests: int) -> dict[int, CheckName]:
    """Return a set of tests by key."""
    named = UnitTest.objects.values_list("pk", "group", "name")
    rows = [row for batch in batches(keys_in(tests)) for row in named.filter(pk__in=batch)]
    return {key: CheckName(TEST, f"{group}::{name}".removeprefix("::")) for key, group, name in rows}


def failing_tests(reported: Reported) -> int:
    failing = 0
    for results in reported.tests.values():
        failing |= (results.failed | results.errors | results.flaky) & ~results.explained
    return failing


def results_of(reported: Reported, names: Mapping[int, CheckName], wanted: int, guards: int) -> Results:
    """Return the results of a build's scenarios and of the `wanted` tests.

    A failure that another explains counts only among the `guards`.
    """
    runs = [run for scenarios in reported.scenarios.values() for added in scenarios.values() for run in added.runs]
    briefs, address_of = briefs_in(runs), run_addresses()
    results: dict[str, dict[CheckName, Seen]] = {variant: {} for variant in reported.variants}
    for variant, scenarios in reported.scenarios.items():
        for slug, added in scenarios.items():
            seen = Seen(added.state, version=added.version)
            if added.runs:
                seen = seen_in(added, [briefs[run.pk] for run in added.runs])
                is_pruned = any(run.brief for run in added.runs)
                seen = seen._replace(url="" if is_pruned else address_of(seen.run or 0))
            results[variant][CheckName(SCENARIO, slug)] = seen
    for variant in reported.tests.keys() & results.keys():
        tests = reported.tests[variant]
        counting = tests.only(wanted & (~tests.explained | guards))
        results[variant] |= _seen_tests(reported, variant, counting, names)
    return results


def seen_in(added: Added, briefs: Sequence[Brief]) -> Seen:
    """Join the runs of a scenario that did not pass. The one to look at is the latest to crash, or else the latest."""
    bugs: dict[str, State] = {}
    for brief in briefs:
        for name, verdict in brief.bugs.items():
            state = State.FLAKY if added.state is State.FLAKY else STATES[verdict]
            if bugs.get(name.casefold()) is not State.FAILED:
                bugs[name.casefold()] = state
    run, shown = max(zip(added.runs, briefs, strict=True), key=lambda pair: (bool(pair[1].crashes), pair[0].pk))
    return Seen(
        added.state,
        bugs,
        known_open=all(each.known_open and each.verdict != Verdict.FAILED for each in added.runs),
        steps=frozenset(step for brief in briefs for step in brief.steps),
        crashes={
            storable(crash.identity): list(map(str.casefold, crash.bugs)) for brief in briefs for crash in brief.crashes
        },
        version=added.version,
        run=run.pk,
        detail=shown.summary,
    )


def _seen_tests(
    reported: Reported, variant: str, tests: unit_results.Results, names: Mapping[int, CheckName]
) -> dict[CheckName, Seen]:
    seen = {names[key]: PASSED for key in keys_in(tests.passed)}
    seen.update((names[key], SKIPPED) for key in keys_in(tests.skipped))
    failing = keys_in(tests.failed | tests.errors | tests.flaky)
    if not failing:
        return seen
    flaky, erred = set(keys_in(tests.flaky)), set(keys_in(reported.erred.get(variant, 0)))
    texts = texts_of(UnitRun.objects.official().filter(build=reported.build))
    # `reverse` would work the address out anew for each of thousands.
    address = reverse("unit_result", args=[reported.build.pk, 0]).removesuffix("0/")
    for key in failing:
        detail = telling_line(texts.get(key, ""))[:_LONGEST_DETAIL]
        state = State.FLAKY if key in flaky else State.FAILED
        seen[names[key]] = Seen(state, crashes=_ERROR if key in erred else {}, detail=detail, url=f"{address}{key}/")
    return seen
