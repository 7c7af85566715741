"""The bug that a person means by `bug-1593`, `1593` or `#1593`."""

import re
from collections import defaultdict
from collections.abc import Iterable

from scenarios.bugs.models import Bug
from scenarios.core.models.bulk import batches
from scenarios.records import ids

_NUMBER = re.compile(r"#?([0-9]{1,9})")


def number_in(name: str) -> int | None:
    """Read a name such as `1593` or `#1593` as a number, or give None."""
    found = _NUMBER.fullmatch(name.strip())
    if found is None:
        return None
    return int(found[1])


def bugs_named(names: Iterable[str]) -> dict[str, Bug]:
    """Look up bugs by name, leaving out the names that none answers to. A whole id beats a number."""
    wanted = list(set(names))
    found = {}
    for some in batches(wanted):
        by_key = Bug.objects.in_bulk([ids.key_of(name) for name in some], field_name="key")
        for name in some:
            if ids.key_of(name) in by_key:
                found[name] = by_key[ids.key_of(name)]
    numbers = [name for name in wanted if name not in found and number_in(name) is not None]
    for some in batches(numbers):
        found |= _bugs_numbered(some)
    return found


def _bugs_numbered(names: Iterable[str]) -> dict[str, Bug]:
    numbers = {name: number_in(name) for name in names}
    holders = defaultdict(list)
    for bug in Bug.objects.filter(number__in=numbers.values()):
        holders[bug.number].append(bug)
    found = {}
    for name, number in numbers.items():
        candidates = holders[number]
        if len(candidates) > 1:
            # Beside bug-7, there may be bug-7~2 or example-7.
            candidates = [bug for bug in candidates if re.fullmatch("bug-[0-9]+", bug.key)]
        if len(candidates) == 1:
            found[name] = candidates[0]
    return found
