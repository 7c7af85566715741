"""What a build is for, and which build it is compared with."""

from collections.abc import Sequence
from typing import NamedTuple

from django.db.models import Exists, OuterRef, Q, QuerySet

from scenarios.core.branches import MAIN, line_for
from scenarios.gate.ancestry import EarlierBuilds
from scenarios.gate.facts import Purpose
from scenarios.git.lines import ancestors
from scenarios.guards.models import UnitRun
from scenarios.runs.history.graph import History, name_of, newest_of
from scenarios.runs.history.naming import is_like_a_version
from scenarios.runs.models.history import Place, Pruning
from scenarios.runs.models.runs import Build, Run, Suite


class Base(NamedTuple):
    """What a build is compared with.

    `branch` is the one that a pull request is for. Its `build` may be older than its merge base.
    """

    build: Build | None
    branch: str = ""
    is_merge_base: bool = False


def with_results(build: str = "pk") -> Q:
    """Return the condition that a build, which a query has in this column, has official results."""
    of_it = {"build": OuterRef(build)}
    runs, imports = Run.objects.official().filter(**of_it), UnitRun.objects.official().filter(**of_it)
    return Q(Exists(runs)) | Q(Exists(imports)) | Q(Exists(Pruning.objects.filter(**of_it).exclude(runs=None)))


def has_lost_results(build: Build) -> bool:
    """Say whether a release before 2.0.0 pruned it, which kept nothing of what it dropped, and nothing came since."""
    pruning = Pruning.objects.filter(build=build, runs=None).first()
    if pruning is None:
        return False
    runs = build.runs.filter(judged__gt=pruning.created) & Run.objects.official()
    return not (runs.exists() or UnitRun.objects.official().filter(build=build, sent__gt=pruning.created).exists())


def can_be_a_base(build: Build) -> bool:
    return Build.objects.filter(with_results(), pk=build.pk).exists() and not has_lost_results(build)


def purpose_of(build: Build, suites: Sequence[Suite]) -> Purpose:
    """Tell what a build is for from its names and its official `suites`."""
    aliases = dict(build.aliases.values_list("name", "is_tag"))
    if any(aliases.values()):
        return Purpose.RELEASE
    is_tracked = any(line_for(suite.branch) and not suite.pr for suite in suites)
    if build.commit and not is_tracked and any(suite.pr for suite in suites):
        return Purpose.PULL_REQUEST
    if not build.commit or any(map(is_like_a_version, aliases)):
        return Purpose.RELEASE
    # A branch that is not tracked is a pull request to be.
    if not is_tracked and any(suite.branch for suite in suites):
        return Purpose.PULL_REQUEST
    return Purpose.TRACKED_BRANCH


def base_of(purpose: Purpose, suites: Sequence[Suite], earlier: EarlierBuilds, history: History) -> Base:
    if purpose is not Purpose.PULL_REQUEST:
        return Base(earlier.last_release(can_be_a_base))
    commit, branch = earlier.build.commit, target_of(suites)
    line = line_for(branch) or MAIN
    stated = next((suite.merge_base for suite in reversed(suites) if suite.merge_base not in ("", commit)), "")
    merge_base = Build.objects.filter(with_results(), commit=stated).first() if stated else None
    if merge_base:
        return Base(merge_base, branch or name_of(line), is_merge_base=True)
    if branch and not line_for(branch) and (stacked_on := _newest_on_branch(commit, branch, history)):
        return Base(stacked_on, branch, is_merge_base=not stated)
    fork = _fork(commit, line, history)
    nearest = _nearest_on_line(fork, line, history) if fork else None
    return Base(nearest, name_of(line), nearest is not None and nearest.commit == (stated or fork))


def target_of(suites: Sequence[Suite]) -> str:
    """Return the branch that a pull request was last said to be for, or "" for the main line."""
    return next((suite.base for suite in reversed(suites) if suite.base), "")


def official_suites(build: Build) -> QuerySet[Suite]:
    return build.suites.filter(is_trial=False).order_by("pk")


def _fork(commit: str, key: str, history: History) -> str:
    """Return the last commit at which a line stood that this commit descends from, or "" if none is known."""
    line = history.line(key)
    met = ancestors(history.parents, history.parents.get(commit, ()), stop_at=line.own) & line.own
    return max(met, key=lambda each: line.placements[each], default="")


def _nearest_on_line(fork: str, line: str, history: History) -> Build | None:
    rank, segment = history.line(line).placements[fork]
    places = Place.objects.filter(with_results("build"), line=line, segment=segment, rank__lte=rank)
    place = places.select_related("build").order_by("-rank").first()
    return place.build if place else None


def _newest_on_branch(commit: str, branch: str, history: History) -> Build | None:
    """Return the base of a pull request that is stacked on another one's branch."""
    sent = Suite.objects.filter(branch=branch, is_trial=False).values("build")
    builds = {build.commit: build for build in Build.objects.filter(with_results(), pk__in=sent).order_by("pk")}
    met = ancestors(history.parents, history.parents.get(commit, ()), stop_at=builds) & builds.keys()
    return builds[newest_of(met, history)] if met else None
