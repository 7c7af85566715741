"""One timeline a bug: who changed what, from what, when, and by which way."""

from uuid import UUID

from scenarios.models.bugs import Bug, BugEvent
from scenarios.records.fields import tidy
from scenarios.services.actor import Actor


def event(
    bug: Bug, actor: Actor, kind: str, *, field: str = "", old: str = "", new: str = "", batch: UUID | None = None
) -> BugEvent:
    """An unsaved event. `kind` follows the actor's name on the page, so it is a verb: "signed off"."""
    return BugEvent(
        bug=bug,
        actor=actor.name,
        via=actor.via,
        kind=kind,
        field=field,
        old=tidy(old),
        new=tidy(new),
        batch=batch,
    )


def log_event(bug: Bug, actor: Actor, kind: str, *, field: str = "", old: str = "", new: str = "") -> BugEvent:
    entry = event(bug, actor, kind, field=field, old=old, new=new)
    entry.save()
    return entry
