"""The loop that every serving process runs. The lease lets one of them at a time do the work."""

import logging
import threading
import time
from datetime import timedelta

from django.conf import settings
from django.db import DatabaseError, close_old_connections, connection
from django.urls import set_script_prefix
from django.utils import timezone

from scenarios.gitea import deliveries
from scenarios.gitea.config import Config, current_config
from scenarios.gitea.lease import Lease
from scenarios.gitea.models.issues import Issue, Tracker
from scenarios.gitea.sync import POLL_SECONDS, due_deliveries, due_entries, due_posts, run_pass
from scenarios.gitea.tracker import sync_soon
from scenarios.inbox.mailing import UNEXPECTED, send_if_due
from scenarios.inbox.reading import drop_old_entries
from scenarios.smtp import MailServer
from scenarios.text import printable

logger = logging.getLogger(__name__)

TICK_SECONDS = 1
_TIDY_SECONDS = 3600
_MAIL_PAUSE = timedelta(minutes=5)


def run_forever(stop: threading.Event) -> None:
    """Without Gitea or a mail server, all there is to do is to drop what nobody will send or read."""
    config = current_config()
    set_script_prefix(settings.FORCE_SCRIPT_NAME or "/")
    pause = 0
    tidy_at = time.monotonic()
    while not stop.wait(pause):
        try:
            if time.monotonic() >= tidy_at:
                deliveries.drop_expired()
                drop_old_entries()
                tidy_at = time.monotonic() + _TIDY_SECONDS
            if config is None and settings.SMTP is None:
                connection.close()
                pause = _TIDY_SECONDS
                continue
            if config and not pause:
                sync_soon()  # The restart may have mended the settings, so wait out no back-off.
            if settings.SMTP:
                _send_mail(settings.SMTP, stop)
            if config:
                run_if_due(config, stop)
            pause = TICK_SECONDS
        except Exception:
            logger.exception("The work in the background failed, and will try again")
            close_old_connections()
            pause = POLL_SECONDS
    connection.close()


def _send_mail(server: MailServer, stop: threading.Event) -> None:
    """Whatever goes wrong with mail, Gitea still gets its turn."""
    try:
        send_if_due(server, stop)
    except DatabaseError:
        raise
    except Exception:
        logger.exception("Sending mail failed, and will be tried again")
        deliveries.postpone_mail(UNEXPECTED, _MAIL_PAUSE)


def run_if_due(config: Config, stop: threading.Event | None = None) -> None:
    if not _is_due():
        return
    with Lease() as lease:
        # Asked again, since another process may have just finished the same work.
        if not (lease.take() and _is_due()):
            return
        known = Tracker.current().error
        report = run_pass(config, lease, stop=stop)
    for level, lines in ((logging.INFO, report.done), (logging.WARNING, report.failed)):
        for bug_id, line in lines:
            logger.log(level, "Gitea: %s", printable(f"{bug_id}: {line}"))
    if report.error not in ("", known):
        logger.warning("Gitea: %s", report.error)


def _is_due() -> bool:
    tracker = Tracker.current()
    if tracker.due_at <= timezone.now():
        return True
    if tracker.failures:
        return False
    if due_posts():
        return True
    return Issue.objects.filter(cued=True).exists() or due_entries().exists() or due_deliveries().exists()
