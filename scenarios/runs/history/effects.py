"""Where on the main line a sign-off takes effect. It has no query in it.

Shallow clones leave gaps in what is known of the line. The stretches between gaps are its segments, and only two
commits of one segment can be told apart as earlier and later.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

from scenarios.core.branches import MAIN, can_count_on
from scenarios.git.lines import Placement
from scenarios.runs.history.graph import History
from scenarios.runs.history.observations import Observation
from scenarios.runs.models.runs import Decision, SignOff


@dataclass
class Effect:
    """A sign-off that has taken effect, and where.

    `placement` is its own commit's, if the main line has that. After a squash merge it does not, so `passes` has, by
    variant and segment, the first commit to pass what was signed off. With neither, the Builds page gives the order.
    """

    signoff: SignOff
    placement: Placement | None = None
    passes: dict[tuple[str, int], Placement] = field(default_factory=dict)

    @property
    def starts(self) -> list[Placement]:
        return [*self.passes.values(), *filter(None, [self.placement])]

    def is_before(self, seen: Observation) -> bool:
        """Say whether it was already in effect at an observation's build."""
        if seen.placement is None or not self.starts:
            return seen.position > self.signoff.build.position
        segment = seen.placement.segment
        starts = filter(None, [self.placement, self.passes.get((seen.variant, segment))])
        return any(start.segment == segment and start.rank < seen.placement.rank for start in starts)

    def is_across_a_gap_from(self, seen: Observation) -> bool:
        if seen.placement is None or not self.starts:
            return False
        return all(start.segment != seen.placement.segment for start in self.starts)

    def is_later_than(self, other: "Effect") -> bool:
        build, other_build = self.signoff.build, other.signoff.build
        if self.starts and other.starts and (build.commit or other_build.commit):
            return min(self.starts) > min(other.starts)
        return build.position > other_build.position


def effect_of(signoff: SignOff, main: Sequence[Observation], history: History) -> Effect | None:
    """Return where a sign-off takes effect, or None while it waits for the main line, whose observations are `main`."""
    if signoff.verdict == Decision.FAILED:
        return _effect_of_a_failure(signoff, history)
    effect = Effect(signoff, passes=_first_passes(signoff, main, history))
    # What a trial ran need not be what its commit has.
    if not (signoff.suite and signoff.suite.is_trial):
        effect.placement = history.line(MAIN).placements.get(signoff.build.commit)
    return effect if effect.starts or _is_by_name_alone(signoff) else None


def _effect_of_a_failure(signoff: SignOff, history: History) -> Effect | None:
    """Say where a failed sign-off takes effect.

    That a branch had the bug says nothing of the main line, even once it is merged.
    """
    placement = history.line(MAIN).placement_of(signoff.build.commit)
    is_on_main = placement is not None and _was_sent_for_main(signoff)
    return Effect(signoff, placement) if is_on_main or _is_by_name_alone(signoff) else None


def _was_sent_for_main(signoff: SignOff) -> bool:
    suite = signoff.suite
    return suite is None or can_count_on(MAIN, suite.branch, suite.pr, suite.is_trial)


def _is_by_name_alone(signoff: SignOff) -> bool:
    """Say whether it is meant for the main line, and lacks the commit or the branch by which git could place it."""
    has_commit_and_branch = signoff.build.commit and signoff.suite and signoff.suite.branch
    return _was_sent_for_main(signoff) and not has_commit_and_branch


def _first_passes(signoff: SignOff, main: Sequence[Observation], history: History) -> dict[tuple[str, int], Placement]:
    """Return, by variant and segment, the first commit after the fix to pass what was signed off.

    Suppose that A passes, B breaks, and a branch from B is signed off. The pass at A says nothing of that fix.
    """
    if not main:
        return {}
    before_the_fix = _last_before_the_fix(signoff, main, history)
    signed_at = history.times.get(signoff.build.commit, 0)
    passes: dict[tuple[str, int], Placement] = {}
    for seen in main:
        assert seen.placement
        if seen.has_failed or (seen.scenario, seen.fingerprint) != (signoff.scenario_id, signoff.fingerprint):
            continue
        segment = seen.placement.segment
        if segment in before_the_fix:
            is_after_the_fix = seen.placement > before_the_fix[segment]
        else:
            # Across a gap only the clocks are left. They may hold a pass back, but never bring a failure in.
            is_after_the_fix = history.times.get(seen.commit, signed_at) >= signed_at
        if is_after_the_fix:
            passes.setdefault((seen.variant, segment), seen.placement)
    return passes


def _last_before_the_fix(signoff: SignOff, main: Sequence[Observation], history: History) -> dict[int, Placement]:
    """Return, by segment, the last commit of the main line that is known to come before the signed-off fix."""
    if signoff.build.commit and (forks := history.forks_of(signoff.build.commit, MAIN)):
        return forks
    # With no ancestry to go by, a sign-off answers the failures that were known when it was made.
    known = [seen.placement for seen in main if seen.placement and seen.has_failed and seen.created < signoff.created]
    return {placement.segment: placement for placement in known}


def grounds_of(
    signoff: SignOff, named: Sequence[Observation], main: Sequence[Observation], history: History
) -> set[int]:
    """Return the runs without which a sign-off would take effect, or be contradicted, somewhere else."""
    placements = set(_last_before_the_fix(signoff, main, history).values())
    runs = set()
    if effect := effect_of(signoff, main, history):
        placements.update(effect.passes.values())
        for observations in (main, named):
            failures = [seen.run for seen in observations if seen.has_failed and effect.is_before(seen)]
            runs.update(failures[:1])
    return runs | {seen.run for seen in main if seen.placement in placements}
