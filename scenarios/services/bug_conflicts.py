"""Settling what an import could not: a field changed on both sides, or two bugs with one id."""

from django.db import transaction

from scenarios.errors import InputError, StaleError
from scenarios.models.bugs import Bug, BugConflict
from scenarios.records import ids
from scenarios.records.fields import as_text, label_of
from scenarios.services import timeline
from scenarios.services.actor import Actor
from scenarios.services.bug_store import Draft, claim_id, drafts_of, store
from scenarios.services.bugs import follow_scenarios, lock_bug, stamp_status
from scenarios.services.scenarios import rename_bug


def stamp_of(conflict: BugConflict, ours: object) -> str:
    """Names the two values that a person chose between."""
    return ids.digest(repr((ours, conflict.theirs)))


def _lock(conflict: BugConflict) -> tuple[Draft, BugConflict]:
    draft = lock_bug(conflict.bug)
    if not (current := BugConflict.objects.filter(pk=conflict.pk).first()):
        raise StaleError("someone else settled this meanwhile")
    return draft, current


@transaction.atomic
def settle(conflict: BugConflict, take_theirs: bool, actor: Actor, stamp: str) -> None:
    draft, conflict = _lock(conflict)
    name, ours = conflict.field, draft.values.get(conflict.field)
    if stamp != stamp_of(conflict, ours):
        raise StaleError(f"the {label_of(name)} changed again meanwhile; look at it once more")
    if name == "id" and take_theirs:
        raise InputError("to give the id to the other bug, renumber this one")
    if take_theirs:
        draft.apply(stamp_status(draft, {name: conflict.theirs}), actor)
        store([draft])
        if name == "scenarios":
            follow_scenarios(draft.bug, ours or [], conflict.theirs or [], actor)
    elif name != "id":
        passed_over = as_text(name, conflict.theirs)
        timeline.log_event(draft.bug, actor, "settled", field=name, old=passed_over, new=as_text(name, ours))
    conflict.delete()


@transaction.atomic
def renumber(conflict: BugConflict, actor: Actor) -> Bug:
    """Move our bug to a free id, and give its old one to the record that came with it."""
    new_id = claim_id(None)
    ours, conflict = _lock(conflict)
    old_id = ours.bug.public_id
    conflict.delete()
    if not (ours.log_entry or ours.bug.files.exists()):
        ours.bug.family = ids.family_of(new_id)
    _move(ours, new_id, actor)
    for theirs in drafts_of(Bug.objects.filter(key=ids.key_of(str(conflict.theirs)))):
        _move(theirs, old_id, actor)
    return ours.bug


def _move(draft: Draft, new_id: str, actor: Actor) -> None:
    old_id = draft.bug.public_id
    draft.events.append(timeline.event(draft.bug, actor, "changed", field="id", old=old_id, new=new_id))
    draft.bug.public_id = new_id
    draft.changed.add("id")
    store([draft])
    rename_bug(old_id, new_id, actor)
