"""The page where a person picks between our value and a file's."""

import re
from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect

from scenarios.bugs.editing import values_of
from scenarios.bugs.models import Bug, BugConflict
from scenarios.bugs.store import next_id
from scenarios.core.views.access import reader_view
from scenarios.core.views.base import Request, actor_of, paginate, render_page
from scenarios.errors import InputError, StaleError, UserError
from scenarios.formatters.diff import diff_rows, fold
from scenarios.record_sync import conflicts as bug_conflicts
from scenarios.records import ids
from scenarios.records.fields import SECTION, as_text, label_of

_LONG_LINE = 300


@reader_view
def conflicts(request: Request) -> HttpResponse:
    if request.method == "POST":
        try:
            messages.success(request, _settle(request))
        except UserError as error:
            messages.error(request, error.sentence)
        return redirect(request.get_full_path())
    found = BugConflict.objects.select_related("bug__record").order_by("bug__sort_key", "pk")
    if key := ids.key_of(request.GET.get("bug", "")):
        found = found.filter(bug__key=key)
    page = paginate(request, found, 20)
    newcomers = [ids.key_of(conflict.theirs) for conflict in page if conflict.field == "id"]
    others = Bug.objects.in_bulk(newcomers, field_name="key")
    context = {"page": page, "rows": [_row(conflict, others) for conflict in page], "next_id": next_id()}
    return render_page(request, "record_sync/conflicts.html", context)


def _row(conflict: BugConflict, others: dict[str, Bug]) -> dict[str, Any]:
    name, values = conflict.field, values_of(conflict.bug)
    ours, theirs = as_text(name, values.get(name)), as_text(name, conflict.theirs)
    row = {
        "conflict": conflict,
        "label": label_of(name),
        "ours": ours,
        "theirs": theirs,
        "stamp": bug_conflicts.stamp_of(conflict, values.get(name)),
    }
    if name == "id":
        row["newcomer"] = others.get(ids.key_of(conflict.theirs))
    elif name == "status":
        for side, original in (("ours", values.get("duplicate_of")), ("theirs", conflict.along.get("duplicate_of"))):
            if original:
                row[side] = f"{row[side]} of {original}"
        row["our_date"] = values.get("status_updated")
        row["their_date"] = conflict.along.get("status_updated")
    elif name.startswith(SECTION) or name in ("title", "status_note", "files"):
        row["blocks"] = fold(list(diff_rows(_pieces(ours), _pieces(theirs))))
    return row


def _pieces(text: str) -> list[str]:
    """Split a value into lines to compare. A paragraph on one line is split into sentences, to show a changed word."""
    pieces = []
    for line in text.splitlines():
        if len(line) > _LONG_LINE:
            pieces += re.split(r"(?<=[.;!?]) +", line)
        else:
            pieces.append(line)
    return pieces


def _settle(request: Request) -> str:
    form, actor = request.POST, actor_of(request)
    pk, pick = form.get("conflict", ""), form.get("pick")
    conflict = None
    if pk.isdecimal() and len(pk) < 18:  # A longer number may not fit the column.
        conflict = BugConflict.objects.filter(pk=int(pk)).first()
    if conflict is None:
        raise StaleError("this was settled meanwhile, or the file has changed again")
    old_id = conflict.bug.public_id
    if conflict.field == "id" and pick == "renumber":
        # The button named the new id. If someone has taken it since, this is refused.
        bug = bug_conflicts.renumber(conflict, actor, form.get("new_id"))
        return f"{old_id} is now {bug.public_id}."
    if pick not in ("ours", "theirs"):
        raise InputError("pick one of the two")
    bug_conflicts.settle(conflict, pick == "theirs", actor, form.get("stamp", ""))
    if conflict.field == "id":
        return "Both keep their ids. The next export gives each a file of its own."
    return f"The {label_of(conflict.field)} of {old_id} is settled."
