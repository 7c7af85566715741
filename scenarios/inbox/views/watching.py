"""Watch and Unwatch, and the names that a bug can be assigned to."""

from django.http import HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST, require_safe

from scenarios.bugs.editing import get_bug
from scenarios.bugs.models import Bug
from scenarios.core.accounts import assignable_names
from scenarios.core.models.accounts import User
from scenarios.core.views.access import member_view
from scenarios.core.views.base import Request, render_page, user_of
from scenarios.errors import InputError
from scenarios.inbox.models import Watch
from scenarios.inbox.watching import set_watching, why_watching


def watch_cause_for(request: Request, bug: Bug) -> Watch.Cause | None:
    if not isinstance(request.user, User):
        return None
    return why_watching(request.user, bug)


@member_view
@require_POST
def watch(request: Request, public_id: str) -> HttpResponse:
    """Start or stop watching a bug.

    The form says which is wanted, so a page that was left open cannot do the opposite.
    """
    wanted = request.POST.get("watch")
    if wanted not in ("on", "off"):
        raise InputError("choose Watch or Unwatch")
    bug = get_bug(public_id)
    set_watching(user_of(request), bug, wanted == "on")
    return redirect(bug)


@member_view
@require_safe
def assignees(request: Request) -> HttpResponse:
    return render_page(request, "inbox/_assignees.html", {"assignees": assignable_names()})
