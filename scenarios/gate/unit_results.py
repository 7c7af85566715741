"""What a build's unit tests came to, as the policy takes it."""

from collections.abc import Mapping

from django.urls import reverse

from scenarios.gate.ancestry import EarlierBuilds
from scenarios.gate.facts import PASSED, SKIPPED, TEST, CheckName, CheckState, Seen
from scenarios.guards.models import UnitTest
from scenarios.guards.results import counting_runs, texts_of, unpack_states
from scenarios.readers.failure_lines import telling_line
from scenarios.runs.models.runs import Build
from scenarios.verification.unit_results import Results, keys_in

_LONGEST_DETAIL = 200


def checks_of_tests() -> dict[int, CheckName]:
    """By key. Ask after reading the results, so that none of them names a test that came meanwhile."""
    checks = {}
    for key, group, name in UnitTest.objects.values_list("pk", "group", "name"):
        checks[key] = CheckName(TEST, f"{group}::{name}".removeprefix("::"))
    return checks


def seen_tests(
    results: Results, checks: Mapping[int, CheckName], guards: int, texts: Mapping[int, str], address: str = ""
) -> dict[CheckName, Seen]:
    """A program that fails only because its function does is no second failure, unless it is among the `guards`."""
    seen = {checks[key]: PASSED for key in keys_in(results.passed)}
    seen.update((checks[key], SKIPPED) for key in keys_in(results.skipped))
    counting = ~results.explained | guards
    for word, tests in ((CheckState.FLAKY, results.flaky), (CheckState.FAILED, results.failed | results.errors)):
        for key in keys_in(tests & counting):
            line = telling_line(texts.get(key, ""))
            seen[checks[key]] = Seen(word, detail=line[:_LONGEST_DETAIL], url=f"{address}{key}/")
    return seen


def failure_texts(build: Build) -> dict[int, str]:
    return texts_of(counting_runs().filter(build=build).exclude(suite__is_trial=True))


def address_of_tests(build: Build) -> str:
    """What the address of each test's result starts with. `reverse` would work it out anew for thousands."""
    return reverse("unit_result", args=[build.pk, 0]).removesuffix("0/")


def tests_that_ran(tests: int, ancestry: EarlierBuilds, *, passing: bool = False) -> int:
    """Those of a set that came to a verdict on an earlier build, or that were `passing` there."""
    if not tests:
        return 0
    runs = counting_runs().exclude(suite__is_trial=True)
    found = 0
    for batch in ancestry.nearest_first():
        for results in unpack_states(set(runs.filter(build__in=batch).values_list("states", flat=True))).values():
            found |= tests & results.passed
            if not passing:
                found |= tests & results.present & ~results.skipped
        if found == tests:
            break
    return found
