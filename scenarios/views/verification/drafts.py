"""From a pasted capture, through its preview, to a scenario."""

from itertools import chain, count

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect

from scenarios.models import Bug, Scenario
from scenarios.readers.capture_scenario import draft_scenario
from scenarios.readers.scalars import slug_from
from scenarios.services.bugs import get_bug
from scenarios.services.runs import save_captured_scenario
from scenarios.views.access import editor_view
from scenarios.views.base import Request, actor_of, render_page
from scenarios.views.verification.draft_form import DraftForm
from scenarios.views.verification.forms import CaptureForm, errors_on


def _initial(bug: Bug | None) -> dict[str, object]:
    stem = slug_from(bug.public_id)[:90] if bug else "capture"
    taken = {slug.lower() for slug in Scenario.objects.filter(slug__istartswith=stem).values_list("slug", flat=True)}
    slug = next(each for each in chain([stem], (f"{stem}-{n}" for n in count(2))) if each not in taken)
    return {
        "slug": slug,
        "shows_bug": bool(bug and bug.status != "fixed"),
        "title": bug.title[:300] if bug else "",
        "build": "unrecorded",
    }


@editor_view
def new_scenario(request: Request) -> HttpResponse:
    bug = get_bug(name) if (name := request.GET.get("bug")) else None
    paste = CaptureForm(request.POST, request.FILES) if request.method == "POST" else CaptureForm()
    if paste.is_valid():
        with errors_on(paste):
            text, source = paste.capture()
            # The preview's form carries the text back with a browser's line ends.
            text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
            corrections = request.POST if "slug" in request.POST else None
            return _preview(
                request, bug, DraftForm(text, draft_scenario(text, source, "draft"), corrections, _initial(bug))
            )
    context = {"bug": bug, "form": paste}
    return render_page(request, "verification/paste.html", context, status=400 if paste.errors else 200)


def _preview(request: Request, bug: Bug | None, form: DraftForm) -> HttpResponse:
    if document := form.document():
        with errors_on(form):
            build, shows_bug = form.cleaned_data["build"], form.cleaned_data["shows_bug"]
            actor = actor_of(request)
            scenario, before = save_captured_scenario(document, form.text, build, bug, actor, shows_bug=shows_bug)
            kept = ", with the capture as its “before”" if before else ""
            messages.success(request, f"The scenario {scenario.slug} is saved{kept}.")
            if before and not before.result.shows_a_failure:
                mend = "Correct the scenario in its editor, or verify a fixed build and approve its output."
                messages.warning(request, f"So far the “after” is the same as the “before”. {mend}")
            return redirect(bug or scenario)
    context = {"bug": bug, "form": form, "draft": form.draft, "notes": form.draft.guesses.get("", [])}
    return render_page(request, "verification/draft.html", context, status=400 if form.errors else 200)
