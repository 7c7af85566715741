"""Sending a comment to the bug's issue, and what the timeline says of comments that came or went."""

from collections.abc import Sequence
from typing import NamedTuple

from django.db.models import Exists, OuterRef
from django.http import HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from scenarios.bugs.attachments.storing import attach, comment_with_files
from scenarios.bugs.editing import get_bug
from scenarios.bugs.models import Bug, BugEvent
from scenarios.bugs.views.attachments import uploaded_files
from scenarios.core.actor import Via
from scenarios.core.views.access import editor_view
from scenarios.core.views.base import Request, actor_of
from scenarios.gitea.config import current_config
from scenarios.gitea.issues import comments, posting
from scenarios.gitea.models.issue_comments import IssueComment, IssuePost, ShownComment
from scenarios.gitea.models.issues import IssueLink


class CommentState(NamedTuple):
    """Where a comment stands with Gitea.

    `state` is theirs, edited, waiting, failed, sent or deleted. `url` is that of the comment in Gitea.
    """

    state: str
    number: int
    url: str = ""
    error: str = ""


def _link_of(bug: Bug) -> IssueLink | None:
    """Return a bug's link to its issue, which is read only once. A bug with no issue costs no query."""
    if current_config() is None or not bug.gitea_issue:
        return None
    return getattr(bug, "issue_link", None)


def issue_for_comments(bug: Bug) -> int | None:
    """Return the number of the issue that a bug's comments can be sent to."""
    link = _link_of(bug)
    return link.issue_id if link and not link.issue.problem else None


def comment_states(bug: Bug, comments: Sequence[BugEvent]) -> dict[int, CommentState]:
    """Say, by event, how each of these comments stands with Gitea."""
    config = current_config()
    link = _link_of(bug) if comments else None
    if config is None or link is None:
        return {}
    return _states(link, comments, config.issue_url(link.issue_id))


def _states(link: IssueLink, events: Sequence[BugEvent], issue_url: str) -> dict[int, CommentState]:
    states = {}
    if any(event.via == Via.GITEA for event in events):
        shown = ShownComment.objects.filter(bug=link.bug_id).values_list("event", "comment", "comment__is_edited")
        for event, comment, is_edited in shown:
            state = "edited" if is_edited else "theirs"
            states[event] = CommentState(state, link.issue_id, f"{issue_url}#issuecomment-{comment}")
    if any(event.via != Via.GITEA for event in events):
        posts = IssuePost.objects.filter(bug=link.bug_id, issue=link.issue_id, event__isnull=False)
        errors = posting.errors_of(posts)
        for post in posts.annotate(is_there=Exists(IssueComment.objects.filter(pk=OuterRef("sent_as")))):
            assert post.event_id
            states[post.event_id] = _of_post(post, issue_url, errors.get(post.pk, ""), is_there=post.is_there)
    return states


def _of_post(post: IssuePost, issue_url: str, error: str, *, is_there: bool) -> CommentState:
    if is_there:
        return CommentState("sent", post.issue_id, f"{issue_url}#issuecomment-{post.sent_as}")
    if post.sent_as:
        return CommentState("deleted", post.issue_id)
    if error:
        return CommentState("failed", post.issue_id, error=error)
    return CommentState("waiting", post.issue_id)


def post_comment(request: Request, bug: Bug) -> None:
    """Act on the form below a bug's timeline. Files that come without a text are attached to the bug itself."""
    text, files, actor = request.POST["comment"], uploaded_files(request), actor_of(request)
    if "send" in request.POST:
        comments.add_and_send(bug, text, actor, files=files, shown=request.POST.get("shown"))
    elif files and not text.strip():
        attach(bug, files, actor)
    else:
        comment_with_files(bug, text, files, actor)


@editor_view
@require_POST
def send(request: Request, bug_id: str, key: int) -> HttpResponse:
    bug = get_bug(bug_id)
    comments.send_comment(comments.get_comment(bug, key), shown=request.POST.get("shown"))
    return redirect(bug.comment_url(key))


@editor_view
@require_POST
def cancel(request: Request, bug_id: str, key: int) -> HttpResponse:
    bug = get_bug(bug_id)
    comments.cancel_sending(comments.get_comment(bug, key))
    return redirect(bug.comment_url(key))
