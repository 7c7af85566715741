"""The edits that the triage list posts: to the selection, to every match, or an undo."""

from typing import Any
from uuid import UUID

from django.http import QueryDict

from scenarios.bugs import bulk
from scenarios.bugs.search import reads
from scenarios.bugs.search.results import Search
from scenarios.core.views.base import Request, actor_of
from scenarios.errors import InputError
from scenarios.records.dates import read_date
from scenarios.records.fields import coerce


def selected(form: QueryDict) -> list[int]:
    """Read the keys of the ticked bugs.

    A group's box holds the keys of all its bugs, so an edit reaches those that were counted and no newer ones.
    """
    words = ",".join(form.getlist("bug")).split(",")
    return list(dict.fromkeys(int(pk) for pk in words if pk.isdecimal() and len(pk) < 18))


def ticked(request: Request) -> list[int]:
    return selected(request.POST)


def needs_an_original(form: QueryDict) -> bool:
    """Whether the bulk bar was sent to mark duplicates, without saying of what."""
    if "bar" not in form or not (selected(form) or form.get("all")):
        return False
    action, value = form.get("action"), form.get("value", "")
    if action == "status":
        return bool(coerce("status", value) == "duplicate")
    return action == "duplicate-of" and not value.strip()


def change(request: Request, search: Search) -> dict[str, Any]:
    """Make the edit, and return what the list should say of it."""
    form, actor = request.POST, actor_of(request)
    if "undo" in form:
        try:
            batch = UUID(form["undo"])
        except ValueError:
            raise InputError("there is no such edit to undo") from None
        return {"result": bulk.undo(batch, actor), "undone": True}

    action, value, as_of = form.get("action", ""), form.get("value", ""), read_date(form.get("as_of", ""))
    if "choice" in form:  # A button has only one value in which to say both.
        action, _, value = form["choice"].partition(":")
    pks = search.pks() if form.get("all") else ticked(request)
    reached = pks
    if action == "status" and coerce("status", value) not in ("", "duplicate"):
        originals = list(bulk.stray_duplicates(pks).values_list("original", flat=True))
        if originals and "duplicates" not in form:
            return {"question": _question(form, value, originals)}
        if form.get("duplicates") == "originals":
            reached = list({*pks, *originals})
    if form.get("all"):
        bulk.require_count(len(pks), form.get("shown"))
        result = bulk.edit_matches(reached, action, value, actor, as_of)
    else:
        result = bulk.edit_many(reached, action, value, actor, as_of)
    if action == "merge-kinds":
        return {"result": result, "done": bulk.ACTIONS[action], "if_unchanged": "Nothing to merge."}
    if action == "dismiss":
        return {"result": result, "done": bulk.ACTIONS[action]}
    return {"result": result, "done": f"{bulk.ACTIONS[action]}: {value.strip() or 'none'}"}


def _question(form: QueryDict, status: str, originals: list[int]) -> dict[str, Any]:
    """Ask whether a status is meant for some duplicates or for their originals. `originals` has one for each."""
    return {
        "status": status,
        "count": len(originals),
        "originals": reads.bugs_by_pk(sorted(set(originals))),
        "carried": [(name, value) for name in ("bug", "all", "shown", "as_of") for value in form.getlist(name)],
    }
