"""Accepting the tests that records name as guards: for one bug, or for all."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from scenarios.bugs.editing import get_bug
from scenarios.core.forms.shown import require_shown
from scenarios.core.views.access import editor_view, reader_view
from scenarios.core.views.base import Request, actor_of, paginate, render_page
from scenarios.errors import StaleError
from scenarios.guards.proposals import add_tests, all_proposals, sure_names
from scenarios.text import counted


def _say_added(request: Request, count: int) -> None:
    if count:
        messages.success(request, f"Added {counted(count, 'guard')}.")
    else:
        messages.info(request, "No guard was added: none was chosen that is not there already.")


@editor_view
@require_POST
def accept_for_one(request: Request, public_id: str) -> HttpResponse:
    bug = get_bug(public_id)
    _say_added(request, add_tests({bug.pk: request.POST.getlist("test")}, actor_of(request)))
    return redirect(f"{bug.get_absolute_url()}#guards")


@reader_view
def proposals_page(request: Request) -> HttpResponse:
    proposals = all_proposals()
    sure = sure_names(proposals)
    if request.method == "POST":
        try:
            require_shown(request.POST.get("shown"), sure, otherwise="the proposals have changed; look at them again")
        except StaleError as error:
            messages.error(request, error.sentence)
        else:
            _say_added(request, add_tests(sure, actor_of(request)))
        return redirect("proposals")
    count = sum(map(len, sure.values()))
    context = {
        "page": paginate(request, list(proposals.items())),
        "sure": sure,
        "count": count,
        "doubtful": sum(map(len, proposals.values())) - count,
    }
    return render_page(request, "guards/proposals.html", context)
