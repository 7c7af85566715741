"""The edits that the triage list posts: to the selection, to every match, or an undo."""

from typing import Any
from uuid import UUID

from scenarios.errors import InputError
from scenarios.records.dates import read_date
from scenarios.search.results import Search
from scenarios.services import bug_bulk
from scenarios.views.base import Request, actor_of


def ticked(request: Request) -> list[int]:
    return [int(pk) for pk in request.POST.getlist("bug") if pk.isdecimal() and len(pk) < 18]


def change(request: Request, search: Search) -> dict[str, Any]:
    """Make the edit, and return what the list should say of it."""
    form, actor = request.POST, actor_of(request)
    if "undo" in form:
        try:
            batch = UUID(form["undo"])
        except ValueError:
            raise InputError("there is no such edit to undo") from None
        return {"result": bug_bulk.undo(batch, actor), "undone": True}

    action, value, as_of = form.get("action", ""), form.get("value", ""), read_date(form.get("as_of", ""))
    if form.get("all"):
        result = bug_bulk.edit_matches(search.pks(), action, value, actor, as_of, form.get("shown"))
    else:
        result = bug_bulk.edit_many(ticked(request), action, value, actor, as_of)
    return {"result": result, "done": f"{bug_bulk.ACTIONS[action]}: {value.strip() or 'none'}"}
