"""Making a bug's attachment one of a scenario's files."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from scenarios.bugs.attachments.storing import bug_of, get_attachment
from scenarios.core.views.access import editor_view
from scenarios.core.views.base import Request, actor_of
from scenarios.errors import InputError, RefusedError
from scenarios.library.snapshots import get_scenario
from scenarios.runs.running.editing import save_file


@editor_view
@require_POST
def copy_to_scenario(request: Request, pk: int) -> HttpResponse:
    attachment = get_attachment(pk)
    try:
        scenario = get_scenario(request.POST.get("scenario", "").strip())
        save_file(scenario.current_version(), attachment.name, bytes(attachment.data), actor_of(request))
    except (InputError, RefusedError) as error:
        messages.error(request, error.sentence)
        return redirect(bug_of(attachment))
    messages.success(request, f"The program now starts with {attachment.name} in its folder.")
    return redirect("steps", scenario.slug)
