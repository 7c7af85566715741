"""Where each person's mail goes, if anywhere."""

from collections.abc import Collection

from django.core.exceptions import ValidationError
from django.core.validators import validate_email
from django.db import transaction
from django.utils import timezone

from scenarios.core.models.accounts import User
from scenarios.errors import InputError
from scenarios.inbox.mail_queue import mail_to
from scenarios.inbox.models import MailChoice
from scenarios.text import quoted

_LONGEST_ADDRESS = 254


def mail_choice_of(user: User) -> MailChoice:
    return MailChoice.objects.filter(user=user).first() or MailChoice(user=user, address=user.email)


def mail_addresses(users: Collection[int]) -> dict[int, str]:
    """Of those who get mail."""
    addresses = {}
    rows = User.objects.filter(pk__in=users, is_active=True).values_list(
        "pk", "email", "mail_choice__address", "mail_choice__is_on"
    )
    for key, of_account, chosen, is_on in rows:
        if is_on:
            addresses[key] = chosen
        elif is_on is None and of_account:
            addresses[key] = of_account
    return addresses


@transaction.atomic
def choose_mail(user: User, address: str, is_on: bool) -> MailChoice:
    address = address.strip()
    if address:
        check_address(address)
    elif is_on:
        raise InputError("give an address to send mail to, or turn mail off")
    choice, _ = MailChoice.objects.update_or_create(user=user, defaults={"address": address, "is_on": is_on})

    waiting = mail_to(user)
    if is_on:
        waiting.exclude(error="").update(due_at=timezone.now(), attempts=0, error="")  # This may be the mend.
    else:
        waiting.delete()
    return choice


def check_address(address: str) -> None:
    refusal = InputError(f"{quoted(address)} is not a plain mail address, such as ada@example.org")
    # Django takes a quoted name with control characters in it, which has no place in a header.
    if len(address) > _LONGEST_ADDRESS or not address.isascii() or '"' in address or "=?" in address:
        raise refusal
    try:
        validate_email(address)
    except ValidationError:
        raise refusal from None


def last_mail_error(user: User) -> str:
    """Why mail to this person is still waiting, or ""."""
    failed = mail_to(user).exclude(error="").order_by("-pk")
    return failed.values_list("error", flat=True).first() or ""
