"""/api/v1/inbox, watching a bug, and the names that one can be assigned to."""

from datetime import datetime
from typing import Annotated, Any

from django.conf import settings
from django.http import HttpRequest
from ninja import Field, Query, Router, Schema

from scenarios.bugs.editing import get_bug
from scenarios.core.accounts import assignable_names
from scenarios.core.api import PROBLEMS, Limit, MemberAuth, Offset
from scenarios.core.models.accounts import User
from scenarios.core.views import converters  # noqa: F401 (registers bug_id)
from scenarios.inbox import mail_choices, reading
from scenarios.inbox.models import InboxItem, Watch
from scenarios.inbox.watching import set_watching, why_watching

router = Router(auth=MemberAuth())
_BUGS_AN_ENTRY = 10
_Key = Annotated[int, Field(ge=0, lt=2**63)]


class InboxChange(Schema):
    reason: InboxItem.Reason
    old: str = Field(description="With `new`, the statuses of a change of status.")
    new: str


class InboxBug(Schema):
    id: str
    url: str
    title: str
    changes: list[InboxChange]


class InboxEntryOut(Schema):
    id: int
    version: int = Field(description="It rises when an import that is still running adds to the entry.")
    is_read: bool
    at: datetime
    actor: str
    via: str
    summary: str
    comment: str | None = Field(description="The comment that mentions you.")
    bug_count: int
    bugs: list[InboxBug] = Field(description=f"In a list of entries, only the first {_BUGS_AN_ENTRY}.")


class InboxOut(Schema):
    items: list[InboxEntryOut]
    count: int
    unread: int


class SeenEntry(Schema):
    id: _Key
    version: int = Field(1, ge=1, lt=2**31)


class SeenEntries(Schema):
    items: list[SeenEntry] = Field(
        max_length=1000,
        description="The entries as you got them; other fields are ignored.",
    )


class MarkedEntries(Schema):
    changed: int
    unread: int


class MailWish(Schema):
    is_on: bool
    address: str | None = Field(None, description="Left out, it stays as it is.")
    code: str | None = Field(None, description="From the link that was mailed to a new address. It confirms it.")


class MailOut(Schema):
    is_on: bool
    address: str
    is_confirmed: bool = Field(description="No entry is mailed until the address is confirmed.")
    has_server: bool = Field(description="Whether this installation sends mail at all.")
    error: str = Field(description="Why mail to you is waiting, if any is.")


class WatchOut(Schema):
    is_watching: bool
    cause: Watch.Cause | None


class AssigneeList(Schema):
    items: list[str]
    count: int


def _owner(request: HttpRequest) -> User:
    owner: User = request.auth  # type: ignore[attr-defined]
    return owner


def _described(view: reading.EntryView) -> dict[str, Any]:
    entry = view.entry
    described = {name: getattr(entry, name) for name in ("id", "version", "is_read", "at", "actor", "via")}
    described |= {"summary": view.summary, "bug_count": view.bug_count, "comment": None, "bugs": []}
    if entry.comment:
        described["comment"] = entry.comment.new
    for news in view.bugs:
        bug = news.bug
        described["bugs"].append(
            {"id": bug.public_id, "url": bug.get_absolute_url(), "title": bug.whole_title, "changes": news.items}
        )
    return described


@router.get("/inbox", response={200: InboxOut, **PROBLEMS}, url_name="inbox")
def list_inbox(request: HttpRequest, unread: bool = False, limit: Limit = 50, offset: Offset = 0) -> dict[str, Any]:
    """List your entries, the newest first. Reading them marks nothing."""
    entries = reading.entries_of(_owner(request), only_unread=unread)
    views = reading.views_of(list(entries[offset : offset + limit]), _BUGS_AN_ENTRY)
    items = [_described(view) for view in views]
    return {"items": items, "count": entries.count(), "unread": reading.unread_count(_owner(request))}


@router.get("/inbox/{int:id}", response={200: InboxEntryOut, **PROBLEMS}, url_name="inbox-entry")
def get_inbox_entry(request: HttpRequest, id: int, limit: Limit = 50, offset: Offset = 0) -> dict[str, Any]:
    """Read one entry. `limit` and `offset` page through its bugs."""
    [view] = reading.views_of([reading.get_entry(_owner(request), id)], limit, offset)
    return _described(view)


@router.post("/inbox/read", response={200: MarkedEntries, **PROBLEMS})
def mark_entries_read(request: HttpRequest, body: SeenEntries) -> dict[str, int]:
    """Mark entries as read. An entry that has grown since that version stays unread."""
    changed = reading.mark_read(_owner(request), {entry.id: entry.version for entry in body.items})
    return {"changed": changed, "unread": reading.unread_count(_owner(request))}


@router.post("/inbox/unread", response={200: MarkedEntries, **PROBLEMS})
def mark_entries_unread(request: HttpRequest, body: SeenEntries) -> dict[str, int]:
    changed = reading.mark_unread(_owner(request), [entry.id for entry in body.items])
    return {"changed": changed, "unread": reading.unread_count(_owner(request))}


@router.get("/inbox/mail", response={200: MailOut, **PROBLEMS})
def get_mail_choice(request: HttpRequest) -> dict[str, Any]:
    choice = mail_choices.mail_choice_of(_owner(request))
    return {
        "is_on": choice.is_on and bool(choice.address),
        "address": choice.address,
        "is_confirmed": choice.is_confirmed,
        "has_server": settings.SMTP is not None,
        "error": mail_choices.last_mail_error(_owner(request)),
    }


@router.put("/inbox/mail", response={200: MailOut, **PROBLEMS})
def choose_mail(request: HttpRequest, body: MailWish) -> dict[str, Any]:
    if body.code is not None:
        mail_choices.confirm_address(_owner(request), body.code)
    address = body.address
    if address is None:
        address = mail_choices.mail_choice_of(_owner(request)).address
    mail_choices.choose_mail(_owner(request), address, body.is_on)
    return get_mail_choice(request)


@router.get("/bugs/{bug_id:id}/watch", response={200: WatchOut, **PROBLEMS})
def get_watch(request: HttpRequest, id: str) -> dict[str, Any]:
    cause = why_watching(_owner(request), get_bug(id))
    return {"is_watching": cause is not None, "cause": cause}


@router.put("/bugs/{bug_id:id}/watch", response={200: WatchOut, **PROBLEMS})
def watch_bug(request: HttpRequest, id: str) -> dict[str, Any]:
    set_watching(_owner(request), get_bug(id), is_on=True)
    return get_watch(request, id)


@router.delete("/bugs/{bug_id:id}/watch", response={200: WatchOut, **PROBLEMS})
def unwatch_bug(request: HttpRequest, id: str) -> dict[str, Any]:
    """Stop watching a bug. It also ends a watch that came from filing the bug, signing it off or being its assignee."""
    set_watching(_owner(request), get_bug(id), is_on=False)
    return get_watch(request, id)


@router.get("/assignees", response={200: AssigneeList, **PROBLEMS})
def list_assignees(
    request: HttpRequest,
    q: Annotated[str, Query(description="The start of a name.")] = "",
    limit: Limit = 50,
    offset: Offset = 0,
) -> dict[str, Any]:
    """List the names of the active accounts."""
    names = [name for name in assignable_names() if name.casefold().startswith(q.casefold())]
    return {"items": names[offset : offset + limit], "count": len(names)}
