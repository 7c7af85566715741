"""The queues of the home page. Each is a plain search."""

from dataclasses import dataclass

from django.db.models import Count, Q

from scenarios.bugs.models import Bug
from scenarios.bugs.search.results import Search

REGRESSED, STALE, CONFLICTS = "verification:regressed", "verification:stale", "has:conflict"
GUARD_FAILS, GUARDS_PASS = "status:fixed evidence:failing", "is:open evidence:passing,proven"
QUEUES = {
    "Regressed": REGRESSED,
    "Fixed, but a guard fails": GUARD_FAILS,
    "Open, but its guards pass": GUARDS_PASS,
    "Needs a severity": "severity:unknown -status:duplicate",
    "Fixed but not verified": "status:fixed -verification:verified",
    "Fixed, with no guard": "status:fixed -has:guard",
    "Seen again": "is:seen-again",
    "Stale sign-off": STALE,
    "No scenario": "-has:scenario -status:duplicate",
    "Record contradicts itself": "is:contradictory",
    "Import conflicts": CONFLICTS,
}
SHOWN = 3


@dataclass
class Queue:
    name: str
    query: str
    recent: int
    legacy: int
    bugs: list[Bug]

    @property
    def total(self) -> int:
        return self.recent + self.legacy

    @property
    def sets_legacy_apart(self) -> bool:
        """Not where a bug gets in by what happened since its import, which is news however old the bug."""
        return self.query not in (REGRESSED, STALE, CONFLICTS, GUARD_FAILS, GUARDS_PASS)


def queues() -> list[Queue]:
    """With its first few bugs, those that are not legacy first."""
    conditions = [Search(query).condition for query in QUEUES.values()]
    counts = Bug.objects.aggregate(
        **{
            f"count_{at}_{legacy}": Count("pk", filter=condition & Q(legacy=legacy))
            for at, condition in enumerate(conditions)
            for legacy in (False, True)
        }
    )
    found = [
        Queue(name, query, counts[f"count_{at}_False"], counts[f"count_{at}_True"], [])
        for at, (name, query) in enumerate(QUEUES.items())
    ]
    ordered, heads = Bug.objects.order_by("legacy", "-reported", "-sort_key"), Q(pk=0)
    for queue, condition in zip(found, conditions, strict=True):
        if queue.recent >= SHOWN:  # then an index has them in order
            heads |= Q(pk__in=Bug.objects.filter(condition, legacy=False).order_by("-reported", "-sort_key")[:SHOWN])
        elif queue.recent or queue.legacy:
            heads |= Q(pk__in=ordered.filter(condition)[:SHOWN])
    bugs = ordered.filter(heads).annotate(**{f"in_{at}": condition for at, condition in enumerate(conditions)})
    for at, queue in enumerate(found):
        queue.bugs = [bug for bug in bugs if getattr(bug, f"in_{at}")][:SHOWN]
    return found
