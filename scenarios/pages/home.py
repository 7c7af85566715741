"""The home page and the health check."""

from django.db import DatabaseError
from django.http import HttpResponse
from django.views.decorators.cache import cache_control
from django.views.decorators.http import require_safe

from scenarios.bugs.models import Bug, BugEvent
from scenarios.bugs.search.queues import queues
from scenarios.core.accounts import admins
from scenarios.core.actor import Via
from scenarios.core.views.access import open_view, reader_view
from scenarios.core.views.base import Request, render_page
from scenarios.gitea.views.panels import attention
from scenarios.inbox.views.mine import mine_of
from scenarios.library.listings import current_versions, linked_bugs
from scenarios.library.models.scenarios import Scenario
from scenarios.pages.charts.bugs import by_component, over_time
from scenarios.pages.charts.health import main_line_health
from scenarios.runs.models.history import Regression
from scenarios.runs.verification_state import regression_of

SHOWN_SCENARIOS = 8
_SHOWN_REGRESSIONS = 5
TOUR = "bug-1800"


def _is_newcomer(request: Request) -> bool:
    """Say whether the visitor has not changed a bug yet."""
    return not (
        request.user.is_authenticated
        and BugEvent.objects.filter(actor=request.user.get_username(), via=Via.PAGE).exists()
    )


def _regressions() -> list[tuple[Bug, Regression]]:
    bugs = Bug.objects.filter(verification=Bug.Verification.REGRESSED).order_by("-pk")[:_SHOWN_REGRESSIONS]
    kept = Regression.objects.filter(bug__in=[bug.pk for bug in bugs]).select_related("build", "run", "mended__build")
    by_bug = {regression.bug_id: regression for regression in kept}
    regressions = [(bug, by_bug.get(bug.pk) or regression_of(bug)) for bug in bugs]
    return [(bug, regression) for bug, regression in regressions if regression and regression.build]


def _charts(request: Request) -> dict[str, object]:
    components = by_component()
    component = request.GET.get("component", "")
    if component not in components.names:
        component = ""
    return {
        "health": main_line_health(),
        "components": components,
        "component": component,
        "over_time": over_time(component),
    }


@reader_view
@require_safe
@cache_control(no_store=True)  # Back must not show queues as they were.
def home(request: Request) -> HttpResponse:
    versions = list(current_versions().order_by("-scenario__updated")[:SHOWN_SCENARIOS])
    bugs = linked_bugs(versions)
    context = {
        "rows": [(version, bugs[version.pk]) for version in versions],
        "has_tour": _is_newcomer(request) and Scenario.objects.filter(slug=TOUR, archived=False).exists(),
        "queues": queues(),
        "regressions": _regressions(),
        "mine": mine_of(request),
        "has_admin": admins().exists(),
        "gitea_attention": attention(),
        **_charts(request),
    }
    return render_page(request, "pages/home.html", context)


@open_view
def healthz(request: Request) -> HttpResponse:
    try:
        Scenario.objects.exists()
    except DatabaseError:
        return HttpResponse("the database does not answer\n", content_type="text/plain", status=503)
    return HttpResponse("ok\n", content_type="text/plain")
