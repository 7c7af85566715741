"""A person's entries, as the page, the API and a mail show them, and marking them read."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import timedelta

from django.db import transaction
from django.db.models import Count, QuerySet
from django.urls import reverse
from django.utils import timezone

from scenarios.bugs.models import Bug
from scenarios.core.actor import Via
from scenarios.core.models.accounts import User
from scenarios.core.models.bulk import batches
from scenarios.core.models.quick import fetch
from scenarios.errors import NotFoundError
from scenarios.inbox.gitea_mentions import remember_as_read
from scenarios.inbox.models import InboxEntry, InboxItem
from scenarios.text import counted

_READ_KEPT_FOR = timedelta(days=90)
_WAYS: dict[str, str] = {Via.IMPORT: "by import", Via.GITEA: "in Gitea", Via.AUTOMATIC: "automatically"}


@dataclass
class BugNews:
    bug: Bug
    items: list[InboxItem]


@dataclass
class EntryView:
    """An entry with some of its bugs. `counts` says how many bugs in all each reason holds for."""

    entry: InboxEntry
    bugs: list[BugNews]
    bug_count: int
    counts: dict[InboxItem.Reason, int]

    @property
    def more(self) -> int:
        return self.bug_count - len(self.bugs)

    @property
    def summary(self) -> str:
        if self.bug_count == 1 and self.bugs:
            return ", ".join(item.phrase for item in self.bugs[0].items)
        return ", ".join(f"{count:,} {reason.label}" for reason, count in self.counts.items())

    @property
    def headline(self) -> str:
        """Write a headline for an entry that no one bug's title can stand for."""
        bugs = counted(self.bug_count, "bug")
        if len(self.counts) == 1:
            [reason] = self.counts
            return f"{bugs} {reason.label}"
        return f"{bugs}: {self.summary}"

    @property
    def way(self) -> str:
        """How the actor did it, where that tells the reader something."""
        if self.entry.actor == "Gitea":
            return ""
        return _WAYS.get(self.entry.via, "")

    @property
    def url(self) -> str:
        if self.bug_count != 1 or not self.bugs:
            return reverse("inbox-entry", args=[self.entry.pk])
        if self.entry.comment_id:
            return self.bugs[0].bug.comment_url(self.entry.comment_id)
        return self.bugs[0].bug.get_absolute_url()


def unread_count(user: User) -> int:
    """Count someone's unread entries. It is SQL, and reads one index, since every page asks."""
    [(count,)] = fetch(
        "SELECT COUNT(*) FROM scenarios_inboxentry WHERE user_id = %s AND is_read = %s", [user.pk, False]
    )
    return int(count)


def entries_of(user: User, *, only_unread: bool = False) -> QuerySet[InboxEntry]:
    entries = user.inbox.select_related("comment").order_by("-at", "-pk")
    if only_unread:
        return entries.filter(is_read=False)
    return entries


def get_entry(user: User, key: int) -> InboxEntry:
    entry = entries_of(user).filter(pk=key).first()
    if entry is None:
        raise NotFoundError("your inbox has no such entry")
    return entry


def views_of(entries: Sequence[InboxEntry], limit: int, offset: int = 0) -> list[EntryView]:
    """Load entries with at most `limit` bugs each. Only an entry that has more costs a query of its own."""
    items = InboxItem.objects.filter(entry__in=entries)
    bug_counts = dict(items.values_list("entry").annotate(Count("bug", distinct=True)))
    by_reason = items.values_list("entry", "reason").annotate(Count("bug", distinct=True))
    reason_counts = {(entry, reason): count for entry, reason, count in by_reason}

    whole = [key for key, count in bug_counts.items() if count <= limit and not offset]
    shown = _by_entry(InboxItem.objects.filter(entry__in=whole))
    for key in bug_counts.keys() - set(whole):
        own = InboxItem.objects.filter(entry=key)
        some_bugs = own.order_by("bug").values("bug").distinct()[offset : offset + limit]
        shown |= _by_entry(own.filter(bug__in=some_bugs))

    views = []
    for entry in entries:
        reasons = [reason for reason in InboxItem.Reason if (entry.pk, reason) in reason_counts]
        counts = {reason: reason_counts[entry.pk, reason] for reason in reasons}
        views.append(EntryView(entry, shown.get(entry.pk, []), bug_counts.get(entry.pk, 0), counts))
    return views


def _by_entry(items: QuerySet[InboxItem]) -> dict[int, list[BugNews]]:
    by_entry: dict[int, list[BugNews]] = defaultdict(list)
    for item in items.select_related("bug").order_by("bug", "pk"):
        bugs = by_entry[item.entry_id]
        if not bugs or bugs[-1].bug != item.bug:
            bugs.append(BugNews(item.bug, []))
        # An import may meet a bug twice, in its record and in a log.
        if item.phrase not in [each.phrase for each in bugs[-1].items]:
            bugs[-1].items.append(item)
    return by_entry


def unread_versions(user: User) -> dict[int, int]:
    return dict(user.inbox.filter(is_read=False).values_list("pk", "version"))


@transaction.atomic
def mark_read(user: User, shown: Mapping[int, int]) -> int:
    """Mark entries as read, and count them.

    `shown` has the version of each entry that the person saw. One that has grown since stays unread.
    """
    by_version = defaultdict(list)
    for key, version in sorted(shown.items()):
        by_version[version].append(key)
    marked = 0
    for version, keys in by_version.items():
        for some in batches(keys):
            marked += user.inbox.filter(pk__in=some, version=version, is_read=False).update(is_read=True)
            remember_as_read(user.inbox.filter(pk__in=some, is_read=True))
    return marked


@transaction.atomic
def mark_unread(user: User, keys: Iterable[int]) -> int:
    marked = 0
    for some in batches(sorted(keys)):
        marked += user.inbox.filter(pk__in=some, is_read=True).update(is_read=False)
    return marked


def drop_old_entries() -> None:
    """Delete the old entries that were read. The timelines still have all that they said."""
    old = InboxEntry.objects.filter(is_read=True, at__lt=timezone.now() - _READ_KEPT_FOR)
    if old.exists():
        old.delete()
