"""Putting news into inboxes, in the transaction that wrote the timeline."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import timedelta
from typing import NamedTuple

from django.db.models import F, Q
from django.utils import timezone

from scenarios.bugs.models import BugEvent
from scenarios.bugs.search.index import listed
from scenarios.bugs.timeline import current_action
from scenarios.core import outbox
from scenarios.core.models.bulk import insert_rows
from scenarios.inbox import rules
from scenarios.inbox.audience import Notification, People, active_people, may_concern_anyone, notifications_of
from scenarios.inbox.gitea_mentions import without_repeats
from scenarios.inbox.mail_choices import mail_choices
from scenarios.inbox.mail_queue import MAIL
from scenarios.inbox.models import InboxEntry, InboxItem, Watch
from scenarios.inbox.rules import Reason
from scenarios.inbox.watching import start_watching
from scenarios.records.fields import UNKNOWN

# An import's mail waits for its end. If its process dies, the mail goes out this long after the last news.
_LONGEST_HOLD = timedelta(minutes=10)


class _Heading(NamedTuple):
    """What the news of one entry has in common."""

    user_id: int
    actor: str
    via: str
    comment_id: int | None


def notify(events: Sequence[BugEvent]) -> None:
    """Put new lines of the timeline into the inboxes of those whom they concern."""
    events = [event for event in events if may_concern_anyone(event)]
    if not events:
        return
    people = active_people()
    start_watching(_new_watches(events, people))

    by_heading = defaultdict(list)
    for notification in without_repeats(notifications_of(events, people)):
        by_heading[_heading_of(notification)].append(notification)
    if not by_heading:
        return

    entries = {heading: _entry_for(heading) for heading in by_heading}
    _add_items({entries[heading]: notifications for heading, notifications in by_heading.items()})
    _queue_mail(entries)


def retract(action: str, bugs: Sequence[int]) -> None:
    """Take back what an undone edit of these bugs told people. A status stays, since its undo is news of its own."""
    entries = InboxEntry.objects.filter(action=action)
    untrue = Q(reason=Reason.ASSIGNED, bug__in=listed(bugs)) | Q(reason=Reason.RECURRED, bug__seen_again=False)
    InboxItem.objects.filter(untrue, entry__in=entries).delete()
    entries.filter(items=None).delete()


def _new_watches(events: Sequence[BugEvent], people: People) -> list[Watch]:
    watches = []
    for event in events:
        cause, user = rules.watch_cause(event), people.get(rules.account_key(event.actor))
        if cause and user:
            watches.append(Watch(bug_id=event.bug.pk, user_id=user, cause=cause))
    return watches


def _heading_of(notification: Notification) -> _Heading:
    comment = None
    if notification.reason == Reason.MENTIONED:
        comment = notification.event.pk
    return _Heading(notification.user, notification.event.actor, notification.event.via, comment)


def _entry_for(heading: _Heading) -> int:
    """Give the key of a new entry, or of the one that this action has begun, which is then unread again."""
    action = current_action()
    if action is None:
        return InboxEntry.objects.create(**heading._asdict()).pk
    entry, is_new = InboxEntry.objects.get_or_create(action=action.name, **heading._asdict())
    if not is_new:
        InboxEntry.objects.filter(pk=entry.pk).update(version=F("version") + 1, is_read=False, at=timezone.now())
    return entry.pk


def _add_items(by_entry: dict[int, list[Notification]]) -> None:
    rows = []
    for entry, notifications in by_entry.items():
        for notification in sorted(notifications, key=lambda notification: notification.bug):
            old = new = ""
            if notification.reason == Reason.STATUS:
                old, new = notification.event.old or UNKNOWN, notification.event.new or UNKNOWN
            rows.append((entry, notification.bug, notification.reason.value, old, new))
    # One new report changes both `occurrences` and `last_seen`.
    distinct = dict.fromkeys(rows)
    insert_rows(InboxItem._meta.db_table, ["entry_id", "bug_id", "reason", "old", "new"], distinct)


def _queue_mail(entries: dict[_Heading, int]) -> None:
    choices = mail_choices({heading.user_id for heading in entries})
    to_mail = [entry for heading, entry in entries.items() if heading.user_id in choices]
    action = current_action()
    if action and to_mail:
        action.is_awaited = True
        outbox.queue(MAIL, to_mail, wait=_LONGEST_HOLD)
    else:
        outbox.queue(MAIL, to_mail)
