"""The queues of the home page. Each is a plain search."""

from dataclasses import dataclass

from django.db.models import Count, Q

from scenarios.models.bugs import Bug
from scenarios.search.results import Search

QUEUES = {
    "Regressed": "verification:regressed",
    "Needs a severity": "severity:unknown",
    "Fixed but not verified": "status:fixed -verification:verified",
    "Seen again": "is:seen-again",
    "Stale sign-off": "verification:stale",
    "No scenario": "-has:scenario",
    "Record contradicts itself": "is:contradictory",
    "Import conflicts": "has:conflict",
}
SHOWN = 3


@dataclass
class Queue:
    name: str
    query: str
    recent: int
    legacy: int
    bugs: list[Bug]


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
    ordered = Bug.objects.order_by("legacy", "-reported", "-sort_key")
    return [
        Queue(
            name,
            query,
            counts[f"count_{at}_False"],
            counts[f"count_{at}_True"],
            list(ordered.filter(conditions[at])[:SHOWN]),
        )
        for at, (name, query) in enumerate(QUEUES.items())
    ]
