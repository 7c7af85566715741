"""Runs without their results, the one that stands for several, and where a scenario began to fail."""

from collections.abc import Callable, Collection, Hashable, Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple, TypeVar

from django.db.models import QuerySet
from django.urls import reverse

from scenarios.core.models.quick import unconverted
from scenarios.runs.freshness import counted_run, outdated_among
from scenarios.runs.models.runs import Run
from scenarios.verification.results import Verdict

Key = TypeVar("Key", bound=Hashable)

FLAKY, OUTDATED, KNOWN_OPEN, REGRESSED = "flaky", "outdated", "known open", "regressed"


class RunSummary(NamedTuple):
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


class CountedRun(NamedTuple):
    """The run that stands for a scenario, and the `label` for it: its verdict, or why that says nothing."""

    summary: RunSummary
    label: str

    @property
    def has_failed(self) -> bool:
        return self.label == Verdict.FAILED and not self.summary.expect_fail


def read_summaries(runs: QuerySet[Run]) -> list[RunSummary]:
    keys = ("pk", "scenario", "build", "suite", "version", "verdict")
    # Django's conversion of thousands of dates and booleans would take longer than the rest of the page.
    facts = [unconverted(name) for name in ("known_open", "expect_fail", "flaky", "judged")]
    return [RunSummary(*row) for row in runs.filter(withdrawn=False).values_list(*keys, *facts)]


def run_addresses() -> Callable[[int], str]:
    """Return a quick maker of runs' addresses, for hundreds of links, each of which `reverse` would work out anew."""
    start = reverse("run", args=[0]).removesuffix("0/")
    return lambda pk: f"{start}{pk}/"


def entries_of(
    summaries: Collection[RunSummary], key: Callable[[RunSummary], Key], named: Collection[int]
) -> dict[Key, CountedRun]:
    """Group runs by `key`, and pick the one that counts in each group.

    `named` are the builds that name no commit. Only their runs go out of date: a commit has its own files.
    """
    outdated = outdated_among({summary.version for summary in summaries if summary.build in named})
    groups: dict[Key, list[RunSummary]] = {}
    for summary in summaries:
        groups.setdefault(key(summary), []).append(summary)
    entries = {}
    for each, group in groups.items():
        if group[0].build in named:
            entries[each] = _entry(group, outdated)
        else:
            entries[each] = _entry(group, outdated=())
    return entries


def _entry(summaries: list[RunSummary], outdated: Collection[int]) -> CountedRun:
    current = summaries
    if outdated:
        current = [summary for summary in summaries if summary.version not in outdated]
    if not current:
        return CountedRun(counted_run(summaries), OUTDATED)
    summary = current[0]
    if len(current) > 1:  # Seldom so, and a page has thousands of these.
        summary = counted_run(current)
    return CountedRun(summary, word_for(summary.verdict, summary.known_open, summary.flaky))


def word_for(verdict: str, known_open: bool, flaky: bool) -> str:
    if flaky:
        return FLAKY
    return KNOWN_OPEN if known_open and verdict == Verdict.PASSED else verdict


@dataclass
class Trend:
    """How a scenario has fared over time.

    `onset` is the last run to fail after a pass, and `since` the build from which it has failed to the end. It
    `starts_failing` if the first thing known of it is a failure, and `has_always_failed` if nothing else followed.
    """

    onset: int | None = None
    since: int | None = None
    starts_failing: bool = False
    has_always_failed: bool = False


def trend_of(history: Iterable[tuple[CountedRun, int]]) -> Trend:
    """Work out a scenario's trend.

    `history` is oldest first, each with its segment. Across two segments, nobody knows which came first.
    """
    trend, previous, previous_segment = Trend(), None, 0
    for entry, segment in history:
        if entry.summary.expect_fail or entry.label in (OUTDATED, FLAKY, Verdict.NOT_VERIFIED):
            continue
        if not entry.has_failed:
            trend.since, trend.has_always_failed = None, False
        elif previous != Verdict.FAILED:
            trend.since = entry.summary.build
            if previous is None:
                trend.starts_failing = trend.has_always_failed = True
            elif previous == Verdict.PASSED and segment == previous_segment:
                trend.onset = entry.summary.pk
        previous, previous_segment = entry.label, segment
    return trend
