"""Finding issues, opening one from a bug, and making a bug from one."""

from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST, require_safe

from scenarios.bugs.editing import get_bug
from scenarios.core.views.access import editor_view
from scenarios.core.views.base import PAGE_SIZE, Request, actor_of, paginate, render_page
from scenarios.errors import InputError
from scenarios.gitea import links
from scenarios.gitea.config import require_config
from scenarios.gitea.issues import opening
from scenarios.gitea.models.issues import Issue, IssueLink
from scenarios.gitea.texts import split_marker, suggested_title
from scenarios.gitea.views.status import render_tab


def search(request: Request, text: str, size: int = PAGE_SIZE, *, unlinked: bool = False) -> dict[str, Any]:
    """A page of the issues that match. A number that was never read is offered as it is."""
    try:
        found, number = links.find_issues(text), links.number_in(text)
    except InputError as error:
        return {"q": text, "error": str(error)}
    if unlinked:
        found = found.filter(bug_links=None)
    page = paginate(request, found.prefetch_related("bug_links__bug", "scenario_links__scenario"), size)
    if number and not unlinked and not page.paginator.count:
        return {"q": text, "page": page, "issues": [Issue(number)]}
    return {"q": text, "page": page, "issues": page}


@editor_view
@require_safe
def issue_list(request: Request) -> HttpResponse:
    """List the repository's issues.

    It is not for readers: the repository may be private, and they see only the issues that someone linked.
    """
    unlinked = request.GET.get("bug") == "none"
    context = search(request, request.GET.get("q", ""), unlinked=unlinked) | {"unlinked": unlinked}
    return render_tab(request, "issues", context, partial="results")


@editor_view
@require_POST
def make_bug(request: Request) -> HttpResponse:
    number = links.linkable(request.POST.get("issue", ""))
    return redirect(opening.bug_from_issue(number, actor_of(request)))


@editor_view
def open_issue(request: Request, bug_id: str) -> HttpResponse:
    bug, config = get_bug(bug_id), require_config()
    link = IssueLink.objects.filter(bug=bug).first()
    if link:
        messages.info(request, f"{bug.public_id} already has issue #{link.issue_id}.")
        return redirect(bug)
    title = request.POST.get("title", suggested_title(bug.public_id, bug.title))
    error, status = "", 200
    if request.method == "POST":
        try:
            opening.request_issue(bug, actor_of(request), title)
        except InputError as refusal:
            error, status = str(refusal), 400
        else:
            return redirect(bug)
    body = split_marker(opening.issue_body(bug))[1]
    context = {"bug": bug, "config": config, "title": title, "error": error, "body": body}
    context |= {"unclaimed": opening.unclaimed_issue(bug), "former": opening.former_issues(bug)}
    return render_page(request, "gitea/open_issue.html", context, status=status)


@editor_view
@require_POST
def cancel(request: Request, bug_id: str) -> HttpResponse:
    bug = get_bug(bug_id)
    opening.cancel_request(bug)
    return redirect(bug)
