"""One edit to many bugs, and its undoing."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from uuid import UUID, uuid4

from django.db import transaction

from scenarios.bugs.duplicates import marking
from scenarios.bugs.editing import checked, stamp_status
from scenarios.bugs.models import Bug, BugEvent, Duplicate
from scenarios.bugs.search import index
from scenarios.bugs.search.originals import merges_of
from scenarios.bugs.store import Draft, drafts_of, store
from scenarios.bugs.timeline import as_one_entry, event
from scenarios.core.actor import Actor
from scenarios.core.forms.shown import require_shown
from scenarios.core.models.bulk import batches
from scenarios.errors import InputError, StaleError
from scenarios.records.fields import SEVERITIES, STATUSES, UNKNOWN, Values, as_text, coerce
from scenarios.text import quoted, suggest

ACTIONS = {
    "status": "Set status",
    "severity": "Set severity",
    "component": "Set component",
    "assignee": "Set assignee",
    "add-tags": "Add tags",
    "remove-tags": "Remove tags",
    "duplicate-of": "Duplicate of",
    "merge-kinds": "Merge each kind",
}
_WORDS = {"status": STATUSES, "severity": SEVERITIES}
_ANSWERED_SIGHTING = "took it out of Seen again"
# What an edit makes of one bug's field.
_NewValue = Callable[[Draft], object]


@dataclass
class BulkResult:
    batch: UUID
    # The ids of the bugs that were changed, by primary key.
    bugs: dict[int, str]
    # The ids of the bugs that were left alone, because that field had been changed meanwhile.
    passed_over: list[str]

    @property
    def changed(self) -> int:
        return len(self.bugs)


def _known_word(name: str, word: str) -> str:
    """One of our words, or one that the records already use, as they spell it. Any other is likely a slip."""
    if not word or word in _WORDS[name]:
        return word
    in_use = Bug.objects.order_by(name).values_list(name, flat=True).distinct()
    words: list[str] = [*_WORDS[name], UNKNOWN, *in_use]
    if word in words:
        return word
    for each in words:
        if each.casefold() == word.casefold():
            return each
    raise InputError(f"there is no {name} {quoted(word)}{suggest(word, words)}")


def _with_tags(values: Values, tags: list[str], add: bool) -> list[str]:
    had: list[str] = values.get("tags", [])
    if add:
        return had + _without(tags, had)
    return _without(had, tags)


def _without(tags: list[str], others: list[str]) -> list[str]:
    unwanted = {tag.casefold() for tag in others}
    return [tag for tag in tags if tag.casefold() not in unwanted]


@transaction.atomic
@as_one_entry()
def edit_many(pks: Sequence[int], action: str, text: str, actor: Actor, as_of: datetime | None = None) -> BulkResult:
    """`as_of` is when the person's list was drawn."""
    if action not in ACTIONS:
        raise InputError(f"there is no bulk edit {quoted(action)}{suggest(action, ACTIONS)}")
    if not pks:
        raise InputError("select some bugs first")
    if action == "duplicate-of":
        name, new_value = "duplicate_of", _one_original(pks, text)
    elif action == "merge-kinds":
        name, new_value = "duplicate_of", _original_of_each_kind(pks)
    elif action in ("add-tags", "remove-tags"):
        name, new_value = "tags", _changed_tags(action, text)
    elif action == "status":
        name, new_value = "status", _status_of_originals(pks, text)
    else:
        name, new_value = action, _one_word(action, text)

    result = BulkResult(uuid4(), {}, [])
    look_up = cache(marking.original_named)
    marking.lock_for_marking(pks)
    for some in batches(sorted(pks)):
        drafts = drafts_of(Bug.objects.filter(pk__in=some))
        moved = _changed_by_others(some, name, as_of, actor)
        for draft in drafts:
            new = new_value(draft)
            if draft.bug.pk in moved and (new or None) != draft.values.get(name):
                result.passed_over.append(draft.bug.public_id)
                continue
            draft.apply(stamp_status(draft, {name: new}, look_up), actor, result.batch)
            if draft.bug.seen_again and draft.seen_again is False:
                # The record's dates cannot tell an undo this, if both fall on one day.
                draft.events.append(event(draft.bug, actor, _ANSWERED_SIGHTING, batch=result.batch))
            if draft.changed:
                result.bugs[draft.bug.pk] = draft.bug.public_id
        store(drafts)
    return result


def _one_word(name: str, text: str) -> _NewValue:
    word = checked({name: text}, {})[name]
    if name in _WORDS:
        if not text.strip():
            raise InputError(f"give the {name} to set")
        word = _known_word(name, word)
    return lambda draft: word


def _status_of_originals(pks: Sequence[int], text: str) -> _NewValue:
    """Fixing a kind that has been merged fixes its original. On the duplicates, the status would drop their marks."""
    status = _one_word("status", text)
    selected = index.listed(pks)
    following = set(Duplicate.objects.filter(bug__in=selected, original__in=selected).values_list("bug", flat=True))

    def new_value(draft: Draft) -> object:
        if draft.bug.pk in following:
            return draft.values.get("status")
        return status(draft)

    return new_value


def _changed_tags(action: str, text: str) -> _NewValue:
    if not text.strip():
        raise InputError(f"give the tags to {action.removesuffix('-tags')}")
    tags = checked({"tags": text}, {})["tags"]
    return lambda draft: _with_tags(draft.values, tags, action == "add-tags")


def _one_original(pks: Sequence[int], text: str) -> _NewValue:
    """It may be one of the bugs itself, and then stays as it is. No name takes the marks back."""
    name = coerce("duplicate_of", text)
    if not name:
        return lambda draft: ""
    marking.lock_for_marking(pks, name)
    original = marking.original_named(name)

    def new_value(draft: Draft) -> object:
        if draft.bug == original and len(pks) > 1:
            return draft.values.get("duplicate_of")
        return original.public_id

    return new_value


def _original_of_each_kind(pks: Sequence[int]) -> _NewValue:
    merges = merges_of(pks)
    marking.lock_for_marking([*pks, *(original.pk for original in merges.values())])

    def new_value(draft: Draft) -> object:
        # Someone may have marked it while this waited for its lock.
        if draft.bug.pk not in merges or "duplicate_of" in draft.values:
            return draft.values.get("duplicate_of")
        return merges[draft.bug.pk].public_id

    return new_value


def _changed_by_others(pks: Sequence[int], name: str, as_of: datetime | None, actor: Actor) -> set[int]:
    """The bugs on which the edit would replace a value that its author has not seen. Tags are only added or removed."""
    if as_of is None or name == "tags":
        return set()
    names = ("status", "duplicate_of") if name in ("status", "duplicate_of") else (name,)
    since = BugEvent.objects.filter(bug__in=pks, field__in=names, at__gt=as_of).exclude(actor=actor.name)
    return set(since.values_list("bug", flat=True))


def edit_matches(
    pks: Sequence[int], action: str, text: str, actor: Actor, as_of: datetime | None, shown: str | None
) -> BulkResult:
    """Edit "all that match", of which the person saw only the count. `shown` is the stamp of that count."""
    now_match = f"the list has changed, and now has {len(pks):,} matches; nothing was changed, so look and try again"
    require_shown(shown, len(pks), otherwise=now_match)
    # The count is also the same if as many have left as have come. Any bug that has changed may be one that came.
    changed: dict[int, str] = {}
    if as_of:
        for some in batches(pks):
            since = BugEvent.objects.filter(bug__in=some, at__gt=as_of).exclude(kind="commented")
            changed.update(since.values_list("bug", "bug__public_id"))
    unchanged = [pk for pk in pks if pk not in changed]
    if changed and not unchanged:
        raise StaleError("every one of these bugs has been changed meanwhile; look and try again")
    result = edit_many(unchanged, action, text, actor, as_of)
    result.passed_over += changed.values()
    return result


@transaction.atomic
@as_one_entry()
def undo(batch: UUID, actor: Actor) -> BulkResult:
    """Put back what a bulk edit changed, except on bugs where it has been changed again."""
    events = defaultdict(list)
    for entry in BugEvent.objects.filter(batch=batch).order_by("pk"):
        events[entry.bug_id].append(entry)
    result = BulkResult(batch, {}, [])
    marking.lock_for_marking(list(events))
    for some in batches(sorted(events)):
        drafts = drafts_of(Bug.objects.filter(pk__in=some))
        for draft in drafts:
            if _undo_one(draft, events[draft.bug.pk], actor):
                result.bugs[draft.bug.pk] = draft.bug.public_id
            else:
                result.passed_over.append(draft.bug.public_id)
        store(drafts)
    return result


def _undo_one(draft: Draft, events: list[BugEvent], actor: Actor) -> bool:
    changes = [entry for entry in events if entry.kind != _ANSWERED_SIGHTING]
    if any(as_text(entry.field, draft.values.get(entry.field)) != entry.new for entry in changes):
        return False
    if any(entry.field == "duplicate_of" and marking.closes_circle(draft.bug, entry.old) for entry in changes):
        return False
    draft.apply({entry.field: coerce(entry.field, entry.old) for entry in changes}, actor)
    was_seen_again = len(changes) < len(events)
    draft.seen_again = was_seen_again or draft.bug.own_seen_again
    return True
