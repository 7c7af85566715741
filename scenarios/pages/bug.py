"""One bug. `?edit=FIELD` opens a field as a form; htmx picks that part out of the page."""

from typing import Any

from django.http import HttpResponse
from django.shortcuts import redirect
from django.urls import reverse

from scenarios.bugs import bulk, editing
from scenarios.bugs.duplicates.counting import last_seen_of
from scenarios.bugs.models import Bug, BugEvent
from scenarios.bugs.search import neighbours, reads
from scenarios.bugs.views.duplicates import family_of
from scenarios.core.actor import Via
from scenarios.core.views.access import reader_view
from scenarios.core.views.base import Request, actor_of, render_page
from scenarios.core.views.errors import status_of
from scenarios.errors import InputError, StaleError, UserError
from scenarios.gitea.views.comments import post_comment, timeline_context
from scenarios.gitea.views.panels import bug_context, with_file_urls
from scenarios.inbox.views.watching import watch_cause_for
from scenarios.pages.bug_fields import FACTS, FOLLOWERS, Part, parts_of
from scenarios.pages.is_it_fixed import is_it_fixed, repro_line
from scenarios.record_sync.notes import file_notes
from scenarios.records import fields, ids
from scenarios.records.dates import read_date
from scenarios.records.fields import DATES, DESCRIPTION, EXTRA, LISTS, Values
from scenarios.records.paths import path_and_note
from scenarios.runs.comparison import fixes_of
from scenarios.text import storable

_EVENTS = 100
# The fields that are edited elsewhere on the page than among its facts.
_APART = ("title", "duplicate_of", "tests", "fixed_by")
_WAYS: dict[str, str] = {
    Via.PAGE: "in the browser",
    Via.API: "through the API",
    Via.IMPORT: "by import",
    Via.COMMAND: "from the command line",
    Via.GITEA: "from Gitea",
    Via.TO_GITEA: "sent to Gitea",
    Via.AUTOMATIC: "automatically",
}


@reader_view
def bug_page(request: Request, public_id: str) -> HttpResponse:
    refusal = None
    if request.method == "POST":
        bug = editing.get_bug(public_id)
        try:
            _change(request, bug)
        except UserError as error:
            refusal = error
        else:
            return redirect(bug)
    found = reads.bug_in_full(ids.key_of(storable(public_id)))
    if not found:
        raise editing.not_found(public_id)
    bug, values, has_scenarios, has_conflicts, has_results = found

    scenarios = []
    if has_scenarios:
        scenarios = list(bug.scenarios.order_by("slug"))
    parts = parts_of(values | {"scenarios": [scenario.slug for scenario in scenarios]})
    parts["scenarios"].shown = scenarios

    context = _context(request, bug, values, parts)
    context |= {"has_scenarios": has_scenarios, "has_conflicts": has_conflicts}
    context |= bug_context(request, bug)
    context |= timeline_context(bug, context["timeline"])
    context |= is_it_fixed(bug, values, has_scenarios, has_results)
    if has_scenarios:
        context["fixes"] = fixes_of(bug)
        context["repro_line"] = repro_line(bug, request.build_absolute_uri(reverse("home")).rstrip("/"))

    if refusal:
        _show_refusal(request, refusal, parts, context)
        return render_page(request, "pages/bug.html", context, status=status_of(refusal))
    edited = request.GET.get("edit", "")
    if edited in parts and getattr(request.user, "can_edit", False):
        parts[edited].open()
    return render_page(request, "pages/bug.html", context)


def _show_refusal(request: Request, refusal: UserError, parts: dict[str, Part], context: dict[str, Any]) -> None:
    """Show a refusal beside what was typed, which is kept. One that belongs to no form gets the error page."""
    name = request.POST.get("field", "")
    if "comment" in request.POST:
        context.update(comment=request.POST["comment"], comment_error=str(refusal))
    elif name in parts:
        parts[name].open(request.POST.getlist("value"), str(refusal), isinstance(refusal, StaleError))
    else:
        raise refusal


def _change(request: Request, bug: Bug) -> None:
    form, actor = request.POST, actor_of(request)
    name = form.get("field", "")
    if "comment" in form:
        post_comment(request, bug)
    elif "seen-again" in form:
        editing.mark_seen(bug, actor)
    elif "dismiss" in form:
        if bulk.edit_many([bug.pk], "dismiss", "", actor, read_date(form["dismiss"])).passed_over:
            raise StaleError("it has been seen once more meanwhile; look at that first")
    elif name in _APART or name in FACTS or name.startswith(fields.SECTION):
        seen = None
        if "seen" in form:
            seen = {name: form["seen"]}
        editing.edit_bug(bug, {name: "\n".join(form.getlist("value"))}, actor, seen=seen)
    else:
        raise InputError("that field cannot be edited here")


def _context(request: Request, bug: Bug, values: Values, parts: dict[str, Part]) -> dict[str, Any]:
    most = _EVENTS
    if "timeline" in request.GET:
        most = 10**9  # All of it.
    shown = reads.latest_events(bug, most + 1)
    sections = [part for part in parts.values() if part.is_section]
    texts = [part.value for part in sections] + [event.new for event in shown if event.kind == "commented"]
    parts["files"].shown = with_file_urls([path_and_note(entry) for entry in values.get("files", ())])
    parts["related"].shown = neighbours.related(bug, values.get("related", []))
    return {
        "bug": bug,
        "mentioned": neighbours.mentioned(bug, texts),
        "followers": FOLLOWERS,
        "watch_cause": watch_cause_for(request, bug),
        "values": values,
        "last_seen": last_seen_of(bug, values),
        **family_of(bug),
        "title": parts["title"],
        "tests": parts["tests"],
        "fixed_by": parts["fixed_by"],
        "description": parts[DESCRIPTION],
        "sections": [part for part in sections if part.name != DESCRIPTION],
        "facts": [parts[name] for name in FACTS],
        "extras": list(fields.with_prefix(values, EXTRA).items()),
        "contradiction": fields.contradiction(values),
        "file_notes": file_notes(bug, values),
        "timeline": [_entry(event) for event in shown],
        "has_earlier": len(shown) > most,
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


@reader_view
def similar_bugs(request: Request, public_id: str) -> HttpResponse:
    bug = editing.get_bug(public_id)
    context = {"bug": bug, "similar": neighbours.similar(bug, editing.values_of(bug).get("related", []))}
    return render_page(request, "pages/similar.html", context, partial="similar")
