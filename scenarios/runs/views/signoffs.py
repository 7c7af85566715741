"""A sign-off with no capture."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect

from scenarios.bugs.editing import get_bug
from scenarios.bugs.models import Bug
from scenarios.core.views.access import editor_view
from scenarios.core.views.base import Request, actor_of, form_data, render_form
from scenarios.runs.signoffs import sign_off_visually
from scenarios.runs.views.forms import SignOffForm, build_field, errors_on
from scenarios.runs.views.panels import recent_builds


class VisualForm(SignOffForm):
    build = build_field()
    old_build = forms.BooleanField(
        required=False,
        label="This is an old build, expected to fail",
        help_text="Its failure is kept on record, and regresses nothing.",
    )
    field_order = ["build", "scenario", "verdict", "old_build"]

    def __init__(self, bug: Bug, *args: Any) -> None:
        super().__init__(*args)
        scenarios = bug.scenarios.filter(archived=False).order_by("slug")
        if scenarios:
            self.fields["scenario"] = forms.ModelChoiceField(
                scenarios,
                to_field_name="slug",
                required=False,
                initial=scenarios[0],
                empty_label="No scenario",
                label="Compared with",
                help_text="The sign-off turns stale when this scenario expects something else.",
            )
        self.order_fields(self.field_order)


@editor_view
def visual(request: Request) -> HttpResponse:
    bug = get_bug(request.GET.get("bug", ""))
    form = VisualForm(bug, *form_data(request))
    if form.is_valid():
        with errors_on(form):
            build, scenario = form.cleaned_data["build"], form.cleaned_data.get("scenario")
            statement, old_build = form.statement(request), form.cleaned_data["old_build"]
            signoff = sign_off_visually(bug, build, statement, actor_of(request), scenario, old_build=old_build)
            messages.success(request, f"{bug.public_id} is signed off as {signoff.verdict} on build {build}.")
            return redirect(bug)
    context = {"bug": bug, "form": form, "recent_builds": recent_builds()}
    return render_form(request, "runs/visual.html", context)
