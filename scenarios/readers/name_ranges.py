"""Several names written as one: `node[001-128]`, `rack[1-2]n[01-04,09]`, and lists such as `cn[3-4],gpu[1-3]`."""

import re
from collections.abc import Collection, Iterable
from contextlib import suppress
from fnmatch import fnmatchcase
from itertools import product
from math import prod

from scenarios.cluster.snapshot import check_count
from scenarios.errors import InputError
from scenarios.readers.scalars import read_name
from scenarios.text import quoted, suggest

MAX_WILDCARDS = 50
_LONGEST_SEARCH = 500

# A lone `[0]` is part of a name.
_RANGE = re.compile(r"\[([0-9]{1,9}(?:[-,][0-9]{1,9})+)\]")
_LONE_NUMBER = re.compile(r"\[([0-9]{1,9})\]")
# Commas and spaces separate the items of a list, except between the brackets of a range.
_ITEM = re.compile(r"(?:\[[0-9, -]{1,10000}\]|[^\s,])+")


def _numbers(text: str) -> list[str]:
    """Expand `01-04,09` into its numbers, each as wide as its range's first is written."""
    numbers: list[str] = []
    for part in text.split(","):
        ends = part.split("-")
        first, last = int(ends[0]), int(ends[-1])
        if len(ends) > 2 or last < first:
            raise InputError(f"[{text}] is not a range; write the lower number first, as in [001-128]")
        check_count("workers", len(numbers) + last - first + 1)
        numbers += (str(number).zfill(len(ends[0])) for number in range(first, last + 1))
    return numbers


def is_host_list(text: str) -> bool:
    """Tell a list, a range or a pattern from a plain name."""
    return "," in text or "*" in text or bool(_RANGE.search(text) or _LONE_NUMBER.search(text))


def expand_name(pattern: str) -> list[str]:
    """List the names of new workers. Text with no comma and no range is one name, whatever else it holds."""
    if "," not in pattern and not _RANGE.search(pattern):
        return [read_name(pattern)]
    names: dict[str, None] = {}
    for item in _items(pattern, ()):
        names |= dict.fromkeys(map(read_name, _expand(_LONE_NUMBER.sub(r"\1", item))))
        check_count("workers", len(names))
    return list(names) or [read_name("")]


def _expand(pattern: str) -> list[str]:
    choices = []
    # Splitting gives plain text and ranges by turns.
    for index, part in enumerate(_RANGE.split(pattern)):
        is_range = index % 2 == 1
        choices.append(_numbers(part) if is_range else [part])
    check_count("workers", prod(map(len, choices)))
    return list(dict.fromkeys("".join(pieces) for pieces in product(*choices)))


def read_host_list(text: str, names: Collection[str]) -> set[str]:
    """Return those of `names` that a list of names, ranges and patterns such as `gpu*` stands for."""
    items = _items(text, names)
    if sum("*" in item and item not in names for item in items) > MAX_WILDCARDS:
        raise InputError(f"there are more patterns than the limit of {MAX_WILDCARDS}")
    found: set[str] = set()
    for item in items:
        matching = _matching(item, names)
        if not matching:
            raise InputError(f"no worker matches {quoted(item)}{suggest(item, names)}")
        found.update(matching)
    return found


def find_hosts(text: str, names: Collection[str]) -> set[str]:
    """Read a list as `read_host_list` does, but pass over its mistakes, since it may be half typed."""
    found: set[str] = set()
    for item in _items(text[:_LONGEST_SEARCH], names):
        with suppress(InputError):
            found.update(_matching(item, names))
    return found


def _items(text: str, names: Collection[str]) -> list[str]:
    """Split a host list into its items.

    A name with a comma or a space in it is still found if it has a line to itself.
    """
    items = []
    for line in map(str.strip, text.splitlines()):
        if line in names:
            items.append(line)
            continue
        for item in _ITEM.findall(line):
            items.append(item if item in names else item.replace(" ", ""))
    return list(dict.fromkeys(items))


def _matching(item: str, names: Collection[str]) -> list[str]:
    if item in names:
        return [item]
    if "*" in item:
        return [name for name in names if fnmatchcase(name, item)]
    found = [name for name in _expand(item) if name in names]
    if found:
        return found
    # To Slurm, `cn[3]` is cn3.
    return [name for name in _expand(_LONE_NUMBER.sub(r"\1", item)) if name in names]


def write_host_list(names: Iterable[str]) -> str:
    """Write names as text that `read_host_list` reads back."""
    plain, awkward = [], []
    for name in names:
        if re.search(r"[\s,\[]", name):
            awkward.append(name)
        else:
            plain.append(name)
    return "\n".join([", ".join(plain), *awkward]).strip()
