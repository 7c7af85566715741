"""What an import could not settle: a field that changed on both sides, or two bugs with one id."""

from typing import Any, Literal

from django.http import HttpRequest
from ninja import Field, Router, Schema

from scenarios.bugs import editing
from scenarios.bugs.api.bugs import BugOut, get_bug
from scenarios.bugs.models import BugConflict
from scenarios.core.api import PROBLEMS, Limit, Offset, StrictBody, actor_of
from scenarios.errors import StaleError
from scenarios.record_sync import conflicts

router = Router()


class RecordConflict(Schema):
    id: int
    bug: str
    field: str = Field(description="For `id`, two bugs have one id, and `theirs` names the second.")
    ours: Any
    theirs: Any
    source: str
    stamp: str = Field(description="Names the two values.")


class RecordConflictList(Schema):
    items: list[RecordConflict]
    count: int


class PickIn(StrictBody):
    pick: Literal["ours", "theirs"] = Field(description="In a clash of ids, `ours` leaves both ids as they are.")
    stamp: str = Field(description="As it was listed. If either value has changed since: 409, and no change.")


class RenumberingIn(StrictBody):
    new_id: str | None = Field(None, description="By default the next free one.")


def _described(conflict: BugConflict) -> RecordConflict:
    ours = editing.values_of(conflict.bug).get(conflict.field)
    return RecordConflict(
        id=conflict.pk,
        bug=conflict.bug.public_id,
        field=conflict.field,
        ours=ours,
        theirs=conflict.theirs,
        source=conflict.source,
        stamp=conflicts.stamp_of(conflict, ours),
    )


@router.get("/conflicts", response={200: RecordConflictList, **PROBLEMS})
def list_conflicts(request: HttpRequest, bug: str = "", limit: Limit = 50, offset: Offset = 0) -> dict[str, Any]:
    found = BugConflict.objects.select_related("bug__record").order_by("bug__sort_key", "pk")
    if bug:
        found = found.filter(bug=editing.get_bug(bug))
    return {"items": [_described(conflict) for conflict in found[offset : offset + limit]], "count": found.count()}


@router.post("/conflicts/{int:number}", response={200: BugOut, **PROBLEMS})
def settle_conflict(request: HttpRequest, number: int, body: PickIn) -> dict[str, Any]:
    conflict = BugConflict.objects.filter(pk=number).first()
    if conflict is None:
        raise StaleError("this was settled meanwhile, or the file has changed again")
    conflicts.settle(conflict, body.pick == "theirs", actor_of(request), body.stamp)
    return get_bug(request, conflict.bug.public_id)


@router.post("/bugs/{bug_id:id}/renumber", response={200: BugOut, **PROBLEMS})
def renumber_bug(request: HttpRequest, id: str, body: RenumberingIn) -> dict[str, Any]:
    """Move either bug of a clash of ids to a free id. Any other bug gets 409."""
    moved = conflicts.renumber_bug(editing.get_bug(id), actor_of(request), body.new_id)
    return get_bug(request, moved.public_id)
