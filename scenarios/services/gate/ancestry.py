"""Which builds come before one, and which of them is its last release."""

import re
from collections.abc import Callable, Collection, Iterator
from functools import cached_property

from django.db.models import Exists, OuterRef, Q

from scenarios.git.lines import ancestors
from scenarios.models.history import MAIN, BuildAlias
from scenarios.models.runs import Build, Suite
from scenarios.services.history.graph import History, main_names
from scenarios.services.pulls.bases import newest_of

_VERSION = re.compile(r"[0-9]+\.[0-9]")
_CANDIDATE = re.compile(r"(?<![a-z])(alpha|beta|rc|pre|preview|dev|nightly|snapshot|test)(?![a-z])", re.IGNORECASE)


def names_a_release(name: str) -> bool:
    """`v2.4` does, and `v2.4-rc1` and `nightly` do not. A failure in one candidate must not excuse it in the next."""
    return bool(_VERSION.search(name)) and not _CANDIDATE.search(name)


class Ancestry:
    """Where git cannot tell, a build that may be an ancestor counts as one: a shallow clone must excuse no guard."""

    def __init__(self, build: Build, history: History) -> None:
        self._build = build
        self._history = history

    @cached_property
    def builds(self) -> set[int]:
        """The keys of all earlier builds."""
        earlier = set(self._by_position)
        if self._build.commit:
            commits = Build.objects.exclude(commit="").values_list("pk", "commit")
            earlier.update(pk for pk, commit in commits if commit in self._commits)
        return earlier - {self._build.pk}

    def last_release(self, has_results: Callable[[Build], bool]) -> Build | None:
        return next((build for build in self._releases() if has_results(build)), None)

    def _releases(self) -> Iterator[Build]:
        """The best first: tagged versions, then typed ones, then any other tag."""
        tags = BuildAlias.objects.filter(is_tag=True).exclude(build=self._build).select_related("build")
        earlier = [tag for tag in tags if tag.build.commit in self._commits or tag.build_id in self._by_position]
        yield from self._newest_first([tag.build for tag in earlier if names_a_release(tag.name)])
        named = Build.objects.filter(commit="", position__lt=self._build.position, name__contains=".")
        for build in named.order_by("-position").iterator(chunk_size=20):
            if names_a_release(build.name) and build.pk in self._by_position:
                yield build
        yield from self._newest_first([tag.build for tag in earlier])

    def _newest_first(self, builds: Collection[Build]) -> Iterator[Build]:
        by_commit = {build.commit: build for build in sorted(builds, key=lambda build: build.position)}
        while by_commit:
            yield by_commit.pop(newest_of(by_commit, self._history))

    def _comparable(self) -> Q:
        """Builds of the main line or of this one's own branch, and those that do not say."""
        branches = [*main_names(), "", *self._build.suites.values_list("branch", flat=True)]
        suites = Suite.objects.filter(build=OuterRef("pk"))
        return Q(Exists(suites.filter(pr=0, is_dirty=False, branch__in=branches))) | Q(~Exists(suites))

    @cached_property
    def _by_position(self) -> set[int]:
        """Where either build names no commit, the order of the Builds page decides."""
        builds = Build.objects.filter(self._comparable(), position__lt=self._build.position)
        if self._build.commit:
            builds = builds.filter(commit="")
        return set(builds.values_list("pk", flat=True))

    @cached_property
    def _commits(self) -> set[str]:
        if not self._build.commit:
            return set()
        history = self._history
        commits = ancestors(history.parents, [self._build.commit])
        if all(commit in history.parents for commit in commits):
            return commits
        # The main line comes last, since another may lead to it.
        for key in reversed(history.line_keys):
            spots = history.line(key).spots
            last = max((spots[commit].segment for commit in commits if commit in spots), default=0)
            commits.update(commit for commit, spot in spots.items() if spot.segment < last)
        if commits.isdisjoint(history.line(MAIN).spots):
            commits |= ancestors(history.parents, self._older_by_the_clock(commits))
        return commits

    def _older_by_the_clock(self, commits: Collection[str]) -> list[str]:
        """For a history that ends in a gap before it meets the main line. Without clocks, the order of arrival."""
        times = self._history.times
        start = min(filter(None, map(times.get, commits)), default=0)
        older = []
        for commit, position in Build.objects.filter(self._comparable()).values_list("commit", "position"):
            time = times.get(commit, 0)
            is_older = position < self._build.position
            if start and time and time != start:
                is_older = time < start
            if commit and is_older:
                older.append(commit)
        return older
