"""The commits that xceweb knows, and the one answer to "is this build later than that one?"."""

import secrets
from collections.abc import Collection, Mapping
from functools import cache, cached_property
from operator import attrgetter
from typing import NamedTuple

from django.conf import settings

from scenarios.core.branches import MAIN, line_for, main_names
from scenarios.core.models.bulk import batches, insert_rows
from scenarios.git import lines
from scenarios.git.lines import Line, Placement, ancestors
from scenarios.git.provenance import CommitFacts, Tip
from scenarios.runs.models.history import Commit, HistoryMark
from scenarios.runs.models.runs import Build, Suite
from scenarios.text import printable


def name_of(line: str) -> str:
    """Return what people call a line."""
    if line != MAIN:
        return line
    reported = Suite.objects.filter(branch__in=main_names()).values_list("branch", flat=True)[:1]
    return next(iter(reported), main_names()[0])


class _Report(NamedTuple):
    """A commit that has results on a line. `when` is the time at which its sender saw the `tip`, or else sent it."""

    branch: str
    commit: str
    tip: str
    when: float


class History:
    """The commits and the tracked lines, as they were when they were loaded. Get it from `current_history`."""

    def __init__(self) -> None:
        self._lines: dict[str, Line] = {}

    @cached_property
    def _commits(self) -> tuple[dict[str, list[str]], dict[str, int]]:
        rows = list(Commit.objects.exclude(parents=None).values_list("sha", "parents", "time"))
        return {sha: (parents or "").split() for sha, parents, _ in rows}, {sha: time for sha, _, time in rows}

    @property
    def parents(self) -> Mapping[str, list[str]]:
        return self._commits[0]

    @property
    def times(self) -> Mapping[str, int]:
        return self._commits[1]

    @cached_property
    def _reports(self) -> dict[str, list[_Report]]:
        """Load the official suites of each tracked line, in the order in which they came."""
        suites = Suite.objects.filter(pr=0, is_trial=False).exclude(build__commit="").exclude(branch="")
        rows = suites.order_by("pk").values_list("branch", "build__commit", "tip", "tip_seen", "created")
        line_of_branch = cache(line_for)
        reports: dict[str, list[_Report]] = {}
        for branch, commit, tip, seen, created in rows:
            if line := line_of_branch(branch):
                reports.setdefault(line, []).append(_Report(branch, commit, tip, seen or created.timestamp()))
        return reports

    @property
    def line_keys(self) -> list[str]:
        """The tracked lines that have builds, the main line first."""
        return sorted(self._reports, key=lambda line: (line != MAIN, line))

    def tip_of(self, branch: str) -> Tip | None:
        """Return where a tracked branch was last seen to stand, whenever the results that say so arrived."""
        reports = self._reports.get(line_for(branch) or "", ())
        tips = [Tip(report.tip, report.when) for report in reports if report.tip and report.branch == branch]
        return max(tips, key=attrgetter("seen"), default=None)

    def line(self, key: str) -> Line:
        if key not in self._lines:
            standing = self._not_pushed_away(key)
            self._lines[key] = lines.line_of(self.parents, self.times, standing) if standing else Line()
        return self._lines[key]

    def _not_pushed_away(self, key: str) -> list[str]:
        """List the commits that were reported on a line, less those that its tip was seen to lack since."""
        reports, tips = self._reports.get(key, []), []
        # A repository may have both main and master, and the tip of one says nothing of the other.
        for branch in sorted({report.branch for report in reports}):
            if tip := self.tip_of(branch):
                earlier = [report for report in reports if report.branch == branch and report.when <= tip.seen]
                if lacking := lines.not_contained(self.parents, tip.commit, (report.commit for report in earlier)):
                    dropped = {report for report in earlier if report.commit in lacking}
                    reports = [report for report in reports if report not in dropped]
                    tips.append(tip.commit)  # The line still reaches that far, even if the tip has no results.
        return list(dict.fromkeys([*(report.commit for report in reports), *tips]))

    def forks_of(self, commit: str, key: str) -> dict[int, Placement]:
        """Find, by segment, the latest commit of a line that this commit contains. With one segment, the merge base."""
        placements = self.line(key).placements
        forks: dict[int, Placement] = {}
        for met in lines.ancestors(self.parents, [commit], stop_at=placements):
            placement = placements.get(met)
            if placement:
                forks[placement.segment] = max(placement, forks.get(placement.segment, placement))
        return forks

    def is_later(self, one: Build, other: Build) -> bool | None:
        """Say whether one build is later than another.

        Git says so for two commits, or nobody can tell (None). Otherwise the order of the Builds page does.
        """
        if not (one.commit and other.commit):
            return one.position > other.position
        return lines.is_later(self.parents, one.commit, other.commit)


# Loading 50,000 commits takes longer than most requests, so each process keeps them until they change.
_loaded: dict[object, History] = {}


def current_history() -> History:
    token = HistoryMark.objects.values_list("token", flat=True).first()
    key = token, settings.MAIN_BRANCH, tuple(settings.BRANCHES)
    history = _loaded.get(key)
    if history is None:
        history = History()
        _loaded.clear()
        if token:
            _loaded[key] = history
    return history


def mark_history_changed() -> None:
    mark = HistoryMark(pk=1, token=secrets.token_hex(16))
    HistoryMark.objects.bulk_create([mark], update_conflicts=True, unique_fields=["pk"], update_fields=["token"])


def add_commits(commits: Mapping[str, CommitFacts], tip: str = "") -> bool:
    """Store commits, and return whether that can change the order of builds that are here already."""
    named = set(commits)
    for facts in commits.values():
        named.update(facts.parents)
    if tip:
        named.add(tip)
    known: dict[str, bool] = {}  # Whether each is stored with its parents, or by name alone.
    for batch in batches(list(named)):
        rows = Commit.objects.filter(sha__in=batch).values_list("sha", "parents")
        known.update((sha, parents is not None) for sha, parents in rows)
    filled = [sha for sha in commits if known.get(sha) is False]
    for batch in batches(filled):
        Commit.objects.filter(sha__in=batch).delete()

    def row(sha: str) -> tuple[str, str | None, int, str]:
        if sha not in commits:
            return sha, None, 0, ""
        facts = commits[sha]
        return sha, " ".join(facts.parents), min(max(facts.time, 0), 2**40), printable(facts.subject)[:200]

    new = [*(sha for sha in named if sha not in known), *filled]
    insert_rows(Commit._meta.db_table, ("sha", "parents", "time", "subject"), map(row, new))
    return bool(filled) or tip in known


def newest_of(commits: Collection[str], history: History) -> str:
    """Pick the commit that no other descends from.

    Of several such, as after a force push, the last by its clock, then as given.
    """
    parents = [parent for commit in commits for parent in history.parents.get(commit, ())]
    superseded = ancestors(history.parents, parents)
    tips = [commit for commit in commits if commit not in superseded] or list(commits)
    return max(reversed(tips), key=lambda commit: history.times.get(commit, 0))
