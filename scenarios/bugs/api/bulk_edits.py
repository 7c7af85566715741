"""One edit of many bugs, and taking it back."""

from datetime import datetime
from uuid import UUID

from django.http import HttpRequest
from django.utils import timezone
from ninja import Field, Router, Schema

from scenarios.bugs import bulk
from scenarios.bugs.editing import get_bug
from scenarios.bugs.models import BugEvent
from scenarios.bugs.search.results import Search
from scenarios.core.api import PROBLEMS, StrictBody, actor_of, name_of
from scenarios.core.forms.shown import stamp_of
from scenarios.errors import InputError, NotFoundError

router = Router()


class BulkEditIn(StrictBody):
    action: str = Field(description=f"One of {', '.join(bulk.ACTIONS)}.")
    value: str = ""
    bugs: list[str] | None = Field(None, description="Their ids. Give these, or `q`.")
    q: str | None = Field(None, description="A search, all of whose matches are edited.")
    count: int | None = Field(None, description="If `q` has another number of matches: 409, and no change.")
    as_of: datetime | None = Field(None, description="When you read them. One that has changed since is passed over.")


class BulkEditOut(Schema):
    batch: UUID = Field(description="Names the edit, for an undo.")
    changed: list[str]
    passed_over: list[str]


def _told(result: bulk.BulkResult) -> BulkEditOut:
    return BulkEditOut(batch=result.batch, changed=list(result.bugs.values()), passed_over=result.passed_over)


def _matches(query: str, me: str) -> list[int]:
    """Find the bugs that a bulk edit's search matches.

    A person sees the list before editing it. A script does not, so a query that was half understood is refused.
    """
    search = Search(query, me=me)
    pks = search.pks()
    if hints := search.all_hints(len(pks)):
        raise InputError(f"nothing was changed, since the search was not understood: {'; '.join(hints)}")
    if not pks:
        raise InputError("no bug matches the search")
    return list(pks)


@router.post("/bulk-edits", response={200: BulkEditOut, **PROBLEMS})
def edit_many(request: HttpRequest, body: BulkEditIn) -> BulkEditOut:
    """Make one edit to many bugs, all in one transaction."""
    actor, as_of = actor_of(request), body.as_of
    if as_of and timezone.is_naive(as_of):
        raise InputError("give `as_of` with its zone, as in 2026-09-11T07:55:00Z")
    if (body.bugs is None) == (body.q is None):
        raise InputError("give either `bugs` or `q`")
    if body.q is None:
        pks = list({get_bug(name).pk for name in body.bugs or ()})
        return _told(bulk.edit_many(pks, body.action, body.value, actor, as_of))
    matches = _matches(body.q, name_of(request))
    if body.count is not None:
        bulk.require_count(len(matches), stamp_of(body.count))
    return _told(bulk.edit_matches(matches, body.action, body.value, actor, as_of))


@router.post("/bulk-edits/{batch}/undo", response={200: BulkEditOut, **PROBLEMS})
def undo(request: HttpRequest, batch: UUID) -> BulkEditOut:
    """Undo a bulk edit. A bug on which that field has been changed again is passed over."""
    if not BugEvent.objects.filter(batch=batch).exists():
        raise NotFoundError("there is no such edit, or it changed nothing")
    return _told(bulk.undo(batch, actor_of(request)))
