"""Reporting a bug."""

from contextlib import suppress
from typing import Any

from django import forms
from django.http import HttpResponse
from django.shortcuts import redirect

from scenarios.bugs.attachments.storing import attach, checked
from scenarios.bugs.editing import create_bug
from scenarios.bugs.search.originals import likely_for_text
from scenarios.bugs.store import next_id
from scenarios.bugs.views.attachments import uploaded_files
from scenarios.core.accounts import assignable_names
from scenarios.core.views.access import editor_view
from scenarios.core.views.base import Request, actor_of, render_form, render_page
from scenarios.errors import InputError, UserError
from scenarios.library.models.scenarios import Scenario
from scenarios.records.fields import DESCRIPTION, SEVERITIES, UNKNOWN, coerce
from scenarios.records.reproduction import REPRODUCTION

# The boxes by which duplicates are looked for, and their fields.
_COMPARED = {"title": "title", "description": DESCRIPTION, "reproduction": REPRODUCTION, "files": "files"}


def _text(rows: int, help_text: str = "") -> forms.CharField:
    return forms.CharField(required=False, strip=False, widget=forms.Textarea({"rows": rows}), help_text=help_text)


class BugForm(forms.Form):
    title = forms.CharField(widget=forms.TextInput({"autofocus": True}))
    description = _text(10, "What was wrong. Markdown works, and ids such as bug-1800 become links.")
    reproduction = _text(4)
    id = forms.CharField(required=False, help_text="It is permanent.")
    offered = forms.CharField(required=False, widget=forms.HiddenInput)
    severity = forms.ChoiceField(required=False, choices=[(word, word) for word in (UNKNOWN, *SEVERITIES)])
    component = forms.CharField(required=False)
    assignee = forms.CharField(required=False, widget=forms.TextInput({"list": "assignees", "autocomplete": "off"}))
    tags = forms.CharField(required=False, help_text="Separate them with commas.")
    files = _text(2, "The source files that it is in, one a line.")  # type: ignore[assignment]
    scenario = forms.CharField(
        required=False,
        widget=forms.TextInput({"list": "scenario-slugs", "autocomplete": "off", "placeholder": "Type or choose one"}),
        help_text="A scenario that shows it, if there is one yet.",
    )


@editor_view
def new_bug(request: Request) -> HttpResponse:
    if request.method == "POST":
        form = BugForm(request.POST)
    else:
        offered = next_id()
        form = BugForm(initial={"id": offered, "offered": offered} | request.GET.dict())
    if form.is_valid():
        given = form.cleaned_data
        public_id = given["id"]
        if public_id == given["offered"]:
            public_id = None  # If someone took the offered id meanwhile, the next one will do.
        files = uploaded_files(request)
        try:
            checked(files)  # Before there is a bug that would lack them.
            bug = create_bug(
                actor_of(request),
                title=given["title"],
                sections={"Description": given["description"], "Reproduction": given["reproduction"]},
                public_id=public_id,
                scenarios=given["scenario"],
                **{name: given[name] for name in ("severity", "component", "assignee", "tags", "files")},
            )
        except UserError as error:
            form.add_error(None, error.sentence)
        else:
            if files:
                attach(bug, files, actor_of(request))
            return redirect(bug)
    return render_form(request, "pages/new_bug.html", _context(form))


@editor_view
def likely_duplicates(request: Request) -> HttpResponse:
    """Show the likely duplicates of what has been typed so far.

    It stores nothing; without JavaScript, the whole form comes back with them.
    """
    form = BugForm(initial=request.POST.dict())
    context = _context(form) | {"has_looked": bool(request.POST.get("title"))}
    return render_page(request, "pages/new_bug.html", context, partial="likely")


def _context(form: BugForm) -> dict[str, Any]:
    typed = {}
    for box, name in _COMPARED.items():
        with suppress(InputError):  # Saving will say what is wrong with it.
            typed[name] = coerce(name, form[box].value())
    return {
        "form": form,
        "assignees": assignable_names(),
        "found": likely_for_text(typed),
        "scenarios": Scenario.objects.filter(archived=False).order_by("slug").values_list("slug", "title"),
        "main": [form[name] for name in ("description", "reproduction")],
        "side": [form[name] for name in ("id", "severity", "component", "assignee", "tags", "files", "scenario")],
    }
