"""The outbox's part for suites and mail. Queueing does not ask who will send it: that may be another process."""

import secrets
from collections.abc import Iterable
from datetime import timedelta

from django.db.models import F, Q, QuerySet
from django.utils import timezone

from scenarios.gitea.models.pull_requests import Delivery

# After this nobody waits for it, and connecting Gitea must not flood old pull requests.
KEPT_FOR = timedelta(days=7)


def queue(reports: Iterable[int], channel: Delivery.Channel) -> None:
    """One that is waiting out a back-off is due again at once."""
    ticket = secrets.token_hex(16)
    Delivery.objects.bulk_create(
        [Delivery(report_id=report, channel=channel, ticket=ticket) for report in sorted(set(reports))],
        update_conflicts=True,
        unique_fields=["report", "channel"],
        update_fields=["ticket", "queued_at", "due_at"],
    )


def waiting(*, at_once: bool = False) -> QuerySet[Delivery]:
    """Those that are due, or `at_once` all. The newest suite comes first, since someone is waiting for it."""
    deliveries = _unexpired().filter(report__isnull=False).order_by("-report_id", "pk")
    return deliveries if at_once else deliveries.filter(due_at__lte=timezone.now())


def _unexpired() -> QuerySet[Delivery]:
    return Delivery.objects.filter(queued_at__gt=timezone.now() - KEPT_FOR)


def queue_mail(entries: Iterable[int], wait: timedelta) -> None:
    ticket, due_at = secrets.token_hex(16), timezone.now() + wait
    Delivery.objects.bulk_create(
        [Delivery(entry_id=entry, channel=Delivery.Channel.MAIL, ticket=ticket, due_at=due_at) for entry in entries],
        update_conflicts=True,
        unique_fields=["entry"],
        update_fields=["ticket", "queued_at", "due_at"],
    )


def release_mail(action: str) -> None:
    """The action has ended, so its entries will grow no more."""
    Delivery.objects.filter(entry__action=action).update(due_at=timezone.now())


def due_mail() -> QuerySet[Delivery]:
    return _unexpired().filter(channel=Delivery.Channel.MAIL, due_at__lte=timezone.now()).order_by("due_at", "pk")


def retire(delivery: Delivery) -> None:
    """Unless it was queued again meanwhile."""
    Delivery.objects.filter(pk=delivery.pk, ticket=delivery.ticket).delete()


def postpone(delivery: Delivery, error: str, wait: timedelta) -> None:
    failed = Delivery.objects.filter(pk=delivery.pk, ticket=delivery.ticket)
    failed.update(attempts=delivery.attempts + 1, error=error, due_at=timezone.now() + wait)


def postpone_mail(error: str, wait: timedelta) -> None:
    """All that is due, or has failed before, to be tried together."""
    stuck = Delivery.objects.filter(Q(due_at__lte=timezone.now()) | Q(attempts__gt=0), channel=Delivery.Channel.MAIL)
    stuck.update(attempts=F("attempts") + 1, error=error, due_at=timezone.now() + wait)


def drop_expired() -> None:
    expired = Delivery.objects.filter(queued_at__lte=timezone.now() - KEPT_FOR)
    if expired.exists():
        expired.delete()
