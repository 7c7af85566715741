"""Which bug each duplicate counts for. An original and all that lead to it are a family."""

from collections.abc import Collection, Sequence

from django.db.models import Q

from scenarios.bugs.models import Bug, Duplicate
from scenarios.bugs.search import index
from scenarios.bugs.search.names import bugs_named


def links_of_families(pks: Collection[int]) -> dict[int, Duplicate]:
    """Return all the links in the families of these bugs, by the duplicate's key."""
    own_links = Duplicate.objects.filter(bug__in=index.listed(list(pks)), original__isnull=False)
    heads = index.listed(list({*pks, *own_links.values_list("original", flat=True)}))
    return {link.bug_id: link for link in Duplicate.objects.filter(Q(original__in=heads) | Q(bug__in=heads))}


def leads_to(start: Bug, goal: Bug) -> bool:
    """Whether `start` is `goal`, or a duplicate of it, however indirectly."""
    current: int | None = start.pk
    while current is not None and current != goal.pk:
        current = Duplicate.objects.filter(bug=current).values_list("named", flat=True).first()
    return current is not None


def targets_of(bugs: Sequence[Bug]) -> dict[int, int]:
    """Give the key of the bug that each of these names, if there is such a bug."""
    found = bugs_named(bug.duplicate_of for bug in bugs if bug.duplicate_of)
    return {bug.pk: found[bug.duplicate_of].pk for bug in bugs if bug.duplicate_of in found}


def relink(links: dict[int, Duplicate], bugs: Sequence[Bug], targets: dict[int, int]) -> dict[int, Duplicate]:
    """Work out the links as they are once each of `bugs` names its target. `links` must hold every family concerned."""
    named = {pk: link.named_id for pk, link in links.items()}
    for bug in bugs:
        named.pop(bug.pk, None)
    ends = _Ends({pk: target for pk, target in named.items() if target is not None})

    def precedence(bug: Bug) -> tuple[bool, bool, str]:
        """Rank a bug's link.

        In a circle, a link that holds beats a new one. Among new ones, the lowest id stays the original.
        """
        link = links.get(bug.pk)
        holds = link is not None and link.named_id == targets.get(bug.pk)
        return holds, link is None or not link.is_circular, bug.sort_key

    circular = set()
    for bug in sorted(bugs, key=precedence, reverse=True):
        if not bug.duplicate_of:
            continue
        target = targets.get(bug.pk)
        if target is not None and not ends.join(bug.pk, target):
            circular.add(bug.pk)
            target = None
        named[bug.pk] = target

    result = {}
    for pk, target in named.items():
        result[pk] = Duplicate(bug_id=pk, named_id=target, is_circular=pk in circular)
        if target is not None:
            result[pk].original_id = ends.end_of(pk)
    return result


class _Ends:
    """Finds where chains of duplicates end. Each walk leaves short cuts, so that a long chain is walked once."""

    def __init__(self, onward: dict[int, int]) -> None:
        self._onward = onward

    def end_of(self, pk: int) -> int:
        passed = []
        while pk in self._onward:
            passed.append(pk)
            pk = self._onward[pk]
        self._onward.update(dict.fromkeys(passed, pk))
        return pk

    def join(self, pk: int, target: int) -> bool:
        """Lead a chain's end on to `target`, unless that closes a circle."""
        if self.end_of(target) == pk:
            return False
        self._onward[pk] = target
        return True
