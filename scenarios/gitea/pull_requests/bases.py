"""Finding the suite that another is compared with. This reads the commit graph, so pages use what it has kept."""

from django.db.models import Exists, OuterRef, Q, QuerySet

from scenarios.core.branches import MAIN, can_count_on, line_for
from scenarios.git.lines import ancestors
from scenarios.gitea.models.pull_requests import SuiteReport
from scenarios.runs.history.graph import History, name_of, newest_of
from scenarios.runs.models.history import Shard
from scenarios.runs.models.runs import Run, Suite


def line_to_compare_with(report: SuiteReport) -> str:
    """A pull request's base, or the suite's own branch. For any that is not tracked, the main line."""
    branch = report.pr_base if report.pr else report.suite.branch
    return line_for(branch) or MAIN


def find_base(report: SuiteReport, history: History) -> None:
    """Set its `branch`, `is_own`, `fork` and `base`. It is not saved."""
    line = line_to_compare_with(report)
    has_untracked_base = report.pr and report.pr_base and line_for(report.pr_base) is None
    if has_untracked_base and _find_on_untracked(report, history):
        return
    report.branch = name_of(line)
    report.is_own = _is_own(report, history)
    report.fork = fork_of(report, history)
    report.base = None
    if report.fork:
        report.base = _nearest_on_line(report, line, history)


def fork_of(report: SuiteReport, history: History) -> str:
    """The last commit at which the line stood that the suite's commit contains, or "" if none is known.

    A line's own commit is compared with what came before it.
    """
    line = history.line(line_to_compare_with(report))
    commit = report.suite.build.commit
    tips = [commit]
    if _is_own(report, history):
        tips = list(history.parents.get(commit, ()))
    met = ancestors(history.parents, tips, stop_at=line.own) & line.own
    return max(met, key=lambda each: line.placements[each], default="")


def _is_own(report: SuiteReport, history: History) -> bool:
    suite = report.suite
    if report.pr or suite.is_trial:
        return False
    if suite.branch:
        return line_for(suite.branch) is not None
    return suite.build.commit in history.line(MAIN).own


def _candidates(report: SuiteReport) -> QuerySet[Suite]:
    has_runs = Exists(Run.objects.filter(suite=OuterRef("pk"), withdrawn=False, expect_fail=False))
    suites = Suite.objects.filter(has_runs, variant=report.suite.variant, is_trial=False)
    return suites.exclude(pk=report.pk).defer("scenarios")


def _nearest_on_line(report: SuiteReport, line: str, history: History) -> Suite | None:
    fork = history.line(line).placements[report.fork]
    earlier = Q(build__places__line=line, build__places__segment=fork.segment, build__places__rank__lte=fork.rank)
    # Given `pr=0`, SQLite takes that column's index, and reads every suite for each build.
    suites = _candidates(report).filter(earlier).exclude(pr__gt=0).order_by("-build__places__rank", "-branch")
    # One pasted run must not hide the whole suite that ran before it.
    whole = suites.filter(Exists(Shard.objects.filter(suite=OuterRef("pk"))))
    # The fork itself mostly has one, and asking for that first spares sorting a whole history.
    for choices in (whole.filter(build__commit=report.fork), whole, suites):
        for suite in choices.iterator(chunk_size=20):
            if can_count_on(line, suite.branch, None, False):
                return suite
    return None


def _find_on_untracked(report: SuiteReport, history: History) -> bool:
    """A pull request may be stacked on another one's branch. Returns whether that has a build to compare with."""
    suites = _candidates(report).filter(branch=report.pr_base).order_by("pk")
    by_commit = dict(suites.values_list("build__commit", "pk"))
    met = ancestors(history.parents, [report.suite.build.commit], stop_at=by_commit) & by_commit.keys()
    if not met:
        return False
    report.branch, report.is_own = report.pr_base, False
    report.fork = newest_of(met, history)
    report.base = suites.get(pk=by_commit[report.fork])
    return True
