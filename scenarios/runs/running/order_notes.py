"""Telling whoever sent a run that it counts for less than they may think."""

from scenarios.core.branches import MAIN, line_for
from scenarios.git.provenance import Provenance
from scenarios.runs.history.graph import current_history, name_of
from scenarios.runs.history.trials import trial_reason
from scenarios.runs.models.history import Place
from scenarios.runs.models.runs import Build

_MEND = "A run from a clone with its whole history fills the gap, as does a Gitea token with read:repository."


def order_notes(build: Build, provenance: Provenance) -> list[str]:
    if reason := trial_reason(provenance):
        return [f"This is a trial, since {reason}. It changes no status, gate or bug."]
    if not build.commit:
        return []
    if not (provenance.branch or provenance.pr or provenance.tags or build.places.exists()):
        return [f"{build.name} lies on no tracked branch, as far as is known, so this changes no bug. Name its branch."]
    own_line = None
    if not provenance.pr:
        own_line = line_for(provenance.branch)
    line = own_line or line_for(provenance.base) or MAIN
    others = Place.objects.filter(line=line).exclude(build=build)
    if not others.exists():
        return []

    place = build.places.filter(line=line).first()
    if place:
        # An old gap further back was reported when it arose.
        is_known = others.filter(segment=place.segment).exists()
    else:
        is_known = bool(current_history().forks_of(build.commit, line))
    if is_known:
        return []
    return [f"The order of {build.name} and the builds of {name_of(line)} is unknown: commits are missing. {_MEND}"]
