"""Opening a bug for a difference or a crash that a run showed."""

import re

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect

from scenarios.errors import NotFoundError
from scenarios.models.runs import Run
from scenarios.records.fields import SEVERITIES, UNKNOWN
from scenarios.services.addresses import absolute_url
from scenarios.services.running.new_bugs import open_bug
from scenarios.verification.report import crash_lines, diff_text
from scenarios.verification.results import CheckResult, Row
from scenarios.views.access import editor_view
from scenarios.views.base import Request, actor_of, render_page
from scenarios.views.verification.forms import errors_on
from scenarios.views.verification.review import get_run


class RunBugForm(forms.Form):
    title = forms.CharField(widget=forms.TextInput({"autofocus": True}))
    description = forms.CharField(required=False, strip=False, widget=forms.Textarea({"rows": 12}))
    severity = forms.ChoiceField(required=False, choices=[(word, word) for word in (UNKNOWN, *SEVERITIES)])


def difference_at(run: Run, place: str) -> tuple[CheckResult, Row] | None:
    """None for the run's crash."""
    if not place and run.result.crash:
        return None
    found = re.fullmatch(r"([0-9]{1,6})-([0-9]{1,6})", place)
    checks = run.result.checks
    if found and int(found[1]) < len(checks) and int(found[2]) < len(checks[int(found[1])].rows):
        check = checks[int(found[1])]
        return check, check.rows[int(found[2])]
    raise NotFoundError("this run has no such difference")


def fenced(language: str, text: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall(r"`+", text))])
    return f"{fence}{language}\n{text}\n{fence}\n"


def proposed_bug(run: Run, difference: tuple[CheckResult, Row] | None) -> dict[str, str]:
    seen = f"Seen in [run {run.pk}]({absolute_url(run.get_absolute_url())})."
    if difference:
        check, row = difference
        evidence = fenced("diff", f"@@ {check.label} @@\n{diff_text([row])}")
        description = f"{seen} `-` is expected, and `+` is what the build printed.\n\n{evidence}"
        return {"title": f"{check.command}: {row.note}"[:150], "description": description}
    crash = run.result.crash
    assert crash
    title = f"{crash.command or run.scenario.slug}: {crash.signature or crash.message}"
    return {"title": title[:150], "description": f"{seen}\n\n{fenced('', chr(10).join(crash_lines(crash)))}"}


@editor_view
def bug_from_run(request: Request, pk: int) -> HttpResponse:
    run = get_run(pk)
    difference = difference_at(run, request.GET.get("difference", ""))
    form = RunBugForm(request.POST if request.method == "POST" else None, initial=proposed_bug(run, difference))
    if form.is_valid():
        with errors_on(form):
            bug = open_bug(run, difference, form.cleaned_data["title"], form.cleaned_data, actor_of(request))
            messages.success(request, f"{bug.public_id} has a scenario of its own, with this run as its “before”.")
            return redirect(bug)
    context = {"run": run, "form": form, "is_crash": difference is None}
    return render_page(request, "verification/new_bug.html", context, status=400 if form.errors else 200)
