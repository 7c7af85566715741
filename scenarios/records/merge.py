"""Three-way merge of a record: field by field, a list by item, and a section by line."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Any

from scenarios.merging import diff3, merge_items
from scenarios.records.dates import is_after, read_date
from scenarios.records.fields import DATES, LISTS, MAX_ITEMS, SECTION, Values, coerce

# Comparing lines takes quadratic time at worst.
_MOST_LINES = 5000
_CONFLICT = object()
# These go with whichever status is picked.
WITH_STATUS = ("status_updated", "duplicate_of")


@dataclass(frozen=True)
class OneOf:
    """The values that a field's author may have started from, where nobody can tell which."""

    values: tuple[Any, ...]


def one_of(values: Iterable[Any]) -> Any:
    """Make a `OneOf` of the values, or return the value itself if there is only one."""
    distinct: list[Any] = []
    for value in values:
        distinct += [each for each in possible(value) if each not in distinct]
    if len(distinct) == 1:
        return distinct[0]
    return OneOf(tuple(distinct))


def possible(value: Any) -> tuple[Any, ...]:
    if isinstance(value, OneOf):
        return value.values
    return (value,)


def merge(base: Values, ours: Values, theirs: Values, disputed: Collection[str] = ()) -> tuple[Values, Values]:
    """Merge a record three ways, and return the changes to take, and their values of the fields in conflict.

    None stands for an emptied field. Where the base is `OneOf` several values, a change is taken only if each of them
    gives the same result. A field that is already `disputed` stays so until both sides agree.
    """
    changes: Values = {}
    conflicts: Values = {}
    for name in base | theirs:
        mine, new = ours.get(name), theirs.get(name)
        if new in (mine, base.get(name)):
            continue
        results = [_merge_field(name, was, mine, new) for was in possible(base.get(name))]
        result = results[0]
        if any(other != result for other in results) or (name in disputed and not _same(name, mine, new)):
            result = _CONFLICT
        if result is _CONFLICT:
            result = _without_asking(name, mine, new)
        if result is _CONFLICT:
            conflicts[name] = new
        elif result != mine:
            changes[name] = result
    if "duplicate_of" in conflicts and theirs.get("status") != ours.get("status"):
        conflicts["status"] = theirs.get("status")
    if "status" in conflicts:
        for name in WITH_STATUS:
            changes.pop(name, None)
            conflicts.pop(name, None)
        changes.pop("status", None)
    return changes, conflicts


def _same(name: str, one: object, other: object) -> bool:
    """Say whether two values are the same. A date is the same in any spelling."""
    if one == other:
        return True
    if name not in DATES:
        return False
    moment = read_date(str(one))
    return moment is not None and moment == read_date(str(other))


def _merge_field(name: str, was: Any, mine: Any, new: Any) -> Any:
    if new == was:
        return mine
    if _same(name, mine, was) or _same(name, mine, new):
        return new
    if name in LISTS:
        return _merge_items(was or [], mine or [], new or [])
    if name.startswith(SECTION) and was and mine and new:
        return _merge_lines(name, was, mine, new)
    return _CONFLICT


def _without_asking(name: str, mine: Any, new: Any) -> Any:
    """Settle a field that both sides changed, if it needs no person.

    The fields that are no one's decision never conflict.
    """
    if name in ("status_updated", "last_seen"):
        # These say when something last happened, so the later one is right for both sides.
        if new and (not mine or is_after(new, mine)):
            return new
        return mine
    if name == "gitea_synced_status":
        return mine  # The sync's bookkeeping, of which ours is the truth.
    return _CONFLICT


def _merge_items(was: list[str], mine: list[str], new: list[str]) -> Any:
    items = merge_items(was, new, mine)
    if len(items) > MAX_ITEMS:
        return _CONFLICT
    return items or None


def _merge_lines(name: str, was: str, mine: str, new: str) -> Any:
    texts = [text.split("\n") for text in (was, mine, new)]
    if any(len(lines) > _MOST_LINES for lines in texts):
        return _CONFLICT
    merged: list[str] = []
    for hunk in diff3(*texts):
        if hunk.merged is None:
            return _CONFLICT
        merged += hunk.merged
    # Two sound edits can add up to a fence that is never closed.
    return coerce(name, "\n".join(merged)) or None
