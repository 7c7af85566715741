"""Runs without their results, the one that stands for several, and where a scenario began to fail."""

from collections.abc import Callable, Collection, Hashable, Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple, TypeVar

from django.db.models import QuerySet

from scenarios.core.models.quick import path_of, unconverted
from scenarios.runs.freshness import outdated_among, standing_run
from scenarios.runs.models.runs import Run
from scenarios.verification.results import Verdict

Key = TypeVar("Key", bound=Hashable)

FLAKY, OUTDATED, KNOWN_OPEN, REGRESSED = "flaky", "outdated", "known open", "regressed"


class Mark(NamedTuple):
    """What a list needs of a run. All but its own facts are keys."""

    pk: int
    scenario: int
    build: int
    suite: int | None
    version: int
    verdict: str
    known_open: bool
    expect_fail: bool
    flaky: bool
    judged: datetime


class StandingMark(NamedTuple):
    """The run that stands for a scenario, and the `word` for it: its verdict, or why that says nothing."""

    mark: Mark
    word: str

    @property
    def has_failed(self) -> bool:
        return self.word == Verdict.FAILED and not self.mark.expect_fail


def read_marks(runs: QuerySet[Run]) -> list[Mark]:
    keys = ("pk", "scenario", "build", "suite", "version", "verdict")
    # Django's conversion of thousands of dates and booleans would take longer than the rest of the page.
    facts = [unconverted(name) for name in ("known_open", "expect_fail", "flaky", "judged")]
    return [Mark(*row) for row in runs.filter(withdrawn=False).values_list(*keys, *facts)]


def run_addresses() -> Callable[[int], str]:
    """For hundreds of links, each of which `reverse` would work out anew."""
    start = path_of("run", 0).removesuffix("0/")
    return lambda pk: f"{start}{pk}/"


def entries_of(marks: Collection[Mark], key: Callable[[Mark], Key], named: Collection[int]) -> dict[Key, StandingMark]:
    """`named` are the builds that name no commit. Only their runs go out of date: a commit has its own files."""
    outdated = outdated_among({mark.version for mark in marks if mark.build in named})
    groups: dict[Key, list[Mark]] = {}
    for mark in marks:
        groups.setdefault(key(mark), []).append(mark)
    entries = {}
    for each, group in groups.items():
        if group[0].build in named:
            entries[each] = _entry(group, outdated)
        else:
            entries[each] = _entry(group, outdated=())
    return entries


def _entry(marks: list[Mark], outdated: Collection[int]) -> StandingMark:
    current = marks
    if outdated:
        current = [mark for mark in marks if mark.version not in outdated]
    if not current:
        return StandingMark(standing_run(marks), OUTDATED)
    mark = current[0]
    if len(current) > 1:  # Seldom so, and a page has thousands of these.
        mark = standing_run(current)
    if mark.flaky:
        return StandingMark(mark, FLAKY)
    if mark.known_open and mark.verdict == Verdict.PASSED:
        return StandingMark(mark, KNOWN_OPEN)
    return StandingMark(mark, mark.verdict)


@dataclass
class Trend:
    """`onset` is the last run to fail after a pass, and `since` the build from which it has failed to the end.

    It `starts_failing` if the first thing known of it is a failure, and `has_always_failed` if nothing else followed.
    """

    onset: int | None = None
    since: int | None = None
    starts_failing: bool = False
    has_always_failed: bool = False


def trend_of(history: Iterable[tuple[StandingMark, int]]) -> Trend:
    """`history` is oldest first, each with its segment. Across two segments, nobody knows which came first."""
    trend, previous, previous_segment = Trend(), None, 0
    for entry, segment in history:
        if entry.mark.expect_fail or entry.word in (OUTDATED, FLAKY, Verdict.NOT_VERIFIED):
            continue
        if not entry.has_failed:
            trend.since, trend.has_always_failed = None, False
        elif previous != Verdict.FAILED:
            trend.since = entry.mark.build
            if previous is None:
                trend.starts_failing = trend.has_always_failed = True
            elif previous == Verdict.PASSED and segment == previous_segment:
                trend.onset = entry.mark.pk
        previous, previous_segment = entry.word, segment
    return trend
