"""The matches of a search, by kind. It only reads: nothing is merged by being grouped."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from django.db.models import Count, F, Min, Q, QuerySet, Sum
from django.db.models.functions import Greatest

from scenarios.bugs.models import Bug
from scenarios.bugs.search import reads
from scenarios.bugs.search.results import LARGEST, SORTS, Search

_FILES_SHOWN = 3


@dataclass
class Group:
    """A row of the grouped list."""

    pks: list[int]
    # The first in the list's order. Its title stands for all.
    first: Bug
    # Of the first file that each report names.
    files: Counter[str] = field(default_factory=Counter)
    statuses: Counter[str] = field(default_factory=Counter)
    severities: Counter[str] = field(default_factory=Counter)

    @property
    def joined_pks(self) -> str:
        return ",".join(map(str, self.pks))

    @property
    def commonest_files(self) -> list[tuple[str, int]]:
        return self.files.most_common(_FILES_SHOWN)

    @property
    def other_files(self) -> int:
        return max(len(self.files) - _FILES_SHOWN, 0)

    @property
    def words(self) -> list[tuple[str, str, int]]:
        """List the field, word and count of each severity and status in the group."""
        counters = {"severity": self.severities, "status": self.statuses}
        return [(name, word, count) for name, counter in counters.items() for word, count in counter.most_common()]


def kinds_of(search: Search) -> list[str]:
    """List the kinds of its matches. A kind stands where its first match would, unless the largest come first."""
    if search.sort != LARGEST:
        return list(dict.fromkeys(kind for _, kind in _in_order(search, search.bugs, "kind")))
    # Neither size nor age changes when a kind is merged into its oldest report, so its row stays under the cursor.
    with_duplicates = Sum(F("duplicate_count") + 1, filter=Q(duplicate_of=""), default=0)
    sized = search.bugs.values("kind").annotate(size=Greatest(Count("*"), with_duplicates), age=Min("pk"))
    return list(sized.order_by("-size", "-age").values_list("kind", flat=True))


def groups_of(search: Search, kinds: Sequence[str]) -> list[Group]:
    """Fetch the groups for one page of `kinds_of`."""
    if not kinds:
        return []
    members = defaultdict(list)
    matches = search.bugs.filter(kind__in=kinds)
    for pk, kind, *facts in _in_order(search, matches, "kind", "first_file", "status", "severity"):
        members[kind].append((pk, *facts))

    # An edit may have emptied a kind since they were listed.
    listed = [members[kind] for kind in kinds if kind in members]
    firsts = reads.bugs_by_pk([reports[0][0] for reports in listed])
    groups = []
    for first, reports in zip(firsts, listed, strict=True):
        pks, files, statuses, severities = zip(*reports, strict=True)
        groups.append(Group(list(pks), first, Counter(filter(None, files)), Counter(statuses), Counter(severities)))
    return groups


def _in_order(search: Search, bugs: QuerySet[Bug], *columns: str) -> list[tuple[Any, ...]]:
    """Fetch the primary key and these columns of some of its matches."""
    rows = list(bugs.order_by(*SORTS[search.sort][1]).values_list("pk", *columns))
    if search.sort == "best":
        places = {pk: place for place, pk in enumerate(search.ranked)}
        rows.sort(key=lambda row: places[row[0]])
    return rows
