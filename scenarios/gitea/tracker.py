"""An admin's say over the sync, and the cues that start a pass early."""

from django.db import transaction
from django.utils import timezone

from scenarios.core import outbox
from scenarios.core.actor import Actor
from scenarios.errors import RefusedError, StaleError
from scenarios.gitea import kinds
from scenarios.gitea.issues.reading import forget_comments
from scenarios.gitea.lease import Lease
from scenarios.gitea.links import AS_NEW
from scenarios.gitea.models.issue_comments import IssueComment, IssuePost
from scenarios.gitea.models.issues import Issue, IssueLink, IssueRequest, Tracker
from scenarios.gitea.plan import digest, dry_run
from scenarios.library.models.pull_requests import ScenarioPull


def accept(actor: Actor, seen: str | None = None) -> None:
    """Let the sync write from now on. `seen` is the digest of the dry run that the admin was shown."""
    tracker = Tracker.current()
    if tracker.accepted_at:
        return
    if not tracker.read_at or tracker.replaced:
        raise RefusedError("There is no dry run to accept until Gitea has been read.")
    if seen is not None and seen != digest(dry_run()):
        raise StaleError("The dry run changed while you were reading it. Look at it again.")
    Tracker.change(accepted_at=timezone.now(), accepted_by=actor.name, is_paused=False)


def pause() -> None:
    """Go back to only reading."""
    Tracker.change(accepted_at=None, accepted_by="", is_paused=True)


def adopt_repository() -> None:
    """Start over with the repository that the settings now lead to. Links keep their numbers, and count as new."""
    with Lease() as lease:
        if not Tracker.current().replaced:
            raise RefusedError("The repository has not changed.")
        if not lease.take():
            raise RefusedError("A pass is running. Try again in a moment.")
        with transaction.atomic():
            IssueLink.objects.update(**AS_NEW)
            forget_comments(list(IssueComment.objects.values_list("pk", flat=True)))
            IssuePost.objects.all().delete()
            Issue.objects.filter(bug_links=None, scenario_links=None).delete()
            Issue.objects.update(state=Issue.State.UNREAD, title="", labels=[], assignees=[], opened_from="")
            IssueRequest.objects.update(sent_after=None, sent_status="")
            # The numbers of these pull requests were the old repository's.
            outbox.waiting(kinds.COMMENT).delete()
            ScenarioPull.objects.all().delete()
            Tracker.change(repository_id=None, replaced=False, read_at=None, error="", failures=0)
            Tracker.change(cursor=None, comment_cursor=None)
            pause()
            sync_soon()


def sync_soon() -> None:
    """Have the next free process run a pass, and try again whatever failed."""
    outbox.retry_failed()
    Tracker.change(due_at=timezone.now())


def count_failures() -> int:
    """How many things wait because their last try failed."""
    return outbox.waiting(*kinds.ALL).filter(attempts__gt=0).count()


def cue(number: int) -> None:
    """Note that Gitea says that something happened to an issue. What it was is read from Gitea, never from the cue."""
    Issue.objects.filter(pk=number).update(cued=True)
    Tracker.change(due_at=timezone.now())
