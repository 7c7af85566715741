"""Where each person's mail goes, if anywhere."""

from collections.abc import Collection

from django.core.exceptions import ValidationError
from django.core.validators import validate_email
from django.db import transaction
from django.utils import timezone
from django.utils.crypto import constant_time_compare, salted_hmac

from scenarios.core import outbox
from scenarios.core.models.accounts import User
from scenarios.errors import InputError
from scenarios.inbox.mail_queue import CONFIRMATION, mail_to
from scenarios.inbox.models import MailChoice
from scenarios.text import quoted

_LONGEST_ADDRESS = 254


def mail_choice_of(user: User) -> MailChoice:
    """Return the stored choice, or else suggest the account's address, which signing in with Gitea fills in."""
    return MailChoice.objects.filter(user=user).first() or MailChoice(user=user, address=user.email)


def mail_choices(users: Collection[int]) -> dict[int, MailChoice]:
    """Return the choices of those who want mail, by user."""
    wanted = MailChoice.objects.filter(user__in=users, user__is_active=True, is_on=True)
    return {choice.pk: choice for choice in wanted}


@transaction.atomic
def choose_mail(user: User, address: str, is_on: bool) -> MailChoice:
    """Store the choice. An address that is not confirmed yet is sent a link, each time that it is saved."""
    address = address.strip()
    if address:
        check_address(address)
    elif is_on:
        raise InputError("give an address to send mail to, or turn mail off")
    choice, _ = MailChoice.objects.get_or_create(user=user)
    choice.is_confirmed = choice.is_confirmed and address.lower() == choice.address.lower()
    choice.address, choice.is_on = address, is_on
    choice.save()

    if not is_on:
        mail_to(user).delete()
    elif choice.is_confirmed:
        _try_again(user)  # This may be the mend.
    else:
        outbox.queue(CONFIRMATION, [user.pk])
    return choice


def confirmation_code(choice: MailChoice) -> str:
    return salted_hmac("mail address", f"{choice.pk} {choice.address.lower()}", algorithm="sha256").hexdigest()[:24]


@transaction.atomic
def confirm_address(user: User, code: str) -> MailChoice:
    """Take the code that was mailed. It works only for its own account, so a stranger who got it can do nothing."""
    choice = MailChoice.objects.filter(user=user).first()
    if choice is None or not constant_time_compare(code.strip(), confirmation_code(choice)):
        raise InputError("that link was made for another address or account; save your address to get a new one")
    choice.is_confirmed = True
    choice.save()
    _try_again(user)
    return choice


def _try_again(user: User) -> None:
    mail_to(user).exclude(error="").update(due_at=timezone.now(), attempts=0, error="")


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
    """Say why mail to this person is still waiting, or ""."""
    failed = mail_to(user).exclude(error="").order_by("kind", "-pk")  # A refused confirmation comes first.
    return failed.values_list("error", flat=True).first() or ""
