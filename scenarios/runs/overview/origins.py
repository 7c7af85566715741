"""Where a run came from, and which branches it speaks for."""

from dataclasses import dataclass

from scenarios.core.branches import MAIN, can_count_on, line_for
from scenarios.runs.models.runs import Build, Run, Suite
from scenarios.runs.overview.lanes import Lane, in_order, lane_of_line


def source_of(suite: Suite | None) -> str:
    """The branch, or what there is in its place."""
    if suite is None:
        return ""
    source = suite.branch
    if suite.pr and not source:
        source = f"pull request #{suite.pr}"
    if suite.is_trial:
        return f"a trial of {source}" if source else "a trial"
    return source


def speaks_for(line: str, suite: Suite | None) -> bool:
    return suite is None or can_count_on(line, suite.branch, suite.pr, suite.is_trial)


def lines_of(build: Build) -> list[Lane]:
    """List the tracked branches that a build lies on."""
    lines = build.places.values_list("line", flat=True) if build.commit else ()
    return in_order([lane_of_line(line) for line in lines])


@dataclass
class Reach:
    """The `lines` that a run counts for. If it counts for nothing, `why_not` has the cause."""

    lines: list[Lane]
    why_not: str = ""


def reach_of(run: Run) -> Reach:
    suite, build = run.suite, run.build
    lines = [lane for lane in lines_of(build) if speaks_for(lane.line, suite)]
    if lines or (not build.commit and speaks_for(MAIN, suite)):
        return Reach(lines)
    if suite and suite.is_trial:
        return Reach([], "it is a trial")
    if suite and suite.pr:
        return Reach([], "it is of a pull request")
    if suite and suite.branch and line_for(suite.branch) is None:
        return Reach([], f"{suite.branch} is not a tracked branch")
    if not build.commit:
        return Reach([], "it names no commit")
    return Reach([], "its commit lies on no tracked branch, as far as is known")
