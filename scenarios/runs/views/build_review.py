"""Walking through all of a build's differences, and accepting some as a patch."""

from typing import NamedTuple

from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from django.utils.text import slugify
from django.views.decorators.http import require_safe

from scenarios.core.views.access import reader_view
from scenarios.core.views.base import Request, download, render_page
from scenarios.core.views.errors import status_of
from scenarios.errors import UserError
from scenarios.formatters.diff import Span, mark_words
from scenarios.runs.models.runs import Build
from scenarios.runs.review.differences import groups_of
from scenarios.runs.review.patches import patch_for_groups
from scenarios.verification.results import Row


class ShownRow(NamedTuple):
    note: str
    expected: list[Span]
    observed: list[Span]


def _shown(row: Row) -> ShownRow:
    if row.expected and row.observed:
        return ShownRow(row.note, *mark_words(row.expected.strip("\n"), row.observed))
    return ShownRow(row.note, _wholly_changed(row.expected), _wholly_changed(row.observed))


def _wholly_changed(text: str) -> list[Span]:
    if not text:
        return []
    return [Span(text, changed=True)]


@reader_view
@require_safe
def build_review(request: Request, pk: int) -> HttpResponse:
    """With `patch`, the answer is the patch for the groups whose keys are given as `a`."""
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
    context = {
        "build": build,
        "suites": suites,
        "suite": suite,
        "groups": [(group, [_shown(row) for row in group.rows]) for group in groups],
        "scenario_count": len({each.run.scenario_id for group in groups for each in group.occurrences}),
        "can_accept": any(group.acceptable for group in groups),
        "accepted": accepted,
        "file_name": file_name,
        "problem": problem,
    }
    return render_page(request, "runs/build_review.html", context, status=status)
