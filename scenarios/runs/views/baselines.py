"""Approving what a command printed as its baseline."""

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect

from scenarios.cluster import Check
from scenarios.core.views.access import editor_view
from scenarios.core.views.base import Request, actor_of, form_data, render_form
from scenarios.library.saving import stale_warnings
from scenarios.library.snapshots import load_checks
from scenarios.readers.capture.parts import same_command
from scenarios.readers.masks import compile_mask
from scenarios.runs.pastes import approve_baseline
from scenarios.runs.running.baselines import proposed_baseline
from scenarios.runs.signoffs import current_signoffs
from scenarios.runs.views.forms import code_field, errors_on
from scenarios.runs.views.review import get_run

MASKS_HELP = r"One regular expression a line. What they match is ignored: \d\d:\d\d:\d\d for times, id=\d+ for ids."


def read_masks(text: str) -> tuple[str, ...]:
    masks = tuple(line.strip() for line in text.splitlines() if line.strip())
    for mask in masks:
        compile_mask(mask)
    return masks


class BaselineForm(forms.Form):
    baseline = code_field(12, label="What it should print", help_text="Correct anything that this build got wrong.")
    masks = code_field(3, help_text=MASKS_HELP)
    bug = forms.ChoiceField(required=False, label="Speaks for")


@editor_view
def approve(request: Request, pk: int) -> HttpResponse:
    run = get_run(pk)
    proposed = proposed_baseline(run, request.GET.get("command", ""))
    version = run.scenario.current_version()
    command = proposed.command
    old_checks = [each for each in load_checks(version) if same_command(each.command) == command]
    initial = {"baseline": proposed.baseline, "masks": "\n".join(proposed.masks), "bug": proposed.bug}
    form = BaselineForm(*form_data(request), initial=initial)
    bugs = dict.fromkeys(filter(None, [*version.bug_ids, proposed.bug]))
    form.fields["bug"].choices = [("", "All of the scenario's bugs"), *((bug, bug) for bug in bugs)]  # type: ignore[attr-defined]
    if form.is_valid():
        with errors_on(form):
            given = form.cleaned_data
            baseline, masks = given["baseline"].replace("\r\n", "\n"), read_masks(given["masks"])
            check = Check(command, bug=given["bug"], baseline=baseline, masks=masks)
            judged = approve_baseline(run, check, actor_of(request), shown=request.POST.get("shown"))
            messages.success(request, f"The baseline of '{command}' is approved, and the capture was judged again.")
            for warning in stale_warnings(run.scenario):
                messages.warning(request, warning)
            return redirect(judged)
    context = {
        "run": run,
        "command": command,
        "form": form,
        "replaces": any(each.baseline is not None for each in old_checks),
        "old_checks": old_checks,
        "signoffs": current_signoffs(run.scenario),
    }
    return render_form(request, "runs/baseline.html", context)
