"""The outbox's part for comments on issues: which wait, and posting one."""

from typing import NamedTuple

from django.db.models import Exists, OuterRef, Q, QuerySet

from scenarios.core import outbox
from scenarios.core.addresses import absolute_url
from scenarios.core.models.outbox import OutboxItem
from scenarios.errors import RefusedError
from scenarios.gitea import kinds, texts
from scenarios.gitea.client import Client
from scenarios.gitea.decision import Move
from scenarios.gitea.issues.reading import read_comments, store_comments
from scenarios.gitea.models.issue_comments import IssuePost
from scenarios.gitea.models.issues import Issue
from scenarios.gitea.plan import links, move_for
from scenarios.gitea.poll import read_issue


class Queued(NamedTuple):
    post: IssuePost
    item: OutboxItem


def queued(posts: QuerySet[IssuePost]) -> list[Queued]:
    """Return those of the posts that wait in the outbox, the oldest first."""
    waiting = outbox.waiting(kinds.POST).filter(key__in=posts.values("pk"))
    items = {item.key: item for item in waiting}
    found = IssuePost.objects.select_related("bug", "scenario", "event").in_bulk(items)
    return [Queued(found[key], items[key]) for key in sorted(found)]


def errors_of(posts: QuerySet[IssuePost]) -> dict[int, str]:
    """Return why the last try failed, by the key of each post that is still waiting."""
    return dict(outbox.waiting(kinds.POST).filter(key__in=posts.values("pk")).values_list("key", "error"))


def waiting(*, at_once: bool = False) -> list[Queued]:
    """Return the posts that are due, or `at_once` all that wait.

    A comment is held behind one for its issue that has failed, and a link back while its bug is in conflict.
    """
    due = outbox.due(kinds.POST, at_once=at_once).values("key")
    postponed = _waiting_comments().filter(issue=OuterRef("issue"), pk__lt=OuterRef("pk")).exclude(pk__in=due)
    posts = IssuePost.objects.filter(Q(event=None) | ~Exists(postponed), pk__in=due)
    candidates = queued(posts)
    if not candidates:
        return []
    in_conflict = set()
    for link in links().filter(bug__in=posts.filter(event=None).values("bug")):
        if move_for(link) == Move.CONFLICT:
            in_conflict.add(link.bug_id)
    ready = [each for each in candidates if each.post.event or each.post.bug_id not in in_conflict]
    # Someone is waiting for their comment, and it must not queue behind a thousand links back.
    return sorted(ready, key=lambda each: each.post.event is None)


def send(client: Client, post: IssuePost) -> bool:
    """Post a comment to its issue, and say whether it was posted now."""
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
    store_comments([comment], client.config)
    return True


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
        attached = post.event.attachments.defer("data").order_by("pk")
        files = [(each.name, absolute_url(each.get_absolute_url())) for each in attached]
        text = texts.sent_comment(post.marker, post.event.actor, post.event.new, post.bug.public_id, url)
        return text + texts.file_links(files)
    return texts.link_comment(post.marker, "bug", post.bug.public_id, url)
