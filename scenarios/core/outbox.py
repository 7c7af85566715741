"""The outbox: work is queued in the transaction that caused it, and tried until it is done.

Each subject defines its own kinds of work, and sends them. Queueing does not ask whether anything is set up to send:
that may be another process, or a later one.
"""

import secrets
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, Generic, TypeVar

from django.db.models import Exists, F, Model, OuterRef, Q, QuerySet
from django.utils import timezone

from scenarios.core.models.outbox import OutboxItem

_Subject = TypeVar("_Subject", bound=Model)
_LONGEST_WAIT = timedelta(hours=1)


@dataclass(frozen=True)
class Kind(Generic[_Subject]):
    """A kind of work about the rows of `model`. An item ends with its row, or once it has waited for `kept_for`."""

    name: str
    model: type[_Subject]
    label: str = ""
    kept_for: timedelta | None = None

    def is_wanted(self) -> Q:
        """Return the condition for items of this kind that have neither lost their row nor expired."""
        wanted = Q(Exists(self.model._default_manager.filter(pk=OuterRef("key"))), kind=self.name)
        if self.kept_for:
            wanted &= Q(queued_at__gt=timezone.now() - self.kept_for)
        return wanted


def queue(kind: Kind[Any], keys: Iterable[int], *, wait: timedelta = timedelta()) -> None:
    """Queue one item for each key. One that is backing off is due again, since the new change may be the mend."""
    ticket, due_at = secrets.token_hex(16), timezone.now() + wait
    OutboxItem.objects.bulk_create(
        [OutboxItem(kind=kind.name, key=key, ticket=ticket, due_at=due_at) for key in sorted(set(keys))],
        update_conflicts=True,
        unique_fields=["kind", "key"],
        update_fields=["ticket", "queued_at", "due_at"],
    )


def waiting(*kinds: Kind[Any]) -> QuerySet[OutboxItem]:
    """Return the items of these kinds that are still to be done, whether or not they are due."""
    wanted = Q(pk__in=[])
    for kind in kinds:
        wanted |= kind.is_wanted()
    return OutboxItem.objects.filter(wanted)


def due(*kinds: Kind[Any], at_once: bool = False) -> QuerySet[OutboxItem]:
    """Return the unclaimed items whose turn has come, the longest due first. `at_once` waits out no back-off."""
    items = waiting(*kinds).filter(unclaimed()).order_by("due_at", "pk")
    return items if at_once else items.filter(due_at__lte=timezone.now())


def unclaimed() -> Q:
    """Return the condition for items that no process is working on."""
    return Q(claimed_until=None) | Q(claimed_until__lt=timezone.now())


def claim(item: OutboxItem, duration: timedelta) -> bool:
    """Keep an item from other processes, and return False if one of them got to it first.

    Work that is done under a lease, as Gitea's is, needs no claim.
    """
    as_read = OutboxItem.objects.filter(unclaimed(), pk=item.pk, ticket=item.ticket, attempts=item.attempts)
    return bool(as_read.update(claimed_until=timezone.now() + duration))


def retire(item: OutboxItem) -> None:
    """Delete an item that is done. If it was queued again meanwhile, it stays for another turn."""
    deleted, _ = OutboxItem.objects.filter(pk=item.pk, ticket=item.ticket).delete()
    if not deleted:
        release(item)


def postpone(item: OutboxItem, error: str) -> None:
    """Note why an item failed, and back off. If it was queued again meanwhile, it stays due."""
    postpone_together(OutboxItem.objects.filter(pk=item.pk, ticket=item.ticket), error, item.attempts + 1)
    release(item)


def postpone_together(items: QuerySet[OutboxItem], error: str, failures: int) -> None:
    """Note one cause of failure on many items, and have them all back off until the same moment."""
    items.update(attempts=F("attempts") + 1, error=error, due_at=timezone.now() + back_off(failures))


def release(item: OutboxItem) -> None:
    """End the claim on an item."""
    OutboxItem.objects.filter(pk=item.pk, claimed_until__isnull=False).update(claimed_until=None)


def back_off(failures: int, longest: timedelta = _LONGEST_WAIT) -> timedelta:
    """Return how long to wait: five seconds after the first failure, and twice as long after each further one."""
    doublings = min(failures - 1, 20)
    return min(timedelta(seconds=5 << doublings), longest)


def retry_failed() -> None:
    """Make every item that is backing off due now."""
    OutboxItem.objects.filter(attempts__gt=0).update(due_at=timezone.now())


def drop_unwanted(*kinds: Kind[Any]) -> None:
    """Delete the items of these kinds that have expired, or whose row is gone."""
    for kind in kinds:
        unwanted = OutboxItem.objects.filter(kind=kind.name).exclude(kind.is_wanted())
        if unwanted.exists():  # Reading takes no write lock.
            unwanted.delete()
