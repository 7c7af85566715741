"""Linking a bug or a scenario to an issue, and what can be done with the link."""

from collections.abc import Callable

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST, require_safe

from scenarios.bugs.editing import get_bug
from scenarios.bugs.models import Bug
from scenarios.core.views.access import editor_view, reader_view
from scenarios.core.views.base import Request, actor_of, render_page
from scenarios.errors import InputError
from scenarios.gitea import links
from scenarios.gitea.config import require_config
from scenarios.gitea.references import MAX_NUMBER
from scenarios.gitea.views.issues import search
from scenarios.gitea.views.panels import bug_context
from scenarios.library.models.scenarios import Scenario

SUGGESTIONS = 6


def _choose_issue(request: Request, target: Bug | Scenario, link: Callable[[int], object]) -> HttpResponse:
    """Show or take the form that links an issue.

    A number or an address is linked at once; words bring up the issues to choose from.
    """
    require_config()
    text = request.POST.get("issue") or request.POST.get("q") or request.GET.get("q", "")
    refusal, status = {}, 200
    try:
        if request.method == "POST" and links.number_in(text):
            link(links.linkable(text))
            return redirect(target)
    except InputError as error:
        refusal, status = {"error": str(error)}, 400
    found = search(request, text, SUGGESTIONS if request.htmx else 25)
    context = found | refusal | {"target": target, "action": request.path}
    return render_page(request, "gitea/link.html", context, partial="matches", status=status)


@editor_view
def link_bug(request: Request, bug_id: str) -> HttpResponse:
    bug = get_bug(bug_id)
    return _choose_issue(request, bug, lambda number: links.link_bug(bug, number, actor_of(request)))


@editor_view
def link_scenario(request: Request, slug: str) -> HttpResponse:
    scenario = get_object_or_404(Scenario, slug=slug)
    return _choose_issue(request, scenario, lambda number: links.link_scenario(scenario, number))


@reader_view
@require_safe
def bug_panel(request: Request, bug_id: str) -> HttpResponse:
    """Show a bug's Gitea panel, which asks for itself while it waits for the sync."""
    bug = get_bug(bug_id)
    if not request.htmx:
        return redirect(bug)
    return render_page(request, "gitea/_bug_panel.html", bug_context(request, bug) | {"bug": bug, "has_waited": True})


@editor_view
@require_POST
def unlink_bug(request: Request, bug_id: str) -> HttpResponse:
    bug = get_bug(bug_id)
    with links.link_as_shown(bug, request.POST.get("shown")):
        links.unlink_bug(bug, actor_of(request))
    messages.success(request, f"{bug.public_id} is unlinked. Nothing was changed in Gitea.")
    return _back(request, bug)


@editor_view
@require_POST
def unlink_scenario(request: Request, slug: str, number: int) -> HttpResponse:
    scenario = get_object_or_404(Scenario, slug=slug)
    if number <= MAX_NUMBER:
        links.unlink_scenario(scenario, number)
    return redirect(scenario)


@editor_view
@require_POST
def drive(request: Request, bug_id: str) -> HttpResponse:
    bug = get_bug(bug_id)
    with links.link_as_shown(bug, request.POST.get("shown")):
        links.drive_issue(bug, actor_of(request))
    return redirect(bug)


@editor_view
@require_POST
def settle(request: Request, bug_id: str) -> HttpResponse:
    bug, form = get_bug(bug_id), request.POST
    if form.get("keep") not in ("ours", "gitea"):
        raise InputError("choose which side to keep")
    with links.link_as_shown(bug, request.POST.get("shown")):
        links.settle(
            bug,
            actor_of(request),
            keep_ours=form["keep"] == "ours",
            seen_status=form.get("status", ""),
            seen_state=form.get("state", ""),
        )
    messages.success(request, f"The conflict over {bug.public_id} is settled.")
    return _back(request, bug)


def _back(request: Request, bug: Bug) -> HttpResponse:
    if "from-list" in request.POST:
        return redirect("gitea-conflicts")
    return redirect(bug)
