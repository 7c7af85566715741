"""How each scenario fared on each build."""

from collections.abc import Sequence
from datetime import datetime
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

from django.db.models import F, QuerySet

from scenarios.models import Bug, Scenario
from scenarios.models.runs import Build, Outcome, Run
from scenarios.services.currency import outdated_versions, standing_run
from scenarios.services.standing import regression_start
from scenarios.verification.results import Verdict


class Cell(NamedTuple):
    """An `outdated` run was judged by expectations that have been changed since, so its verdict says nothing."""

    build: Build
    run: Run | None
    began_to_fail: bool
    outdated: bool = False
    regressed: bool = False


class MatrixRow(NamedTuple):
    scenario: Scenario
    failing_since: str
    cells: list[Cell]


class _Facts(NamedTuple):
    """What is needed of every run in a scenario's history."""

    pk: int
    scenario: int
    build: int
    build_name: str
    version: int
    verdict: str
    expect_fail: bool
    judged: datetime


def scenarios_with_runs() -> QuerySet[Scenario]:
    return Scenario.objects.filter(archived=False, pk__in=Run.objects.values("scenario")).order_by("slug")


def _facts(runs: QuerySet[Run]) -> dict[int, list[_Facts]]:
    """By scenario, earliest build first."""
    columns = ("pk", "scenario", "build", "build__name", "version__number", "verdict", "expect_fail", "judged")
    by_scenario: dict[int, list[_Facts]] = {}
    for row in runs.filter(withdrawn=False).order_by("build__position", "build").values_list(*columns):
        facts = _Facts(*row)
        by_scenario.setdefault(facts.scenario, []).append(facts)
    return by_scenario


def _standing(scenario: Scenario, runs: list[_Facts]) -> list[tuple[_Facts, bool]]:
    """The run that stands for each build, and whether even that one is outdated."""
    outdated = outdated_versions(scenario, {run.version for run in runs})
    chosen = []
    for _, group in groupby(runs, attrgetter("build")):
        on_build = list(group)
        current = [run for run in on_build if run.version not in outdated]
        chosen.append((standing_run(current or on_build), not current))
    return chosen


def _failing(history: list[tuple[_Facts, bool]]) -> tuple[int | None, str]:
    """The last run that failed after a pass, and the build since which the scenario has been failing, if it is."""
    onset, since, previous = None, "", None
    for run, is_outdated in history:
        if is_outdated or run.expect_fail or run.verdict == Verdict.NOT_VERIFIED:
            continue
        if run.verdict == Verdict.PASSED:
            since = ""
        elif previous != Verdict.FAILED:
            since = run.build_name
            onset = run.pk if previous == Verdict.PASSED else onset
        previous = run.verdict
    return onset, since


def _regressing(runs: Sequence[int]) -> set[int]:
    """Those of the runs that fail a regressed bug, from the build on which it came back."""
    failures = Outcome.objects.filter(run__in=runs, run__expect_fail=False, verdict=Verdict.FAILED)
    failures = failures.filter(bug__verification=Bug.Verification.REGRESSED)
    starts = {bug.pk: regression_start(bug) for bug in Bug.objects.filter(pk__in=failures.values("bug"))}
    regressing = set()
    for run, bug, position in failures.values_list("run", "bug", "run__build__position"):
        start = starts.get(bug)
        if start and position >= start.build.position:
            regressing.add(run)
    return regressing


def matrix(scenarios: Sequence[Scenario], builds: Sequence[Build]) -> list[MatrixRow]:
    """`builds` are in order."""
    facts = _facts(Run.objects.filter(scenario__in=[scenario.pk for scenario in scenarios]))
    histories = {scenario.pk: _standing(scenario, facts.get(scenario.pk, [])) for scenario in scenarios}
    shown_builds = {build.pk for build in builds}
    shown = [run.pk for history in histories.values() for run, _ in history if run.build in shown_builds]
    runs = Run.objects.defer("details").annotate(version_number=F("version__number")).in_bulk(shown)
    regressing = _regressing(shown)

    rows = []
    for scenario in scenarios:
        onset, since = _failing(histories[scenario.pk])
        by_build = {run.build: (run.pk, is_outdated) for run, is_outdated in histories[scenario.pk]}
        cells = []
        for build in builds:
            if build.pk in by_build:
                pk, is_outdated = by_build[build.pk]
                cells.append(Cell(build, runs[pk], pk == onset, is_outdated, pk in regressing and not is_outdated))
            else:
                cells.append(Cell(build, None, False))
        rows.append(MatrixRow(scenario, since, cells))
    return rows


def runs_of_build(build: Build) -> list[tuple[Run, bool]]:
    """The run that stands for each scenario, and whether it is outdated."""
    facts = _facts(build.runs.all())
    scenarios = Scenario.objects.filter(pk__in=build.runs.values("scenario")).order_by("slug")
    chosen = [_standing(scenario, facts[scenario.pk])[0] for scenario in scenarios if scenario.pk in facts]
    runs = Run.objects.select_related("scenario", "version", "judgement").in_bulk([run.pk for run, _ in chosen])
    return [(runs[run.pk], is_outdated) for run, is_outdated in chosen]
