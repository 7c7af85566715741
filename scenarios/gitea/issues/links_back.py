"""The one comment on a linked issue that leads back to its bug or scenario."""

from collections.abc import Sequence

from django.db import transaction
from django.db.models import Exists, F, OuterRef

from scenarios.bugs.models import Bug
from scenarios.core import outbox
from scenarios.core.forms.shown import require_shown
from scenarios.gitea import kinds
from scenarios.gitea.decision import Move
from scenarios.gitea.models.issue_comments import IssuePost
from scenarios.gitea.models.issues import Issue, ScenarioIssue
from scenarios.gitea.plan import links, move_for
from scenarios.gitea.texts import link_marker
from scenarios.library.models.scenarios import Scenario


def to_bug(bug: Bug, issue: Issue) -> IssuePost:
    return IssuePost(issue=issue, bug=bug, marker=link_marker("bug", bug.key))


def to_scenario(scenario: Scenario, issue: Issue) -> IssuePost:
    return IssuePost(issue=issue, scenario=scenario, marker=link_marker("scenario", scenario.slug))


@transaction.atomic
def queue(posts: Sequence[IssuePost]) -> None:
    """Queue a link-back comment for each issue, unless one was queued for it before (say, before an unlink)."""
    IssuePost.objects.bulk_create(posts, ignore_conflicts=True)
    unsent = IssuePost.objects.filter(issue__in={post.issue_id for post in posts}, sent_as=None)
    new = unsent.exclude(pk__in=outbox.waiting(kinds.POST).values("key"))
    outbox.queue(kinds.POST, new.values_list("pk", flat=True))


def lacking() -> list[IssuePost]:
    """List the comments that it would take for every linked issue to lead back.

    A link in conflict may be to the wrong issue.
    """
    of_issue = IssuePost.objects.filter(issue=OuterRef("issue"), event=None)
    bug_links = links().filter(~Exists(of_issue.filter(bug=OuterRef("bug"))), issue__state__in=Issue.LIVE)
    # One that was opened from its bug has the link in its text.
    bug_links = bug_links.exclude(issue__opened_from=F("bug__key"))
    posts = [to_bug(link.bug, link.issue) for link in bug_links if move_for(link) != Move.CONFLICT]

    scenario_links = ScenarioIssue.objects.filter(
        ~Exists(of_issue.filter(scenario=OuterRef("scenario"))), issue__state__in=Issue.LIVE
    )
    for link in scenario_links.select_related("issue", "scenario").order_by("issue", "scenario"):
        posts.append(to_scenario(link.scenario, link.issue))
    return posts


def facts_of(posts: Sequence[IssuePost]) -> str:
    """Sum up the comments for the stamp of a page that lists them."""
    return " ".join(f"{post.issue_id} {post.marker}" for post in posts)


@transaction.atomic
def queue_lacking(*, shown: str | None = None) -> list[IssuePost]:
    """Queue the links back that imported and older links lack, when an admin asks."""
    posts = lacking()
    changed = "The links have changed since you opened the page, so nothing was queued. Look at them again."
    require_shown(shown, facts_of(posts), otherwise=changed)
    queue(posts)
    return posts
