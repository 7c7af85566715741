"""Walking through all of a build's differences, and accepting some as a patch."""

from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from django.utils.text import slugify
from django.views.decorators.http import require_safe

from scenarios.core.views.access import reader_view
from scenarios.core.views.base import Request, download, paginate, render_page
from scenarios.core.views.errors import status_of
from scenarios.errors import UserError
from scenarios.runs.models.runs import Build
from scenarios.runs.review.differences import groups_of
from scenarios.runs.review.patches import key_of_all, patch_for_groups
from scenarios.runs.views.transcript import difference_of

_GROUPS_A_PAGE = 15


@reader_view
@require_safe
def build_review(request: Request, pk: int) -> HttpResponse:
    """Show a page of differences, or with `patch` download the patch for the groups whose keys are given as `a`."""
    build = get_object_or_404(Build, pk=pk)
    suites = list(build.suites.defer("scenarios").order_by("pk"))
    suite = next((each for each in suites if str(each.pk) == request.GET.get("suite")), None)
    groups, accepted = groups_of(build, suite), set(request.GET.getlist("a"))
    file_name = f"{slugify(build.name) or 'build'}.patch"
    problem, status = "", 200
    if "patch" in request.GET:
        try:
            return download(patch_for_groups(groups, accepted), file_name, "text/x-patch; charset=utf-8")
        except UserError as error:
            problem, status = str(error), status_of(error)
    page = paginate(request, groups, _GROUPS_A_PAGE)
    context = {
        "build": build,
        "suites": suites,
        "suite": suite,
        "page": page,
        "groups": [(group, [difference_of(row) for row in group.rows]) for group in page],
        "scenario_count": len({each.run.scenario_id for group in groups for each in group.occurrences}),
        "acceptable_count": sum(bool(group.acceptable) for group in groups),
        "key_of_all": key_of_all(groups),
        "accepted": accepted,
        "accepted_elsewhere": sorted(accepted - {group.key for group in page}),
        "file_name": file_name,
        "problem": problem,
    }
    return render_page(request, "runs/build_review.html", context, status=status)
