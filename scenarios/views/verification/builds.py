"""The matrix of scenarios by builds, and one build's report."""

from collections import Counter

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect

from scenarios.errors import InputError
from scenarios.models import Scenario
from scenarios.models.runs import Build, Run
from scenarios.services.build_matrix import matrix, runs_of_build, scenarios_with_runs
from scenarios.services.builds import move_build
from scenarios.verification.report import check_diff
from scenarios.verification.results import CheckResult, Crash, Verdict
from scenarios.views.access import reader_view
from scenarios.views.base import Request, actor_of, paginate, render_page

BUILDS_SHOWN = 10
_MOVE_CHOICES = 100


class MoveForm(forms.Form):
    before = forms.ModelChoiceField(Build.objects.all(), required=False)


@reader_view
def matrix_page(request: Request) -> HttpResponse:
    window = Paginator(Build.objects.order_by("-position"), BUILDS_SHOWN).get_page(request.GET.get("builds"))
    builds = list(window)[::-1]
    page = paginate(request, scenarios_with_runs())
    context = {
        "window": window,
        "builds": builds,
        "page": page,
        "rows": matrix(list(page), builds),
        "example": None if builds else Scenario.objects.filter(archived=False).order_by("-slug").first(),
    }
    return render_page(request, "verification/builds.html", context)


def _listed_checks(run: Run) -> list[tuple[CheckResult, str]]:
    """Each with its diff. Steps that passed, or that a crash left unjudged, would only make the report long."""
    is_quiet = (Verdict.PASSED, Verdict.NOT_VERIFIED) if run.result.crash else (Verdict.PASSED,)
    return [
        (check, check_diff(check, 5)) for check in run.result.checks if not (check.step and check.verdict in is_quiet)
    ]


def _crashes(runs: list[Run]) -> list[tuple[Crash, list[Run]]]:
    """Each once, with the runs that met it."""
    crashes: dict[str, tuple[Crash, list[Run]]] = {}
    for run in runs:
        if crash := run.result.crash:
            crashes.setdefault(crash.identity, (crash, []))[1].append(run)
    return list(crashes.values())


@reader_view
def report(request: Request, pk: int) -> HttpResponse:
    build = get_object_or_404(Build, pk=pk)
    if request.method == "POST":
        if not (form := MoveForm(request.POST)).is_valid():
            raise InputError("there is no such build to move this one before")
        move_build(build, form.cleaned_data["before"], actor_of(request))
        messages.success(request, f"Build {build} was moved.")
        return redirect("builds")
    runs = runs_of_build(build)
    others = Build.objects.exclude(pk=pk)
    later = list(others.filter(position__gt=build.position).order_by("position")[:_MOVE_CHOICES])
    earlier = list(others.filter(position__lt=build.position).order_by("-position")[:_MOVE_CHOICES])
    verdicts = Counter(run.verdict for run, is_outdated in runs if not is_outdated)
    context = {
        "build": build,
        "runs": [(run, is_outdated, _listed_checks(run)) for run, is_outdated in runs],
        "crashes": _crashes([run for run, is_outdated in runs if not is_outdated]),
        "totals": [(verdict, verdicts[verdict]) for verdict in ("passed", "failed", "not verified")],
        "signoffs": build.signoffs.all(),
        "neighbours": [*reversed(earlier), *later],
        "next": later[0] if later else None,
    }
    return render_page(request, "verification/build.html", context)
