"""Keeping what is derived from a bug's history, so that pages need not read it."""

from collections.abc import Sequence

from scenarios.bugs.models import Bug
from scenarios.runs.history.graph import History
from scenarios.runs.history.observations import Sighting, by_series, last_turn, on_line
from scenarios.runs.history.rules import Standing
from scenarios.runs.models.history import BranchState, Setback
from scenarios.runs.models.runs import SignOff


def branch_states(bug: Bug, sightings: Sequence[Sighting], history: History) -> list[BranchState]:
    if not any(seen.commit for seen in sightings):
        return []
    states = []
    for line in history.line_keys:
        for (scenario, variant), series in by_series(on_line(sightings, history, line)).items():
            before, since = last_turn(series)
            state = BranchState(bug=bug, line=line, variant=variant, scenario_id=scenario)
            state.verdict, state.since_id = since.verdict, since.run
            if before and before.spot and since.spot:
                state.before_id, state.is_ordered = before.run, before.spot.segment == since.spot.segment
            states.append(state)
    return states


def setback(bug: Bug, standing: Standing) -> Setback | None:
    relapse = standing.relapse
    if relapse:
        found = Setback(bug=bug, build_id=relapse.build, run_id=relapse.run, last_good_id=relapse.last_good)
        if relapse.mended:
            found.mended_id = relapse.mended.run
        return found
    if standing.unordered:
        return Setback(bug=bug, unordered_id=standing.unordered.run)
    return None


def keep_derived(
    bugs: Sequence[Bug], states: Sequence[BranchState], setbacks: Sequence[Setback], pending: Sequence[SignOff]
) -> None:
    """For a batch of bugs, whose locks the caller holds."""
    BranchState.objects.filter(bug__in=bugs).delete()
    BranchState.objects.bulk_create(states)
    Setback.objects.filter(bug__in=bugs).delete()
    Setback.objects.bulk_create(setbacks)
    keys = [signoff.pk for signoff in pending]
    SignOff.objects.filter(bug__in=bugs, pending=True).exclude(pk__in=keys).update(pending=False)
    SignOff.objects.filter(pk__in=keys).update(pending=True)
