"""One bug. `?edit=FIELD` opens a field as a form; htmx picks that part out of the page.

The timeline lies below the fold, so it is drawn when it comes into view, or with `?timeline=latest` or `=all`.
"""

from typing import Any
from urllib.parse import urlsplit

from django.http import HttpResponse, QueryDict
from django.shortcuts import redirect
from django.urls import reverse

from scenarios.bugs import bulk, editing
from scenarios.bugs.duplicates.counting import last_seen_of
from scenarios.bugs.models import Bug
from scenarios.bugs.search import neighbours, reads
from scenarios.bugs.views.duplicates import family_of
from scenarios.core.views.access import reader_view
from scenarios.core.views.base import Request, actor_of, render_page
from scenarios.core.views.errors import status_of
from scenarios.errors import InputError, StaleError, UserError
from scenarios.gitea.views.comments import issue_for_comments, post_comment
from scenarios.gitea.views.panels import bug_context, with_file_urls
from scenarios.inbox.views.watching import watch_cause_for
from scenarios.pages.bug_fields import FACTS, FOLLOWERS, Part, parts_of
from scenarios.pages.is_it_fixed import is_it_fixed, repro_line
from scenarios.pages.timeline import timeline_of
from scenarios.record_sync.notes import file_notes
from scenarios.records import fields, ids
from scenarios.records.dates import read_date
from scenarios.records.fields import DESCRIPTION, EXTRA, Values
from scenarios.records.paths import path_and_note
from scenarios.runs.comparison import fixes_of
from scenarios.text import storable

# The fields that are edited elsewhere on the page than among its facts.
_APART = ("title", "duplicate_of", "tests", "fixed_by")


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
            return redirect(bug.timeline_url() if "comment" in request.POST else bug)
    elif request.htmx.target == "timeline":
        return _timeline_alone(request, editing.get_bug(public_id))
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
    context["sends_to"] = issue_for_comments(bug)
    # htmx takes the timeline from the answer to every edit.
    if request.htmx or refusal or "timeline" in request.GET:
        context["timeline"] = timeline_of(bug, is_whole=_shows_whole_timeline(request))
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


def _shows_whole_timeline(request: Request) -> bool:
    """Tell whether all entries were asked for, by this request or by the page that htmx is to change."""
    query = urlsplit(request.htmx.current_url_abs_path or request.get_full_path()).query
    return QueryDict(query).get("timeline") == "all"


def _timeline_alone(request: Request, bug: Bug) -> HttpResponse:
    context = {"bug": bug, "timeline": timeline_of(bug, is_whole=False), "sends_to": issue_for_comments(bug)}
    return render_page(request, "bugs/_timeline.html", context, partial="entries")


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
    sections = [part for part in parts.values() if part.is_section]
    parts["files"].shown = with_file_urls([path_and_note(entry) for entry in values.get("files", ())])
    parts["related"].shown = neighbours.related(bug, values.get("related", []))
    return {
        "bug": bug,
        "mentioned": neighbours.mentioned(bug, [part.value for part in sections]),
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
    }


@reader_view
def similar_bugs(request: Request, public_id: str) -> HttpResponse:
    bug = editing.get_bug(public_id)
    context = {"bug": bug, "similar": neighbours.similar(bug, editing.values_of(bug).get("related", []))}
    return render_page(request, "pages/similar.html", context, partial="similar")
