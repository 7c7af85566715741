"""What runs have said of a bug, in the order of their builds."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from django.db.models import Q, QuerySet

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


def observations_of(bug: Bug) -> list[Observation]:
    """Earliest judged first. A run that is flaky or withdrawn says nothing."""
    outcomes = Outcome.objects.filter(bug=bug, run__flaky=False, run__withdrawn=False)
    return _read(outcomes.exclude(verdict=Verdict.NOT_VERIFIED))


def undecided_of(bug: Bug) -> list[Observation]:
    """The runs that neither passed nor failed it, but for withdrawn ones. Those that are `FLAKY` come last."""
    outcomes = Outcome.objects.filter(Q(verdict=Verdict.NOT_VERIFIED) | Q(run__flaky=True), bug=bug)
    observations = _read(outcomes.filter(run__withdrawn=False))
    unverified = [seen for seen in observations if seen.verdict == Verdict.NOT_VERIFIED]
    return unverified + [seen._replace(verdict=FLAKY) for seen in observations if seen.verdict != Verdict.NOT_VERIFIED]


def _read(outcomes: QuerySet[Outcome]) -> list[Observation]:
    rows = outcomes.order_by("run__judged", "run").values_list(*_COLUMNS)
    observations = []
    for run, scenario, verdict, judged_by, is_before, version, current, *middle, branch, pr, variant, trial in rows:
        sent = (branch or "", pr or 0, variant or "", bool(trial))
        observations.append(
            Observation._make((run, scenario, verdict, judged_by, is_before, version == current, *middle, *sent, None))
        )
    return observations


def on_named_builds(observations: Sequence[Observation]) -> list[Observation]:
    """The last word of each scenario on each build that names no commit, earliest build first."""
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
    """The last word of each scenario and variant on each of a line's commits, earliest commit first."""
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
    """Each scenario and variant has a history of its own."""
    series: dict[tuple[int, str], list[Observation]] = {}
    for seen in observations:
        series.setdefault((seen.scenario, seen.variant), []).append(seen)
    return series


def last_turn(series: Sequence[Observation]) -> tuple[Observation | None, Observation]:
    """The last sighting to say otherwise than the latest does, if any, and the one that follows it."""
    start = len(series) - 1
    while start and series[start - 1].verdict == series[-1].verdict:
        start -= 1
    if start == 0:
        return None, series[0]
    return series[start - 1], series[start]
