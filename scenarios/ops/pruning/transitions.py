"""Which builds mark a change in what a scenario, or the unit tests, said. It has no query in it."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping
from itertools import groupby
from typing import NamedTuple

from scenarios.core.branches import MAIN, can_count_on
from scenarios.git.lines import Placement

# By build, its place on each tracked line that it lies on.
Placements = Mapping[int, Mapping[str, Placement]]
# No branch can be called so.
_NAMED_BUILDS, _ELSEWHERE = "*named", "*elsewhere"
# The columns of a run that follow `result` in `RunResult`.
ORIGIN = (
    *("build", "build__position", "build__commit"),
    *("suite__branch", "suite__pr", "suite__variant", "suite__is_trial"),
)


class RunResult(NamedTuple):
    """A run, and where it comes from. Two runs say the same if their `result` is equal."""

    result: Hashable
    build: int
    position: int
    commit: str
    branch: str | None
    pr: int | None
    variant: str | None
    is_trial: bool | None


def turning_builds(runs: Iterable[RunResult], placements: Placements) -> set[int]:
    """Find the first and the last build of each stretch whose runs say the same. `runs` are in the order sent."""
    series: dict[tuple[str, str], dict[tuple[Placement, int], list[Hashable]]] = defaultdict(lambda: defaultdict(list))
    for run in runs:
        for track, placement in _tracks(run, placements):
            # A gap in the history ends a stretch too.
            series[track, run.variant or ""][placement, run.build].append((placement.segment, run.result))

    turning = set()
    for steps in series.values():
        for _, stretch in groupby(sorted(steps), key=steps.get):
            builds = [build for _, build in stretch]
            turning |= {builds[0], builds[-1]}
    return turning


def _tracks(run: RunResult, placements: Placements) -> Iterator[tuple[str, Placement]]:
    """Yield each history that a run is part of, with its place in that."""
    sent = run.branch or "", run.pr, bool(run.is_trial)
    lines = {line: placement for line, placement in placements.get(run.build, {}).items() if can_count_on(line, *sent)}
    if lines:
        yield from lines.items()
    elif not run.commit and can_count_on(MAIN, *sent):
        yield _NAMED_BUILDS, Placement(run.position, 0)
    else:
        yield _ELSEWHERE, Placement(run.position, 0)
