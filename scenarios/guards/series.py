"""The unit tests' results in the order of their builds, on the main line and on builds that name no commit."""

from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate
from operator import or_
from typing import NamedTuple

from django.db.models import Q

from scenarios.core.branches import MAIN, can_count_on
from scenarios.guards.results import Sent, counting_runs, read_runs, together
from scenarios.readers.unit_cases import State, worst
from scenarios.runs.history.order import in_order, main_ranks
from scenarios.verification.unit_results import Results, on_one_commit


class Step(NamedTuple):
    """All that one build has for one variant."""

    build: int
    position: int
    commit: str
    results: Results


class Series:
    """One variant's steps, the earliest first. Its questions take a set of tests, such as all that a name fits."""

    def __init__(self, steps: Sequence[Step]) -> None:
        self.steps = steps
        self._present = [step.results.present for step in steps]
        self._seen_by: list[int] = list(accumulate(self._present, or_))
        self._gone = self._seen_by[-1] & ~self._present[-1]

    @cached_property
    def _last_words(self) -> Results:
        words, awaited = [], self._seen_by[-1]
        for step, present in zip(reversed(self.steps), reversed(self._present), strict=True):
            if present & awaited:
                words.append(step.results.only(awaited))
                awaited &= ~present
        return on_one_commit(words)

    @cached_property
    def _ever_failed(self) -> int:
        failed = 0
        for step in self.steps:
            failed |= step.results.failed
        return failed

    def latest(self, tests: int) -> State | None:
        """None if none of them ever ran. One that failed and was then left out still fails."""
        tests &= ~self._replaced(tests)
        state = self._last_words.state_of(tests)
        if state and tests & self._gone:
            return worst([state, State.GONE])
        return state

    def gone(self, tests: int) -> int:
        return tests & self._gone & ~self._replaced(tests)

    def _replaced(self, tests: int) -> int:
        """Those that are gone, where another of the set has come since: a test that was moved, or its parameter."""
        here = tests & self._present[-1]
        if not (here and tests & self._gone):
            return 0
        # What the newest of them found when it came, and has not been seen since.
        seen_since = 0
        for present, seen_before in zip(reversed(self._present), reversed([0, *self._seen_by[:-1]]), strict=True):
            seen_since |= present
            if here & ~seen_before:
                break
        return tests & self._gone & ~seen_since

    def has_failed(self, tests: int) -> bool:
        """A time-out, another error or a flaky build is no such failure."""
        return bool(tests & self._ever_failed)

    def last_failure(self, tests: int) -> Step | None:
        return next((step for step in reversed(self.steps) if step.results.failed & tests), None)


def main_series() -> dict[str, Series]:
    """By variant. It reads one narrow row for each import that the main line has had."""
    # Pull requests may far outnumber the main line's builds, so the database leaves them out.
    runs = counting_runs().filter(Q(suite=None) | Q(suite__pr=0, suite__is_trial=False))
    grouped: dict[str, dict[int, list[Sent]]] = {}
    for run in read_runs(runs):
        if can_count_on(MAIN, run.branch, run.pr, run.is_trial):
            grouped.setdefault(run.variant, {}).setdefault(run.build, []).append(run)
    if not grouped:
        return {}

    ranks, series = main_ranks(), {}
    for variant in sorted(grouped):
        steps = [Step(build, own[0].position, own[0].commit, together(own)) for build, own in grouped[variant].items()]
        if ordered := in_order(steps, ranks):
            series[variant] = Series(ordered)
    return series
