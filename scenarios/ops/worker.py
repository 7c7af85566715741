"""The loops that every serving process runs: one for Gitea and tidying, and one for mail, which may be slow."""

import logging
import threading
import time

from django.conf import settings
from django.db import close_old_connections, connection
from django.urls import set_script_prefix
from django.utils import timezone

from scenarios.core import outbox
from scenarios.gitea import kinds
from scenarios.gitea.config import Config, current_config
from scenarios.gitea.lease import Lease
from scenarios.gitea.models.issues import Issue, Tracker
from scenarios.gitea.sync import POLL_SECONDS, due_bugs, due_deliveries, due_posts, run_pass
from scenarios.gitea.tracker import sync_soon
from scenarios.inbox import mail_queue
from scenarios.inbox.mailing import send_if_due
from scenarios.inbox.reading import drop_old_entries
from scenarios.smtp import MailServer
from scenarios.text import printable

logger = logging.getLogger(__name__)

TICK_SECONDS = 1
_TIDY_SECONDS = 3600


def run_forever(stop: threading.Event) -> None:
    """Work until told to stop, and then let a mail that is under way finish."""
    mailer = threading.Thread(target=_mail_forever, args=[settings.SMTP, stop], name="mail", daemon=True)
    mailer.start()
    _sync_forever(current_config(), stop)
    mailer.join()


def _sync_forever(config: Config | None, stop: threading.Event) -> None:
    """Run each pass that is due. Without Gitea, only drop what nobody will send or read."""
    set_script_prefix(settings.FORCE_SCRIPT_NAME or "/")
    pause = 0
    tidy_at = time.monotonic()
    while not stop.wait(pause):
        try:
            if time.monotonic() >= tidy_at:
                outbox.drop_unwanted(*kinds.ALL, *mail_queue.KINDS)
                drop_old_entries()
                tidy_at = time.monotonic() + _TIDY_SECONDS
            if config is None:
                connection.close()
                pause = _TIDY_SECONDS
                continue
            if not pause:
                sync_soon()  # The restart may have mended the settings, so wait out no back-off.
            run_if_due(config, stop)
            pause = TICK_SECONDS
        except Exception:
            logger.exception("The work in the background failed, and will try again")
            pause = POLL_SECONDS
        finally:
            close_old_connections()
    connection.close()


def _mail_forever(server: MailServer | None, stop: threading.Event) -> None:
    if server is None:
        return
    set_script_prefix(settings.FORCE_SCRIPT_NAME or "/")
    pause = 0
    while not stop.wait(pause):
        try:
            if not pause:
                outbox.retry_failed()  # The restart may have mended the setting.
            send_if_due(server, stop)
            pause = TICK_SECONDS
        except Exception:
            logger.exception("Sending mail failed, and will be tried again")
            pause = POLL_SECONDS
        finally:
            close_old_connections()
    connection.close()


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
    return Issue.objects.filter(cued=True).exists() or due_bugs().exists() or due_deliveries().exists()
