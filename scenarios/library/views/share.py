"""Starting, uploading and downloading scenarios."""

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_safe

from scenarios.cluster import Document
from scenarios.core.actor import Actor, Via
from scenarios.core.views.access import editor_view, reader_view
from scenarios.core.views.base import Request, actor_of, download, render_form
from scenarios.errors import InputError, UserError
from scenarios.library.events import capture_rules
from scenarios.library.saving import create_scenario
from scenarios.library.scenario_import import PASTED, import_readings
from scenarios.library.snapshots import load_document
from scenarios.library.views.forms import LongText, NewScenarioForm, invalid, slug_field
from scenarios.library.views.viewing import Viewing
from scenarios.readers.formats import read_inputs
from scenarios.readers.scenario_writer import write_scenario
from scenarios.text import read_stream


@editor_view
def new_scenario(request: Request) -> HttpResponse:
    form = NewScenarioForm(request.POST or None, initial={"bugs": request.GET.get("bug", "")})
    if form.is_valid():
        try:
            return redirect("resources", create_scenario(Document(**form.cleaned_data), actor_of(request)).slug)
        except UserError as error:
            form.add_error("slug", invalid(error))
    return render_form(request, "library/new.html", {"form": form})


class UploadForm(forms.Form):
    text = LongText(8, "mono", label="Or paste it")
    slug = slug_field(required=False, help_text="By default the file's own. An existing scenario gets a new version.")


@editor_view
def upload(request: Request) -> HttpResponse:
    # Files may come with no other field, so an empty POST still binds the form.
    data = request.POST if request.method == "POST" else None
    form = UploadForm(data, initial={"slug": request.GET.get("slug", "")})
    if form.is_valid() and (landing := _import(request, form)):
        return landing
    context = {"form": form}
    return render_form(request, "library/upload.html", context)


def _import(request: Request, form: UploadForm) -> HttpResponse | None:
    """Import what was sent, and redirect to it. Return None if something was refused, which the form then says."""
    files = [(each.name or "upload", read_stream(each, each.name or "")) for each in request.FILES.getlist("files")]
    if form.cleaned_data["text"].strip():
        files.append((PASTED, form.cleaned_data["text"].encode()))
    readings = read_inputs(files, form.cleaned_data["slug"], rules=capture_rules.get())
    report = import_readings(readings, Actor(actor_of(request).name, Via.IMPORT))

    for saved in report.saved:
        messages.success(request, saved.summary)
    for note in report.notes:
        messages.warning(request, note)
    if report.errors or not report.saved:
        for error in report.errors or [InputError("Choose a file, or paste some text")]:
            form.add_error(None, invalid(error))
        return None
    if len(report.saved) == 1:
        return redirect(report.saved[0].scenario)
    return redirect("scenario-list")


@reader_view
@require_safe
def download_file(request: Request, slug: str) -> HttpResponse:
    document = load_document(Viewing.of(request, slug).version)
    return download(write_scenario(document), f"{document.slug}.yaml", "application/yaml; charset=utf-8")
