"""A comment in Gitea mentions someone once, however many timelines show it, and however often it is linked."""

from collections.abc import Iterator, Sequence

from django.db.models import QuerySet

from scenarios.core.actor import Via
from scenarios.inbox.audience import Notification
from scenarios.inbox.models import InboxEntry, ReadMention
from scenarios.inbox.rules import Reason

# From an entry to the comment in Gitea that it is about.
_COMMENT = "comment__shown_comment__comment"


def without_repeats(notifications: Sequence[Notification]) -> Iterator[Notification]:
    """Leave out the mentions that their person has in the inbox, or has read there."""
    seen = set()
    for notification in notifications:
        event, user = notification.event, notification.user
        is_from_gitea = notification.reason == Reason.MENTIONED and event.via == Via.GITEA
        shown = getattr(event, "shown_comment", None) if is_from_gitea else None
        if shown:
            if (user, shown.comment_id) in seen or _was_told(user, shown.comment_id):
                continue
            seen.add((user, shown.comment_id))
        yield notification


def _was_told(user: int, comment: int) -> bool:
    has_entry = InboxEntry.objects.filter(user=user, **{_COMMENT: comment}).exists()
    return has_entry or ReadMention.objects.filter(user=user, comment=comment).exists()


def remember_as_read(entries: QuerySet[InboxEntry]) -> None:
    """Note the mentions from Gitea among these entries, since an unlink takes the entries themselves away."""
    pairs = entries.filter(**{f"{_COMMENT}__isnull": False}).values_list("user", _COMMENT)
    mentions = [ReadMention(user_id=user, comment_id=comment) for user, comment in pairs]
    ReadMention.objects.bulk_create(mentions, ignore_conflicts=True)
