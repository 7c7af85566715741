"""Uploading unit tests' reports, and withdrawing what was imported."""

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST

from scenarios.client.unit_tests import summary_of
from scenarios.core.views.access import editor_view
from scenarios.core.views.base import Request, actor_of, render_form
from scenarios.errors import InputError
from scenarios.git.provenance import Provenance
from scenarios.guards.importing import Imported, import_cases, reinstate_results, withdraw_results
from scenarios.guards.models import UnitRun
from scenarios.readers.scalars import MAX_NAME, read_build_name
from scenarios.readers.unit_reports import read_uploads
from scenarios.runs.views.forms import ManyFiles, errors_on
from scenarios.runs.views.withdrawals import WithdrawalForm


def _optional(help_text: str) -> forms.CharField:
    return forms.CharField(required=False, max_length=MAX_NAME, help_text=help_text)


class ResultsForm(forms.Form):
    reports = forms.Field(
        required=False,
        label="Reports",
        widget=ManyFiles({"multiple": True}),
        help_text=(
            "JUnit XML. From meson, choose testlog.json too. From ctest, add LastTest.log, and what "
            "ctest --show-only=json-v1 printed before the run."
        ),
    )
    build = _optional("Its name, such as v2.1-rc1. Give this, the commit, or both.")
    commit = _optional("The full id, as git rev-parse HEAD prints it.")
    branch = _optional("Optional. Results of a branch that is not tracked change no bug.")
    variant = _optional("Optional: how it was built, such as asan.")


def _import(request: Request, given: dict[str, str]) -> Imported:
    cases, source = read_uploads(request.FILES.getlist("reports"))
    name = given["build"] and read_build_name(given["build"])
    if not (name or given["commit"]):
        raise InputError("say which build this is: give its name, its commit, or both")
    provenance = Provenance(name, given["commit"], given["branch"], variant=given["variant"])
    return import_cases(provenance, cases, actor_of(request), source)


@editor_view
def upload(request: Request) -> HttpResponse:
    form = ResultsForm(initial={"build": request.GET.get("build", "")})
    if request.method == "POST":
        form = ResultsForm(request.POST, request.FILES)
    if form.is_valid():
        with errors_on(form):
            imported = _import(request, form.cleaned_data)
            if imported.is_new:
                messages.success(request, f"Imported {summary_of(imported.counts)}.")
            else:
                messages.info(request, "These results were here already.")
            for note in imported.notes:
                messages.warning(request, note)
            return redirect("build-tests", imported.run.build_id)
    return render_form(request, "guards/upload.html", {"form": form})


@editor_view
@require_POST
def withdraw(request: Request, pk: int) -> HttpResponse:
    run, form = get_object_or_404(UnitRun, pk=pk), WithdrawalForm(request.POST)
    if not form.is_valid():
        raise InputError("say why the results are withdrawn, in up to 2,000 characters")
    withdraw_results(run, form.cleaned_data["why"], actor_of(request))
    messages.success(request, "The results are withdrawn.")
    return redirect("build-tests", run.build_id)


@editor_view
@require_POST
def reinstate(request: Request, pk: int) -> HttpResponse:
    run = get_object_or_404(UnitRun, pk=pk)
    reinstate_results(run, actor_of(request))
    messages.success(request, "The results count again.")
    return redirect("build-tests", run.build_id)
