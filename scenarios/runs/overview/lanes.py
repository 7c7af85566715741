"""The lists of builds that the Builds page offers: a branch's, a pull request's, and so on."""

from collections.abc import Collection
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any, NamedTuple
from urllib.parse import urlencode

from django.db.models import Exists, OuterRef, QuerySet, Subquery, Value
from django.db.models.functions import Coalesce
from django.urls import reverse

from scenarios.core.branches import MAIN, can_count_on, line_for
from scenarios.runs.history.graph import name_of
from scenarios.runs.models.history import Commit, Place
from scenarios.runs.models.runs import Build, Suite

# The menus offer what these latest suites came from. Anything older is found by its name.
_RECENT_SUITES = 300
_RECENT_BUILDS = 100
_OFFERED = 30


class Kind(Enum):
    LINE = auto()
    PULL_REQUEST = auto()
    BRANCH = auto()
    NAMED = auto()
    ALL = auto()


class Sent(NamedTuple):
    """Where a suite came from."""

    pk: int
    build: int
    branch: str
    pr: int
    variant: str
    is_trial: bool


def suites_of(builds: Collection[int]) -> list[Sent]:
    return list(map(Sent._make, Suite.objects.filter(build__in=builds).values_list(*Sent._fields)))


@dataclass(frozen=True)
class Lane:
    """A branch, a pull request or the named builds, as the Builds page lists it.

    `line` is the key of a tracked branch.
    """

    kind: Kind
    branch: str = ""
    pr: int = 0
    line: str = ""

    @property
    def label(self) -> str:
        if self.kind is Kind.NAMED:
            return "No commit"
        if self.kind is Kind.ALL:
            return "All builds"
        if self.pr:
            return f"Pull request #{self.pr}"
        return self.branch

    @property
    def query(self) -> dict[str, str]:
        if self.kind in (Kind.NAMED, Kind.ALL):
            return {"show": self.kind.name.lower()}
        if self.pr:
            return {"pr": str(self.pr)}
        return {"branch": self.branch}

    @property
    def url(self) -> str:
        return f"{reverse('builds')}?{urlencode(self.query)}"

    def takes(self, suite: Sent | None) -> bool:
        """Whether the runs of one of its builds belong here."""
        if self.kind in (Kind.NAMED, Kind.ALL):
            return True
        if self.kind is Kind.LINE:
            return suite is None or can_count_on(self.line, suite.branch, suite.pr, suite.is_trial)
        if suite is None or suite.is_trial:
            return False
        if self.pr:
            return suite.pr == self.pr
        return suite.pr == 0 and suite.branch == self.branch

    def builds(self, variant: str = "") -> "QuerySet[Any, tuple[int, int]]":
        """List each build's key and segment, newest first. With a `variant`, only those that were run as that."""
        if self.kind is Kind.LINE:
            places = Place.objects.filter(line=self.line).order_by("-rank")
            if variant:
                places = places.filter(Exists(Suite.objects.filter(build=OuterRef("build"), variant=variant)))
            return places.values_list("build", "segment")

        builds = Build.objects.order_by("-position")
        if self.kind is Kind.NAMED:
            builds = builds.filter(commit="")
        elif self.kind is not Kind.ALL:
            suites = Suite.objects.filter(pr=self.pr)
            if not self.pr:
                suites = suites.filter(branch=self.branch)
            time = Subquery(Commit.objects.filter(sha=OuterRef("commit")).values("time"))
            builds = builds.filter(pk__in=suites.filter(is_trial=False).values("build"))
            builds = builds.order_by(Coalesce(time, 0).desc(), "-position")
        if variant:
            builds = builds.filter(Exists(Suite.objects.filter(build=OuterRef("pk"), variant=variant)))
        return builds.values_list("pk", Value(0))

    def variants(self) -> list[str]:
        """List the variants of the lane's latest builds. The empty one is that of runs which named none."""
        builds = {build for build, _ in self.builds()[:_RECENT_BUILDS]}
        suites = suites_of(builds)
        variants = {suite.variant for suite in suites if self.takes(suite)}
        if not variants or builds - {suite.build for suite in suites}:
            variants.add("")
        return sorted(variants)


NAMED, ALL = Lane(Kind.NAMED), Lane(Kind.ALL)


def lane_of_line(line: str) -> Lane:
    return Lane(Kind.LINE, name_of(line), line=line)


def lane_of_branch(branch: str) -> Lane:
    """Return a branch's lane. A tracked branch whose builds name no commits has no line to go by."""
    line = line_for(branch)
    if line and Place.objects.filter(line=line).exists():
        return lane_of_line(line)
    return Lane(Kind.BRANCH, branch)


def lane_of_pull_request(number: int) -> Lane:
    return Lane(Kind.PULL_REQUEST, pr=number)


def in_order(lanes: list[Lane]) -> list[Lane]:
    return sorted(lanes, key=lambda lane: (lane.line != MAIN, lane.branch))


@dataclass
class Lanes:
    """The lanes that the Builds page offers. `pull_requests` come each with its branch."""

    lines: list[Lane]
    pull_requests: list[tuple[Lane, str]]
    branches: list[Lane]
    has_named: bool

    @property
    def first(self) -> Lane:
        if self.lines:
            return self.lines[0]
        return NAMED if self.has_named else ALL


def _lines_with_builds() -> list[str]:
    """List the lines that have builds.

    It takes one step through the index for each, where DISTINCT would read every place.
    """
    lines: list[str] = []
    keys = Place.objects.order_by("line").values_list("line", flat=True)
    line = keys.first()
    while line:
        lines.append(line)
        line = keys.filter(line__gt=line).first()
    return lines


def offered_lanes() -> Lanes:
    lines = _lines_with_builds()
    pull_requests: dict[int, str] = {}
    branches: dict[str, None] = {}
    for branch, pr in Suite.objects.filter(is_trial=False).order_by("-pk").values_list("branch", "pr")[:_RECENT_SUITES]:
        if pr:
            pull_requests.setdefault(pr, branch)
        elif branch:
            branches[branch] = None
    return Lanes(
        in_order([lane_of_line(line) for line in lines]),
        [(lane_of_pull_request(pr), branch) for pr, branch in pull_requests.items()][:_OFFERED],
        [Lane(Kind.BRANCH, branch) for branch in branches if line_for(branch) not in lines][:_OFFERED],
        Build.objects.filter(commit="").exists(),
    )
