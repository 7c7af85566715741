"""The scenario list, and one scenario at a glance."""

from django.http import HttpResponse
from django.views.decorators.http import require_safe

from scenarios.cluster.findings import pool_findings, worker_findings
from scenarios.core.views.access import reader_view
from scenarios.core.views.base import Request, paginate, render_page
from scenarios.gitea.views.panels import scenario_issues
from scenarios.library.editing import dangling_in
from scenarios.library.listings import current_versions, find_workers, linked_bugs
from scenarios.library.models.scenarios import Scenario
from scenarios.library.snapshots import load_checks, load_workers
from scenarios.library.stored_steps import load_steps
from scenarios.library.views.viewing import Viewing
from scenarios.runs.views.panels import recent_runs

SHOWN_FINDINGS = 8


@reader_view
@require_safe
def scenario_list(request: Request) -> HttpResponse:
    archived = "archived" in request.GET
    page = paginate(request, current_versions(archived=archived, search=request.GET.get("q", "")))
    bugs = linked_bugs(list(page))
    context = {
        "page": page,
        "rows": [(version, bugs[version.pk]) for version in page],
        "archived": archived,
        "archived_count": Scenario.objects.filter(archived=True).count(),
    }
    return render_page(request, "pages/scenarios.html", context, partial="results")


@reader_view
@require_safe
def overview(request: Request, slug: str) -> HttpResponse:
    viewing = Viewing.of(request, slug)
    version, frame = viewing.version, viewing.frame
    doubtful = load_workers(version, find_workers(version, doubtful=True)[:SHOWN_FINDINGS])
    findings = [("", finding) for finding in pool_findings(frame)]
    findings += [(worker.name, finding) for worker in doubtful for finding in worker_findings(frame, worker)]
    context = {
        "bugs": linked_bugs([version])[version.pk],
        "issues": scenario_issues(version.scenario),
        "steps": load_steps(version),
        "checks": load_checks(version),
        "dangling": dangling_in(version),
        "runs": recent_runs(viewing.scenario),
        "findings": findings[:SHOWN_FINDINGS],
        "shared_count": sum(definition.cluster_wide for definition in frame.definitions),
    }
    return viewing.render("pages/scenario.html", context)
