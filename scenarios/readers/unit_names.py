"""The ways in which people write a test's name. They and the test meet in one spelling, with dots between its parts."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

TAP_NUMBER = re.compile(r"\d+(?: - | |$)")
# After the project and a dot: `suite - project:name`, or in an older meson `project:suite / name`.
_MESON = re.compile(
    r"(?P<project>[^:/]{1,100}?)\."
    r"(?:(?P=project)(?::(?P<old_suites>[^/]+))? / |(?:(?P<suites>[^:]+) - )?(?P=project):)(?P<name>.+)"
)
_MESON_SUITES = re.compile(r"^[^\s:]+ - (?=[^\s:]+:)|:[^\s:/]+(?= / )")
_SEPARATOR = re.compile(r"(?:\.(?:py|c|cc|cpp|go))?::?| / |[./]")


class MesonName(NamedTuple):
    project: str
    program: str
    suites: str = ""


def meson_name(label: str) -> MesonName | None:
    """Split a label that follows its project and a dot, as in `sched.scheduler - sched:test_queue`."""
    found = _MESON.fullmatch(label)
    if found is None:
        return None
    return MesonName(found["project"], found["name"], found["suites"] or found["old_suites"] or "")


def project_in(label: str) -> str:
    """Find `sched` in `scheduler - sched:test_queue`, `sched:scheduler / test_queue` or `sched / test_queue`."""
    return label.partition(" / ")[0].partition(":")[0].rpartition(" - ")[2]


@lru_cache(maxsize=20_000)  # Every answer spells each guard's name.
def spelling_of(written: str) -> str:
    """Bring a test's name into one spelling: `tests/test_queue.py::test_kill[a]` becomes
    `tests.test_queue.test_kill[a]`.
    """
    name = written.casefold().removesuffix("()")
    name = re.sub(r"^\d+ - ", "", name)
    path, bracket, parameters = name.partition("[")
    return ".".join(_parts(_MESON_SUITES.sub("", path))) + bracket + parameters


def spellings_of(group: str, name: str) -> set[str]:
    """Return all the spellings that fit a test: its name with any of what comes before it, and with or without its
    parameters.
    """
    path, bracket, parameters = name.partition("[")
    spellings = {spelling_of(name), spelling_of(f"{group}::{name}")}
    for shorter in _without_subtests(path):
        parts = [*_parts(group.casefold()), *_parts(shorter.casefold())]
        # Nobody writes more than a few parts without writing them all.
        for start in {0, *range(max(len(parts) - 4, 0), len(parts))}:
            spelling = ".".join(parts[start:])
            if not spelling.isdigit():
                spellings.add(spelling)
            if bracket and shorter == path:
                spellings.add(f"{spelling}[{parameters.casefold()}")
    return spellings - {""}


def _parts(path: str) -> list[str]:
    """Split a test's path into its parts, without commas, which in a record's `tests` stand between two names."""
    return [part for part in _SEPARATOR.split(" ".join(path.replace(",", " ").split())) if part]


def _without_subtests(path: str) -> Iterator[str]:
    """Yield a test's path, and those of the tests that it is a subtest of.

    Go's `TestQueue/empty` and GoogleTest's `Sizes/Queue.Sorts/0` are also `TestQueue` and `Sizes/Queue.Sorts`.
    """
    yield path
    yield re.sub(r"/\d+(?=\.)", "", path)  # A typed test, `Queue/0.Sorts`.
    steps = path.split("/")
    for length in range(1, min(len(steps), 4)):
        if path.startswith("Test") or "." not in "".join(steps[length:]):
            yield "/".join(steps[:length])
