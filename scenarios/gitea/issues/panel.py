"""How a bug stands with its issue, for the panel on its page."""

from dataclasses import dataclass, field

from django.utils import timezone

from scenarios.bugs.models import Bug
from scenarios.core import outbox
from scenarios.core.models.outbox import OutboxItem
from scenarios.gitea import kinds, plan
from scenarios.gitea.decision import Move
from scenarios.gitea.issues import posting
from scenarios.gitea.models.issue_comments import IssuePost
from scenarios.gitea.models.issues import Issue, IssueLink, IssueRequest, Tracker


@dataclass
class Panel:
    """What a bug's Gitea panel shows.

    `request` is for a new issue. While something is `under_way`, the panel keeps asking for itself.
    """

    link: IssueLink | None
    driver: Bug | None = None
    request: IssueRequest | None = None
    steps: list[str] = field(default_factory=list)
    error: str = ""
    under_way: bool = False


def panel_of(bug: Bug, tracker: Tracker) -> Panel:
    link = plan.links().filter(bug=bug).first()
    item = outbox.waiting(*kinds.OF_BUGS).filter(key=bug.pk).order_by("kind").first()
    panel = Panel(link)
    queued: list[OutboxItem] = []
    if link:
        queued = _describe_link(panel, link, item)
    elif item and item.kind == kinds.CREATE.name:
        panel.request, queued = IssueRequest.objects.filter(bug=bug).first(), [item]
    panel.error = next((each.error for each in queued if each.error), "")

    # An item with no step counts too: the pass may yet find that the issue has changed.
    is_due = any(each.due_at <= timezone.now() for each in queued)
    is_unread = link is not None and link.issue.state == Issue.State.UNREAD
    may_write = bool(tracker.accepted_at or panel.request)
    panel.under_way = (is_unread or (is_due and may_write)) and not tracker.error
    return panel


def _describe_link(panel: Panel, link: IssueLink, item: OutboxItem | None) -> list[OutboxItem]:
    """Fill in the panel for a link, and return what is queued for it."""
    queued: list[OutboxItem] = []
    if not link.drives:
        panel.driver = Bug.objects.filter(issue_link__drives=True, issue_link__issue=link.issue_id).first()
    if item:
        queued.append(item)
        panel.steps = plan.plan_for(link).steps
    posts = posting.queued(IssuePost.objects.filter(bug=link.bug_id))
    for post, of_post in posts:
        if post.event is None and plan.move_for(link) != Move.CONFLICT:
            queued.append(of_post)
            panel.steps.append(post.step)

    comments = [each for each in posts if each.post.event]
    # The others wait behind the first, so it alone says whether anything is about to happen.
    queued += [each.item for each in comments[:1]]
    if len(comments) == 1:
        panel.steps.append(comments[0].post.step)
    elif comments:
        panel.steps.append(f"send {len(comments)} comments to #{link.issue_id}")
    return queued
