"""What an editor does from the gate's page: waive, retire, and sign off what is proven."""

from urllib.parse import urlencode

from django import forms
from django.contrib import messages
from django.http import HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse
from django.views.decorators.http import require_POST

from scenarios.core.views.access import editor_view, reader_view
from scenarios.core.views.base import Request, actor_of, paginate, render_form
from scenarios.errors import InputError, UserError
from scenarios.gate import retiring, waivers
from scenarios.gate.answer import gate_of
from scenarios.gate.facts import CheckName
from scenarios.gate.proven import MAX_NOTE, proven_bugs, sign_off_proven
from scenarios.gate.views.page import asked_gate
from scenarios.runs.models.runs import Build
from scenarios.text import counted, storable

_PROVEN_A_PAGE = 200


class WaiverForm(forms.Form):
    reason = forms.CharField(
        label="Why should it go through all the same?",
        max_length=waivers.MAX_REASON,
        widget=forms.Textarea({"rows": 3, "autofocus": True}),
        help_text="This stays on the report, with your name.",
    )


class RetirementForm(forms.Form):
    replacement = forms.CharField(
        label="Replace it with",
        required=False,
        widget=forms.TextInput({"class": "mono", "autofocus": True}),
        help_text="A test that has a result, or a scenario's slug. Leave it empty to only retire this one.",
    )
    reason = forms.CharField(
        max_length=waivers.MAX_REASON,
        widget=forms.Textarea({"rows": 3}),
        help_text="This goes on each bug's timeline, and on the next release's report.",
    )


class ProvenForm(forms.Form):
    note = forms.CharField(label="A note for each sign-off", required=False, max_length=MAX_NOTE)


def _gate_address(request: Request, pk: int) -> str:
    address = reverse("gate", args=[pk])
    against = request.GET.get("against")
    if against:
        address += f"?{urlencode({'against': against})}"
    return address


def _sent(request: Request) -> QueryDict | None:
    if request.method == "POST":
        return request.POST
    return None


def _form_page(request: Request, template: str, form: forms.Form, build: Build, **context: object) -> HttpResponse:
    context |= {"form": form, "build": build, "back": _gate_address(request, build.pk)}
    return render_form(request, template, context)


@editor_view
def waive(request: Request, pk: int) -> HttpResponse:
    gate, blocker = asked_gate(request, pk), request.GET.get("blocker", "")
    form = WaiverForm(_sent(request))
    if form.is_valid():
        try:
            waiver = waivers.waive(gate, blocker, form.cleaned_data["reason"], actor_of(request))
        except UserError as error:
            form.add_error(None, error.sentence)
        else:
            messages.success(request, f"Waived for {gate.build}: {waiver.subject}.")
            return redirect(_gate_address(request, pk))
    finding = next((each for each in gate.blockers if each.id == blocker), None)
    return _form_page(request, "gate/waive.html", form, gate.build, finding=finding)


@editor_view
@require_POST
def withdraw(request: Request, pk: int, number: int) -> HttpResponse:
    waivers.withdraw_waiver(get_object_or_404(Build, pk=pk), number, actor_of(request))
    messages.success(request, "The waiver is withdrawn.")
    return redirect(_gate_address(request, pk))


@editor_view
def retire(request: Request, pk: int) -> HttpResponse:
    build = get_object_or_404(Build, pk=pk)
    guard = CheckName(request.GET.get("type", ""), storable(request.GET.get("name", "")))
    form = RetirementForm(_sent(request))
    if form.is_valid():
        try:
            retiring.retire(guard, form.cleaned_data["reason"], actor_of(request), form.cleaned_data["replacement"])
        except UserError as error:
            form.add_error(None, error.sentence)
        else:
            messages.success(request, f"The {guard.type} {guard.name} is retired.")
            return redirect(_gate_address(request, pk))
    return _form_page(request, "gate/retire.html", form, build, guard=guard, bugs=retiring.bugs_guarded_by(guard))


@reader_view
def proven(request: Request, pk: int) -> HttpResponse:
    build = get_object_or_404(Build, pk=pk)
    form = ProvenForm(_sent(request))
    if form.is_valid():
        try:
            ticked = request.POST.getlist("bug")
            if not ticked:
                raise InputError("tick the bugs to sign off")
            count = len(sign_off_proven(build, actor_of(request), form.cleaned_data["note"], only=ticked))
        except UserError as error:
            form.add_error(None, error.sentence)
        else:
            messages.success(request, f"Signed off {counted(count, 'bug')} as verified on {build}.")
            return redirect(_gate_address(request, pk))
    page = paginate(request, proven_bugs(gate_of(build)), _PROVEN_A_PAGE)
    ready = [each.bug.public_id for each in page if not each.obstacle]
    ticked = request.POST.getlist("bug") if form.is_bound else ready
    return _form_page(request, "gate/proven.html", form, build, page=page, ready=ready, ticked=ticked)
