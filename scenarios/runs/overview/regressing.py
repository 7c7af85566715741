"""Which failures are those of a bug that has come back."""

from collections.abc import Collection
from typing import NamedTuple

from scenarios.bugs.models import Bug
from scenarios.core.branches import MAIN, can_count_on
from scenarios.runs.models.history import BranchState, Place, Regression
from scenarios.runs.models.runs import Outcome, Run
from scenarios.runs.verification_state import regression_of
from scenarios.verification.results import Verdict


class _Failure(NamedTuple):
    """A failure of one bug in one run. The last four are None for a run with no suite."""

    run: int
    bug: int
    verification: str
    scenario: int
    build: int
    commit: str
    position: int
    variant: str | None
    branch: str | None
    pr: int | None
    is_trial: bool | None


_COLUMNS = (
    *("run", "bug", "bug__verification", "run__scenario", "run__build", "run__build__commit", "run__build__position"),
    *("run__suite__variant", "run__suite__branch", "run__suite__pr", "run__suite__is_trial"),
)


def _failures(runs: Collection[int], line: str) -> list[_Failure]:
    """The bugs that these runs fail, where a run speaks for the line."""
    if not runs:
        return []
    outcomes = Outcome.objects.filter(
        verdict=Verdict.FAILED, run__in=Run.objects.official().filter(pk__in=runs, flaky=False)
    )
    failures = map(_Failure._make, outcomes.values_list(*_COLUMNS))
    return [each for each in failures if can_count_on(line, each.branch or "", each.pr, bool(each.is_trial))]


def _ranks(line: str, builds: Collection[int]) -> dict[int, int]:
    return dict(Place.objects.filter(line=line, build__in=builds).values_list("build", "rank"))


def _starts(bugs: set[int]) -> dict[int, tuple[int, int]]:
    """The key and position of the build on which each of these regressed bugs came back."""
    rows = Regression.objects.filter(bug__in=bugs, build__isnull=False).values_list("bug", "build", "build__position")
    starts = {bug: (build, position) for bug, build, position in rows}
    # One that regressed under release 1.0.0 has no such row yet.
    for bug in Bug.objects.in_bulk(bugs - starts.keys()).values():
        if (start := regression_of(bug)) and start.build:
            starts[bug.pk] = start.build.pk, start.build.position
    return starts


def regressed_on_main(runs: Collection[int]) -> set[tuple[int, int]]:
    """Pair each run with each regressed bug that it fails, from the build on which that came back."""
    failures = [each for each in _failures(runs, MAIN) if each.verification == Bug.Verification.REGRESSED]
    if not failures:
        return set()
    starts = _starts({failure.bug for failure in failures})
    ranks = _ranks(MAIN, {*(failure.build for failure in failures), *(build for build, _ in starts.values())})
    found = set()
    for failure in failures:
        if failure.bug not in starts or (failure.commit and failure.build not in ranks):
            continue
        start, start_position = starts[failure.bug]
        if failure.build in ranks and start in ranks:
            is_since = ranks[failure.build] >= ranks[start]
        else:
            is_since = failure.position >= start_position
        if is_since:
            found.add((failure.run, failure.bug))
    return found


def regressing_runs(runs: Collection[int], line: str = MAIN) -> set[int]:
    """Pick the runs that show a regression on a line.

    On another line than the main one, a bug has regressed if it had passed there.
    """
    if line == MAIN:
        return {run for run, _ in regressed_on_main(runs)}
    failures = _failures(runs, line)
    states = BranchState.objects.filter(bug__in={each.bug for each in failures}, line=line, verdict=Verdict.FAILED)
    rows = states.filter(is_ordered=True).exclude(before=None).values_list("bug", "scenario", "variant", "since__build")
    starts = {(bug, scenario, variant): build for bug, scenario, variant, build in rows}
    ranks = _ranks(line, {*(failure.build for failure in failures), *starts.values()})
    found = set()
    for failure in failures:
        start = starts.get((failure.bug, failure.scenario, failure.variant or ""))
        if start in ranks and ranks.get(failure.build, -1) >= ranks[start]:
            found.add(failure.run)
    return found
