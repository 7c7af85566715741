"""Merging a record into its bug: the changes that are taken, and the conflicts that begin and end."""

from collections.abc import Collection
from typing import Any

from scenarios.bugs import timeline
from scenarios.bugs.models import BugConflict
from scenarios.core.actor import Actor
from scenarios.record_sync.stored_bugs import StoredBug
from scenarios.records.fields import LISTS, Values, as_text
from scenarios.records.merge import WITH_STATUS, merge, one_of, possible

Seen = Collection[tuple[str, object]]
# The values that make sense only beside another.
_GOES_WITH = {"status": WITH_STATUS, "gitea_issue": ("gitea_synced_status",)}


def merge_into(stored: StoredBug, base: Values, theirs: Values, seen: Seen, source: str, actor: Actor) -> Values:
    """Merge a file's values into a bug, and return the changes that were taken.

    `seen` holds the fields and values that the author saw and changed.
    """
    # Whoever changes a value that waits in a conflict has answered it: the new value takes its place.
    answered = [
        conflict
        for conflict in stored.conflicts
        if (conflict.field, conflict.theirs) in seen and conflict.theirs != theirs.get(conflict.field)
    ]
    still_disputed = [conflict.field for conflict in answered if conflict.theirs == base.get(conflict.field)]
    changes, conflicts = merge(base, stored.draft.values, theirs, still_disputed)
    if total := _occurrences_of_both(stored, base, theirs, seen):
        conflicts.pop("occurrences", None)
        changes.pop("occurrences", None)
        if total != stored.draft.values["occurrences"]:
            changes["occurrences"] = total
    stored.draft.apply(changes, actor)
    for conflict in stored.conflicts:
        is_agreed = conflict.field != "id" and conflict.theirs == stored.draft.values.get(conflict.field)
        if is_agreed or any(conflict is each for each in answered):
            stored.drop_conflict(conflict)
    for name, value in conflicts.items():
        _dispute(stored, name, value, theirs, source, actor)
    return changes


def _occurrences_of_both(stored: StoredBug, base: Values, theirs: Values, seen: Seen) -> int | None:
    """Add up `occurrences`, if both sides have raised it.

    The file adds only what it has beyond every text that was seen before, so a copy never counts an occurrence twice.
    """
    ours = stored.draft.values
    mine, new = ours.get("occurrences", 1), theirs.get("occurrences", 1)
    # Where the file has come to our figure, the base has moved along, and only `seen` knows what it was.
    before: list[Any] = [*possible(base.get("occurrences")), *(count for name, count in seen if name == "occurrences")]
    was = min(count or 1 for count in before)
    is_our_own = (mine, ours.get("last_seen")) == (new, theirs.get("last_seen"))
    if min(mine, new) <= was or is_our_own:
        return None
    earlier = [stored.logged() or {}, *(stored.read(text).values for text in stored.texts())]
    counted = max(values.get("occurrences", 1) for values in earlier)
    return int(max(mine + max(new - counted, 0), new))


def _dispute(stored: StoredBug, name: str, value: object, theirs: Values, source: str, actor: Actor) -> None:
    along = {other: theirs.get(other) for other in _GOES_WITH.get(name, ())}
    for conflict in stored.conflicts:
        if (conflict.field, conflict.theirs) == (name, value):
            if conflict.along.get("duplicate_of") == along.get("duplicate_of"):
                return
            stored.drop_conflict(conflict)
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
