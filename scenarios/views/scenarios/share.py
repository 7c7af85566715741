"""Starting, uploading, downloading, cloning and trimming scenarios."""

from collections.abc import Iterable
from dataclasses import replace
from fnmatch import fnmatchcase

from django import forms
from django.contrib import messages
from django.http import HttpResponse, QueryDict
from django.shortcuts import redirect
from django.views.decorators.http import require_safe

from scenarios.cluster import Document
from scenarios.errors import InputError, StaleError, UserError
from scenarios.formatters.comparison import listing
from scenarios.readers.formats import ACCEPTED, read_inputs
from scenarios.readers.name_ranges import expand_name
from scenarios.readers.references import dangling
from scenarios.readers.scenario_writer import write_scenario
from scenarios.services.actor import Actor, Via
from scenarios.services.editing import clone_scenario, trim_scenario
from scenarios.services.forms.merging import merge_items
from scenarios.services.scenario_import import PASTED, import_readings
from scenarios.services.scenarios import create_scenario
from scenarios.services.snapshots import get_version, load_document, worker_rows
from scenarios.text import quoted, read_stream
from scenarios.views.access import editor_view, reader_view
from scenarios.views.base import Request, actor_of, download, render_page
from scenarios.views.scenarios.forms import LongText, NewScenarioForm, invalid, slug_field
from scenarios.views.scenarios.pinning import pinned_address, redirect_to_pinned, seen_number
from scenarios.views.scenarios.viewing import Viewing

MAX_WILDCARDS = 50


@editor_view
def new_scenario(request: Request) -> HttpResponse:
    form = NewScenarioForm(request.POST or None, initial={"bugs": request.GET.get("bug", "")})
    if form.is_valid():
        try:
            return redirect("resources", create_scenario(Document(**form.cleaned_data), actor_of(request)).slug)
        except UserError as error:
            form.add_error("slug", invalid(error))
    return render_page(request, "scenarios/new.html", {"form": form}, status=400 if form.errors else 200)


class UploadForm(forms.Form):
    text = LongText(8, "mono", label="Or paste it")
    slug = slug_field(required=False, help_text="By default the file's own. An existing scenario gets a new version.")


@editor_view
def upload(request: Request) -> HttpResponse:
    form = UploadForm(request.POST if request.method == "POST" else None, initial={"slug": request.GET.get("slug", "")})
    if form.is_valid():
        files = [(each.name or "upload", read_stream(each, each.name or "")) for each in request.FILES.getlist("files")]
        if form.cleaned_data["text"].strip():
            files.append((PASTED, form.cleaned_data["text"].encode()))
        report = import_readings(
            read_inputs(files, form.cleaned_data["slug"]), Actor(actor_of(request).name, Via.IMPORT)
        )
        for saved in report.saved:
            messages.success(request, saved.summary)
        for note in report.notes:
            messages.warning(request, note)
        if report.saved and not report.errors:
            return redirect(report.saved[0].scenario if len(report.saved) == 1 else "scenario-list")
        for error in report.errors or [InputError("Choose a file, or paste some text")]:
            form.add_error(None, invalid(error))
    context = {"form": form, "accepted": ACCEPTED}
    return render_page(request, "scenarios/upload.html", context, status=400 if form.errors else 200)


@reader_view
@require_safe
def download_file(request: Request, slug: str) -> HttpResponse:
    document = load_document(Viewing.of(request, slug).version)
    return download(write_scenario(document), f"{document.slug}.yaml", "application/yaml; charset=utf-8")


class CloneForm(forms.Form):
    workers = LongText(
        3,
        "mono",
        label="Workers to keep",
        help_text="Names, ranges such as node[001-016], or patterns such as gpu*. Empty keeps all.",
    )
    resources = forms.MultipleChoiceField(
        widget=forms.CheckboxSelectMultiple, required=False, label="Resources to keep"
    )
    slug = slug_field(label="Slug of the copy")

    def __init__(self, viewing: Viewing, data: QueryDict | None) -> None:
        names = list(viewing.frame.definitions_by_name)
        super().__init__(data, initial={"resources": names, "slug": f"{viewing.scenario.slug[:95]}-copy"})
        self.fields["resources"].choices = [(name, name) for name in names]  # type: ignore[attr-defined]
        self.fields["slug"].required = "trim" not in self.data
        self.version = viewing.version

    def clean_workers(self) -> set[str]:
        names = set(worker_rows(self.version).values_list("name", flat=True))
        patterns = [pattern.strip(",") for pattern in self.cleaned_data["workers"].split()]
        try:
            if sum("*" in pattern for pattern in patterns) > MAX_WILDCARDS:
                raise InputError(f"there are more patterns than the limit of {MAX_WILDCARDS}")
            return {name for pattern in filter(None, patterns) for name in _matching(pattern, names)} or names
        except InputError as error:
            raise invalid(error) from None


def _matching(pattern: str, names: set[str]) -> Iterable[str]:
    if pattern in names:
        return [pattern]
    found = (
        [name for name in names if fnmatchcase(name, pattern)]
        if "*" in pattern
        else names.intersection(expand_name(pattern))
    )
    if not found:
        raise InputError(f"no worker matches {quoted(pattern)}")
    return found


@editor_view
def clone(request: Request, slug: str) -> HttpResponse:
    asked = Viewing.of(request, slug)
    if pinned := redirect_to_pinned(request, asked.version):
        return pinned
    seen = replace(asked, version=get_version(asked.scenario, seen_number(request) or asked.version.number))
    form = CloneForm(seen, request.POST or None)
    context: dict[str, object] = {"can_trim": not asked.is_past}
    if form.is_valid():
        kept = form.cleaned_data["workers"], set(form.cleaned_data["resources"])
        try:
            if "trim" in request.POST:
                trim_scenario(seen.version, *kept, actor_of(request))
                scenario = seen.scenario
                messages.success(request, "Trimmed. The whole scenario stays in the history.")
            else:
                scenario = clone_scenario(seen.version, form.cleaned_data["slug"], *kept, actor_of(request))
        except StaleError as error:
            newest = replace(seen, version=seen.scenario.current_version())
            form, added = _keeping_additions(form, seen, newest)
            return _clone_page(newest, form, context | {"stale": error, "added": listing(added)}, status=409)
        except UserError as error:
            form.add_error(None, invalid(error))
        else:
            for warning in dangling(load_document(scenario.current_version())):
                messages.warning(request, warning)
            return redirect(scenario)
    return _clone_page(seen, form, context, status=400 if form.errors else 200)


def _clone_page(viewing: Viewing, form: CloneForm, context: dict[str, object], status: int) -> HttpResponse:
    page = {"form": form, "address": pinned_address(viewing.request, viewing.version)}
    return viewing.render("clone.html", page | context, partial="", status=status)


def _keeping_additions(typed: CloneForm, seen: Viewing, newest: Viewing) -> tuple[CloneForm, list[str]]:
    """The form for the newest version. What was added meanwhile is kept, since this person never chose to cut it."""
    old_resources, resources = list(seen.frame.definitions_by_name), list(newest.frame.definitions_by_name)
    old_workers = set(worker_rows(seen.version).values_list("name", flat=True))
    workers = [name for name in worker_rows(newest.version).values_list("name", flat=True) if name not in old_workers]

    data = seen.request.POST.copy()
    data.setlist("resources", merge_items(old_resources, typed.cleaned_data["resources"], resources))
    if data.get("workers", "").strip():
        data["workers"] = " ".join([data.get("workers", "").strip(), *workers])
    return CloneForm(newest, data), [name for name in resources if name not in old_resources] + workers
