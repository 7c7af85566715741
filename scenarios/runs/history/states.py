"""Keeping what is derived from a bug's history, so that pages need not read it."""

from collections.abc import Sequence

from scenarios.bugs.models import Bug
from scenarios.runs.history.graph import History
from scenarios.runs.history.observations import Observation, by_series, last_turn, on_line
from scenarios.runs.history.rules import VerificationState
from scenarios.runs.models.history import BranchState, Regression
from scenarios.runs.models.runs import SignOff


def branch_states(bug: Bug, observations: Sequence[Observation], history: History) -> list[BranchState]:
    if not any(seen.commit for seen in observations):
        return []
    states = []
    for line in history.line_keys:
        for (scenario, variant), series in by_series(on_line(observations, history, line)).items():
            before, since = last_turn(series)
            state = BranchState(bug=bug, line=line, variant=variant, scenario_id=scenario)
            state.verdict, state.since_id = since.verdict, since.run
            if before and before.placement and since.placement:
                state.before_id, state.is_ordered = before.run, before.placement.segment == since.placement.segment
            states.append(state)
    return states


def regression_row(bug: Bug, state: VerificationState) -> Regression | None:
    regression = state.regression
    if regression:
        found = Regression(bug=bug, build_id=regression.build, run_id=regression.run, last_good_id=regression.last_good)
        if regression.mended:
            found.mended_id = regression.mended.run
        return found
    if state.unordered:
        return Regression(bug=bug, unordered_id=state.unordered.run)
    return None


def keep_derived(
    bugs: Sequence[Bug], states: Sequence[BranchState], regressions: Sequence[Regression], pending: Sequence[SignOff]
) -> None:
    """Replace the derived rows of a batch of bugs."""
    BranchState.objects.filter(bug__in=bugs).delete()
    BranchState.objects.bulk_create(states)
    Regression.objects.filter(bug__in=bugs).delete()
    Regression.objects.bulk_create(regressions)
    keys = [signoff.pk for signoff in pending]
    SignOff.objects.filter(bug__in=bugs, pending=True).exclude(pk__in=keys).update(pending=False)
    SignOff.objects.filter(pk__in=keys).update(pending=True)
