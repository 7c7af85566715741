"""What runs have said of a bug, in the order of their builds."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from scenarios.bugs.models import Bug
from scenarios.core.branches import MAIN, can_count_on
from scenarios.git.lines import Placement
from scenarios.runs.history.graph import History
from scenarios.runs.models.runs import Outcome
from scenarios.verification.results import Verdict

FLAKY = "flaky"


class Observation(NamedTuple):
    """A run that passed or failed a bug. It has a `placement` once it has been placed on a line."""

    run: int
    scenario: int
    verdict: str
    fingerprint: str
    is_before: bool
    is_current: bool
    created: datetime
    judged: datetime
    build: int
    position: int
    commit: str
    branch: str
    pr: int
    variant: str
    is_trial: bool
    placement: Placement | None = None

    @property
    def has_failed(self) -> bool:
        return self.verdict == Verdict.FAILED


_COLUMNS = (
    *("run", "run__scenario", "verdict", "fingerprint", "run__expect_fail"),
    *("run__version__number", "run__scenario__version_number", "run__created", "run__judged"),
    *("run__build", "run__build__position", "run__build__commit"),
    *("run__suite__branch", "run__suite__pr", "run__suite__variant", "run__suite__is_trial"),
)


class Observed(NamedTuple):
    """What runs have said of a bug, the earliest judged first. A run that is withdrawn says nothing.

    `undecided` has those that were not verified, and then those that are `FLAKY`.
    """

    decided: list[Observation]
    undecided: list[Observation]


def observed(bugs: Sequence[Bug]) -> dict[int, Observed]:
    """Read the whole histories of a few bugs, by their keys."""
    found = {bug.pk: Observed([], []) for bug in bugs}
    outcomes = Outcome.objects.filter(bug__in=list(found), run__withdrawn=False).order_by("run__judged", "run")
    for row in outcomes.values_list("bug", "run__flaky", *_COLUMNS):
        bug, is_flaky, run, scenario, verdict, judged_by, is_before, version, current, *middle = row[:-4]
        branch, pr, variant, is_trial = row[-4:]
        if is_flaky and verdict != Verdict.NOT_VERIFIED:
            verdict = FLAKY
        said = (run, scenario, verdict, judged_by, is_before, version == current)
        seen = Observation._make((*said, *middle, branch or "", pr or 0, variant or "", bool(is_trial), None))
        (found[bug].undecided if verdict in (FLAKY, Verdict.NOT_VERIFIED) else found[bug].decided).append(seen)
    for each in found.values():
        each.undecided.sort(key=lambda seen: seen.verdict == FLAKY)
    return found


def on_named_builds(observations: Sequence[Observation]) -> list[Observation]:
    """List the last result of each scenario on each build that names no commit, earliest build first."""
    latest: dict[tuple[int, int, str], Observation] = {}
    for seen in observations:
        if seen.commit or not can_count_on(MAIN, seen.branch, seen.pr, seen.is_trial):
            continue
        place = seen.position, seen.scenario, seen.variant
        if not seen.is_before:
            latest[place] = seen
        elif seen.has_failed and place in latest and latest[place].has_failed:
            del latest[place]  # It has been sent again as an old build. A "before" itself says nothing.
    return sorted(latest.values(), key=lambda seen: (seen.position, seen.judged))


def on_line(observations: Sequence[Observation], history: History, key: str) -> list[Observation]:
    """List the last result of each scenario and variant on each of a line's commits, earliest commit first."""
    if not any(seen.commit for seen in observations):
        return []
    line = history.line(key)
    counts: dict[tuple[str, int, bool], bool] = {}
    latest: dict[tuple[Placement, int, str], Observation] = {}
    for seen in observations:
        sent = seen.branch, seen.pr, seen.is_trial
        if sent not in counts:
            counts[sent] = can_count_on(key, *sent)
        placement = line.placement_of(seen.commit)
        if placement and counts[sent] and not seen.is_before:
            latest[placement, seen.scenario, seen.variant] = seen._replace(placement=placement)
    return [latest[place] for place in sorted(latest)]


def by_series(observations: Sequence[Observation]) -> dict[tuple[int, str], list[Observation]]:
    """Group observations by scenario and variant, each of which has a history of its own."""
    series: dict[tuple[int, str], list[Observation]] = {}
    for seen in observations:
        series.setdefault((seen.scenario, seen.variant), []).append(seen)
    return series


def last_turn(series: Sequence[Observation]) -> tuple[Observation | None, Observation]:
    """The last observation to say otherwise than the latest does, if any, and the one that follows it."""
    start = len(series) - 1
    while start and series[start - 1].verdict == series[-1].verdict:
        start -= 1
    if start == 0:
        return None, series[0]
    return series[start - 1], series[start]
