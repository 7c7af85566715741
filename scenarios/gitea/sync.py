"""One pass: read what changed in Gitea, then work through the outbox."""

import logging
import threading
from dataclasses import dataclass
from datetime import timedelta

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from scenarios.bugs.models import Bug
from scenarios.core import outbox
from scenarios.core.actor import Actor
from scenarios.core.models.outbox import OutboxItem
from scenarios.errors import UserError
from scenarios.gitea import kinds
from scenarios.gitea.client import Client
from scenarios.gitea.config import Config
from scenarios.gitea.errors import GiteaError
from scenarios.gitea.issues import posting
from scenarios.gitea.issues.opening import create_issue
from scenarios.gitea.issues.reading import poll_comments
from scenarios.gitea.issues.showing import show_new_comments
from scenarios.gitea.lease import Lease
from scenarios.gitea.models.issue_comments import IssuePost
from scenarios.gitea.models.issues import Tracker
from scenarios.gitea.plan import links, plan_for
from scenarios.gitea.poll import poll
from scenarios.gitea.proposing.pull_requests import follow_pulls
from scenarios.gitea.pull_requests.reports import reports
from scenarios.gitea.pull_requests.sending import SENDERS, find_pull_requests, wake_open_pull_requests
from scenarios.gitea.reconcile import reconcile
from scenarios.gitea.report import PassReport
from scenarios.gitea.tracker import accept

logger = logging.getLogger(__name__)

POLL_SECONDS = 30
_LONGEST_PASS_WAIT = timedelta(minutes=2)
# So that a backlog of suites keeps neither bugs nor newer suites waiting.
_DELIVERIES_A_TURN = 50
_POSTS_A_TURN = 50


def run_pass(
    config: Config,
    lease: Lease,
    *,
    by_hand: Actor | None = None,
    only_read: bool = False,
    stop: threading.Event | None = None,
    keep_paused: bool = False,
) -> PassReport:
    """Run one pass of the sync.

    The caller holds the lease. A pass run by hand waits out no back-off, and counts as accepting the sync.
    """
    report = PassReport()
    Tracker.change(due_at=timezone.now() + timedelta(seconds=POLL_SECONDS))
    with Client(config, lease.keep) as client:
        try:
            poll(client)
            if not only_read:
                if by_hand and not keep_paused:
                    accept(by_hand)
                _Turn(client, lease, report, is_by_hand=by_hand is not None, stop=stop).work_through_the_outbox()
        except GiteaError as error:
            report.error = str(error)
            failures = Tracker.current().failures + 1
            due_at = timezone.now() + outbox.back_off(failures, _LONGEST_PASS_WAIT)
            Tracker.change(error=report.error, failures=failures, due_at=due_at)
        else:
            Tracker.change(error="", failures=0)
    return report


def due_bugs(*, at_once: bool = False) -> QuerySet[OutboxItem]:
    """Return the items about bugs, new issues first. Until the sync is accepted, only new issues are written."""
    allowed = kinds.OF_BUGS if _is_accepted() else (kinds.CREATE,)
    return outbox.due(*allowed, at_once=at_once).order_by("kind", "due_at", "pk")


def due_posts(*, at_once: bool = False) -> list[posting.Queued]:
    if not _is_accepted():
        return []
    return posting.waiting(at_once=at_once)


def due_deliveries(*, at_once: bool = False) -> QuerySet[OutboxItem]:
    """Return the items about commits. The newest comes first, since someone is waiting for it."""
    if not _is_accepted():
        return OutboxItem.objects.none()
    return outbox.due(*kinds.OF_COMMITS, at_once=at_once).order_by("-key", "pk")


def _is_accepted() -> bool:
    """Read afresh each time, so that Pause takes hold in the middle of a pass."""
    return Tracker.current().accepted_at is not None


@dataclass
class _Turn:
    """The half of a pass that writes."""

    client: Client
    lease: Lease
    report: PassReport
    is_by_hand: bool
    stop: threading.Event | None

    def work_through_the_outbox(self) -> None:
        self._sync_bugs()
        try:
            follow_pulls(self.client)
        except Exception as error:
            self._note_failure("proposed scenarios", error)
        if _is_accepted():
            self._exchange_comments()
        if _is_accepted():
            self._report_on_suites()

    def _is_told_to_stop(self) -> bool:
        return self.stop is not None and self.stop.is_set()

    def _note_failure(self, subject: str, error: Exception) -> str:
        """Report that one thing could not be sent, and return the message.

        One thing that cannot be sent must not hold up the rest, unless they would all fail in the same way.
        """
        if isinstance(error, GiteaError) and error.stops_the_pass:
            raise error
        if isinstance(error, UserError):
            message = str(error)
        else:
            logger.error("Syncing with Gitea failed", exc_info=error)
            message = "Something unexpected went wrong; the server's log has the details."
        self.report.failed.append((subject, message))
        return message

    def _sync_bugs(self) -> None:
        for item in list(due_bugs(at_once=self.is_by_hand)):
            if self._is_told_to_stop():
                return
            self.lease.keep()
            bug = Bug.objects.get(pk=item.key)
            # Opening an issue queues the bug under the other kind, so the outcome is noted on both.
            of_bug = outbox.waiting(*kinds.OF_BUGS).filter(key=bug.pk)
            try:
                self._sync_bug(item, bug)
            except Exception as error:
                outbox.postpone_together(of_bug, self._note_failure(bug.public_id, error), item.attempts + 1)
            else:
                of_bug.filter(attempts__gt=0).update(attempts=0, error="")

    def _sync_bug(self, item: OutboxItem, bug: Bug) -> None:
        def done(step: str) -> None:
            self.report.done.append((bug.public_id, step))

        if item.kind == kinds.CREATE.name:
            # A new issue gets its labels in the same pass.
            has_work_left = create_issue(self.client, bug, done)
        else:
            has_work_left = not _retire(bug)
        if has_work_left:
            reconcile(self.client, bug, done)
            _retire(bug)

    def _exchange_comments(self) -> None:
        posts = due_posts(at_once=self.is_by_hand)
        if not self.is_by_hand:
            posts = posts[:_POSTS_A_TURN]
        for post, item in posts:
            if self._is_told_to_stop() or not _is_accepted():
                return
            self._post(post, item)
        try:
            poll_comments(self.client)
            show_new_comments()
        except Exception as error:
            self._note_failure("comments", error)

    def _post(self, post: IssuePost, item: OutboxItem) -> None:
        try:
            if posting.send(self.client, post):
                self.report.done.append((post.subject, post.step))
        except Exception as error:
            outbox.postpone(item, self._note_failure(post.subject, error))

    def _report_on_suites(self) -> None:
        try:
            find_pull_requests(self.client, is_thorough=self.is_by_hand or due_deliveries().exists())
            wake_open_pull_requests(self.client)
        except Exception as error:
            self._note_failure("pull requests", error)
        for kind in kinds.OF_COMMITS:
            due = due_deliveries(at_once=self.is_by_hand).filter(kind=kind.name)
            if not self.is_by_hand:
                due = due[:_DELIVERIES_A_TURN]
            for item in due:
                if self._is_told_to_stop() or not _is_accepted():
                    return
                self.lease.keep()
                self._deliver(item)

    def _deliver(self, item: OutboxItem) -> None:
        subject = reports().get(pk=item.key)
        name = f"build {subject.build}"
        try:
            step = SENDERS[item.kind](self.client, subject)
        except Exception as error:
            outbox.postpone(item, self._note_failure(name, error))
            return
        outbox.retire(item)
        if step:
            self.report.done.append((name, step))


@transaction.atomic
def _retire(bug: Bug) -> bool:
    """Drop the bug's item if nothing is left to do. An edit that races this waits, and queues it again."""
    queued = OutboxItem.objects.filter(kind=kinds.RECONCILE.name, key=bug.pk)
    link = links().filter(bug=bug).first()
    if link and not plan_for(link).is_done:
        return False
    queued.delete()
    return True
