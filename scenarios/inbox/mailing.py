"""Sending the outbox's mail. Each mail is claimed by itself, so a slow server holds no lease and no lock."""

import logging
import smtplib
import ssl
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from datetime import timedelta
from email.message import Message

from django.db.models import Q

from scenarios.core import outbox
from scenarios.core.models.outbox import OutboxItem
from scenarios.errors import RefusedError, UserError
from scenarios.inbox.emails import confirmation_letter, letter_for
from scenarios.inbox.mail_choices import check_address, confirmation_code, mail_choices
from scenarios.inbox.mail_queue import CONFIRMATION, KINDS
from scenarios.inbox.models import InboxEntry
from scenarios.inbox.reading import views_of
from scenarios.smtp import STARTTLS, TLS, MailServer
from scenarios.text import printable, storable

logger = logging.getLogger(__name__)

_UNEXPECTED = "something unexpected went wrong; the server's log has the details"
_CONNECT_SECONDS = 30
# RFC 5321 gives a server ten minutes to accept a mail. To hang up sooner is to send it twice.
_ANSWER_SECONDS = 600
# One mail takes four answers.
_CLAIM = timedelta(seconds=5 * _ANSWER_SECONDS)
_MAILS_A_SESSION = 50
_BUGS_A_MAIL = 20
# These are about one mail. Any other failure is the server's, and the next mail would meet it too.
_REFUSALS = (smtplib.SMTPRecipientsRefused, smtplib.SMTPDataError)


def send_if_due(server: MailServer, stop: threading.Event | None = None) -> None:
    due = list(outbox.due(*KINDS)[:_MAILS_A_SESSION])
    if not due:
        return
    try:
        with _connected(server) as session:
            for item in due:
                if stop and stop.is_set():
                    break
                if outbox.claim(item, _CLAIM):
                    _attempt(session, server, item)
    except OSError as error:  # The errors of smtplib and ssl are among these.
        _postpone_all(f"the mail server cannot be used ({_reason(error)})")


@contextmanager
def _connected(server: MailServer) -> Iterator[smtplib.SMTP]:
    # Without a name of ours to greet with, smtplib would wait for DNS to supply one.
    domain = server.sender.partition("@")[2]
    session: smtplib.SMTP
    if server.scheme == TLS:
        context = ssl.create_default_context()
        session = smtplib.SMTP_SSL(server.host, server.port, domain, timeout=_CONNECT_SECONDS, context=context)
    else:
        session = smtplib.SMTP(server.host, server.port, domain, timeout=_CONNECT_SECONDS)
    with closing(session):
        if server.scheme == STARTTLS:
            session.starttls(context=ssl.create_default_context())
        if server.user:
            session.login(server.user, server.password)
        assert session.sock
        session.sock.settimeout(_ANSWER_SECONDS)
        yield session
        with suppress(OSError):  # All has been delivered by now.
            session.quit()


def _attempt(session: smtplib.SMTP, server: MailServer, item: OutboxItem) -> None:
    try:
        letter = _letter_of(item, server)
        if letter:
            session.send_message(letter, server.sender, [letter["To"]])
    except UserError as error:
        _postpone(item, str(error))
    except _REFUSALS as error:
        _postpone(item, f"the mail server refused it ({_reason(error)})")
    except OSError:
        outbox.release(item)
        raise
    except Exception:  # One mail that cannot be written must not hold up the rest.
        logger.exception("A mail could not be sent")
        _postpone(item, _UNEXPECTED)
    else:
        outbox.retire(item)


def _letter_of(item: OutboxItem, server: MailServer) -> Message | None:
    """Write the mail, unless it is no longer wanted: the person has read the entry, turned mail off or left."""
    if item.kind == CONFIRMATION.name:
        choice = mail_choices([item.key]).get(item.key)
        if choice is None or choice.is_confirmed:
            return None
        return confirmation_letter(choice, confirmation_code(choice), server.sender)
    entry = InboxEntry.objects.select_related("comment", "user").filter(pk=item.key).first()
    if entry is None or entry.is_read:
        return None
    choice = mail_choices([entry.user_id]).get(entry.user_id)
    [view] = views_of([entry], _BUGS_A_MAIL)
    if choice is None or not view.bugs:
        return None
    if not choice.is_confirmed:
        raise RefusedError("the address is not confirmed yet")
    check_address(choice.address)  # One that an earlier release took from Gitea was never checked.
    return letter_for(view, server.sender, choice.address)


def _postpone(item: OutboxItem, error: str) -> None:
    if error != item.error:
        logger.warning("A mail is waiting: %s", error)
    outbox.postpone(item, error)


def _postpone_all(error: str) -> None:
    """Have all mail that is due, or has failed before, wait for one next try, so that a dead server is asked once."""
    logger.warning("Mail is waiting: %s", error)
    due = outbox.due(*KINDS)
    failures = min(due.values_list("attempts", flat=True), default=0) + 1
    stuck = outbox.due(*KINDS, at_once=True).filter(Q(pk__in=due.values("pk")) | Q(attempts__gt=0))
    outbox.postpone_together(stuck, error, failures)


def _reason(error: OSError) -> str:
    """Say why a mail failed, in the server's own words where it had any."""
    answer: object = error
    if isinstance(error, smtplib.SMTPRecipientsRefused):
        [(code, text)] = error.recipients.values()
        answer = f"{code} {text.decode(errors='replace')}"
    elif isinstance(error, smtplib.SMTPResponseException) and isinstance(error.smtp_error, bytes):
        answer = f"{error.smtp_code} {error.smtp_error.decode(errors='replace')}"
    return printable(storable(str(answer)))[:300]
