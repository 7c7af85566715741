"""Reopening a bug that has regressed. Its issue then follows, as after any change of status."""

from django.db import transaction

from scenarios.bugs.editing import edit_bug
from scenarios.bugs.models import Bug
from scenarios.bugs.statuses import state_for
from scenarios.bugs.timeline import log_event
from scenarios.core.actor import Actor, Via
from scenarios.errors import StaleError
from scenarios.gitea.models.issues import Tracker
from scenarios.runs.history.rules import FoundRegression
from scenarios.runs.models.runs import Build

_AUTOMATIC = Actor("xceweb", Via.AUTOMATIC)
_REOPENED_FOR = "reopened it for the regression on"


def can_reopen(bug: Bug) -> bool:
    return bug.verification == Bug.Verification.REGRESSED and state_for(bug.status) == "closed"


@transaction.atomic
def reopen(bug: Bug, actor: Actor) -> None:
    """Reopen a regressed bug, unless someone has done so already, and perhaps taken it in hand."""
    if state_for(bug.status) != "open":
        edit_bug(bug, {"status": "open"}, actor, seen={"status": bug.status})
    # Asked last, when the edit has read the bug afresh.
    if bug.verification != Bug.Verification.REGRESSED:
        raise StaleError(f"{bug.public_id} is {bug.verification}, not regressed, so it was not reopened.")


def set_automatic(is_on: bool) -> None:
    """Turn the automatic reopening of regressed bugs on or off. It holds for what regresses from now on."""
    Tracker.change(reopens_regressed=is_on)


def reopen_if_automatic(bug: Bug, regression: FoundRegression) -> None:
    """Reopen a fixed bug that has just turned regressed, if that is switched on.

    Wontfix and duplicate are someone's decision, which a failure does not overturn.
    """
    if bug.status != "fixed" or regression.mended or not Tracker.current().reopens_regressed:
        return
    build = Build.objects.get(pk=regression.build).name
    # A run that is withdrawn and reinstated is no news to whoever closed the bug again.
    if bug.events.filter(kind=_REOPENED_FOR, new=build).exists():
        return
    log_event(bug, _AUTOMATIC, _REOPENED_FOR, new=build)
    edit_bug(bug, {"status": "open"}, _AUTOMATIC)
