"""A scenario's saved states: listing, comparing, restoring and archiving."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST, require_safe

from scenarios.services.comparison import compare_versions
from scenarios.services.editing import restore_version
from scenarios.services.scenarios import set_archived
from scenarios.services.snapshots import get_scenario, get_version
from scenarios.views.access import editor_view, reader_view
from scenarios.views.base import Request, actor_of, paginate
from scenarios.views.scenarios.viewing import Viewing


@reader_view
@require_safe
def history(request: Request, slug: str) -> HttpResponse:
    viewing = Viewing.of(request, slug)
    scenario = viewing.scenario
    new = get_version(scenario, request.GET.get("to"))
    old = get_version(scenario, request.GET.get("from") or max(new.number - 1, 1))
    context = {
        "page": paginate(request, scenario.versions.order_by("-number").defer("checks", "description"), 20),
        "old": old,
        "new": new,
        "comparison": compare_versions(old, new) if scenario.version_number > 1 else None,
    }
    return viewing.render("history.html", context)


@editor_view
@require_POST
def restore(request: Request, slug: str) -> HttpResponse:
    scenario = get_scenario(slug)
    earlier = get_version(scenario, request.POST.get("number"))
    restore_version(get_version(scenario, request.POST.get("seen")), earlier, actor_of(request))
    messages.success(request, f"Version {earlier.number} is current again. The others stay in the history.")
    return redirect("scenario-history", scenario.slug)


@editor_view
@require_POST
def archive(request: Request, slug: str) -> HttpResponse:
    scenario = get_scenario(slug)
    set_archived(scenario, archived="undo" not in request.POST)
    return redirect(scenario)
