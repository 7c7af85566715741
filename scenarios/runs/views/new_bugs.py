"""Opening a bug for a difference or a crash that a run showed."""

import re

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect

from scenarios.core.addresses import absolute_url
from scenarios.core.views.access import editor_view
from scenarios.core.views.base import Request, actor_of, form_data, render_form
from scenarios.errors import NotFoundError
from scenarios.records.fields import SEVERITIES, UNKNOWN
from scenarios.runs.models.runs import Run
from scenarios.runs.running.new_bugs import Finding, bug_opened_for, open_bug
from scenarios.runs.views.forms import errors_on
from scenarios.runs.views.review import get_run
from scenarios.runs.views.transcript import crash_place
from scenarios.verification.report import crash_lines, diff_text
from scenarios.verification.results import Crash


class RunBugForm(forms.Form):
    title = forms.CharField(widget=forms.TextInput({"autofocus": True}))
    description = forms.CharField(required=False, strip=False, widget=forms.Textarea({"rows": 12}))
    severity = forms.ChoiceField(required=False, choices=[(word, word) for word in (UNKNOWN, *SEVERITIES)])


def finding_at(run: Run, place: str) -> Finding:
    """Find a row by `CHECK-ROW`, or a crash by `crash-N`. With no place, it is the first crash."""
    crashes = {crash_place(position): crash for position, crash in enumerate(run.result.crashes)}
    if crash := crashes.get(place or crash_place(0)):
        return crash
    found = re.fullmatch(r"([0-9]{1,6})-([0-9]{1,6})", place)
    if found:
        check_index, row_index = int(found[1]), int(found[2])
        checks = run.result.checks
        if check_index < len(checks) and row_index < len(checks[check_index].rows):
            return checks[check_index], checks[check_index].rows[row_index]
    raise NotFoundError("this run has no such difference")


def fenced(language: str, text: str) -> str:
    """Write a text as a code block.

    The fence is longer than any row of backticks in the text, which would otherwise close it.
    """
    longest = max((len(ticks) for ticks in re.findall(r"`+", text)), default=0)
    fence = "`" * max(3, longest + 1)
    return f"{fence}{language}\n{text}\n{fence}\n"


def proposed_bug(run: Run, finding: Finding) -> dict[str, str]:
    seen = f"Seen in [run {run.pk}]({absolute_url(run.get_absolute_url())})."
    if not isinstance(finding, Crash):
        check, row = finding
        excerpt = fenced("diff", f"@@ {check.label} @@\n{diff_text([row])}")
        description = f"{seen} `-` is expected, and `+` is what the build printed.\n\n{excerpt}"
        return {"title": f"{check.command}: {row.note}"[:150], "description": description}
    title = f"{finding.command or run.scenario.slug}: {finding.signature or finding.message}"
    excerpt = fenced("", "\n".join(crash_lines(finding)))
    return {"title": title[:150], "description": f"{seen}\n\n{excerpt}"}


@editor_view
def bug_from_run(request: Request, pk: int) -> HttpResponse:
    run = get_run(pk)
    finding = finding_at(run, request.GET.get("difference", ""))
    if isinstance(finding, Crash) and (first := bug_opened_for(run, finding)):
        messages.info(request, f"{first.public_id} was already opened for this crash.")
        return redirect(first)
    form = RunBugForm(*form_data(request), initial=proposed_bug(run, finding))
    if form.is_valid():
        with errors_on(form):
            bug = open_bug(run, finding, form.cleaned_data["title"], form.cleaned_data, actor_of(request))
            messages.success(request, f"{bug.public_id} has a scenario of its own, with this run as its “before”.")
            return redirect(bug)
    context = {"run": run, "form": form, "is_crash": isinstance(finding, Crash)}
    return render_form(request, "runs/new_bug.html", context)
