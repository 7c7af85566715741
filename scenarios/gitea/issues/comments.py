"""Asking for a comment here to be posted on the bug's issue. None of it waits on Gitea."""

import secrets

from django.db import transaction

from scenarios.bugs.attachments.storing import Files, comment_with_files
from scenarios.bugs.models import Bug, BugEvent
from scenarios.core import outbox
from scenarios.core.actor import Actor, Via
from scenarios.errors import NotFoundError, RefusedError
from scenarios.gitea import kinds
from scenarios.gitea.config import require_config
from scenarios.gitea.links import link_as_shown, link_of
from scenarios.gitea.models.issue_comments import IssuePost
from scenarios.gitea.texts import comment_marker


def get_comment(bug: Bug, key: int) -> BugEvent:
    comment = bug.events.filter(pk=key, kind="commented").first()
    if comment is None:
        raise NotFoundError(f"{bug.public_id} has no comment {key}")
    return comment


def send_comment(comment: BugEvent, *, shown: str | None = None) -> IssuePost:
    """Queue a comment for the bug's issue.

    Asking again changes nothing. `shown` is the stamp of the issue's number that the page showed.
    """
    require_config()
    if comment.via == Via.GITEA:
        raise RefusedError("That comment came from Gitea.")
    with link_as_shown(comment.bug, shown):
        link = link_of(comment.bug)
        if link is None:
            raise RefusedError(f"{comment.bug.public_id} is not linked to an issue, so there is nowhere to send it.")
        if link.issue.problem:
            raise RefusedError(f"{link.issue.problem}, so it takes no comments.")
        defaults = {"bug": comment.bug, "marker": comment_marker(secrets.token_hex(16))}
        post, is_new = IssuePost.objects.get_or_create(issue=link.issue, event=comment, defaults=defaults)
        if is_new:
            outbox.queue(kinds.POST, [post.pk])
        return post


@transaction.atomic
def add_and_send(bug: Bug, text: str, actor: Actor, *, files: Files = (), shown: str | None = None) -> BugEvent:
    """Add a comment and queue it for Gitea, both or neither, so that whoever is refused can change their mind without
    saying it twice.
    """
    comment = comment_with_files(bug, text, files, actor)
    send_comment(comment, shown=shown)
    return comment


def cancel_sending(comment: BugEvent) -> None:
    was_waiting, _ = comment.posts.filter(sent_as=None).delete()
    if not was_waiting and comment.posts.exists():
        raise RefusedError("That comment has already been sent. It can be deleted in Gitea.")
