"""Reporting a bug."""

from django import forms
from django.http import HttpResponse
from django.shortcuts import redirect
from django.utils.text import capfirst

from scenarios.errors import UserError
from scenarios.models import Scenario
from scenarios.records.fields import SEVERITIES, UNKNOWN
from scenarios.services.bug_store import next_id
from scenarios.services.bugs import create_bug
from scenarios.views.access import editor_view
from scenarios.views.base import Request, actor_of, render_page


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
    tags = forms.CharField(required=False, help_text="Separate them with commas.")
    files = _text(2, "One a line.")  # type: ignore[assignment]
    scenario = forms.CharField(
        required=False,
        widget=forms.TextInput({"list": "scenario-slugs", "autocomplete": "off", "placeholder": "Type or choose one"}),
        help_text="A scenario that shows it, if there is one yet.",
    )


@editor_view
def new_bug(request: Request) -> HttpResponse:
    if request.method != "POST":
        offered = next_id()
        form = BugForm(initial={"id": offered, "offered": offered} | request.GET.dict())
    elif (form := BugForm(request.POST)).is_valid():
        given = form.cleaned_data
        try:
            bug = create_bug(
                actor_of(request),
                title=given["title"],
                sections={"Description": given["description"], "Reproduction": given["reproduction"]},
                # If someone took the offered id meanwhile, the next one will do.
                public_id=None if given["id"] == given["offered"] else given["id"],
                scenarios=given["scenario"],
                **{name: given[name] for name in ("severity", "component", "tags", "files")},
            )
        except UserError as error:
            form.add_error(None, capfirst(str(error)))
        else:
            return redirect(bug)
    context = {
        "form": form,
        "scenarios": Scenario.objects.filter(archived=False).order_by("slug").values_list("slug", "title"),
        "main": [form[name] for name in ("title", "description", "reproduction")],
        "side": [form[name] for name in ("id", "severity", "component", "tags", "files", "scenario")],
    }
    return render_page(request, "bugs/new.html", context, status=400 if form.errors else 200)
