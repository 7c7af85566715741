"""Which builds come before one, and which of them is its last release."""

import re
from collections.abc import Callable, Collection, Iterator
from functools import cached_property
from typing import NamedTuple

from django.db.models import Exists, OuterRef, Q, QuerySet

from scenarios.core.branches import MAIN, main_names
from scenarios.core.models.bulk import batches
from scenarios.git.lines import ancestors
from scenarios.runs.history.graph import History, newest_of
from scenarios.runs.history.naming import is_like_a_version
from scenarios.runs.models.history import BuildAlias
from scenarios.runs.models.runs import Build, Suite

_NEAREST = 10
_CANDIDATE = re.compile(r"(?<![a-z])(alpha|beta|rc|pre|preview|dev|nightly|snapshot|test)(?![a-z])", re.IGNORECASE)


def names_a_release(name: str) -> bool:
    """Say whether a name is a release's: `v2.4` is, and `v2.4-rc1` and `nightly` are not.

    A failure in one candidate must not excuse it in the next.
    """
    return is_like_a_version(name) and not _CANDIDATE.search(name)


def tag_of(build: Build) -> str:
    """Return the tag that people know a build by, or "". A commit's build mostly got its name before that."""
    tags = build.aliases.filter(is_tag=True).order_by("-pk").values_list("name", flat=True)
    return max(tags, key=names_a_release, default="")


class _Ancestors(NamedTuple):
    """A commit's ancestors: these `commits`, and all of the main line up to a `rank`, which is -1 for none of it."""

    commits: set[str]
    rank: int


class EarlierBuilds:
    """Finds the builds that came before one build.

    Where git cannot tell, a build that may be an ancestor counts as one: a shallow clone must excuse no guard. Builds
    go by their keys. Only `builds` and the end of `nearest_first` read them all.
    """

    def __init__(self, build: Build, history: History) -> None:
        self.build = build
        self._history = history

    @cached_property
    def builds(self) -> set[int]:
        return self._earlier(Build.objects.all())

    def among(self, keys: Collection[int]) -> set[int]:
        earlier = set()
        for batch in batches(list(keys)):
            earlier |= self._earlier(Build.objects.filter(pk__in=batch))
        return earlier

    def has_any(self, commits: Collection[str]) -> bool:
        """Say whether one of these commits is known to come before the build."""
        others = [commit for commit in commits if commit != self.build.commit]
        main = self._history.line(MAIN)
        walked = ancestors(self._history.parents, [self.build.commit], stop_at=main.own)
        rank = max((main.placements[commit].rank for commit in walked & main.own), default=-1)
        return any(
            each in walked or (each in main.placements and main.placements[each].rank <= rank) for each in others
        )

    def arrived_after(self, key: int) -> set[int]:
        return self._earlier(Build.objects.filter(pk__gt=key))

    def nearest_first(self) -> Iterator[Collection[int]]:
        """Yield all earlier builds, in batches. The first has the few that mostly settle a question."""
        before = Build.objects.filter(position__lt=self.build.position).order_by("-position")
        nearest = self.among(list(before.values_list("pk", flat=True)[:_NEAREST]))
        yield nearest
        yield from batches(sorted(self.builds - nearest, reverse=True))

    def _earlier(self, builds: QuerySet[Build]) -> set[int]:
        """Pick the builds that are earlier than this one.

        Where either build names no commit, the order of the Builds page decides.
        """
        builds = builds.exclude(pk=self.build.pk)
        if not self.build.commit:
            return self._by_position(builds)
        commits = dict(builds.values_list("pk", "commit"))
        earlier = {pk for pk, commit in commits.items() if self.contains(commit)}
        if "" in commits.values():
            earlier |= self._by_position(builds.filter(commit=""))
        return earlier

    def _by_position(self, builds: QuerySet[Build]) -> set[int]:
        return set(builds.filter(self._comparable, position__lt=self.build.position).values_list("pk", flat=True))

    def last_release(self, has_results: Callable[[Build], bool]) -> Build | None:
        return next((build for build in self._releases() if has_results(build)), None)

    def _releases(self) -> Iterator[Build]:
        """Yield the earlier builds that are tagged or named as a version, and then those with any other tag."""
        aliases = list(
            BuildAlias.objects.filter(Q(is_tag=True) | Q(name__contains=".")).values_list("name", "build", "is_tag")
        )
        named = Build.objects.filter(commit="", position__lt=self.build.position, name__contains=".")
        versions = {build for name, build, _ in aliases if names_a_release(name)}
        versions |= {key for key, name in named.values_list("pk", "name") if names_a_release(name)}
        yield from self._newest_first(self.among(versions))
        yield from self._newest_first(self.among({build for _, build, is_tag in aliases if is_tag}))

    def _newest_first(self, keys: Collection[int]) -> Iterator[Build]:
        """Yield builds, the newest first.

        Git orders the commits, and the Builds page says where those that are only names come between them.
        """
        builds = sorted(Build.objects.in_bulk(keys).values(), key=lambda build: build.position)
        named = [build for build in builds if not build.commit]
        by_commit = {build.commit: build for build in builds if build.commit}
        while by_commit:
            newest = by_commit.pop(self._newest(list(by_commit)))
            while named and named[-1].position > newest.position:
                yield named.pop()
            yield newest
        yield from reversed(named)

    def _newest(self, commits: list[str]) -> str:
        """Return the newest of commits that are in the order of their arrival."""
        if not self._history.times.get(commits[-1]) and commits[-1] not in self._history.parents:
            return commits[-1]  # An upload tells nothing of its commit but the id.
        placements = self._history.line(MAIN).placements
        if all(commit in placements for commit in commits):
            return max(commits, key=lambda commit: placements[commit])
        return newest_of(commits, self._history)

    @cached_property
    def _comparable(self) -> Q:
        """Match the builds of the main line or of this one's own branch, and those that do not say."""
        branches = [*main_names(), "", *self.build.suites.values_list("branch", flat=True)]
        suites = Suite.objects.filter(build=OuterRef("pk"))
        return Q(Exists(suites.filter(pr=0, is_trial=False, branch__in=branches))) | Q(~Exists(suites))

    def contains(self, commit: str) -> bool:
        """Say whether a commit is the build's own, or one of its ancestors."""
        if commit in self._ancestors.commits:
            return True
        placement = self._history.line(MAIN).placements.get(commit)
        return placement is not None and placement.rank <= self._ancestors.rank

    @cached_property
    def _ancestors(self) -> _Ancestors:
        """Find the commit's ancestors. The walk ends at the main line, whose ranks tell the rest."""
        history, main = self._history, self._history.line(MAIN)
        commits = ancestors(history.parents, [self.build.commit], stop_at=main.own)
        if any(commit not in history.parents for commit in commits - main.own):
            self._bridge_gaps(commits)
        return _Ancestors(commits, max((main.placements[commit].rank for commit in commits & main.own), default=-1))

    def _bridge_gaps(self, commits: set[str]) -> None:
        """Add what may lie behind the commits whose parents are not known."""
        history = self._history
        # The main line comes last, since another may lead to it.
        for key in reversed(history.line_keys):
            placements = history.line(key).placements
            last = max((placements[commit].segment for commit in commits if commit in placements), default=0)
            if last:
                commits.update(commit for commit, placement in placements.items() if placement.segment < last)
        if not any(commit in history.line(MAIN).placements for commit in commits):
            commits |= ancestors(history.parents, self._older_by_the_clock(commits))

    def _older_by_the_clock(self, commits: Collection[str]) -> list[str]:
        """List the commits that are older by their clocks, or without clocks by the order of arrival.

        It serves a history that ends in a gap before it meets the main line.
        """
        times = self._history.times
        start = min(filter(None, map(times.get, commits)), default=0)
        older = []
        for commit, position in Build.objects.filter(self._comparable).values_list("commit", "position"):
            time = times.get(commit, 0)
            is_older = position < self.build.position
            if start and time and time != start:
                is_older = time < start
            if commit and is_older:
                older.append(commit)
        return older
