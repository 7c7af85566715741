"""Cutting a scenario down, as a copy or in place."""

from dataclasses import replace

from django import forms
from django.contrib import messages
from django.http import HttpResponse, QueryDict
from django.shortcuts import redirect

from scenarios.core.views.access import editor_view
from scenarios.core.views.base import Request, actor_of
from scenarios.errors import InputError, StaleError, UserError
from scenarios.formatters.comparison import listing
from scenarios.library.editing import clone_scenario, trim_scenario
from scenarios.library.models.scenarios import Scenario, ScenarioVersion
from scenarios.library.snapshots import get_version, load_document, worker_rows
from scenarios.library.views.finding import selection_of, ticked_names
from scenarios.library.views.forms import LongText, invalid, slug_field
from scenarios.library.views.pinning import pinned_address, redirect_to_pinned, seen_number
from scenarios.library.views.viewing import Viewing
from scenarios.merging import merge_items
from scenarios.readers.name_ranges import read_host_list, write_host_list
from scenarios.readers.references import dangling


def _worker_names(version: ScenarioVersion) -> list[str]:
    return list(worker_rows(version).values_list("name", flat=True))


class CloneForm(forms.Form):
    workers = LongText(
        3,
        "mono",
        label="Workers to keep",
        help_text="Names, ranges and patterns, as in a,b or cn[3-4],gpu[1-3] or gpu*. Empty keeps all.",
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
        names = set(_worker_names(self.version))
        try:
            return read_host_list(self.cleaned_data["workers"], names) or names
        except InputError as error:
            raise invalid(error) from None


@editor_view
def clone(request: Request, slug: str) -> HttpResponse:
    asked = Viewing.of(request, slug)
    if pinned := redirect_to_pinned(request, asked.version):
        return pinned
    seen = replace(asked, version=get_version(asked.scenario, seen_number(request) or asked.version.number))
    # The grid posts its ticks, since hundreds of names do not fit in an address.
    form = CloneForm(seen, None if "worker" in request.POST else request.POST or None)
    context: dict[str, object] = {"can_trim": not asked.is_past}
    if not form.is_bound:
        form.initial["workers"] = write_host_list(_chosen_in_the_grid(seen))
        return _clone_page(seen, form, context, status=200)
    if not form.is_valid():
        return _clone_page(seen, form, context, status=400)

    try:
        scenario = _save(seen, form)
    except StaleError as error:
        newest = replace(seen, version=seen.scenario.current_version())
        form, added = _keeping_additions(form, seen, newest)
        return _clone_page(newest, form, context | {"stale": error, "added": listing(added)}, status=409)
    except UserError as error:
        form.add_error(None, invalid(error))
        return _clone_page(seen, form, context, status=400)
    for warning in dangling(load_document(scenario.current_version())):
        messages.warning(request, warning)
    return redirect(scenario)


def _chosen_in_the_grid(viewing: Viewing) -> list[str]:
    """List the rows that were ticked, or else all that its search found."""
    if ticked := ticked_names(viewing):
        return ticked
    selection = selection_of(viewing)
    if selection.is_filtered:
        return [worker.name for worker in selection.workers()]
    return []


def _save(seen: Viewing, form: CloneForm) -> Scenario:
    request = seen.request
    workers, resources = form.cleaned_data["workers"], set(form.cleaned_data["resources"])
    if "trim" not in request.POST:
        return clone_scenario(seen.version, form.cleaned_data["slug"], workers, resources, actor_of(request))
    trim_scenario(seen.version, workers, resources, actor_of(request))
    if seen.scenario.version_number == seen.version.number:
        messages.success(request, "Nothing changed: every worker and resource was kept.")
    else:
        messages.success(request, "Trimmed. The whole scenario stays in the history.")
    return seen.scenario


def _clone_page(viewing: Viewing, form: CloneForm, context: dict[str, object], status: int) -> HttpResponse:
    page = {"form": form, "address": pinned_address(viewing.request, viewing.version)}
    return viewing.render("library/clone.html", page | context, partial="", status=status)


def _keeping_additions(typed: CloneForm, seen: Viewing, newest: Viewing) -> tuple[CloneForm, list[str]]:
    """Make the form for the newest version.

    What was added meanwhile is kept, since this person never chose to cut it.
    """
    old_resources, resources = list(seen.frame.definitions_by_name), list(newest.frame.definitions_by_name)
    old_workers = set(_worker_names(seen.version))
    added_workers = [name for name in _worker_names(newest.version) if name not in old_workers]
    added_resources = [name for name in resources if name not in old_resources]

    data = seen.request.POST.copy()
    data.setlist("resources", merge_items(old_resources, typed.cleaned_data["resources"], resources))
    typed_workers = data.get("workers", "").strip()
    if typed_workers and added_workers:
        data["workers"] = f"{typed_workers}\n{write_host_list(added_workers)}"
    return CloneForm(newest, data), added_resources + added_workers
