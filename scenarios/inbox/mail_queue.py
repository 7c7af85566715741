"""The mail that waits in the outbox."""

from datetime import timedelta

from django.db.models import Q, QuerySet
from django.utils import timezone

from scenarios.core import outbox
from scenarios.core.models.accounts import User
from scenarios.core.models.outbox import OutboxItem
from scenarios.inbox.models import InboxEntry, MailChoice

MAIL = outbox.Kind("mail", InboxEntry, kept_for=timedelta(days=7))
CONFIRMATION = outbox.Kind("confirmation", MailChoice, kept_for=timedelta(days=7))
KINDS = (MAIL, CONFIRMATION)


def mail_to(user: User) -> QuerySet[OutboxItem]:
    of_entries = Q(kind=MAIL.name, key__in=InboxEntry.objects.filter(user=user).values("pk"))
    return outbox.waiting(*KINDS).filter(of_entries | Q(kind=CONFIRMATION.name, key=user.pk))


def release_mail(action: str) -> None:
    """Make the mail of an action due, now that the action has ended and its entries will grow no more."""
    entries = InboxEntry.objects.filter(action=action).values("pk")
    outbox.waiting(MAIL).filter(key__in=entries).update(due_at=timezone.now())
