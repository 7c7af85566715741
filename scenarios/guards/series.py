"""The unit tests' results in the order of their builds, on the main line and on builds that name no commit."""

from collections.abc import Mapping, Sequence
from functools import cached_property, reduce
from itertools import accumulate, chain
from operator import or_
from typing import NamedTuple

from scenarios.core.branches import MAIN, can_count_on
from scenarios.guards.models import UnitRun
from scenarios.guards.results import Sent, read_runs, together
from scenarios.readers.unit_cases import State, worst
from scenarios.runs.history.order import in_order, main_ranks
from scenarios.verification.unit_results import Results, on_one_commit, overlap, without


class Step(NamedTuple):
    """All that one build has for one variant."""

    build: int
    position: int
    commit: str
    results: Results


class Series:
    """One variant's steps, the earliest first. `order` numbers the builds of all variants.

    Its questions take a set of tests, such as all that a guard's name fits. A set is an integer, so `|` is a union.
    """

    def __init__(self, steps: Sequence[Step], order: Mapping[int, int]) -> None:
        self.steps, self._order = steps, order
        self._current = steps[-1].results.present
        self._ever_run = reduce(or_, (step.results.present for step in steps))
        self._gone = without(self._ever_run, self._current)

    @cached_property
    def _last_results(self) -> Results:
        """Return each test's result on the latest build that had it."""
        found, not_found_yet = [], self._ever_run
        for step in reversed(self.steps):
            if overlap(step.results.present, not_found_yet):
                found.append(step.results.only(not_found_yet))
                not_found_yet = without(not_found_yet, step.results.present)
        return on_one_commit(found)

    @cached_property
    def _ever_failed(self) -> int:
        return reduce(or_, (step.results.failed for step in self.steps))

    def latest(self, tests: int) -> State | None:
        """Return the worst last result of a set of tests, or None if none ever ran.

        One that failed and was left out still fails.
        """
        tests = without(tests, self._replaced(tests))
        state = self._last_results.state_of(tests)
        if state and overlap(tests, self._gone):
            return worst([state, State.GONE])
        return state

    def _replaced(self, tests: int) -> int:
        """Return the tests that went before the newest of the set came, as when a test moves to another file."""
        current, gone = tests & self._current, tests & self._gone
        if not (current and gone):
            return 0
        arrival = self._first_step_with_all(current)
        run_since = reduce(or_, (step.results.present for step in self.steps[arrival:]))
        return without(gone, run_since)

    def _first_step_with_all(self, tests: int) -> int:
        """Return the index of the step by which each of these tests had run."""
        run_so_far = accumulate((step.results.present for step in self.steps), or_)
        return next(index for index, run in enumerate(run_so_far) if not without(tests, run))

    def last_failure(self, tests: int, since: int) -> Step | None:
        """Return the last step on which one of the tests failed, from the build `since` on.

        A time-out, another error or a flaky build is no such failure.
        """
        if since not in self._order or not overlap(tests, self._ever_failed):
            return None
        step = next(step for step in reversed(self.steps) if overlap(step.results.failed, tests))
        return step if self._order[step.build] >= self._order[since] else None


def main_series() -> dict[str, Series]:
    """Load the main line's series of each variant.

    It reads one narrow row for each import that the main line has had.
    """
    # Pull requests may far outnumber the main line's builds, so the database leaves them out.
    runs = UnitRun.objects.official().exclude(suite__pr__gt=0)
    grouped: dict[str, dict[int, list[Sent]]] = {}
    for run in read_runs(runs):
        if can_count_on(MAIN, run.branch, run.pr, run.is_trial):
            grouped.setdefault(run.variant, {}).setdefault(run.build, []).append(run)
    if not grouped:
        return {}

    ranks, steps = main_ranks(), {}
    for variant in sorted(grouped):
        own = [
            Step(build, sent[0].position, sent[0].commit, together(sent)) for build, sent in grouped[variant].items()
        ]
        steps[variant] = in_order(own, ranks)
    order = {step.build: index for index, step in enumerate(in_order(list(chain(*steps.values())), ranks))}
    return {variant: Series(own, order) for variant, own in steps.items() if own}
