"""How each scenario fared on a window of a lane's builds."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from scenarios.core.branches import MAIN
from scenarios.library.models.scenarios import Scenario, ScenarioVersion
from scenarios.runs.models.history import Commit
from scenarios.runs.models.runs import Build, Run
from scenarios.runs.overview.lanes import Kind, Lane, suites_of
from scenarios.runs.overview.regressing import regressing_runs
from scenarios.runs.overview.summaries import (
    FLAKY,
    OUTDATED,
    REGRESSED,
    CountedRun,
    Trend,
    entries_of,
    read_summaries,
    run_addresses,
    trend_of,
)
from scenarios.verification.results import Verdict

# How many builds before the window are searched for the start of a failure.
LOOK_BACK = 100
BEGAN = "began to fail"

# A build's key, and its segment.
Slot = tuple[int, int]
# By the keys of a scenario and a build.
Entries = dict[tuple[int, int], CountedRun]


@dataclass
class Column:
    """One build in the grid. It `follows_gap` if nobody can tell whether the next older build is really older."""

    build: Build
    subject: str
    follows_gap: bool


@dataclass
class Square:
    url: str
    label: str
    note: str


@dataclass
class Row:
    """One scenario in the grid.

    A square is None where the scenario was not run. It `may_be_older` if the search ended on a failure.
    """

    slug: str
    squares: list[Square | None]
    failing_since: str
    may_be_older: bool


class Subject(NamedTuple):
    pk: int
    slug: str


class Grid:
    """The grid of scenarios by builds. `window` is newest first, and starts at `offset` among the lane's builds."""

    def __init__(self, lane: Lane, variant: str, window: Sequence[Slot], offset: int) -> None:
        self.lane, self.variant, self.window = lane, variant, list(window)
        end = offset + len(self.window)
        self._older: list[Slot] = []
        if self.window:
            self._older = list(lane.builds(variant)[end : end + LOOK_BACK + 1])  # One more tells if there are more.
        self._builds = Build.objects.in_bulk([build for build, _ in self.window])
        self._trials: set[int] = set()
        self._entries = self._read(self.window)
        scenarios = Scenario.objects.filter(archived=False, pk__in={scenario for scenario, _ in self._entries})
        self._scenarios = list(map(Subject._make, scenarios.order_by("slug").values_list("pk", "slug")))

    def _read(self, slots: Sequence[Slot], scenarios: Collection[int] | None = None) -> Entries:
        builds = [build for build, _ in slots]
        suites = suites_of(builds)
        taken = {suite.pk: suite for suite in suites if suite.variant == self.variant and self.lane.takes(suite)}
        takes_pastes = not self.variant and self.lane.takes(None)
        runs = Run.objects.filter(build__in=builds)
        if scenarios is not None:
            runs = runs.filter(scenario__in=scenarios)
        summaries = [
            summary
            for summary in read_summaries(runs)
            if summary.suite in taken or (takes_pastes and summary.suite is None)
        ]

        # A trial shows only where the commit has no official run.
        trials = {suite.pk for suite in taken.values() if suite.is_trial}
        if trials:
            official = {(summary.scenario, summary.build) for summary in summaries if summary.suite not in trials}
            summaries = [
                summary
                for summary in summaries
                if summary.suite not in trials or (summary.scenario, summary.build) not in official
            ]
        self._trials |= trials
        named: set[int] = set()
        if self.lane.kind is not Kind.LINE:
            named.update(Build.objects.filter(pk__in=builds, commit="").values_list("pk", flat=True))
        return entries_of(summaries, lambda summary: (summary.scenario, summary.build), named)

    def columns(self) -> list[Column]:
        commits = Commit.objects.filter(sha__in=[build.commit for build in self._builds.values()])
        subjects = dict(commits.values_list("sha", "subject"))
        segments = [segment for _, segment in [*self.window, *self._older[:1]]]
        columns = []
        for index, (key, segment) in enumerate(self.window):
            build = self._builds[key]
            follows_gap = index + 1 < len(segments) and segments[index + 1] != segment
            columns.append(Column(build, subjects.get(build.commit, ""), follows_gap))
        return columns

    def scenarios(self) -> list[Subject]:
        """List the scenarios: first those whose latest result is a failure, and then the flaky ones."""
        flaky = {scenario for (scenario, _), entry in self._entries.items() if entry.label == FLAKY}

        def urgency(scenario: Subject) -> int:
            for build, _ in self.window:
                entry = self._entries.get((scenario.pk, build))
                if entry and entry.has_failed:
                    return 0
                if entry and entry.label == Verdict.PASSED:
                    break
            return 1 if scenario.pk in flaky else 2

        return sorted(self._scenarios, key=urgency)

    def flaky(self) -> list[tuple[str, list[tuple[Build, int]]]]:
        """List each flaky scenario's slug, with the builds and runs that show it."""
        found: dict[int, list[tuple[Build, int]]] = {}
        order = {build: index for index, (build, _) in enumerate(self.window)}
        summaries = [entry.summary for entry in self._entries.values() if entry.label == FLAKY]
        for summary in sorted(summaries, key=lambda summary: order[summary.build]):
            found.setdefault(summary.scenario, []).append((self._builds[summary.build], summary.pk))
        return [(scenario.slug, found[scenario.pk]) for scenario in self._scenarios if scenario.pk in found]

    def rows(self, scenarios: Sequence[Subject]) -> list[Row]:
        trends = self._trends([scenario.pk for scenario in scenarios])
        starts = Build.objects.filter(pk__in=[trend.since for trend in trends.values() if trend.since])
        names = dict(starts.values_list("pk", "name"))
        shown = [entry for (scenario, _), entry in self._entries.items() if scenario in trends]
        regressing = self._regressing([entry.summary.pk for entry in shown if entry.has_failed])
        outdated = ScenarioVersion.objects.filter(
            pk__in={each.summary.version for each in shown if each.label == OUTDATED}
        )
        numbers = dict(outdated.values_list("pk", "number"))

        address_of = run_addresses()

        def square(entry: CountedRun, trend: Trend) -> Square:
            summary, note = entry.summary, ""
            if entry.label == OUTDATED:
                note = f"by version {numbers[summary.version]}"
            elif summary.pk == trend.onset:
                note = BEGAN
            elif summary.expect_fail:
                note = "before the fix"
            elif summary.suite in self._trials:
                note = "trial"
            if summary.pk in regressing:
                return Square(address_of(summary.pk), REGRESSED, note)
            return Square(address_of(summary.pk), entry.label, note)

        rows = []
        for scenario in scenarios:
            trend = trends[scenario.pk]
            entries = [self._entries.get((scenario.pk, build)) for build, _ in self.window]
            squares = [square(entry, trend) if entry else None for entry in entries]
            may_be_older = trend.has_always_failed and len(self._older) > LOOK_BACK
            failing_since = names[trend.since] if trend.since else ""
            rows.append(Row(scenario.slug, squares, failing_since, may_be_older))
        return rows

    def _regressing(self, runs: list[int]) -> set[int]:
        if self.lane.kind in (Kind.BRANCH, Kind.PULL_REQUEST):
            return set()
        return regressing_runs(runs, self.lane.line or MAIN)

    def _trends(self, scenarios: list[int]) -> dict[int, Trend]:
        if self.lane.kind is Kind.ALL:  # One branch's build does not follow from another's.
            return {scenario: Trend() for scenario in scenarios}
        trends = {scenario: _trend(scenario, self.window, self._entries) for scenario in scenarios}
        unexplained = [scenario for scenario, trend in trends.items() if trend.starts_failing and not trend.onset]
        if unexplained and self._older:  # They failed before the window began, so look further back.
            older = self._older[:LOOK_BACK]
            entries = self._entries | self._read(older, unexplained)
            trends |= {scenario: _trend(scenario, [*self.window, *older], entries) for scenario in unexplained}
        return trends


def _trend(scenario: int, slots: Sequence[Slot], entries: Entries) -> Trend:
    known = [(entries[scenario, build], segment) for build, segment in slots if (scenario, build) in entries]
    return trend_of(reversed(known))
