"""A scenario's saved states: listing, comparing, restoring and archiving."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST, require_safe

from scenarios.core.views.access import editor_view, reader_view
from scenarios.core.views.base import Request, actor_of, paginate
from scenarios.library.comparison import compare_versions
from scenarios.library.editing import restore_version
from scenarios.library.models.scenarios import Scenario, ScenarioVersion
from scenarios.library.saving import set_archived
from scenarios.library.scenario_sync.merging import Side
from scenarios.library.scenario_sync.taking import open_conflicts, settle_conflict
from scenarios.library.snapshots import get_scenario, get_version
from scenarios.library.views.viewing import Viewing
from scenarios.readers.scalars import read_choice


@reader_view
@require_safe
def history(request: Request, slug: str) -> HttpResponse:
    viewing = Viewing.of(request, slug)
    scenario = viewing.scenario
    new = get_version(scenario, request.GET.get("to") or _newest_to_compare(scenario))
    old = get_version(scenario, request.GET.get("from") or _number_before(new))
    page = paginate(request, scenario.versions.order_by("-number").defer("checks", "description"), 20)
    context = {
        "page": page,
        "conflicts": open_conflicts(scenario),
        "old": old,
        "new": new,
        "comparison": compare_versions(old, new) if page.paginator.count > 1 else None,
    }
    return viewing.render("library/history.html", context)


def _newest_to_compare(scenario: Scenario) -> int:
    if scenario.has_conflict:
        return scenario.sent_number
    if scenario.version_number > 1:
        return scenario.version_number
    return scenario.versions.count()


def _number_before(version: ScenarioVersion) -> int:
    """The version that was current when this one came; for the main line's side of a conflict, the current one."""
    scenario = version.scenario
    if scenario.has_conflict and version.number == scenario.sent_number:
        return scenario.version_number
    earlier = scenario.versions.filter(number__lt=version.number, is_aside=False)
    return earlier.order_by("number").values_list("number", flat=True).last() or 1


@editor_view
@require_POST
def settle(request: Request, slug: str) -> HttpResponse:
    scenario = get_scenario(slug)
    side = read_choice(request.POST.get("side", ""), Side, "side")
    seen, sent = (get_version(scenario, request.POST.get(name)) for name in ("seen", "sent"))
    settle_conflict(seen, sent, side, actor_of(request))
    messages.success(request, "The conflict is settled. Both sides stay in the history.")
    return redirect("scenario-history", scenario.slug)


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
