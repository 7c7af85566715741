"""The queues of the home page, one for each thing that a person does next. Each is a plain search."""

from dataclasses import dataclass
from typing import NamedTuple

from django.db.models import Count, Q

from scenarios.bugs.models import Bug
from scenarios.bugs.search.results import RISK, SORTS, Search

_SHOWN = 3


class Queue(NamedTuple):
    name: str
    query: str
    advice: str
    sort: str = ""
    tone: str = ""
    # False where a bug gets in by what happened since its import, which is news however old the bug.
    sets_legacy_apart: bool = True


CORRECTIONS = Queue(
    "Needs a correction",
    "needs:correction",
    "An import disagrees with the record, or it contradicts itself.",
    tone="warn",
    sets_legacy_apart=False,
)
QUEUES = (
    Queue("Needs a fix", "needs:fix", "It was fixed, and fails again.", tone="bad", sets_legacy_apart=False),
    Queue("Seen again", "is:seen-again", "Reopen it, or dismiss the new occurrence."),
    Queue("Needs a severity", "severity:unknown -status:duplicate", "Rate it, or merge it into its original."),
    Queue("Needs a sign-off", "needs:sign-off", "Check the fix on a build, and vouch for it.", sets_legacy_apart=False),
    Queue("Needs a guard", "needs:guard", "No guard has run, or it missed. Riskiest first.", sort=RISK),
    CORRECTIONS,
)


@dataclass
class Waiting:
    """How many bugs wait in a queue, and the first few."""

    queue: Queue
    recent: int
    legacy: int
    bugs: list[Bug]

    @property
    def total(self) -> int:
        return self.recent + self.legacy


def queues() -> list[Waiting]:
    """Count each queue, and fetch its first bugs."""
    found = []
    for queue in QUEUES:
        bugs = Search(queue.query).bugs
        counts = bugs.aggregate(recent=Count("pk", filter=Q(legacy=False)), old=Count("pk", filter=Q(legacy=True)))
        waiting = Waiting(queue, counts["recent"], counts["old"], [])
        if waiting.total:
            ordered = bugs.order_by(*SORTS[queue.sort or "newest"][1])
            if queue.sets_legacy_apart and waiting.recent:
                waiting.bugs = list(ordered.filter(legacy=False)[:_SHOWN])
                ordered = ordered.filter(legacy=True)
            waiting.bugs += ordered[: min(_SHOWN, waiting.total) - len(waiting.bugs)]
        found.append(waiting)
    return found
