"""The editor's page, which serves every part of a scenario."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpResponse, QueryDict
from django.shortcuts import redirect

from scenarios.cluster.values import WIRE_TYPES
from scenarios.errors import NotFoundError, StaleError, UserError
from scenarios.services.editing import UnconfirmedError
from scenarios.services.scenarios import stale_warnings
from scenarios.services.snapshots import get_version
from scenarios.views.access import editor_view
from scenarios.views.base import Request, actor_of
from scenarios.views.scenarios.editors import Editor
from scenarios.views.scenarios.forms import invalid
from scenarios.views.scenarios.viewing import Viewing


def _put(data: QueryDict, name: str, value: object) -> None:
    values = value if isinstance(value, list) else [] if value is None or value is False else [value]
    data.setlist(name, [str(each) for each in values])


def _untouched(form: forms.Form) -> QueryDict:
    """What a browser would send for the form as it opens."""
    data = QueryDict(mutable=True)
    for field in form:
        _put(data, field.name, field.initial)
    return data


def _rebased(typed: forms.Form, editor: Editor[Any]) -> tuple[forms.Form, list[str]]:
    """The newest state with this person's own changes on top, and what the others changed."""
    newest = editor.form(None)
    theirs_data = _untouched(newest)
    data = theirs_data.copy()
    for name in typed.changed_data:
        _put(data, name, typed[name].data)
    theirs = [
        f"{field.label} is now “{', '.join(theirs_data.getlist(field.name))}”"
        for field in newest
        if field.name in typed.fields and typed[field.name].initial != field.initial
    ]
    return editor.form(data), theirs


def _preview(editor: Editor[Any], form: forms.Form) -> dict[str, Any]:
    try:
        return editor.preview(form) if form.is_valid() else {"mistakes": [field for field in form if field.errors]}
    except UserError as error:
        return {"remark": error.sentence}


@editor_view
def edit(request: Request, slug: str, part: type[Editor[Any]]) -> HttpResponse:
    viewing = Viewing.of(request, slug)
    scenario = viewing.scenario
    editor = part(get_version(scenario, request.POST.get("seen")), request.GET)
    form = editor.form(request.POST if request.method == "POST" else None)
    context: dict[str, Any] = {}
    status = 200
    if request.method == "POST" and not request.htmx:
        removing = "remove" in request.POST and bool(editor.name)
        status, context["removing"] = 400, removing
        try:
            if removing or form.is_valid():
                editor.save(None if removing else form, request.POST.get("agreed", ""), actor_of(request))
                saved = scenario.version_number != viewing.version.number
                messages.success(
                    request, f"Saved as version {scenario.version_number}." if saved else "Nothing had changed."
                )
                for stale in stale_warnings(scenario):
                    messages.warning(request, stale)
                return redirect(viewing.url(*editor.landing(None if removing else form)))
        except UnconfirmedError as warning:
            status, context["warning"] = 409, warning
        except StaleError as error:
            status, context["stale"] = 409, error
            try:
                newest = part(scenario.current_version(), request.GET)
                (form, context["theirs"]), editor = _rebased(form, newest), newest
            except NotFoundError:
                context["gone"] = True
        except UserError as error:
            form.is_valid()
            form.add_error(None, invalid(error))
    previewed = form if form.is_bound else editor.form(_untouched(form))
    context |= {"editor": editor, "form": form, "preview": _preview(editor, previewed), "wire_tags": WIRE_TYPES}
    return viewing.render("edit.html", context, partial="preview", status=status)
