"""Which failures are those of a bug that has come back."""

from collections.abc import Collection

from scenarios.models import Bug
from scenarios.models.history import MAIN, BranchState, Place, Setback
from scenarios.models.runs import Build, Outcome
from scenarios.services.overview.origins import speaks_for
from scenarios.services.standing import regression_start
from scenarios.verification.results import Verdict


def _failures(runs: Collection[int], line: str) -> list[Outcome]:
    """The bugs that these runs fail, where a run speaks for the line."""
    outcomes = Outcome.objects.filter(run__in=runs, verdict=Verdict.FAILED).select_related("run__build", "run__suite")
    failures = []
    for outcome in outcomes.defer("run__details", "run__suite__scenarios", "run__created", "run__judged"):
        run = outcome.run
        if speaks_for(line, run.suite) and not (run.expect_fail or run.flaky or run.withdrawn):
            failures.append(outcome)
    return failures


def _ranks(line: str, builds: Collection[int]) -> dict[int, int]:
    return dict(Place.objects.filter(line=line, build__in=builds).values_list("build", "rank"))


def _starts(bugs: Collection[int]) -> dict[int, Build]:
    """The build on which each of the regressed ones came back."""
    setbacks = Setback.objects.filter(bug__in=bugs).select_related("build")
    starts = {setback.bug_id: setback.build for setback in setbacks if setback.build}
    # One that regressed under release 1.0.0 has no such row yet.
    for bug in Bug.objects.filter(pk__in=set(bugs) - starts.keys(), verification=Bug.Verification.REGRESSED):
        if start := regression_start(bug):
            starts[bug.pk] = start.build
    return starts


def regressed_on_main(runs: Collection[int]) -> set[tuple[int, int]]:
    """Each run with each regressed bug that it fails, from the build on which that came back."""
    failures = _failures(runs, MAIN)
    starts = _starts({outcome.bug_id for outcome in failures})
    ranks = _ranks(MAIN, {*(each.run.build_id for each in failures), *(start.pk for start in starts.values())})
    found = set()
    for outcome in failures:
        build, start = outcome.run.build, starts.get(outcome.bug_id)
        if start is None or (build.commit and build.pk not in ranks):
            continue
        if build.pk in ranks and start.pk in ranks:
            is_since = ranks[build.pk] >= ranks[start.pk]
        else:
            is_since = build.position >= start.position
        if is_since:
            found.add((outcome.run_id, outcome.bug_id))
    return found


def regressing_runs(runs: Collection[int], line: str = MAIN) -> set[int]:
    """On another line than the main one, a bug has regressed if it had passed there."""
    if line == MAIN:
        return {run for run, _ in regressed_on_main(runs)}
    failures = _failures(runs, line)
    states = BranchState.objects.filter(bug__in={each.bug_id for each in failures}, line=line, verdict=Verdict.FAILED)
    rows = states.filter(is_ordered=True).exclude(before=None).values_list("bug", "scenario", "variant", "since__build")
    starts = {(bug, scenario, variant): build for bug, scenario, variant, build in rows}
    ranks = _ranks(line, {*(each.run.build_id for each in failures), *starts.values()})
    found = set()
    for outcome in failures:
        run = outcome.run
        start = starts.get((outcome.bug_id, run.scenario_id, run.suite.variant if run.suite else ""))
        if start in ranks and ranks.get(run.build_id, -1) >= ranks[start]:
            found.add(run.pk)
    return found
