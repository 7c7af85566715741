"""Posting comments on issues, and reopening bugs that have regressed."""

from typing import Any

from django.http import HttpRequest
from ninja import Field, Router, Schema, Status

from scenarios.bugs import editing
from scenarios.bugs.api.bugs import BugOut, get_bug
from scenarios.core.api import PROBLEMS, AdminAuth, actor_of
from scenarios.gitea.config import require_config
from scenarios.gitea.issues import comments, links_back, posting, reopening
from scenarios.gitea.models.issue_comments import IssuePost
from scenarios.gitea.models.issues import Tracker

router = Router()


class Sending(Schema):
    issue: int
    sent_as: int | None = Field(description="Gitea's id of the comment, or null while it waits.")
    error: str = Field(description="Why the last try failed.")


class Reopening(Schema):
    automatic: bool = Field(description="Whether a fixed bug is reopened as soon as it regresses.")


class LinkBack(Schema):
    issue: int
    bug: str | None = None
    scenario: str | None = None


class LinksBack(Schema):
    items: list[LinkBack]
    count: int


@router.post("/bugs/{bug_id:id}/comments/{int:comment}/send", response={202: Sending, **PROBLEMS})
def send_comment(request: HttpRequest, id: str, comment: int) -> Status[object]:
    """Queue a comment for the bug's issue. Asking again sends nothing twice, and tells how it stands."""
    post = comments.send_comment(comments.get_comment(editing.get_bug(id), comment))
    error = posting.errors_of(IssuePost.objects.filter(pk=post.pk)).get(post.pk, "")
    return Status(202, Sending(issue=post.issue_id, sent_as=post.sent_as, error=error))


@router.delete("/bugs/{bug_id:id}/comments/{int:comment}/send", response={204: None, **PROBLEMS})
def cancel_sending(request: HttpRequest, id: str, comment: int) -> Status[None]:
    """Take a comment out of the queue. It stays in the timeline."""
    comments.cancel_sending(comments.get_comment(editing.get_bug(id), comment))
    return Status(204, None)


@router.post("/bugs/{bug_id:id}/reopen", response={200: BugOut, **PROBLEMS})
def reopen_bug(request: HttpRequest, id: str) -> dict[str, Any]:
    """Open a regressed bug again. One that has not regressed gets 409."""
    reopening.reopen(editing.get_bug(id), actor_of(request))
    return get_bug(request, id)


@router.get("/gitea/reopening", auth=AdminAuth(), response={200: Reopening, **PROBLEMS})
def get_reopening(request: HttpRequest) -> Reopening:
    return Reopening(automatic=Tracker.current().reopens_regressed)


@router.put("/gitea/reopening", auth=AdminAuth(), response={200: Reopening, **PROBLEMS})
def set_reopening(request: HttpRequest, body: Reopening) -> Reopening:
    """Turn the automatic reopening of regressed bugs on or off. It holds for what regresses from now on."""
    reopening.set_automatic(body.automatic)
    return body


@router.get("/gitea/links-back", auth=AdminAuth(), response={200: LinksBack, **PROBLEMS})
def list_lacking_links_back(request: HttpRequest) -> LinksBack:
    """List the imported and older links whose issue has no comment that leads back."""
    require_config()
    return _listed(links_back.lacking())


@router.post("/gitea/links-back", auth=AdminAuth(), response={202: LinksBack, **PROBLEMS})
def queue_links_back(request: HttpRequest) -> Status[LinksBack]:
    """Queue a link back for each issue that lacks one. The answer lists what this call queued."""
    require_config()
    return Status(202, _listed(links_back.queue_lacking()))


def _listed(posts: list[IssuePost]) -> LinksBack:
    items = []
    for post in posts:
        if post.scenario:
            items.append(LinkBack(issue=post.issue_id, scenario=post.subject))
        else:
            items.append(LinkBack(issue=post.issue_id, bug=post.subject))
    return LinksBack(items=items, count=len(items))
