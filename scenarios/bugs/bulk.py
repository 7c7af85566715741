"""One edit to many bugs, and its undoing."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from uuid import UUID, uuid4

from django.db import transaction
from django.db.models import Q, QuerySet

from scenarios.bugs.duplicates import counting, marking
from scenarios.bugs.editing import assignee_meant, checked, stamp_status
from scenarios.bugs.events import edit_undone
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
    "dismiss": "Dismiss from Seen again",
}
_WORDS = {"status": STATUSES, "severity": SEVERITIES}
# These two events let an undo put a bug back in Seen again, which the record's dates cannot.
_ANSWERED_OCCURRENCE = "took it out of Seen again"
_ANSWERED_DUPLICATES = "answered the report in"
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
    """Accept one of our words, or one that the records already use, as they spell it. Any other is likely a slip."""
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
def edit_many(pks: Sequence[int], action: str, text: str, actor: Actor, as_of: datetime | None = None) -> BulkResult:
    """Make one of the `ACTIONS` on these bugs. `as_of` is when the person's list was drawn."""
    if action not in ACTIONS:
        raise InputError(f"there is no bulk edit {quoted(action)}{suggest(action, ACTIONS)}")
    if not pks:
        raise InputError("select some bugs first")
    result = BulkResult(uuid4(), {}, [])
    # The inbox entries are named after the edit, so that its undo can find them.
    with as_one_entry(result.batch.hex):
        if action == "dismiss":
            _dismiss_occurrences(pks, actor, as_of, result)
        else:
            _set_field(pks, *_field_and_value(pks, action, text, actor), actor, as_of, result)
    return result


def _field_and_value(pks: Sequence[int], action: str, text: str, actor: Actor) -> tuple[str, _NewValue]:
    if action == "duplicate-of":
        return "duplicate_of", _one_original(pks, text)
    if action == "merge-kinds":
        return "duplicate_of", _original_of_each_kind(pks)
    if action in ("add-tags", "remove-tags"):
        return "tags", _changed_tags(action, text)
    if action == "status":
        return "status", _status_of_originals(pks, text)
    if action == "assignee":
        text = assignee_meant(coerce("assignee", text), actor)
    return action, _one_word(action, text)


def _set_field(
    pks: Sequence[int], name: str, new_value: _NewValue, actor: Actor, as_of: datetime | None, result: BulkResult
) -> None:
    look_up = cache(marking.original_named)
    for some in batches(sorted(pks)):
        drafts = drafts_of(Bug.objects.filter(pk__in=some))
        moved = _changed_by_others(some, name, as_of, actor)
        for draft in drafts:
            new = new_value(draft)
            if draft.bug.pk in moved and (new or None) != draft.values.get(name):
                result.passed_over.append(draft.bug.public_id)
                continue
            draft.apply(stamp_status(draft, {name: new}, look_up), actor, result.batch)
            if draft.seen_again is False:
                _note_answered_occurrences(draft, actor, result.batch)
            if draft.changed:
                result.bugs[draft.bug.pk] = draft.bug.public_id
        store(drafts)


def _dismiss_occurrences(pks: Sequence[int], actor: Actor, as_of: datetime | None, result: BulkResult) -> None:
    """Take bugs out of Seen again, and leave their records as they are."""
    for some in batches(sorted(pks)):
        drafts = drafts_of(Bug.objects.filter(pk__in=some, seen_again=True))
        seen_meanwhile = _seen_since(some, as_of, actor)
        for draft in drafts:
            if draft.bug.pk in seen_meanwhile:
                result.passed_over.append(draft.bug.public_id)
                continue
            draft.seen_again = False
            draft.changed.add("seen_again")
            _note_answered_occurrences(draft, actor, result.batch)
            result.bugs[draft.bug.pk] = draft.bug.public_id
        store(drafts)


def _seen_since(pks: Sequence[int], as_of: datetime | None, actor: Actor) -> set[int]:
    """Find the bugs of which others have reported an occurrence since `as_of`, directly or through a duplicate."""
    if as_of is None:
        return set()
    listed = index.listed(pks)
    occurrences = BugEvent.objects.filter(
        Q(bug__in=listed) | Q(bug__duplicate_link__original__in=listed),
        Q(field__in=["last_seen", "occurrences"]) | Q(kind__startswith=counting.ADDED),
        at__gt=as_of,
    )
    pairs = occurrences.exclude(actor=actor.name).values_list("bug", "bug__duplicate_link__original")
    return {original or pk for pk, original in pairs}


def _note_answered_occurrences(draft: Draft, actor: Actor, batch: UUID) -> None:
    bug = draft.bug
    if bug.own_seen_again:
        draft.events.append(event(bug, actor, _ANSWERED_OCCURRENCE, batch=batch))
    if bug.seen_again and (news := bug.duplicates.filter(is_news=True).values_list("bug__public_id", flat=True)):
        draft.events.append(event(bug, actor, _ANSWERED_DUPLICATES, new="\n".join(news), batch=batch))


def stray_duplicates(pks: Sequence[int]) -> QuerySet[Duplicate]:
    """Find the duplicates among these bugs whose original is not among them. A new status would unmark those."""
    selected = index.listed(pks)
    return Duplicate.objects.filter(bug__in=selected, original__isnull=False).exclude(original__in=selected)


def _one_word(name: str, text: str) -> _NewValue:
    word = checked({name: text}, {})[name]
    if name in _WORDS:
        if not text.strip():
            raise InputError(f"give the {name} to set")
        word = _known_word(name, word)
    return lambda draft: word


def _status_of_originals(pks: Sequence[int], text: str) -> _NewValue:
    """Set a status on the bugs, but not on duplicates whose original is among them: it would unmark those."""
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
    """Mark the bugs as duplicates of the one named, which may be among them. No name takes the marks back."""
    name = coerce("duplicate_of", text)
    if not name:
        return lambda draft: ""
    original = marking.original_named(name)

    def new_value(draft: Draft) -> object:
        if draft.bug == original and len(pks) > 1:
            return draft.values.get("duplicate_of")
        return original.public_id

    return new_value


def _original_of_each_kind(pks: Sequence[int]) -> _NewValue:
    merges = merges_of(pks)

    def new_value(draft: Draft) -> object:
        if draft.bug.pk not in merges or "duplicate_of" in draft.values:
            return draft.values.get("duplicate_of")
        return merges[draft.bug.pk].public_id

    return new_value


def _changed_by_others(pks: Sequence[int], name: str, as_of: datetime | None, actor: Actor) -> set[int]:
    """Find the bugs on which the edit would replace a value that its author has not seen.

    Tags are only added or removed.
    """
    if as_of is None or name == "tags":
        return set()
    names = ("status", "duplicate_of") if name in ("status", "duplicate_of") else (name,)
    since = BugEvent.objects.filter(bug__in=pks, field__in=names, at__gt=as_of).exclude(actor=actor.name)
    return set(since.values_list("bug", flat=True))


def require_count(count: int, shown: str | None) -> None:
    """Refuse an edit of "all that match" unless as many match as the person saw. `shown` is the stamp of that count."""
    now_match = f"the list has changed, and now has {count:,} matches; nothing was changed, so look and try again"
    require_shown(shown, count, otherwise=now_match)


def edit_matches(pks: Sequence[int], action: str, text: str, actor: Actor, as_of: datetime | None) -> BulkResult:
    """Edit "all that match", of which the person saw only the count, except for those changed since `as_of`."""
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
    for some in batches(sorted(events)):
        drafts = drafts_of(Bug.objects.filter(pk__in=some))
        for draft in drafts:
            if _undo_one(draft, events[draft.bug.pk], actor):
                result.bugs[draft.bug.pk] = draft.bug.public_id
            else:
                result.passed_over.append(draft.bug.public_id)
        store(drafts)
        for draft in drafts:
            for entry in events[draft.bug.pk]:
                if entry.kind == _ANSWERED_DUPLICATES and draft.bug.pk in result.bugs:
                    counting.restore_news(draft.bug, entry.new.split("\n"))
    edit_undone.send(batch.hex, list(result.bugs))
    return result


def _undo_one(draft: Draft, events: list[BugEvent], actor: Actor) -> bool:
    """Put one bug's fields back, and say whether that was still possible."""
    changes = [entry for entry in events if entry.kind == "changed"]
    if any(as_text(entry.field, draft.values.get(entry.field)) != entry.new for entry in changes):
        return False
    if any(entry.field == "duplicate_of" and marking.closes_circle(draft.bug, entry.old) for entry in changes):
        return False
    draft.apply({entry.field: coerce(entry.field, entry.old) for entry in changes}, actor)
    draft.seen_again = draft.bug.own_seen_again
    if any(entry.kind == _ANSWERED_OCCURRENCE for entry in events):
        draft.seen_again = True
        draft.changed.add("seen_again")
    if not changes:
        draft.changed.add("seen_again")
        draft.events.append(event(draft.bug, actor, "put it back in Seen again"))
    return True
