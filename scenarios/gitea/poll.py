"""Reading Gitea's issues into the database. Nothing here changes a bug, or anything in Gitea."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from django.db.models import Q
from django.utils import timezone

from scenarios.core import outbox
from scenarios.gitea import kinds
from scenarios.gitea.client import Client, Overview, RemoteIssue
from scenarios.gitea.decision import status_for
from scenarios.gitea.errors import Cause, GiteaError
from scenarios.gitea.models.issues import Issue, IssueLink, Tracker
from scenarios.gitea.texts import split_marker

# Gitea stamps a change in whole seconds, and a moment before it commits it.
_COMMIT_LAG = timedelta(seconds=2)
_FIELDS = ["title", "state", "labels", "assignees", "opened_from"]


def poll(client: Client) -> None:
    """Read the issues that changed.

    When none did, it takes two requests: one for their count, and one for those updated since.
    """
    overview = client.overview()
    _check_identity(client, overview)
    cursor = Tracker.current().cursor
    seen = _read_pages(client, cursor)
    _read_cued(client)
    if cursor is None:
        _check_unseen(client, seen)
    elif _has_lost_count(client, overview):
        seen = _read_pages(client, None)
        _check_unseen(client, seen)
    if seen:
        cursor = next_cursor(max(seen.values()), overview.now)
    Tracker.change(cursor=cursor, read_at=timezone.now(), repository_name=client.repository, replaced=False)


def _read_cued(client: Client) -> None:
    """Read the issues that a webhook named, and those that were linked before they were ever read."""
    cued = Issue.objects.filter(Q(cued=True) | Q(state=Issue.State.UNREAD))
    for number in cued.values_list("pk", flat=True):
        Issue.objects.filter(pk=number).update(cued=False)
        read_issue(client, number)


def _has_lost_count(client: Client, overview: Overview) -> bool:
    """Say whether Gitea's count of issues differs from ours.

    A deletion leaves no trace but the count. Ask again first: an issue may have come in the meantime.
    """
    known = Issue.objects.filter(state__in=Issue.LIVE).count()
    return known != overview.count and known != client.overview().count


def _check_unseen(client: Client, seen: dict[int, datetime]) -> None:
    """Read each issue that a walk through all of them did not meet.

    Pages shift meanwhile, so only the issue itself can say that it is gone.
    """
    known = Issue.objects.filter(state__in=Issue.LIVE).values_list("pk", flat=True)
    for number in set(known) - seen.keys():
        read_issue(client, number)


def next_cursor(newest_change: datetime, now: datetime) -> datetime:
    """Return the time from which the next poll reads.

    `now` is from the Date header, which may be a proxy's, so it only ever holds the cursor back.
    """
    return min(newest_change + timedelta(seconds=1), now - _COMMIT_LAG)


def read_issue(client: Client, number: int) -> RemoteIssue | None:
    """Read one issue afresh. None if the number is not that of an issue."""
    remote = client.issue(number)
    if remote:
        store([remote])
        if remote.is_pull_request:
            return None
        return remote
    # A repository that has gone answers 404 too; this raises if so.
    if Issue.objects.filter(pk=number, state__in=Issue.LIVE).exists():
        _check_identity(client, client.overview())
        Issue.objects.filter(pk=number).update(state=Issue.State.DELETED)
    Issue.objects.filter(pk=number, state=Issue.State.UNREAD).update(state=Issue.State.MISSING)
    return None


def store(remotes: Sequence[RemoteIssue]) -> None:
    """Save what differs, and queue the bugs whose issue has changed in a way that they may follow."""
    for repository_id in {remote.repository_id for remote in remotes}:
        _expect_repository(repository_id)
    known = Issue.objects.in_bulk([remote.number for remote in remotes])
    changed: list[Issue] = []
    moved: list[int] = []
    arrived: list[int] = []
    relabelled: list[int] = []
    for remote in remotes:
        issue = _row(remote)
        old = known.get(remote.number)
        if old is None or any(getattr(old, field) != getattr(issue, field) for field in _FIELDS):
            changed.append(issue)
        if old is None:
            continue
        if old.state == Issue.State.MISSING:
            arrived.append(issue.number)
        elif (old.state, old.assignees) != (issue.state, issue.assignees):
            moved.append(issue.number)
        if old.state == issue.state and status_for(old.state, old.labels) != status_for(issue.state, issue.labels):
            relabelled.append(issue.number)
    # A record that named a number before the repository reached it meant another repository's issue.
    IssueLink.objects.filter(issue__in=arrived).update(drives=False)
    driving = IssueLink.objects.filter(drives=True)
    driving.filter(issue__in=relabelled).update(relabelled=True)
    never_compared = Q(issue__in=known, seen_assignees__isnull=True)
    # Queued first: a crash between the two then costs a needless look, not a missed one.
    to_compare = driving.filter(Q(issue__in=moved + relabelled) | never_compared)
    outbox.queue(kinds.RECONCILE, to_compare.values_list("bug", flat=True))
    Issue.objects.bulk_create(changed, update_conflicts=True, unique_fields=["number"], update_fields=_FIELDS)


def _row(remote: RemoteIssue) -> Issue:
    issue = Issue(
        number=remote.number,
        title=remote.title,
        state=remote.state,
        labels=sorted(remote.labels.values()),
        assignees=[list(assignee) for assignee in remote.assignees],
        opened_from=split_marker(remote.body)[0],
    )
    if remote.is_pull_request:
        issue.state = Issue.State.PULL_REQUEST
    return issue


def _read_pages(client: Client, since: datetime | None) -> dict[int, datetime]:
    seen: dict[int, datetime] = {}
    for page in client.issue_pages(since):
        store(page)
        Issue.objects.filter(pk__in=[remote.number for remote in page], cued=True).update(cued=False)
        seen |= {remote.number: remote.updated_at for remote in page}
    return seen


def _check_identity(client: Client, overview: Overview) -> None:
    if Tracker.current().url != client.config.url:
        # Another Gitea may well have a repository of the same id, so its dry run must be accepted anew.
        Tracker.change(url=client.config.url, cursor=None, comment_cursor=None, accepted_at=None, accepted_by="")
    _expect_repository(overview.repository_id or client.repository_id())


def _expect_repository(repository_id: int | None) -> None:
    try:
        require_same_repository(repository_id)
    except GiteaError:
        Tracker.change(replaced=True)
        raise
    if repository_id and Tracker.current().repository_id is None:
        Tracker.change(repository_id=repository_id)


def require_same_repository(repository_id: int | None) -> None:
    """Raise if the repository is another than the one that was synced.

    The id is None for a repository with no issue to tell it.
    """
    if repository_id is None:
        known = Issue.objects.filter(state__in=Issue.LIVE).count()
        if known > 1:
            raise _replaced(f"it has none of the {known:,} issues that it had")
        return
    pinned = Tracker.current().repository_id
    if pinned not in (None, repository_id):
        raise _replaced(f"its id changed from {pinned} to {repository_id}")


def _replaced(sign: str) -> GiteaError:
    return GiteaError(
        Cause.REPOSITORY,
        f"The sync has stopped, because XCEWEB_GITEA_REPO now leads to another repository: {sign}. "
        "Set it to the old repository's new name, or have an admin adopt this one on the Gitea page.",
    )
