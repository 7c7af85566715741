"""A bug's verification, from its sign-offs and its runs. It has no query in it.

1. Each sign-off takes effect somewhere on the main line, or waits (effects.py).
2. Of those in effect, the latest rules.
3. A failure after the latest "verified" is a regression.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

from scenarios.runs.history.effects import Effect, effect_of
from scenarios.runs.history.graph import History
from scenarios.runs.history.observations import Observation, by_series, last_turn
from scenarios.runs.history.order import in_order
from scenarios.runs.models.runs import Decision, SignOff


@dataclass
class FoundRegression:
    """A regression: the bug came back on `build`, after `last_good`, and has passed again since `mended`.

    `first` is the first failure. It is None where only a failed sign-off tells.
    """

    build: int
    first: Observation | None = None
    run: int | None = None
    last_good: int | None = None
    mended: Observation | None = None


@dataclass
class VerificationState:
    """A bug's verification, with what it rests on.

    `pending` are the sign-offs that wait for the main line. `unordered` is a failure that a gap in the history keeps
    from being placed before or after the sign-off.
    """

    verification: str = "unverified"
    ruling: Effect | None = None
    pending: list[SignOff] = field(default_factory=list)
    regression: FoundRegression | None = None
    unordered: Observation | None = None


def verification_state_of(
    signoffs: Sequence[SignOff], named: Sequence[Observation], main: Sequence[Observation], history: History
) -> VerificationState:
    """Work out a bug's verification.

    `signoffs` are in the order made. `main` has what was seen on the main line, and `named` on builds that are only
    names, each with the earliest first.
    """
    state, effects = VerificationState(), []
    for signoff in signoffs:
        if effect := effect_of(signoff, main, history):
            effects.append(effect)
        else:
            state.pending.append(signoff)
    state.ruling = ruling = ruling_of(effects)
    if ruling is None:
        return state

    verified = ruling_of([effect for effect in effects if effect.signoff.verdict == Decision.VERIFIED])
    if verified and (verified is ruling or ruling.is_later_than(verified)):
        state.regression = _regression_after(verified, effects, named, main)
    if state.regression:
        state.verification = "regressed"
        return state

    state.verification = "stale" if ruling.signoff.stale else ruling.signoff.verdict
    if verified is ruling:
        unordered = (seen for seen in reversed(main) if seen.has_failed and ruling.is_across_a_gap_from(seen))
        state.unordered = next(unordered, None)
    return state


def ruling_of(effects: Sequence[Effect]) -> Effect | None:
    """Return the sign-off on the latest build, and of several there the last to be made."""
    # One that says "this old build had the bug" rules only if there is no other.
    effects = [effect for effect in effects if not effect.signoff.old_build] or effects
    # A stale one gives way to any that was made after it.
    candidates = [effect for effect in effects if not effect.signoff.stale or effect is effects[-1]]
    ruling = None
    for effect in candidates:
        if ruling is None or not ruling.is_later_than(effect):
            ruling = effect
    return ruling


def _regression_after(
    verified: Effect, effects: Sequence[Effect], named: Sequence[Observation], main: Sequence[Observation]
) -> FoundRegression | None:
    """Return the earliest sign that the bug came back: a failure on a commit, one on a name, or a failed sign-off."""
    by_position: list[tuple[int, FoundRegression]] = []
    on_a_commit, on_a_name = _first_failure(verified, main), _first_failure(verified, named)
    if on_a_commit:
        by_position.append((on_a_commit.position, _regression_at(on_a_commit, verified, main)))
    if on_a_name:
        ranks = {seen.build: seen.placement.rank for seen in main if seen.placement}
        by_position.append((on_a_name.position, _regression_at(on_a_name, verified, in_order([*named, *main], ranks))))
    for effect in effects:
        signoff = effect.signoff
        has_failed_since = (
            signoff.verdict == Decision.FAILED and not signoff.old_build and effect.is_later_than(verified)
        )
        # Among commits, the runs tell better than a sign-off where it began.
        if has_failed_since and not (on_a_commit and effect.placement):
            by_position.append((signoff.build.position, FoundRegression(signoff.build_id, run=signoff.run_id)))
    return min(by_position, key=lambda each: each[0])[1] if by_position else None


def _first_failure(verified: Effect, observations: Sequence[Observation]) -> Observation | None:
    return next((seen for seen in observations if seen.has_failed and verified.is_before(seen)), None)


def _regression_at(first: Observation, verified: Effect, observations: Sequence[Observation]) -> FoundRegression:
    all_series = by_series(observations)
    own = all_series[first.scenario, first.variant]
    passes_before = [seen.build for seen in own[: own.index(first)] if not seen.has_failed]
    last_good = passes_before[-1] if passes_before else verified.signoff.build_id

    # It is mended once every scenario and variant that failed after the sign-off passes again.
    fallen = [series for series in all_series.values() if _first_failure(verified, series)]
    mended = None
    if not any(series[-1].has_failed for series in fallen):
        mended = max((last_turn(series)[1] for series in fallen), key=observations.index)
    return FoundRegression(first.build, first, first.run, last_good, mended)
