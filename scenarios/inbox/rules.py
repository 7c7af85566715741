"""Which lines of a timeline are news, and of what kind. There is no query in it."""

from datetime import timedelta

from django.utils import timezone

from scenarios.bugs.models import Bug, BugEvent
from scenarios.inbox.models import InboxItem, Watch
from scenarios.records.dates import is_after

Reason = InboxItem.Reason
# Linking an issue brings all its comments into the timeline, however old they are.
_OLDEST_COMMENT = timedelta(days=7)
_ARRIVALS = ("created", "imported")
_WATCH_CAUSES = {"created": Watch.Cause.FILED, "signed off": Watch.Cause.SIGNED_OFF}


def account_key(name: str) -> str:
    """Reduce a name, which people write as `Ada` or `@ada`, to the form that accounts are looked up by."""
    return name.removeprefix("@").casefold()


def watch_cause(event: BugEvent) -> Watch.Cause | None:
    """Say why an event's actor watches the bug from now on, if they do."""
    return _WATCH_CAUSES.get(event.kind)


def new_assignee(event: BugEvent) -> str:
    if event.kind in _ARRIVALS:
        return account_key(event.bug.assignee)
    if event.kind == "changed" and event.field == "assignee" and account_key(event.new) != account_key(event.old):
        return account_key(event.new)
    return ""


def may_mention(event: BugEvent) -> bool:
    return event.kind == "commented" and "@" in event.new and event.at > timezone.now() - _OLDEST_COMMENT


def adds_duplicates(event: BugEvent) -> bool:
    return event.kind.startswith("added the duplicate")


def reason_for_watchers(event: BugEvent) -> Reason | None:
    if event.kind != "changed":
        return None
    if event.field == "status":
        return Reason.STATUS
    if event.field == "verification" and event.new == Bug.Verification.REGRESSED:
        return Reason.REGRESSED
    if event.field == "last_seen" and is_after(event.new, event.old):
        return Reason.RECURRED
    # A record that gives no number was seen once.
    if event.field == "occurrences" and int(event.new or 1) > int(event.old or 1):
        return Reason.RECURRED
    return None
