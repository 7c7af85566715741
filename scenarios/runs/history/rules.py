"""Which sign-off rules, and whether the bug has come back since. The whole policy, with no query in it."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from scenarios.core.branches import MAIN, can_count_on
from scenarios.git.lines import Placement
from scenarios.runs.history.graph import History
from scenarios.runs.history.observations import Observation, by_series, last_turn
from scenarios.runs.models.runs import Build, Decision, SignOff


@dataclass
class Effect:
    """A sign-off that has taken effect, and where on the main line.

    `placement` is its own commit's, if the main line has it. `passes` has, by variant and segment, the first commit
    to pass by the same fingerprint. With neither, it goes by the order of the Builds page.
    """

    signoff: SignOff
    placement: Placement | None = None
    passes: dict[tuple[str, int], Placement] = field(default_factory=dict)

    @property
    def start(self) -> Placement | None:
        return min([*self.passes.values(), *filter(None, [self.placement])], default=None)

    def is_before(self, seen: Observation) -> bool:
        """Whether it was in effect at the build of a sighting."""
        if seen.placement is None or self.start is None:
            return seen.position > self.signoff.build.position
        starts = (self.placement, self.passes.get((seen.variant, seen.placement.segment)))
        return any(start and start.segment == seen.placement.segment and start < seen.placement for start in starts)

    def cannot_place(self, seen: Observation) -> bool:
        """Whether a gap in the history hides if a sighting is earlier or later."""
        segments = {placement.segment for placement in [*self.passes.values(), *filter(None, [self.placement])]}
        return seen.placement is not None and bool(segments) and seen.placement.segment not in segments

    def is_later_than(self, other: "Effect") -> bool:
        one, another = self.signoff.build, other.signoff.build
        if self.start and other.start and (one.commit or another.commit):
            return self.start > other.start
        return one.position > another.position


@dataclass
class FoundRegression:
    """`first` is the first failure. It is None where only a failed sign-off tells, which then names the `build`."""

    build: int
    first: Observation | None = None
    run: int | None = None
    last_good: int | None = None
    mended: Observation | None = None


@dataclass
class VerificationState:
    """`pending` are the sign-offs from other branches that the main line has not taken up yet."""

    verification: str = "unverified"
    ruling: Effect | None = None
    pending: list[SignOff] = field(default_factory=list)
    regression: FoundRegression | None = None
    unordered: Observation | None = None


def verification_state_of(
    signoffs: Sequence[SignOff], named: Sequence[Observation], main: Sequence[Observation], history: History
) -> VerificationState:
    """`signoffs` are in the order made. `named` are the sightings on builds that name no commit."""
    state, effects = VerificationState(), []
    for signoff in signoffs:
        effect = effect_of(signoff, main, history)
        if effect:
            effects.append(effect)
        else:
            state.pending.append(signoff)
    state.ruling = last = ruling_of(effects)
    if last is None:
        return state

    verified = ruling_of([each for each in effects if each.signoff.verdict == Decision.VERIFIED])
    if verified and (verified is last or last.is_later_than(verified)):
        state.regression = _regression(verified, effects, named, main)
    if state.regression:
        state.verification = "regressed"
    elif last.signoff.stale:
        state.verification = "stale"
    else:
        state.verification = last.signoff.verdict
    if verified is last and not state.regression:
        unplaced_failures = (seen for seen in reversed(main) if seen.has_failed and last.cannot_place(seen))
        state.unordered = next(unplaced_failures, None)
    return state


def ruling_of(effects: Sequence[Effect]) -> Effect | None:
    """The one on the latest build. A stale one gives way to any made after it, and one on an old build to any."""
    effects = [each for each in effects if not each.signoff.old_build] or effects
    ruling = None
    for effect in effects:
        is_superseded = effect.signoff.stale and effect is not effects[-1]
        if not is_superseded and not (ruling and ruling.is_later_than(effect)):
            ruling = effect
    return ruling


def effect_of(signoff: SignOff, main: Sequence[Observation], history: History) -> Effect | None:
    """None until the main line contains its build, or passes by the same fingerprint."""
    build, suite = signoff.build, signoff.suite
    is_trial = suite is not None and suite.is_trial
    is_for_main = suite is None or can_count_on(MAIN, suite.branch, suite.pr, suite.is_trial)
    if signoff.verdict == Decision.FAILED:
        # That a branch had the bug says nothing of the main line, even once it is merged.
        placement = None
        if build.commit:
            placement = history.line(MAIN).placement_of(build.commit)
        is_lost = placement is None and suite is not None and bool(suite.branch and build.commit)
        if is_lost or not is_for_main:
            return None
        return Effect(signoff, placement)

    effect = Effect(signoff, passes=_first_passes(signoff, main, history))
    if build.commit and not is_trial:
        effect.placement = history.line(MAIN).placements.get(build.commit)
    is_on_no_branch = is_for_main and not (build.commit and suite and suite.branch)
    if effect.start or is_on_no_branch:
        return effect
    return None


def grounds_of(
    signoff: SignOff, named: Sequence[Observation], main: Sequence[Observation], history: History
) -> set[int]:
    """The runs without which a sign-off would take effect, or be contradicted, somewhere else."""
    placements = set(_floors(signoff, main, history).values())
    runs = set()
    effect = effect_of(signoff, main, history)
    if effect:
        placements.update(effect.passes.values())
        for observations in (main, named):
            failures = [seen.run for seen in observations if seen.has_failed and effect.is_before(seen)]
            runs.update(failures[:1])
    return runs | {seen.run for seen in main if seen.placement in placements}


def _first_passes(signoff: SignOff, main: Sequence[Observation], history: History) -> dict[tuple[str, int], Placement]:
    """A pass from before the bug came in proves nothing of its fix, so those that are surely earlier are left out."""
    if not main:
        return {}
    floors = _floors(signoff, main, history)
    signed_at = history.times.get(signoff.build.commit, 0)
    passes: dict[tuple[str, int], Placement] = {}
    for seen in main:
        assert seen.placement
        if seen.has_failed or seen.fingerprint != signoff.fingerprint or seen.scenario != signoff.scenario_id:
            continue
        floor = floors.get(seen.placement.segment)
        if floor:
            is_earlier = seen.placement <= floor
        else:
            # Across a gap only the clocks are left, and they may hold a pass back but never bring a failure in.
            is_earlier = history.times.get(seen.commit, signed_at) < signed_at
        if not is_earlier:
            passes.setdefault((seen.variant, seen.placement.segment), seen.placement)
    return passes


def _floors(signoff: SignOff, main: Sequence[Observation], history: History) -> dict[int, Placement]:
    """By segment, the last commit that is known to come before the fix that was signed off."""
    build: Build = signoff.build
    if build.commit:
        forks = history.forks_of(build.commit, MAIN)
        if forks:
            return forks
    # With no ancestry to go by, a sign-off answers the failures that were known when it was made.
    known = [seen.placement for seen in main if seen.placement and seen.has_failed and seen.created < signoff.created]
    return {placement.segment: placement for placement in known}


def _regression(
    verified: Effect, effects: Sequence[Effect], named: Sequence[Observation], main: Sequence[Observation]
) -> FoundRegression | None:
    found = []
    for observations in (main, named):
        first = next((seen for seen in observations if seen.has_failed and verified.is_before(seen)), None)
        if first:
            found.append((first.position, _regression_at(first, verified, observations)))
    for effect in effects:
        signoff = effect.signoff
        if signoff.verdict == Decision.FAILED and not signoff.old_build and effect.is_later_than(verified):
            is_known = any(each.first and each.first.placement and effect.placement for _, each in found)
            if not is_known:
                found.append((signoff.build.position, FoundRegression(signoff.build_id, run=signoff.run_id)))
    if not found:
        return None
    _, earliest = min(found, key=lambda each: each[0])
    return earliest


def _regression_at(first: Observation, verified: Effect, observations: Sequence[Observation]) -> FoundRegression:
    regression = FoundRegression(first.build, first, first.run, verified.signoff.build_id)
    all_series = by_series(observations)
    for seen in all_series[first.scenario, first.variant]:
        if seen is first:
            break
        if not seen.has_failed:
            regression.last_good = seen.build

    fallen = []
    for series in all_series.values():
        if any(seen.has_failed and verified.is_before(seen) for seen in series):
            fallen.append(series)
    if not any(series[-1].has_failed for series in fallen):
        regression.mended = max((last_turn(series)[1] for series in fallen), key=observations.index)
    return regression
