"""One build's unit tests, for its pages and the API."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from django.db.models import Q

from scenarios.bugs.models import Bug
from scenarios.guards.fitting import guarding_tests
from scenarios.guards.models import UnitTest
from scenarios.guards.results import by_variant, counting_runs, read_runs, texts_of, unit_tests_by_key
from scenarios.readers.unit_cases import WORST_FIRST, State
from scenarios.runs.models.runs import Build
from scenarios.runs.overview.lanes import Lane, suites_of
from scenarios.verification.unit_results import Results, keys_in


class Way(NamedTuple):
    """How a build was tested. A trial is kept apart from what the commit itself did."""

    variant: str
    is_trial: bool


class FoundTest(NamedTuple):
    test: int
    way: Way
    state: State
    is_explained: bool


@dataclass
class Row:
    """One test's result in a build's list. `bugs` are those that the test guards."""

    test: UnitTest
    variant: str
    is_trial: bool
    state: State
    is_explained: bool
    text: str
    bugs: list[Bug]

    @property
    def is_unclaimed(self) -> bool:
        return (self.state.is_failure or self.state is State.FLAKY) and not (self.is_explained or self.bugs)


class BuildTests:
    def __init__(self, build: Build) -> None:
        self.build = build
        self._runs = counting_runs().filter(build=build)

    @cached_property
    def results(self) -> dict[Way, Results]:
        runs = read_runs(self._runs)
        by_way = {}
        for is_trial in (False, True):
            alike = [run for run in runs if run.is_trial == is_trial]
            for variant, results in by_variant(alike).items():
                by_way[Way(variant, is_trial)] = results
        return by_way

    def totals(self) -> dict[str, int]:
        """The counts of all ways together."""
        totals: Counter[str] = Counter()
        for results in self.results.values():
            totals.update(_counts(results))
        return {state.value: totals[state] for state in WORST_FIRST if totals[state]}

    def find(self, text: str = "", state: State | None = None, *, only_failures: bool = False) -> list[FoundTest]:
        """Find a build's tests, the worst first. A failure that another explains is found only by its name."""
        wanted = None
        if text.strip():
            wanted = self._named(text.strip().casefold())
        entries = []
        for way, results in self.results.items():
            explained = set(keys_in(results.explained))
            for own_state, bits in results.by_state.items():
                if state not in (None, own_state) or (only_failures and own_state in (State.PASSED, State.SKIPPED)):
                    continue
                keys = set(keys_in(bits))
                if wanted is None:
                    keys -= explained
                else:
                    keys &= wanted
                entries += [FoundTest(key, way, own_state, key in explained) for key in keys]
        return sorted(entries, key=lambda entry: (WORST_FIRST.index(entry.state), entry.test, entry.way))

    def _named(self, part: str) -> set[int]:
        tests = UnitTest.objects.values_list("pk", "group", "name")
        return {key for key, group, name in tests.iterator() if part in f"{group}::{name}".casefold()}

    def entries_of(self, test: int) -> list[FoundTest]:
        entries = []
        for way, results in self.results.items():
            if state := results.state_of(1 << test):
                entries.append(FoundTest(test, way, state, bool(results.explained >> test & 1)))
        return sorted(entries, key=lambda entry: WORST_FIRST.index(entry.state))

    def rows(self, entries: Sequence[FoundTest]) -> list[Row]:
        tests = unit_tests_by_key({entry.test for entry in entries})
        guarded = bugs_guarded_by(set(tests))
        ways_with_texts = {entry.way for entry in entries if entry.state is not State.PASSED}
        texts = {way: self._texts(way) for way in ways_with_texts}
        rows = []
        for test, way, state, is_explained in entries:
            text = "" if state is State.PASSED else texts[way].get(test, "")
            rows.append(Row(tests[test], *way, state, is_explained, text, guarded.get(test, [])))
        return rows

    def _texts(self, way: Way) -> dict[int, str]:
        runs = self._runs.filter(suite__variant=way.variant, suite__is_trial=way.is_trial)
        if way == Way("", is_trial=False):
            runs |= self._runs.filter(suite=None)
        return texts_of(runs)


def _counts(results: Results) -> dict[str, int]:
    """Count tests by state, the worst first.

    A program that fails only because its function does is not counted again.
    """
    counts = {state.value: (bits & ~results.explained).bit_count() for state, bits in results.by_state.items()}
    return {state: count for state, count in counts.items() if count}


def counts_by_build(builds: Sequence[Build], lane: Lane, variant: str) -> list[tuple[Build, dict[str, int]]]:
    """Count each build's tests for the columns of the Builds page.

    The list is empty if none of them has results that belong there.
    """
    runs = counting_runs().filter(build__in=builds)
    if not runs.exists():
        return []
    suites = [suite.pk for suite in suites_of([build.pk for build in builds]) if lane.takes(suite)]
    belongs = Q(suite__in=suites)
    if lane.takes(None):
        belongs |= Q(suite=None)
    sent = read_runs(runs.filter(belongs))
    counted = []
    for build in builds:
        results = by_variant(run for run in sent if run.build == build.pk).get(variant, Results())
        counted.append((build, _counts(results)))
    if any(counts for _, counts in counted):
        return counted
    return []


def bugs_guarded_by(tests: set[int]) -> dict[int, list[Bug]]:
    """Map each test to the bugs that it guards."""
    if not tests:
        return {}
    pairs = set()
    for bug, guards in guarding_tests().items():
        for fitting in guards.values():
            pairs |= {(test, bug) for test in tests.intersection(fitting)}
    bugs = Bug.objects.in_bulk({bug for _, bug in pairs})
    guarded: dict[int, list[Bug]] = {}
    for test, bug in sorted(pairs):
        guarded.setdefault(test, []).append(bugs[bug])
    return guarded
