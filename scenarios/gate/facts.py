"""All that the gate's policy is told of a build."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

SCENARIO, TEST = "scenario", "test"
OPEN_STATUSES = ("open", "in-progress")
CLOSED_STATUSES = ("fixed", "wontfix", "duplicate")


class CheckName(NamedTuple):
    """A scenario by its slug, or a test by its name."""

    type: str
    name: str


class CheckState(StrEnum):
    """`SKIPPED` is anything that a build has and that came to no verdict."""

    PASSED = "passed"
    FAILED = "failed"
    FLAKY = "flaky"
    SKIPPED = "skipped"


FAILING = (CheckState.FAILED, CheckState.FLAKY)


class Seen(NamedTuple):
    """What one check came to in one variant.

    A scenario judges each of its `bugs` apart, by their keys. It is `known_open` only if all that failed in it is.
    """

    word: CheckState
    bugs: Mapping[str, CheckState] = {}
    known_open: bool = False
    has_crashed: bool = False
    detail: str = ""
    url: str = ""

    def word_for(self, bug: str) -> CheckState:
        return self.bugs.get(bug, self.word)


PASSED, SKIPPED = Seen(CheckState.PASSED), Seen(CheckState.SKIPPED)
# By variant. One that has no results is left out.
Results = Mapping[str, Mapping[CheckName, Seen]]


class GuardFacts(NamedTuple):
    """As a bug's record has it. A test's name may fit several `checks`, or none yet."""

    type: str
    name: str
    checks: Sequence[CheckName]
    is_bundled: bool = False


class BugFacts(NamedTuple):
    """`past` has the statuses that it had before this one."""

    key: str
    id: str
    title: str
    status: str
    severity: str = ""
    guards: Sequence[GuardFacts] = ()
    past: Collection[str] = ()
    is_bundled: bool = False

    @property
    def is_open(self) -> bool:
        return self.status in OPEN_STATUSES

    @property
    def was_fixed(self) -> bool:
        return self.status == "fixed" or "fixed" in self.past

    @property
    def was_closed(self) -> bool:
        return any(status in CLOSED_STATUSES for status in (self.status, *self.past))


@dataclass(frozen=True)
class Facts:
    """`release` has the results of the last release, and is None without one.

    `ran_earlier` and `passed_earlier` are the checks that did so on an ancestor. They need only be right for
    guards that do not pass here. `missing_shards` are by variant, each as "2 of 3".
    """

    results: Results
    bugs: Sequence[BugFacts] = ()
    release: Results | None = None
    ran_earlier: Collection[CheckName] = ()
    passed_earlier: Collection[CheckName] = ()
    missing_shards: Mapping[str, Sequence[str]] = field(default_factory=dict)
    is_pruned: bool = False
