"""Merging a record into its bug: the changes that are taken, and the conflicts that begin and end."""

from collections.abc import Collection

from scenarios.bugs import timeline
from scenarios.bugs.models import BugConflict
from scenarios.core.actor import Actor
from scenarios.record_sync.stored_bugs import StoredBug
from scenarios.records.fields import LISTS, Values, as_text
from scenarios.records.merge import merge, one_of

Seen = Collection[tuple[str, object]]
# A value that makes sense only beside another.
_GOES_WITH = {"status": "status_updated", "gitea_issue": "gitea_synced_status"}


def merge_into(stored: StoredBug, base: Values, theirs: Values, seen: Seen, source: str, actor: Actor) -> Values:
    """Gives the changes that were taken. `seen` holds the fields and values that the author saw and changed."""
    # Whoever changes a value that waits in a conflict has answered it: the new value takes its place.
    answered = [
        conflict
        for conflict in stored.conflicts
        if (conflict.field, conflict.theirs) in seen and conflict.theirs != theirs.get(conflict.field)
    ]
    still_disputed = [conflict.field for conflict in answered if conflict.theirs == base.get(conflict.field)]
    changes, conflicts = merge(base, stored.draft.values, theirs, still_disputed)
    stored.draft.apply(changes, actor)
    for conflict in stored.conflicts:
        is_agreed = conflict.field != "id" and conflict.theirs == stored.draft.values.get(conflict.field)
        if is_agreed or any(conflict is each for each in answered):
            stored.drop_conflict(conflict)
    for name, value in conflicts.items():
        _dispute(stored, name, value, theirs, source, actor)
    return changes


def _dispute(stored: StoredBug, name: str, value: object, theirs: Values, source: str, actor: Actor) -> None:
    if any((conflict.field, conflict.theirs) == (name, value) for conflict in stored.conflicts):
        return
    along = {_GOES_WITH[name]: theirs.get(_GOES_WITH[name])} if name in _GOES_WITH else {}
    stored.conflicts.append(BugConflict(bug=stored.bug, field=name, theirs=value, source=source, along=along))
    ours = as_text(name, stored.draft.values.get(name))
    proposal = timeline.event(stored.bug, actor, "proposed changing", field=name, old=ours, new=as_text(name, value))
    stored.draft.events.append(proposal)


def base_under_summary(summary: Values, ours: Values, real: Values) -> Values:
    """The base for a real record that replaces a bundled summary, which its author never saw.

    The summary's own values are nobody's, and give way. Where a person changed one here, the record's value is as
    much a person's, even if it is the one that the summary had.
    """
    base = dict(summary)
    for name in summary | ours:
        if ours.get(name) != summary.get(name) and name not in LISTS:
            base[name] = one_of([None, ours.get(name)]) if name in real else None
    return base
