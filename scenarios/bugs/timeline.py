"""One timeline a bug: who changed what, from what, when, and by which way.

Every event is written through this module, which is how it reaches the inboxes.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from uuid import UUID, uuid4

from django.db import transaction

from scenarios.bugs.events import action_ended, timeline_written
from scenarios.bugs.models import Bug, BugEvent
from scenarios.core.actor import Actor
from scenarios.core.models.bulk import create_with_keys, insert_new
from scenarios.records.fields import tidy


@dataclass
class Action:
    """One thing that someone did, such as an import. It `is_awaited` if mail is held back until its end."""

    name: str
    is_awaited: bool


_under_way: ContextVar[Action | None] = ContextVar("action", default=None)


def current_action() -> Action | None:
    return _under_way.get()


@contextmanager
def as_one_entry(name: str = "", *, is_last: bool = True) -> Iterator[None]:
    """Make all that is written inside one action, however many bugs and transactions it takes. Also a decorator.

    An action that takes several requests has the same `name` in each, and says which `is_last`.
    """
    if _under_way.get():
        yield
        return
    action = Action(name or uuid4().hex, is_awaited=bool(name))
    token = _under_way.set(action)
    try:
        yield
    finally:
        _under_way.reset(token)
    if is_last and action.is_awaited:
        action_ended.send(action.name)


def event(
    bug: Bug, actor: Actor, kind: str, *, field: str = "", old: str = "", new: str = "", batch: UUID | None = None
) -> BugEvent:
    """Make an unsaved event. `kind` follows the actor's name on the page, so it is a verb: "signed off"."""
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


def write(events: Sequence[BugEvent]) -> None:
    """Store events quickly, without setting their keys."""
    insert_new(events)
    timeline_written.send(events)


@transaction.atomic(savepoint=False)
def write_with_keys(events: Sequence[BugEvent]) -> None:
    """Store events and set their keys. Comments must come this way, since a mention refers to its comment."""
    create_with_keys(BugEvent, events)
    timeline_written.send(events)
