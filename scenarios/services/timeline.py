"""One timeline a bug: who changed what, from what, when, and by which way.

Every event is written through this module, which is how it reaches the inboxes.
"""

from collections.abc import Sequence
from uuid import UUID

from django.db import transaction

from scenarios.models.bugs import Bug, BugEvent
from scenarios.models.bulk import ReadyRow, create_with_keys, insert_ready
from scenarios.records.fields import tidy
from scenarios.services.actor import Actor
from scenarios.services.inbox.telling import tell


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
    write_with_keys([entry])
    return entry


def write(events: Sequence[BugEvent], rows: Sequence[ReadyRow] | None = None) -> None:
    """In the caller's transaction. It is quick, and sets no keys. `rows` are the same events, made ready earlier."""
    if rows is None:
        rows = [ReadyRow(each) for each in events]
    insert_ready(rows)
    tell(events)


@transaction.atomic(savepoint=False)
def write_with_keys(events: Sequence[BugEvent]) -> None:
    """Comments must come this way, since a mention refers to its comment."""
    create_with_keys(BugEvent, events)
    tell(events)
