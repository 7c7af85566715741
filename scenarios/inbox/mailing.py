"""Sending the outbox's mail. It shares the worker and the lease with the Gitea sync, and needs no Gitea."""

import logging
import smtplib
import ssl
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from email.message import Message

from scenarios.errors import UserError
from scenarios.gitea import deliveries
from scenarios.gitea.lease import Lease
from scenarios.gitea.models.pull_requests import Delivery
from scenarios.gitea.sync import back_off
from scenarios.inbox.emails import letter_for
from scenarios.inbox.mail_choices import check_address, mail_addresses
from scenarios.inbox.reading import views_of
from scenarios.smtp import STARTTLS, TLS, MailServer
from scenarios.text import printable, storable

logger = logging.getLogger(__name__)

UNEXPECTED = "something unexpected went wrong; the server's log has the details"
# For each answer of the server. It is well within the lease.
TIMEOUT_SECONDS = 10
# So that a backlog of mail does not keep Gitea waiting.
_MAILS_A_TURN = 50
_BUGS_A_MAIL = 20
_LONGEST_WAIT = 3600
# These are about one mail. Any other failure is the server's, and the next mail would meet it too.
_REFUSALS = (smtplib.SMTPRecipientsRefused, smtplib.SMTPDataError)


def send_if_due(server: MailServer, stop: threading.Event | None = None) -> None:
    if not deliveries.due_mail().exists():
        return
    with Lease() as lease:
        if not lease.take():
            return
        # Read under the lease, since another process may have just sent the same.
        due = list(deliveries.due_mail().select_related("entry__comment")[:_MAILS_A_TURN])
        if not due:
            return
        try:
            with _connected(server) as session:
                for delivery in due:
                    if stop and stop.is_set():
                        break
                    lease.keep()
                    _attempt(session, server, delivery)
        except OSError as error:  # The errors of smtplib and ssl are among these.
            _postpone_all(f"the mail server cannot be used ({_reason(error)})")


@contextmanager
def _connected(server: MailServer) -> Iterator[smtplib.SMTP]:
    # Without a name of ours to greet with, smtplib would wait for DNS to supply one.
    domain = server.sender.partition("@")[2]
    session: smtplib.SMTP
    if server.scheme == TLS:
        context = ssl.create_default_context()
        session = smtplib.SMTP_SSL(server.host, server.port, domain, timeout=TIMEOUT_SECONDS, context=context)
    else:
        session = smtplib.SMTP(server.host, server.port, domain, timeout=TIMEOUT_SECONDS)
    with closing(session):
        if server.scheme == STARTTLS:
            session.starttls(context=ssl.create_default_context())
        if server.user:
            session.login(server.user, server.password)
        yield session
        with suppress(OSError):  # All has been delivered by now.
            session.quit()


def _attempt(session: smtplib.SMTP, server: MailServer, delivery: Delivery) -> None:
    try:
        letter = _letter_of(delivery, server)
    except UserError as error:
        _postpone(delivery, str(error))
        return
    except Exception:  # One mail that cannot be written must not hold up the rest.
        logger.exception("A mail could not be written")
        _postpone(delivery, UNEXPECTED)
        return
    try:
        if letter:
            session.send_message(letter, server.sender, [letter["To"]])
    except _REFUSALS as error:
        _postpone(delivery, f"the mail server refused it ({_reason(error)})")
    else:
        deliveries.retire(delivery)


def _letter_of(delivery: Delivery, server: MailServer) -> Message | None:
    """None if it is no longer wanted: the person has read the entry, turned mail off or left."""
    entry = delivery.entry
    if entry is None or entry.is_read:
        return None
    address = mail_addresses([entry.user_id]).get(entry.user_id)
    [view] = views_of([entry], _BUGS_A_MAIL)
    if not address or not view.bugs:
        return None
    check_address(address)  # One that came from Gitea has not been checked yet.
    return letter_for(view, server.sender, address)


def _postpone(delivery: Delivery, error: str) -> None:
    if error != delivery.error:
        logger.warning("A mail is waiting: %s", error)
    deliveries.postpone(delivery, error, back_off(delivery.attempts + 1, _LONGEST_WAIT))


def _postpone_all(error: str) -> None:
    logger.warning("Mail is waiting: %s", error)
    # They wait together, or each in turn would hold the lease for a timeout of its own.
    attempts = min(deliveries.due_mail().values_list("attempts", flat=True), default=0)
    deliveries.postpone_mail(error, back_off(attempts + 1, _LONGEST_WAIT))


def _reason(error: OSError) -> str:
    """In the server's own words, where it had any."""
    answer: object = error
    if isinstance(error, smtplib.SMTPRecipientsRefused):
        [(code, text)] = error.recipients.values()
        answer = f"{code} {text.decode(errors='replace')}"
    elif isinstance(error, smtplib.SMTPResponseException) and isinstance(error.smtp_error, bytes):
        answer = f"{error.smtp_code} {error.smtp_error.decode(errors='replace')}"
    return printable(storable(str(answer)))[:300]
