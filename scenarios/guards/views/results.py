"""A build's unit tests, and one of them."""

from typing import Any

from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from django.views.decorators.http import require_safe

from scenarios.core.views.access import reader_view
from scenarios.core.views.base import Request, paginate, render_page
from scenarios.errors import NotFoundError
from scenarios.guards.listing import BuildTests, Row
from scenarios.guards.models import UnitTest
from scenarios.guards.series import main_series
from scenarios.guards.strips import recent_builds, strips_of
from scenarios.readers.unit_cases import State
from scenarios.runs.models.runs import Build
from scenarios.text import storable

_FAILURES_IN_A_REPORT = 10


def summary_for_report(build: Build) -> dict[str, Any] | None:
    """What a build's report shows of its tests. None if it was sent none."""
    if not build.unit_runs.exists():
        return None
    tested = BuildTests(build)
    failures = tested.find(only_failures=True)
    shown = failures[:_FAILURES_IN_A_REPORT]
    return {"totals": tested.totals(), "rows": tested.rows(shown), "more": len(failures) - len(shown)}


@reader_view
@require_safe
def build_tests(request: Request, pk: int) -> HttpResponse:
    build = get_object_or_404(Build, pk=pk)
    tested = BuildTests(build)
    sought = storable(request.GET.get("q", "")).strip()
    state = next((each for each in State if each == request.GET.get("state")), None)
    page = paginate(request, tested.find(sought, state))
    context = {
        "build": build,
        "totals": tested.totals(),
        "sought": sought,
        "state": state,
        "page": page,
        "rows": tested.rows(list(page)),
        "imports": build.unit_runs.select_related("suite").defer("suite__scenarios").order_by("-sent"),
    }
    return render_page(request, "guards/tests.html", context)


def rows_of(build: Build, test: int) -> list[Row]:
    """List a test's result in each variant that ran it, the worst first."""
    tested = BuildTests(build)
    rows = tested.rows(tested.entries_of(get_object_or_404(UnitTest, pk=test).pk))
    if not rows:
        raise NotFoundError(f"build {build} has no result of this test; it may have been withdrawn")
    return rows


@reader_view
@require_safe
def result_page(request: Request, pk: int, test: int) -> HttpResponse:
    build = get_object_or_404(Build, pk=pk)
    rows = rows_of(build, test)
    context = {
        "build": build,
        "test": rows[0].test,
        "bugs": rows[0].bugs,
        "rows": rows,
        "is_unclaimed": any(row.is_unclaimed for row in rows),
        "strips": strips_of(1 << test, main_series(), recent_builds()),
    }
    return render_page(request, "guards/result.html", context)
