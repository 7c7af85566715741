"""One pass: read what changed in Gitea, then work through the outbox."""

import logging
import threading
from dataclasses import dataclass
from datetime import timedelta

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from scenarios.core.actor import Actor
from scenarios.errors import UserError
from scenarios.gitea import deliveries
from scenarios.gitea.client import Client
from scenarios.gitea.config import Config
from scenarios.gitea.errors import GiteaError
from scenarios.gitea.issues import posting
from scenarios.gitea.issues.opening import create_issue
from scenarios.gitea.issues.reading import poll_comments
from scenarios.gitea.issues.showing import show_new_comments
from scenarios.gitea.lease import Lease
from scenarios.gitea.models.issue_comments import IssuePost
from scenarios.gitea.models.issues import OutboxEntry, Tracker
from scenarios.gitea.models.pull_requests import Delivery
from scenarios.gitea.plan import links, plan_for
from scenarios.gitea.poll import poll
from scenarios.gitea.pull_requests.reports import reports
from scenarios.gitea.pull_requests.sending import SENDERS, find_pull_requests
from scenarios.gitea.reconcile import reconcile
from scenarios.gitea.report import PassReport
from scenarios.gitea.tracker import accept

logger = logging.getLogger(__name__)

POLL_SECONDS = 30
_LONGEST_PASS_WAIT = 120
_LONGEST_ENTRY_WAIT = 3600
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
    """The caller holds the lease. A pass run by hand waits out no back-off, and counts as accepting the sync."""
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
            due_at = timezone.now() + back_off(failures, _LONGEST_PASS_WAIT)
            Tracker.change(error=report.error, failures=failures, due_at=due_at)
        else:
            Tracker.change(error="", failures=0)
    return report


def due_entries(*, at_once: bool = False) -> QuerySet[OutboxEntry]:
    """Until the sync is accepted, only an issue that a person asked for is written."""
    entries = OutboxEntry.objects.select_related("bug").order_by("kind", "due_at", "pk")
    if not _is_accepted():
        entries = entries.filter(kind=OutboxEntry.Kind.CREATE)
    if not at_once:
        entries = entries.filter(due_at__lte=timezone.now())
    return entries


def due_posts(*, at_once: bool = False) -> list[IssuePost]:
    if not _is_accepted():
        return []
    return posting.waiting(at_once=at_once)


def due_deliveries(*, at_once: bool = False) -> QuerySet[Delivery]:
    if not _is_accepted():
        return Delivery.objects.none()
    return deliveries.waiting(at_once=at_once)


def back_off(failures: int, longest: int) -> timedelta:
    """Five seconds after the first failure, and twice as long after each further one."""
    doublings = min(failures - 1, 20)
    return timedelta(seconds=min(5 * 2**doublings, longest))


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
        if _is_accepted():
            self._exchange_comments()
        if _is_accepted():
            self._report_on_suites()

    def _is_told_to_stop(self) -> bool:
        return self.stop is not None and self.stop.is_set()

    def _note_failure(self, subject: str, error: Exception) -> str:
        """One thing that cannot be sent must not hold up the rest, unless they would all fail in the same way."""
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
        for entry in list(due_entries(at_once=self.is_by_hand)):
            if self._is_told_to_stop():
                return
            self.lease.keep()
            try:
                self._sync_bug(entry)
            except Exception as error:
                message = self._note_failure(entry.bug.public_id, error)
                attempts = entry.attempts + 1
                due_at = timezone.now() + back_off(attempts, _LONGEST_ENTRY_WAIT)
                OutboxEntry.objects.filter(bug=entry.bug).update(attempts=attempts, error=message, due_at=due_at)

    def _sync_bug(self, entry: OutboxEntry) -> None:
        def done(step: str) -> None:
            self.report.done.append((entry.bug.public_id, step))

        if entry.kind == OutboxEntry.Kind.CREATE:
            # A new issue gets its labels in the same pass.
            has_work_left = create_issue(self.client, entry, done)
        else:
            has_work_left = not _retire(entry)
        if has_work_left:
            reconcile(self.client, entry.bug, done)
            _retire(entry)
            OutboxEntry.objects.filter(bug=entry.bug).update(attempts=0, error="")

    def _exchange_comments(self) -> None:
        posts = due_posts(at_once=self.is_by_hand)
        if not self.is_by_hand:
            posts = posts[:_POSTS_A_TURN]
        for post in posts:
            if self._is_told_to_stop() or not _is_accepted():
                return
            self._post(post)
        try:
            poll_comments(self.client)
            show_new_comments()
        except Exception as error:
            self._note_failure("comments", error)

    def _post(self, post: IssuePost) -> None:
        try:
            if posting.send(self.client, post):
                self.report.done.append((post.subject, post.step))
        except Exception as error:
            message = self._note_failure(post.subject, error)
            posting.postpone(post, message, back_off(post.attempts + 1, _LONGEST_ENTRY_WAIT))

    def _report_on_suites(self) -> None:
        try:
            find_pull_requests(self.client, is_thorough=self.is_by_hand or due_deliveries().exists())
        except Exception as error:
            self._note_failure("pull requests", error)
        # A channel at a time, history first: it may change what the others say.
        for channel in Delivery.Channel:
            due = due_deliveries(at_once=self.is_by_hand).filter(channel=channel)
            if not self.is_by_hand:
                due = due[:_DELIVERIES_A_TURN]
            for delivery in due:
                if self._is_told_to_stop() or not _is_accepted():
                    return
                self.lease.keep()
                self._deliver(delivery)

    def _deliver(self, delivery: Delivery) -> None:
        subject = reports().get(pk=delivery.report_id)
        name = f"build {subject.suite.build}"
        try:
            step = SENDERS[delivery.channel](self.client, subject)
        except Exception as error:
            message = self._note_failure(name, error)
            deliveries.postpone(delivery, message, back_off(delivery.attempts + 1, _LONGEST_ENTRY_WAIT))
            return
        deliveries.retire(delivery)
        if step:
            self.report.done.append((name, step))


@transaction.atomic
def _retire(entry: OutboxEntry) -> bool:
    """Drop the bug's entry if nothing is left to do. An edit that races this waits, and queues it again."""
    queued = OutboxEntry.objects.filter(bug=entry.bug, kind=OutboxEntry.Kind.RECONCILE)
    list(queued.select_for_update(no_key=True).values_list("pk"))
    link = links().filter(bug=entry.bug).first()
    if link and not plan_for(link).is_done:
        return False
    queued.delete()
    return True
