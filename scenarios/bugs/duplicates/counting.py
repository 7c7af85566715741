"""What an original gains from its duplicates.

Each record keeps its own `occurrences` and `last_seen`. The sums are worked out from those whenever one changes, and
are never written to a record. So nothing counts twice, however often files come and go, and nothing needs taking back.
"""

from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import NamedTuple

from django.db.models import Count, Max, Q, Sum
from django.db.models.functions import Greatest

from scenarios.bugs import risk, timeline
from scenarios.bugs.duplicates import chains
from scenarios.bugs.models import Bug, Duplicate
from scenarios.bugs.search import index, reads
from scenarios.bugs.status_times import status_times
from scenarios.core.actor import Actor, Via
from scenarios.core.models.bulk import batches
from scenarios.records.dates import is_after, read_date, write_date
from scenarios.records.fields import Values

ADDED, REMOVED = "added the duplicate", "removed the duplicate"
_MOST_OCCURRENCES = 2**31 - 1
_IDS_IN_AN_EVENT = 6

Links = dict[int, Duplicate]


class Change(NamedTuple):
    """A change to a record that has just been stored."""

    bug: Bug
    fields: Collection[str]
    actor: Actor
    # True for a press of Seen again, and False for a new status or a dismissal. None leaves it to the dates.
    seen_again: bool | None = None

    @property
    def may_answer_occurrences(self) -> bool:
        if "seen_again" in self.fields and self.seen_again is False:
            return True
        return "status" in self.fields or "status_updated" in self.fields


def recount(changes: Sequence[Change]) -> None:
    """Bring links and sums up to date, in the transaction that stored these changes."""
    changed = {change.bug.pk: change for change in changes}
    repointed = _repointed(changes)
    in_families = _in_families(list(changed))
    if not repointed and not in_families:
        return

    targets = chains.targets_of(repointed)
    before = chains.links_of_families({*in_families, *targets.values(), *(bug.pk for bug in repointed)})
    # A link that led in a circle may not do so any more.
    circular = list(Bug.objects.in_bulk([pk for pk, link in before.items() if link.is_circular]).values())
    repointed = list({*repointed, *circular})
    after = chains.relink(before, repointed, targets | chains.targets_of(circular))

    # They are stored together because one person made them.
    actor = next((change.actor for change in changes if "duplicate_of" in change.fields), changes[0].actor)
    _judge_news(before, after, changed, actor)
    _save_links(before, after)
    _add_up(_originals(before) | _originals(after))
    _tell_originals(before, after, actor)


def _repointed(changes: Sequence[Change]) -> list[Bug]:
    """Find the bugs whose `duplicate_of` has changed, or may now mean another bug."""
    bugs = {change.bug for change in changes if "duplicate_of" in change.fields}
    with_new_id = [change.bug.pk for change in changes if "id" in change.fields]
    if with_new_id:
        bugs.update(Bug.objects.filter(duplicate_link__named__in=index.listed(with_new_id)))
        waiting = Duplicate.objects.filter(original=None, is_circular=False).select_related("bug")
        orphans = [link.bug for link in waiting]
        arrived = chains.targets_of(orphans)
        bugs.update(bug for bug in orphans if bug.pk in arrived)
    return list(bugs)


def _in_families(pks: Sequence[int]) -> set[int]:
    listed = index.listed(pks)
    pairs = Duplicate.objects.filter(Q(bug__in=listed) | Q(original__in=listed)).values_list("bug", "original")
    return {pk for pair in pairs for pk in pair}.intersection(pks)


def _originals(links: Links) -> set[int]:
    return {link.original_id for link in links.values() if link.original_id}


def _original_of(pk: int, links: Links) -> int | None:
    if pk not in links:
        return None
    return links[pk].original_id


def _values_of(pks: Collection[int]) -> dict[int, Values]:
    values: dict[int, Values] = {}
    for some in batches(list(pks)):
        values |= reads.values_by_pk(some)
    return values


def _judge_news(before: Links, after: Links, changed: dict[int, Change], actor: Actor) -> None:
    """Decide which duplicates put their original in Seen again."""
    undecided = []
    for pk, link in after.items():
        if link.original_id is None:
            continue
        own, originals = changed.get(pk), changed.get(link.original_id)
        if link.original_id != _original_of(pk, before) or (own and "last_seen" in own.fields):
            undecided.append((link, link.original_id))
        elif not originals or not originals.may_answer_occurrences:
            link.is_news = before[pk].is_news
        elif originals.seen_again is None:
            undecided.append((link, link.original_id))
        # Otherwise a person has set the original's status or dismissed it, which answers every earlier occurrence.

    values = _values_of({pk for link, original in undecided for pk in (link.bug_id, original)})
    fix_times = status_times({pk: values[pk] for _, pk in undecided if values[pk].get("status") == "fixed"})
    for link, original in undecided:
        if original in fix_times:
            link.is_news = _is_news(values[link.bug_id], fix_times[original], is_from_a_file=actor.via == Via.IMPORT)


def _is_news(duplicate: Values, fixed: str, is_from_a_file: bool) -> bool:
    """Tell whether a report of a fixed bug is news. It is, unless it is known to come from before the fix."""
    seen = duplicate.get("last_seen") or duplicate.get("timestamp", "")
    if is_from_a_file and read_date(seen) and read_date(fixed):
        return is_after(seen, fixed)  # As for a record's own dates: the same day does not count.
    return not is_after(fixed, seen)


def _save_links(before: Links, after: Links) -> None:
    def facts(link: Duplicate) -> tuple[object, ...]:
        return link.named_id, link.original_id, link.is_circular, link.is_news

    kept = {pk for pk in before.keys() & after.keys() if facts(before[pk]) == facts(after[pk])}
    Duplicate.objects.filter(bug__in=index.listed(list(before.keys() - kept))).delete()
    Duplicate.objects.bulk_create(link for pk, link in after.items() if pk not in kept)


def _add_up(pks: set[int]) -> None:
    """Work out the sums of the bugs that are originals, or were until now."""
    bugs = Bug.objects.in_bulk(pks)
    # First each goes back to its own figures, since a former original may now be a duplicate in another's sum.
    for pk, values in _values_of(pks).items():
        bug = bugs[pk]
        bug.duplicate_count, bug.occurrences = 0, values.get("occurrences", 0)
        bug.last_seen = read_date(values.get("last_seen", "")) or bug.reported
        bug.seen_again = bug.own_seen_again and not bug.duplicate_of
        _save_figures(bug)

    families = Duplicate.objects.filter(original__in=index.listed(list(pks))).values("original")
    for family in families.annotate(
        count=Count("*"),
        # A record that gives no number was seen once.
        occurrences=Sum(Greatest("bug__occurrences", 1)),
        last_seen=Max("bug__last_seen"),
        news=Count("bug", filter=Q(is_news=True)),
    ):
        bug = bugs[family["original"]]
        bug.duplicate_count = family["count"]
        bug.occurrences = min(max(bug.occurrences, 1) + family["occurrences"], _MOST_OCCURRENCES)
        bug.last_seen = max(bug.last_seen, family["last_seen"])
        bug.seen_again = bug.own_seen_again or family["news"] > 0
        _save_figures(bug)
    risk.rescore(pks)


def restore_news(original: Bug, public_ids: Collection[str]) -> None:
    """Let these duplicates put their original in Seen again once more, as they did before an edit that is undone."""
    Duplicate.objects.filter(original=original, bug__public_id__in=public_ids).update(is_news=True)
    _add_up({original.pk})


def _save_figures(bug: Bug) -> None:
    bug.save(update_fields=["duplicate_count", "occurrences", "last_seen", "seen_again"])


def _tell_originals(before: Links, after: Links, actor: Actor) -> None:
    """Write one line in each original's timeline for all that came, and one for all that went."""
    moved = [pk for pk in before | after if _original_of(pk, before) != _original_of(pk, after)]
    in_order = Bug.objects.filter(pk__in=index.listed(moved)).order_by("sort_key")
    names = defaultdict(list)
    for pk, public_id in in_order.values_list("pk", "public_id"):
        for kind, links in ((REMOVED, before), (ADDED, after)):
            if original := _original_of(pk, links):
                names[original, kind].append(public_id)

    events = []
    for (original, kind), public_ids in names.items():
        text = ", ".join(public_ids[:_IDS_IN_AN_EVENT])
        if len(public_ids) > _IDS_IN_AN_EVENT:
            text += f" and {len(public_ids) - _IDS_IN_AN_EVENT:,} more"
        word = f"{kind}s" if len(public_ids) > 1 else kind
        events.append(timeline.event(Bug(pk=original), actor, word, new=text))
    timeline.write(events)


def last_seen_of(bug: Bug, values: Values) -> str | None:
    """Give a bug's `last_seen` as its record writes it, unless one of its duplicates was seen later."""
    own: str | None = values.get("last_seen")
    if bug.duplicate_count and bug.last_seen > (read_date(own or "") or bug.reported):
        return write_date(bug.last_seen)
    return own


def mend_links() -> None:
    """Follow each `duplicate_of` that has not been followed yet, as after an upgrade."""
    unlinked = Bug.objects.exclude(duplicate_of="").filter(duplicate_link=None)
    changes = [Change(bug, {"duplicate_of"}, Actor("xceweb", Via.IMPORT)) for bug in unlinked]
    if changes:
        recount(changes)
