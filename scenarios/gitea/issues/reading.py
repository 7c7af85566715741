"""Reading the repository's comments into the database. Nothing here changes anything in Gitea.

An issue gives no sign that one of its comments was edited or deleted, so comments are polled by themselves.
"""

from collections.abc import Sequence
from datetime import datetime

from django.db import transaction

from scenarios.bugs.editing import MAX_COMMENT
from scenarios.bugs.models import BugEvent
from scenarios.core import outbox
from scenarios.core.models.bulk import batches
from scenarios.gitea import kinds
from scenarios.gitea.client import Client, RemoteComment
from scenarios.gitea.config import Config
from scenarios.gitea.models.issue_comments import IssueComment, IssuePost
from scenarios.gitea.models.issues import IssueLink, Tracker
from scenarios.gitea.poll import next_cursor
from scenarios.gitea.remote_texts import list_of_assets, with_whole_links
from scenarios.gitea.texts import read_comment
from scenarios.records.fields import tidy

_FIELDS = ["issue_id", "author_id", "author", "text", "is_edited"]


def poll_comments(client: Client) -> None:
    """Read the comments that changed.

    When none did, it takes two requests: one for their count, and one for those updated since.
    """
    if not IssueLink.objects.exists():
        return
    count, now = client.comment_count()
    cursor = Tracker.current().comment_cursor
    seen = _read_pages(client, cursor)
    if cursor is None:
        _check_unseen(client, seen)
    # A deletion leaves no trace but the count. Ask again first: a comment may have come in the meantime.
    elif IssueComment.objects.count() != count and IssueComment.objects.count() != client.comment_count()[0]:
        seen = _read_pages(client, None)
        _check_unseen(client, seen)
    if seen:
        Tracker.change(comment_cursor=next_cursor(max(seen.values()), now))


def read_comments(client: Client, number: int) -> None:
    """Read one issue's comments afresh."""
    remotes = []
    # For the comments of a deleted issue, Gitea answers with a bare 500.
    if client.issue(number):
        remotes = client.comments_with_authors(number)
    store_comments(remotes, client.config)
    known = IssueComment.objects.filter(issue=number).values_list("pk", flat=True)
    forget_comments(sorted(set(known) - {remote.id for remote in remotes}))


@transaction.atomic
def store_comments(remotes: Sequence[RemoteComment], config: Config) -> None:
    """Save what differs. A comment that was edited changes wherever it is shown."""
    comments = [_row(remote, config) for remote in remotes]
    known = IssueComment.objects.in_bulk([comment.pk for comment in comments])
    changed = []
    for comment in comments:
        old = known.get(comment.pk)
        if old and all(getattr(old, field) == getattr(comment, field) for field in _FIELDS):
            continue
        changed.append(comment)
        if old:
            BugEvent.objects.filter(shown_comment__comment=comment.pk).update(new=comment.text)
    IssueComment.objects.bulk_create(changed, update_conflicts=True, unique_fields=["id"], update_fields=_FIELDS)
    _recognise_ours(comments)


@transaction.atomic
def forget_comments(keys: Sequence[int]) -> None:
    """Delete comments, from every timeline too: what was deleted in Gitea may be something that nobody should read."""
    for some in batches(keys):
        BugEvent.objects.filter(shown_comment__comment__in=some).delete()
        IssueComment.objects.filter(pk__in=some).delete()


def _row(remote: RemoteComment, config: Config) -> IssueComment:
    written = read_comment(tidy(remote.body[:MAX_COMMENT]))
    comment = IssueComment(
        id=remote.id,
        issue_id=remote.number,
        author_id=remote.author,
        author=tidy(remote.login),
        marker=written.marker,
        is_notice=written.is_notice,
        created=remote.created_at,
        is_edited=remote.updated_at != remote.created_at,
    )
    if not remote.is_on_pull_request:
        parts = [with_whole_links(written.text, config), list_of_assets(written.text, remote.assets, config)]
        comment.text = tidy("\n\n".join(part for part in parts if part))
    return comment


def _recognise_ours(comments: Sequence[IssueComment]) -> None:
    """Match comments to our own posts by their markers.

    One that we posted, though Gitea's answer never came, is neither posted again nor shown as Gitea's.
    """
    marked = {(comment.issue_id, comment.marker): comment.pk for comment in reversed(comments) if comment.marker}
    for post in IssuePost.objects.filter(sent_as=None, issue__in={number for number, _ in marked}):
        key = marked.get((post.issue_id, post.marker))
        if key:
            IssuePost.objects.filter(pk=post.pk).update(sent_as=key)
            outbox.waiting(kinds.POST).filter(key=post.pk).delete()


def _read_pages(client: Client, since: datetime | None) -> dict[int, datetime]:
    seen: dict[int, datetime] = {}
    for page in client.comment_pages(since):
        if page:
            store_comments(page, client.config)
        for remote in page:
            seen[remote.id] = remote.updated_at
    return seen


def _check_unseen(client: Client, seen: dict[int, datetime]) -> None:
    """Read again the issues of the comments that a walk did not meet.

    Pages shift while they are walked, so only its own issue can say that a comment is gone.
    """
    known = IssueComment.objects.values_list("pk", "issue")
    for number in sorted({number for key, number in known if key not in seen}):
        read_comments(client, number)
