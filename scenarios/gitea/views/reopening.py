"""Reopen on a regressed bug, and the switch that makes it automatic. Neither needs Gitea."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from scenarios.bugs.editing import get_bug
from scenarios.core.views.access import admin_view, editor_view
from scenarios.core.views.base import Request, actor_of
from scenarios.errors import InputError
from scenarios.gitea.issues import reopening


@editor_view
@require_POST
def reopen(request: Request, bug_id: str) -> HttpResponse:
    bug = get_bug(bug_id)
    reopening.reopen(bug, actor_of(request))
    messages.success(request, f"{bug.public_id} is {bug.status}.")
    return redirect(bug)


@admin_view
@require_POST
def set_automatic(request: Request) -> HttpResponse:
    choice = request.POST.get("automatic")
    if choice not in ("on", "off"):
        raise InputError("choose on or off")
    reopening.set_automatic(choice == "on")
    if choice == "on":
        messages.success(request, "From now on, a fixed bug that regresses is reopened at once.")
    else:
        messages.success(request, "A bug that regresses now waits for someone to press Reopen.")
    return redirect("gitea-settings")
