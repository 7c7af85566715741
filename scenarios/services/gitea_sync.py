"""One pass: read what changed in Gitea, then work through the outbox."""

import logging
import threading
from dataclasses import dataclass, field
from datetime import timedelta

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from scenarios.errors import UserError
from scenarios.gitea.client import Client
from scenarios.gitea.config import Config
from scenarios.gitea.errors import GiteaError
from scenarios.models.gitea import OutboxEntry, Tracker
from scenarios.models.issue_comments import IssuePost
from scenarios.models.pulls import Delivery
from scenarios.services import deliveries
from scenarios.services.actor import Actor
from scenarios.services.gitea_issues import create_issue
from scenarios.services.gitea_lease import Lease
from scenarios.services.gitea_plan import links, plan_for
from scenarios.services.gitea_poll import poll
from scenarios.services.gitea_reconcile import reconcile
from scenarios.services.gitea_tracker import accept
from scenarios.services.issues import posting
from scenarios.services.issues.reading import poll_comments
from scenarios.services.issues.showing import show_new_comments
from scenarios.services.pulls.reports import reports
from scenarios.services.pulls.sending import SENDERS, find_pull_requests

logger = logging.getLogger(__name__)

POLL_SECONDS = 30
_LONGEST_PASS_WAIT = 120
_LONGEST_ENTRY_WAIT = 3600
# So that a backlog of suites keeps neither bugs nor newer suites waiting.
_DELIVERIES_A_TURN = 50
_POSTS_A_TURN = 50


@dataclass
class Report:
    """Lines of (bug id or build, what happened), and why the pass ended early if it did."""

    done: list[tuple[str, str]] = field(default_factory=list)
    failed: list[tuple[str, str]] = field(default_factory=list)
    error: str = ""


def run_pass(
    config: Config,
    lease: Lease,
    *,
    by_hand: Actor | None = None,
    only_read: bool = False,
    stop: threading.Event | None = None,
    keep_paused: bool = False,
) -> Report:
    """The caller holds the lease. A pass run by hand waits out no back-off, and counts as accepting the sync."""
    report = Report()
    Tracker.change(due_at=timezone.now() + timedelta(seconds=POLL_SECONDS))
    with Client(config, lease.keep) as client:
        try:
            poll(client)
            if by_hand and not only_read and not keep_paused:
                accept(by_hand)
            for entry in [] if only_read else list(due_entries(at_once=by_hand is not None)):
                if stop and stop.is_set():
                    break
                lease.keep()
                _attempt(client, entry, report)
            if not only_read:
                _exchange_comments(client, report, by_hand is not None, stop)
                _report_on_suites(client, lease, report, by_hand is not None, stop)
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
    if not Tracker.current().accepted_at:
        entries = entries.filter(kind=OutboxEntry.Kind.CREATE)
    return entries if at_once else entries.filter(due_at__lte=timezone.now())


def due_posts(*, at_once: bool = False) -> list[IssuePost]:
    if not Tracker.current().accepted_at:
        return []
    return posting.waiting(at_once=at_once)


def due_deliveries(*, at_once: bool = False) -> QuerySet[Delivery]:
    due = deliveries.waiting(at_once=at_once)
    return due if Tracker.current().accepted_at else due.none()


def back_off(failures: int, longest: int) -> timedelta:
    return timedelta(seconds=min(5 * 2 ** min(failures - 1, 20), longest))


def _attempt(client: Client, entry: OutboxEntry, report: Report) -> None:
    def done(step: str) -> None:
        report.done.append((entry.bug.public_id, step))

    queued = OutboxEntry.objects.filter(bug=entry.bug)
    try:
        is_request = entry.kind == OutboxEntry.Kind.CREATE
        if create_issue(client, entry, done) if is_request else not _retire(entry):
            reconcile(client, entry.bug, done)
            _retire(entry)
            queued.update(attempts=0, error="")
    except Exception as error:
        message = _message_or_stop(error)
        report.failed.append((entry.bug.public_id, message))
        attempts = entry.attempts + 1
        due_at = timezone.now() + back_off(attempts, _LONGEST_ENTRY_WAIT)
        queued.update(attempts=attempts, error=message, due_at=due_at)


def _message_or_stop(error: Exception) -> str:
    """One thing that cannot be sent, for whatever reason, must not hold up the rest."""
    if isinstance(error, GiteaError) and error.stops_the_pass:
        raise error
    if isinstance(error, UserError):
        return str(error)
    logger.error("Syncing with Gitea failed", exc_info=error)
    return "Something unexpected went wrong; the server's log has the details."


def _exchange_comments(client: Client, report: Report, is_by_hand: bool, stop: threading.Event | None) -> None:
    if not Tracker.current().accepted_at:
        return
    posts = due_posts(at_once=is_by_hand)
    if not is_by_hand:
        posts = posts[:_POSTS_A_TURN]
    for post in posts:
        if (stop and stop.is_set()) or not Tracker.current().accepted_at:
            return
        _post(client, post, report)
    try:
        poll_comments(client)
        show_new_comments()
    except Exception as error:
        report.failed.append(("comments", _message_or_stop(error)))


def _post(client: Client, post: IssuePost, report: Report) -> None:
    try:
        if posting.send(client, post):
            report.done.append((post.subject, post.step))
    except Exception as error:
        message = _message_or_stop(error)
        report.failed.append((post.subject, message))
        posting.postpone(post, message, back_off(post.attempts + 1, _LONGEST_ENTRY_WAIT))


def _report_on_suites(
    client: Client, lease: Lease, report: Report, is_by_hand: bool, stop: threading.Event | None
) -> None:
    if not Tracker.current().accepted_at:
        return
    try:
        find_pull_requests(client, is_thorough=is_by_hand or due_deliveries().exists())
    except Exception as error:
        report.failed.append(("pull requests", _message_or_stop(error)))
    # A channel at a time, history first: it may change what the others say.
    for channel in Delivery.Channel:
        due = due_deliveries(at_once=is_by_hand).filter(channel=channel)
        for delivery in due if is_by_hand else due[:_DELIVERIES_A_TURN]:
            if (stop and stop.is_set()) or not Tracker.current().accepted_at:
                return
            lease.keep()
            _deliver(client, delivery, report)


def _deliver(client: Client, delivery: Delivery, report: Report) -> None:
    subject = reports().get(pk=delivery.report_id)
    name = f"build {subject.suite.build}"
    try:
        done = SENDERS[delivery.channel](client, subject)
    except Exception as error:
        message = _message_or_stop(error)
        report.failed.append((name, message))
        deliveries.postpone(delivery, message, back_off(delivery.attempts + 1, _LONGEST_ENTRY_WAIT))
        return
    deliveries.retire(delivery)
    if done:
        report.done.append((name, done))


@transaction.atomic
def _retire(entry: OutboxEntry) -> bool:
    """Drop the bug's entry if nothing is left to do. An edit that races this waits, and queues it again."""
    queued = OutboxEntry.objects.filter(bug=entry.bug, kind=OutboxEntry.Kind.RECONCILE)
    list(queued.select_for_update(no_key=True).values_list("pk"))
    link = links().filter(bug=entry.bug).first()
    if is_done := link is None or plan_for(link).is_done:
        queued.delete()
    return is_done
