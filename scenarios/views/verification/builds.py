"""The matrix of scenarios by builds, and one build's report."""

from collections import Counter

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect

from scenarios.errors import InputError
from scenarios.models import Scenario
from scenarios.models.runs import Build
from scenarios.services.builds import matrix, move_build, with_history
from scenarios.verification.report import check_diff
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
    page = paginate(request, with_history(builds[0].position if builds else 0))
    context = {
        "window": window,
        "builds": builds,
        "page": page,
        "rows": matrix(list(page), builds),
        "example": None if builds else Scenario.objects.filter(archived=False).order_by("-slug").first(),
    }
    return render_page(request, "verification/builds.html", context)


@reader_view
def report(request: Request, pk: int) -> HttpResponse:
    build = get_object_or_404(Build, pk=pk)
    if request.method == "POST":
        if not (form := MoveForm(request.POST)).is_valid():
            raise InputError("there is no such build to move this one before")
        move_build(build, form.cleaned_data["before"], actor_of(request))
        messages.success(request, f"Build {build} was moved.")
        return redirect("builds")
    runs = list(build.runs.filter(counts=True).select_related("scenario", "version").order_by("scenario__slug"))
    others = Build.objects.exclude(pk=pk)
    later = list(others.filter(position__gt=build.position).order_by("position")[:_MOVE_CHOICES])
    earlier = list(others.filter(position__lt=build.position).order_by("-position")[:_MOVE_CHOICES])
    verdicts = Counter(run.verdict for run in runs)
    context = {
        "build": build,
        "runs": [(run, [(check, check_diff(check, 5)) for check in run.result.checks]) for run in runs],
        "totals": [(verdict, verdicts[verdict]) for verdict in ("passed", "failed", "not verified")],
        "signoffs": build.signoffs.all(),
        "neighbours": [*reversed(earlier), *later],
        "next": later[0] if later else None,
    }
    return render_page(request, "verification/build.html", context)
