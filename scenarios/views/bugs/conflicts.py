"""The page where a person picks between our value and a file's."""

from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect
from django.utils.text import capfirst

from scenarios.errors import StaleError, UserError
from scenarios.models.bugs import Bug, BugConflict
from scenarios.records import ids
from scenarios.records.fields import as_text, label_of
from scenarios.services import bug_conflicts
from scenarios.services.bug_store import next_id
from scenarios.services.bugs import values_of
from scenarios.views.access import reader_view
from scenarios.views.base import Request, actor_of, paginate, render_page


@reader_view
def conflicts(request: Request) -> HttpResponse:
    if request.method == "POST":
        try:
            messages.success(request, _settle(request))
        except UserError as error:
            messages.error(request, capfirst(str(error)))
        return redirect(request.get_full_path())
    found = BugConflict.objects.select_related("bug__record").order_by("bug__sort_key", "pk")
    if key := ids.key_of(request.GET.get("bug", "")):
        found = found.filter(bug__key=key)
    page = paginate(request, found, 20)
    newcomers = [ids.key_of(conflict.theirs) for conflict in page if conflict.field == "id"]
    others = Bug.objects.in_bulk(newcomers, field_name="key")
    context = {"page": page, "rows": [_row(conflict, others) for conflict in page], "next_id": next_id()}
    return render_page(request, "bugs/conflicts.html", context)


def _row(conflict: BugConflict, others: dict[str, Bug]) -> dict[str, Any]:
    ours = values_of(conflict.bug).get(conflict.field)
    return {
        "conflict": conflict,
        "label": label_of(conflict.field),
        "ours": as_text(conflict.field, ours),
        "theirs": as_text(conflict.field, conflict.theirs),
        "stamp": bug_conflicts.stamp_of(conflict, ours),
        "newcomer": others.get(ids.key_of(conflict.theirs)) if conflict.field == "id" else None,
    }


def _settle(request: Request) -> str:
    form, actor = request.POST, actor_of(request)
    pk = form.get("conflict", "")
    conflict = BugConflict.objects.filter(pk=int(pk)).first() if pk.isdecimal() and len(pk) < 18 else None
    if conflict is None:
        raise StaleError("someone else settled this meanwhile")
    old_id = conflict.bug.public_id
    if conflict.field == "id" and form.get("pick") == "renumber":
        return f"{old_id} is now {bug_conflicts.renumber(conflict, actor).public_id}."
    bug_conflicts.settle(conflict, form.get("pick") == "theirs", actor, form.get("stamp", ""))
    return f"The {label_of(conflict.field)} of {old_id} is settled."
