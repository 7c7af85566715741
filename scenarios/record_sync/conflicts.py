"""Settling what an import could not: a field changed on both sides, or two bugs with one id."""

from django.db import transaction

from scenarios.bugs import timeline
from scenarios.bugs.editing import draft_of, stamp_status
from scenarios.bugs.models import TERM_LENGTH, Bug, BugConflict, BugEvent, BugTerm, Duplicate
from scenarios.bugs.store import Draft, claim_id, drafts_of, store
from scenarios.core.actor import Actor, Via
from scenarios.errors import InputError, RefusedError, StaleError
from scenarios.library.saving import follow_scenarios, rename_bug
from scenarios.records import ids
from scenarios.records.fields import as_text, coerce, label_of


def stamp_of(conflict: BugConflict, ours: object) -> str:
    """Digest the two values that a person is to choose between."""
    return ids.digest(repr((ours, conflict.theirs)))


def _reloaded(conflict: BugConflict) -> tuple[Draft, BugConflict]:
    """Load a conflict and its bug afresh."""
    draft = draft_of(conflict.bug)
    if not (current := BugConflict.objects.filter(pk=conflict.pk).first()):
        raise StaleError("someone else settled this meanwhile")
    return draft, current


@transaction.atomic
def settle(conflict: BugConflict, take_theirs: bool, actor: Actor, stamp: str) -> None:
    draft, conflict = _reloaded(conflict)
    name, ours = conflict.field, draft.values.get(conflict.field)
    if stamp != stamp_of(conflict, ours):
        raise StaleError(f"the {label_of(name)} changed again meanwhile; look at it once more")
    if name == "id" and take_theirs:
        raise InputError("to give the id to the other bug, renumber this one")
    if take_theirs:
        along = dict(conflict.along)
        # As in an import, the file may name an original that has not arrived yet.
        original = {"duplicate_of": along.pop("duplicate_of")} if "duplicate_of" in along else {}
        draft.apply(stamp_status(draft, {name: conflict.theirs, **along}) | original, actor)
        store([draft])
        if name == "scenarios":
            follow_scenarios(draft.bug, ours or [], conflict.theirs or [], actor)
    elif name != "id":
        passed_over = as_text(name, conflict.theirs)
        timeline.log_event(draft.bug, actor, "settled", field=name, old=passed_over, new=as_text(name, ours))
    conflict.delete()


@transaction.atomic
def renumber(conflict: BugConflict, actor: Actor, new_id: str | None = None) -> Bug:
    """Move our bug to a free id, and give its old one to the record that came with it."""
    new_id = claim_id(new_id)
    ours, conflict = _reloaded(conflict)
    old_id = ours.bug.public_id
    conflict.delete()
    newcomer = Bug.objects.filter(key=ids.key_of(str(conflict.theirs))).first()
    _move(ours.bug, new_id, actor, newcomer)
    if newcomer:
        _move(newcomer, old_id, actor)
        # Any third bug with that id now clashes with its new holder.
        ours.bug.conflicts.filter(field="id").update(bug=newcomer)
    ours.bug.refresh_from_db()
    return ours.bug


@transaction.atomic
def renumber_bug(bug: Bug, actor: Actor, new_id: str | None = None) -> Bug:
    """Move either bug of a clash of ids to a free id: the one asked for, or else the next."""
    if clash := bug.conflicts.filter(field="id").order_by("pk").first():
        return renumber(clash, actor, new_id)
    if not Bug.objects.filter(family=ids.family_of(bug.key)).exclude(pk=bug.pk).exists() and "~" not in bug.key:
        raise RefusedError(f"no other bug has the id {bug.public_id}, so it stays")
    new_id = claim_id(new_id)
    BugConflict.objects.filter(field="id", theirs=bug.public_id).delete()
    _move(bug, new_id, actor)
    bug.refresh_from_db()
    return bug


def _move(bug: Bug, new_id: str, actor: Actor, heir: Bug | None = None) -> None:
    """Give a bug a new id, and make everything that pointed at it follow.

    `heir` is the bug that is about to get its old id.
    """
    draft = draft_of(bug)
    old_id = draft.bug.public_id
    has_texts = draft.log_entry or draft.bug.files.exists() or draft.bug.former_texts.exists()
    if not has_texts:
        draft.bug.family = ids.family_of(new_id)  # No file can turn up under its old id.
    draft.events.append(timeline.event(draft.bug, actor, "changed", field="id", old=old_id, new=new_id))
    draft.bug.public_id = new_id
    draft.changed.add("id")
    old_key = ids.key_of(old_id)
    # Stored with it, so that they are its duplicates throughout.
    duplicates = drafts_of(Bug.objects.filter(pk__in=Duplicate.objects.filter(named=bug).values("bug")))
    for duplicate in duplicates:
        if heir is None or not _means_the_heir(duplicate.bug, "duplicate_of", old_key, bug, heir):
            duplicate.apply({"duplicate_of": new_id}, actor)
    store([draft, *duplicates])
    rename_bug(old_id, new_id, actor)

    terms = BugTerm.objects.filter(kind=BugTerm.Kind.RELATED, value=old_key[:TERM_LENGTH])
    referrers = drafts_of(Bug.objects.filter(pk__in=terms.values("bug")))
    for referrer in referrers:
        if heir is None or not _means_the_heir(referrer.bug, "related", old_key, bug, heir):
            names = ids.split_names(referrer.values["related"])
            related = [new_id if _is_name_of(each, old_key) else each for each in names]
            referrer.apply({"related": list(dict.fromkeys(related))}, actor)
    store(referrers)


def _is_name_of(name: str, key: str) -> bool:
    return key in (ids.key_of(name), ids.spelled_out(name))


def _means_the_heir(referrer: Bug, field: str, key: str, bug: Bug, heir: Bug) -> bool:
    """Say whether a reference to the old id means the heir.

    A reference that came in a file along with the heir, or after it, was written by someone who had the heir. That
    holds only if our bug was here first, and in no file that they could have had instead.
    """
    if referrer == heir:
        return False
    heir_came = _first_event(heir).at
    if _first_event(bug).at >= heir_came or bug.files.exists():
        return False
    event = _event_that_added(referrer, field, key)
    return event.via == Via.IMPORT and event.at >= heir_came


def _first_event(bug: Bug) -> BugEvent:
    return bug.events.earliest("pk")


def _event_that_added(referrer: Bug, field: str, key: str) -> BugEvent:
    for event in referrer.events.filter(kind="changed", field=field).order_by("-pk"):
        if key not in map(ids.key_of, coerce("related", event.old)):
            return event
    return _first_event(referrer)
