"""The matches of a search, by kind. It only reads: nothing is merged by being grouped."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from django.db.models import Count

from scenarios.models.bugs import Bug
from scenarios.search import index, reads
from scenarios.search.results import LARGEST, SORTS, Search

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
        """(field, word, count) of each severity and status in it."""
        counters = {"severity": self.severities, "status": self.statuses}
        return [(name, word, count) for name, counter in counters.items() for word, count in counter.most_common()]


def members_by_kind(search: Search) -> list[list[int]]:
    """The keys of each kind's matches. A kind stands where its first match would, unless the largest come first."""
    bugs = search.bugs.order_by(*SORTS[search.sort][1])
    rows = list(bugs.values_list("pk", "kind", "duplicate_of", "duplicate_count"))
    if search.sort == "best":
        places = {pk: place for place, pk in enumerate(search.ranked)}
        rows.sort(key=lambda row: places[row[0]])

    members: dict[str, list[int]] = {}
    reports: dict[str, int] = {}
    for pk, kind, duplicate_of, duplicate_count in rows:
        members.setdefault(kind, []).append(pk)
        if not duplicate_of:
            reports[kind] = reports.get(kind, 0) + 1 + duplicate_count
    if search.sort != LARGEST:
        return list(members.values())

    def size_and_age(kind: str) -> tuple[int, int]:
        """Neither changes when a kind is merged into its oldest report, so its row stays under the cursor."""
        return max(len(members[kind]), reports.get(kind, 0)), min(members[kind])

    return [members[kind] for kind in sorted(members, key=size_and_age, reverse=True)]


def groups_of(members: Sequence[list[int]]) -> list[Group]:
    """For one page of `members_by_kind`."""
    firsts = reads.bugs_by_pk([pks[0] for pks in members])
    groups = [Group(pks, first) for pks, first in zip(members, firsts, strict=True)]
    by_kind = {group.first.kind: group for group in groups}
    grouped = [pk for pks in members if len(pks) > 1 for pk in pks]
    if not grouped:
        return groups

    tallies = Bug.objects.filter(pk__in=index.listed(grouped), kind__in=by_kind).order_by("first_file")
    columns = tallies.values_list("kind", "first_file", "status", "severity")
    for kind, file, status, severity, count in columns.annotate(count=Count("*")):
        group = by_kind[kind]
        group.statuses[status] += count
        group.severities[severity] += count
        if file:
            group.files[file] += count
    return groups
