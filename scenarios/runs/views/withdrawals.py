"""Withdrawing a run, and taking that back."""

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from scenarios.core.views.access import editor_view
from scenarios.core.views.base import Request, actor_of
from scenarios.errors import InputError
from scenarios.runs.history.withdrawing import reinstate_run, withdraw_run
from scenarios.runs.views.review import get_run


class WithdrawalForm(forms.Form):
    why = forms.CharField(max_length=2000)


@editor_view
@require_POST
def withdraw(request: Request, pk: int) -> HttpResponse:
    run, form = get_run(pk), WithdrawalForm(request.POST)
    if not form.is_valid():
        raise InputError("say why the run is withdrawn, in up to 2,000 characters")
    withdraw_run(run, form.cleaned_data["why"], actor_of(request))
    messages.success(request, f"Run {run.pk} is withdrawn.")
    return redirect(run)


@editor_view
@require_POST
def reinstate(request: Request, pk: int) -> HttpResponse:
    run = get_run(pk)
    reinstate_run(run, actor_of(request))
    messages.success(request, f"Run {run.pk} counts again.")
    return redirect(run)
