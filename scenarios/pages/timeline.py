"""A bug's timeline in words, for `bugs/_timeline.html`."""

from typing import Any

from scenarios.bugs.models import Bug, BugEvent
from scenarios.bugs.search import neighbours, reads
from scenarios.core.actor import Via
from scenarios.gitea.views.comments import comment_states
from scenarios.records import fields
from scenarios.records.fields import DATES, LISTS

_LATEST = 100
_ALL = 10**9
_WAYS: dict[str, str] = {
    Via.PAGE: "in the browser",
    Via.API: "through the API",
    Via.IMPORT: "by import",
    Via.COMMAND: "from the command line",
    Via.GITEA: "from Gitea",
    Via.TO_GITEA: "sent to Gitea",
    Via.AUTOMATIC: "automatically",
}


def timeline_of(bug: Bug, *, is_whole: bool) -> dict[str, Any]:
    """Word the latest events of a bug, or all of them, oldest first."""
    most = _ALL if is_whole else _LATEST
    events = reads.latest_events(bug, most + 1)
    comments = [event for event in events if event.kind == "commented"]
    in_gitea = comment_states(bug, comments)
    return {
        "entries": [_entry(event) | {"in_gitea": in_gitea.get(event.pk)} for event in events],
        "mentioned": neighbours.mentioned(bug, [comment.new for comment in comments]),
        "has_earlier": len(events) > most,
    }


def _entry(event: BugEvent) -> dict[str, Any]:
    entry: dict[str, Any] = {
        "event": event,
        "kind": event.kind,
        "label": fields.label_of(event.field),
        "old": event.old,
        "new": event.new,
        "added": [],
        "removed": [],
        "way": _WAYS[event.via],
        "is_date": event.field in DATES,
        "is_long": len(event.old) + len(event.new) > 160 or event.field.startswith(fields.SECTION),
        "is_comment": event.kind == "commented",
    }
    if event.field == "gitea_issue":
        entry |= _issue_wording(event)
    if event.kind == "changed" and event.field == "duplicate_of":
        entry |= _duplicate_wording(event)
    if event.kind == "changed" and event.field in LISTS:
        before, after = fields.coerce(event.field, event.old), fields.coerce(event.field, event.new)
        entry["removed"] = [item for item in before if item not in after]
        entry["added"] = [item for item in after if item not in before]
    return entry


def _duplicate_wording(event: BugEvent) -> dict[str, str]:
    if event.new:
        return {"kind": "marked it as", "label": "a duplicate of", "old": ""}
    return {"kind": "unmarked it as", "label": "a duplicate of", "old": "", "new": event.old}


def _issue_wording(event: BugEvent) -> dict[str, str]:
    """Word a change of a bug's Gitea issue.

    An issue is written `#12`, and a change from or to no issue reads as linking or unlinking.
    """
    wording = {"label": "Gitea issue", "old": "", "new": ""}
    if event.old:
        wording["old"] = f"#{event.old}"
    if event.new:
        wording["new"] = f"#{event.new}"
    if event.kind == "changed" and not event.new:
        wording.update(kind="unlinked", old="", new=wording["old"])
    elif event.kind == "changed" and not event.old:
        wording["kind"] = "linked"
    return wording
