"""The editor's page, which serves every part of a scenario."""

from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect

from scenarios.cluster.values import WIRE_TYPES
from scenarios.core.views.access import editor_view
from scenarios.core.views.base import Request, actor_of
from scenarios.errors import NotFoundError, StaleError, UserError
from scenarios.library.editing import UnconfirmedError
from scenarios.library.saving import stale_warnings
from scenarios.library.snapshots import get_version
from scenarios.library.views.editors import Editor
from scenarios.library.views.forms import invalid
from scenarios.library.views.pinning import pinned_address, redirect_to_pinned, seen_number
from scenarios.library.views.rebasing import rebase, untouched
from scenarios.library.views.viewing import Viewing


@editor_view
def edit(request: Request, slug: str, part: type[Editor[Any]]) -> HttpResponse:
    viewing = Viewing.of(request, slug)
    version = get_version(viewing.scenario, seen_number(request))
    if pinned := redirect_to_pinned(request, version):
        return pinned
    editor = part(version, request.GET)
    if request.method != "POST":
        return _page(viewing, editor, editor.form(None), _overtaken(viewing, editor))
    form = editor.form(request.POST)
    if request.htmx:
        return _page(viewing, editor, form, {})

    removing = "remove" in request.POST and bool(editor.name)
    if not removing and not form.is_valid():
        return _page(viewing, editor, form, {}, status=400)
    try:
        return _save(viewing, editor, None if removing else form)
    except UnconfirmedError as warning:
        return _page(viewing, editor, form, {"warning": warning, "removing": removing}, status=409)
    except StaleError as error:
        return _conflict(viewing, editor, form, {"stale": error, "removing": removing})
    except UserError as error:
        form.is_valid()
        form.add_error(None, invalid(error))
        return _page(viewing, editor, form, {}, status=400)


def _save(viewing: Viewing, editor: Editor[Any], form: forms.Form | None) -> HttpResponse:
    request, scenario = viewing.request, viewing.scenario
    editor.can_ask = "agreed" in request.POST
    editor.save(form, request.POST.get("agreed", ""), actor_of(request))
    if scenario.version_number == viewing.version.number:
        messages.success(request, "Nothing had changed.")
    else:
        messages.success(request, f"Saved as version {scenario.version_number}.")
    warnings = stale_warnings(scenario)
    for stale in warnings:
        messages.warning(request, stale)
    address = editor.at_its_place(viewing.url(*editor.landing(form)))
    if warnings:
        address = address.partition("#")[0]  # A warning stands at the top, so the page must not be scrolled.
    return redirect(address)


def _conflict(viewing: Viewing, editor: Editor[Any], typed: forms.Form, context: dict[str, Any]) -> HttpResponse:
    try:
        newest = editor.at(viewing.scenario.current_version())
        form, notes = rebase(typed, newest.form, editor.renamed_fields(newest.version))
    except NotFoundError:
        return _page(viewing, editor, typed, context | {"gone": True}, status=409)
    return _page(viewing, newest, form, context | {"theirs": notes}, status=409)


def _overtaken(viewing: Viewing, editor: Editor[Any]) -> dict[str, Any]:
    """Work out what to say on a form that Back, a reload or an old link has opened on a version that is no longer the
    newest.
    """
    if editor.version.number == viewing.scenario.version_number:
        return {}
    newest = viewing.scenario.current_version()
    try:
        moved = editor.at(newest)
        moved.form(None)
    except NotFoundError:
        return {"newer": newest}
    return {"newer": newest, "newer_address": _address(viewing, moved)}


def _address(viewing: Viewing, editor: Editor[Any]) -> str:
    if editor.name:
        return pinned_address(viewing.request, editor.version, name=editor.name)
    return pinned_address(viewing.request, editor.version)


def _page(
    viewing: Viewing, editor: Editor[Any], form: forms.Form, context: dict[str, Any], status: int = 200
) -> HttpResponse:
    previewed = form if form.is_bound else editor.form(untouched(form))
    page = {
        "editor": editor,
        "form": form,
        "address": _address(viewing, editor),
        "preview": _preview(editor, previewed),
        "wire_tags": WIRE_TYPES,
    }
    return viewing.render("library/edit.html", page | context, partial="preview", status=status)


def _preview(editor: Editor[Any], form: forms.Form) -> dict[str, Any]:
    try:
        if not form.is_valid():
            return {"mistakes": [field for field in form if field.errors]}
        return editor.preview(form)
    except UserError as error:
        return {"remark": error.sentence}
