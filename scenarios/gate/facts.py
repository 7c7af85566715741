"""All that the policy is told of a build."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple

from scenarios.readers.unit_cases import State

SCENARIO, TEST = "scenario", "test"
OPEN_STATUSES = ("open", "in-progress")
CLOSED_STATUSES = ("fixed", "wontfix", "duplicate")
FAILING = (State.FAILED, State.FLAKY)


class Purpose(Enum):
    """What a build is judged for.

    A pull request is compared with its merge base, and the other two with the last release.
    """

    PULL_REQUEST = auto()
    TRACKED_BRANCH = auto()
    RELEASE = auto()


class CheckName(NamedTuple):
    """A scenario by its slug, or a test by its name."""

    type: str
    name: str


class Seen(NamedTuple):
    """What one check came to in one variant: passed, failed, flaky or skipped, which is anything with no verdict.

    A scenario judges each of its `bugs` apart, by their keys. It is `known_open` only if all that failed in it is.
    `steps` are the keys of those that did not pass. `crashes` has, by identity, the bugs that each is known to name.
    """

    state: State
    bugs: Mapping[str, State] = {}
    known_open: bool = False
    steps: frozenset[str] = frozenset()
    crashes: Mapping[str, Collection[str]] = {}
    version: int = 0
    run: int | None = None
    detail: str = ""
    url: str = ""

    def state_for(self, bug: str) -> State:
        return self.bugs.get(bug, self.state)


PASSED, SKIPPED = Seen(State.PASSED), Seen(State.SKIPPED)
# By variant. One that has no results is left out, and so are the tests that neither fail nor guard a bug.
Results = Mapping[str, Mapping[CheckName, Seen]]


class Owed(NamedTuple):
    """What a build owes in one variant."""

    scenarios: Collection[str] = ()
    tests: bool = False
    is_release_only: bool = False
    is_declared: bool = True


class Edit(NamedTuple):
    """How a scenario differs from its base's. `unguarded` has the bugs that it no longer holds a build to."""

    note: str
    unguarded: Collection[str] = ()


class GuardFacts(NamedTuple):
    """One guard, as a bug's record has it.

    A test's name may fit several `checks`, or none yet. A scenario that `has_no_file` is one that CI cannot run, so
    only a release asks for it.
    """

    type: str
    name: str
    checks: Sequence[CheckName]
    is_bundled: bool = False
    has_no_file: bool = False


class BugFacts(NamedTuple):
    """What the policy knows of a bug. `past` has the statuses that it had before this one."""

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
    """All that the policy is given about one build.

    `owed` and `build_failures` are by variant, and `tested` has the variants whose unit tests have all come. `base` is
    None without one. Where a pull request's merge base has no results, an older build stands in for it. `ran_earlier`
    and `passed_earlier` have the checks that did so before, and need only be right for those that do not pass here.
    `first_failures` has, for scenarios that the base lacks, the failure with which they began to fail. `usual_variants`
    are those of a pull request's base, but for the ones that it left to releases. `unlisted_failures` counts the failed
    tests that are too many to be among the `results`. The `corrected` scenarios passed only by expecting an open bug.
    """

    results: Results
    bugs: Sequence[BugFacts] = ()
    base: Results | None = None
    purpose: Purpose = Purpose.RELEASE
    is_merge_base: bool = False
    owed: Mapping[str, Owed] = field(default_factory=dict)
    usual_variants: Collection[str] = ()
    tested: Collection[str] = ()
    build_failures: Mapping[str, str] = field(default_factory=dict)
    edits: Mapping[str, Edit] = field(default_factory=dict)
    ran_earlier: Collection[CheckName] = ()
    passed_earlier: Collection[CheckName] = ()
    corrected: Collection[CheckName] = ()
    first_failures: Results = field(default_factory=dict)
    not_in_git: Sequence[str] = ()
    unlisted_failures: int = 0
    has_verdicts: bool = True
    has_lost_results: bool = False

    @property
    def is_pull_request(self) -> bool:
        return self.purpose is Purpose.PULL_REQUEST
