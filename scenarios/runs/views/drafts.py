"""From a pasted capture, through its preview, to a scenario."""

from dataclasses import replace

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect

from scenarios.bugs.editing import get_bug, values_of
from scenarios.bugs.models import Bug
from scenarios.core.views.access import editor_view
from scenarios.core.views.base import Request, actor_of, render_form
from scenarios.readers.capture.reading import PROMPT
from scenarios.readers.capture.scenario import Draft, draft_scenario
from scenarios.readers.capture.steps import CommandsNeededError
from scenarios.readers.steps import read_typed_line
from scenarios.readers.terminal import shown_paste
from scenarios.records.reproduction import capture_in
from scenarios.runs.builds import UNRECORDED
from scenarios.runs.pastes import project_rules, save_captured_scenario
from scenarios.runs.running.new_bugs import free_slug
from scenarios.runs.views.draft_form import DraftForm
from scenarios.runs.views.forms import CaptureForm, code_field, errors_on
from scenarios.runs.views.panels import recent_builds
from scenarios.verification.results import Verdict


def _initial(bug: Bug | None) -> dict[str, object]:
    if bug is None:
        return {"slug": free_slug("capture"), "shows_bug": False, "title": "", "build": UNRECORDED}
    return {
        "slug": free_slug(bug.public_id),
        "shows_bug": bug.status != "fixed",
        "title": bug.title[:300],
        "build": UNRECORDED,
    }


class PasteForm(CaptureForm):
    commands = code_field(
        4,
        label="The commands that were sent",
        help_text="One a line, in their order. A pipe shows the prompts, but not what was typed at them.",
    )

    def sent_commands(self) -> list[str]:
        return [read_typed_line(line) for line in self.cleaned_data["commands"].splitlines() if line.strip()]


@editor_view
def new_scenario(request: Request) -> HttpResponse:
    bug = None
    if request.GET.get("bug"):
        bug = get_bug(request.GET["bug"])
    is_quoted = request.GET.get("from") == "reproduction"
    if request.method == "POST":
        paste = PasteForm(request.POST, request.FILES)
    elif bug and is_quoted:
        paste = PasteForm({"text": capture_in(values_of(bug)).replace(PROMPT, project_rules().prompt.strip())})
    else:
        paste = PasteForm()

    needs_commands = bool(request.POST.get("commands"))
    if paste.is_valid():
        with errors_on(paste):
            text, source = paste.capture()
            # The preview carries the text back, and a browser would take a carriage return in it for a line end.
            text, commands = shown_paste(text), paste.sent_commands()
            try:
                draft = draft_scenario(text, source, "draft", commands=commands, rules=project_rules())
            except CommandsNeededError:
                needs_commands = True
                raise
            initial = _initial(bug)
            if is_quoted:
                draft = _as_quoted(draft)
                initial["shows_bug"] = True  # That is what a Reproduction is for.
            corrections = None
            if "slug" in request.POST:  # Only the preview has this field.
                corrections = request.POST
            return _preview(request, bug, DraftForm(text, draft, corrections, initial, commands))
    if not needs_commands:
        del paste.fields["commands"]
    return render_form(request, "runs/paste.html", {"bug": bug, "form": paste})


def _as_quoted(draft: Draft) -> Draft:
    """Drop the empty expectations from a draft that was quoted in a report.

    A report leaves out the output that does not matter, so a step with none is not expected to be silent.
    """
    return replace(draft, steps=tuple(replace(step, expect=step.expect or None) for step in draft.steps))


def _preview(request: Request, bug: Bug | None, form: DraftForm) -> HttpResponse:
    document = form.document()
    if document:
        with errors_on(form):
            build, shows_bug = form.cleaned_data["build"], form.cleaned_data["shows_bug"]
            actor = actor_of(request)
            scenario, before = save_captured_scenario(document, form.text, build, bug, actor, shows_bug=shows_bug)
            saved = f"The scenario {scenario.slug} is saved"
            if before:
                saved += ", with the capture as its “before”"
            messages.success(request, f"{saved}.")
            if before and before.verdict == Verdict.PASSED:
                mend = "Correct what its steps expect, or judge a fixed build and accept its output."
                messages.warning(request, f"So far the “after” is the same as the “before”. {mend}")
            return redirect(bug or scenario)
    context = {
        "bug": bug,
        "form": form,
        "draft": form.draft,
        "notes": form.draft.guesses.get("", []),
        "recent_builds": recent_builds(),
    }
    return render_form(request, "runs/draft.html", context)
