"""The outbox's part for comments on issues: which wait, and posting one."""

from datetime import timedelta

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from scenarios.core.addresses import absolute_url
from scenarios.errors import RefusedError
from scenarios.gitea import texts
from scenarios.gitea.client import Client
from scenarios.gitea.decision import Move
from scenarios.gitea.issues.reading import read_comments, store_comments
from scenarios.gitea.models.issue_comments import IssuePost
from scenarios.gitea.models.issues import Issue
from scenarios.gitea.plan import links, move_for
from scenarios.gitea.poll import read_issue


def unsent() -> QuerySet[IssuePost]:
    return IssuePost.objects.filter(sent_as=None).select_related("bug", "scenario", "event").order_by("pk")


def waiting(*, at_once: bool = False) -> list[IssuePost]:
    """Those that are due, or `at_once` all.

    A comment is held behind one for its issue that has failed, and a link back while its bug is in conflict.
    """
    posts = unsent()
    if not at_once:
        now = timezone.now()
        postponed = _waiting_comments().filter(issue=OuterRef("issue"), pk__lt=OuterRef("pk"), due_at__gt=now)
        posts = posts.filter(Q(event=None) | ~Exists(postponed), due_at__lte=now)
    if not posts:
        return []
    in_conflict = set()
    for link in links().filter(bug__in=posts.filter(event=None).values("bug")):
        if move_for(link) == Move.CONFLICT:
            in_conflict.add(link.bug_id)
    ready = [post for post in posts if post.event or post.bug_id not in in_conflict]
    # Someone is waiting for their comment, and it must not queue behind a thousand links back.
    return sorted(ready, key=lambda post: post.event is None)


def send(client: Client, post: IssuePost) -> bool:
    """Whether it was posted now."""
    # An answer must not arrive before its question.
    if post.event and _waiting_comments().filter(issue=post.issue_id, pk__lt=post.pk).exists():
        return False
    still_waiting = IssuePost.objects.filter(pk=post.pk, sent_as=None)
    read_issue(client, post.issue_id)
    issue = Issue.objects.get(pk=post.issue_id)
    if post.event and not issue.is_live:
        raise RefusedError(f"{issue.problem}, so it takes no comments.")
    if not post.event and not _needs_a_link_back(issue, post):
        still_waiting.delete()
        return False
    # This finds it if an earlier attempt got through, and then it no longer waits.
    read_comments(client, issue.number)
    if not still_waiting.exists():
        return False
    comment = client.post_comment(issue.number, _body(post))
    store_comments([comment], client.config.url)
    return True


def postpone(post: IssuePost, error: str, wait: timedelta) -> None:
    IssuePost.objects.filter(pk=post.pk).update(attempts=post.attempts + 1, error=error, due_at=timezone.now() + wait)


def _waiting_comments() -> QuerySet[IssuePost]:
    return IssuePost.objects.filter(sent_as=None, event__isnull=False)


def _needs_a_link_back(issue: Issue, post: IssuePost) -> bool:
    was_opened_from_it = post.bug is not None and issue.opened_from == post.bug.key
    return issue.is_live and not was_opened_from_it


def _body(post: IssuePost) -> str:
    if post.scenario:
        url = absolute_url(post.scenario.get_absolute_url())
        return texts.link_comment(post.marker, "scenario", post.scenario.slug, url)
    assert post.bug
    url = absolute_url(post.bug.get_absolute_url())
    if post.event:
        return texts.sent_comment(post.marker, post.event.actor, post.event.new, post.bug.public_id, url)
    return texts.link_comment(post.marker, "bug", post.bug.public_id, url)
