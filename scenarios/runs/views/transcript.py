"""A run's steps as the review and the Steps tab show them."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from scenarios.bugs.models import Bug
from scenarios.cluster import Definition
from scenarios.formatters.diff import Span, mark_words
from scenarios.runs.models.runs import Run
from scenarios.runs.running.new_bugs import bug_opened_for
from scenarios.verification.looks import Look, looks_of
from scenarios.verification.results import CheckResult, Crash, NoVerdict, Result, Row, StepResult, Verdict

STEPS_A_PAGE = 25
_NEEDS_A_LOOK = (Verdict.FAILED, NoVerdict.CRASHED)


class Difference(NamedTuple):
    """One difference in a step's output. `place` finds it again among the result's checks and their rows."""

    row: Row
    expected: list[Span]
    observed: list[Span]
    place: str


class ShownLine(NamedTuple):
    text: str
    is_wrong: bool


class ShownCrash(NamedTuple):
    """A crash as a run's page shows it.

    `place` finds it again among the result's crashes. `opened_as` is the bug that was opened for it.
    """

    crash: Crash
    place: str
    opened_as: Bug | None


class ShownStep(NamedTuple):
    step: StepResult
    checks: list[CheckResult]
    differences: list[Difference]
    lines: list[ShownLine]
    stderr: list[ShownLine]
    looks: list[Look]

    @property
    def is_open(self) -> bool:
        return _needs_a_look(self.step, self.checks)

    @property
    def has_wrong_log(self) -> bool:
        """Whether its log lines are to be unfolded."""
        numbers = {number for number, _ in self.step.logs}
        return any(each.row.rule == "logs" or each.row.line in numbers for each in self.differences)

    @property
    def has_run(self) -> bool:
        return self.step.status not in (NoVerdict.NOT_REACHED, NoVerdict.ABSENT)

    @property
    def can_be_accepted(self) -> bool:
        """Whether accepting its output would change what the step expects."""
        is_expected = self.step.status is Verdict.PASSED and any("expect" in check.match for check in self.checks)
        is_whole = self.has_run and self.step.status is not NoVerdict.CRASHED and not self.step.may_be_cut
        return is_whole and not is_expected

    @property
    def gist(self) -> str:
        """Sum the step up in one line, for when it is folded."""
        if not self.has_run or self.step.status is NoVerdict.CRASHED:
            return ""
        if self.checks:
            return "; ".join(check.summary for check in self.checks)
        return " · ".join(line.text.strip() for line in (self.lines or self.stderr)[:3]) or "printed nothing"

    @property
    def unlisted(self) -> int:
        if self.step.is_check:
            return 0
        return sum(check.unlisted for check in self.checks)


def _needs_a_look(step: StepResult, checks: list[CheckResult]) -> bool:
    return step.status in _NEEDS_A_LOOK or any(check.match == "set-up" for check in checks)


def steps_in_trouble(result: Result) -> list[int]:
    """List the numbers of the steps that failed, crashed or kept the rest from being judged."""
    return [step.number for step in result.steps if _needs_a_look(step, result.checks_of(step))]


def page_of_step(number: int) -> int:
    return (number - 1) // STEPS_A_PAGE + 1


def _all_marked(text: str) -> list[Span]:
    if not text:
        return []
    return [Span(text, True)]


def difference_of(row: Row, place: str = "") -> Difference:
    """Mark the words in which a row's two sides differ."""
    expected, observed = _all_marked(row.expected), _all_marked(row.observed)
    if row.sought and row.sought in row.observed:
        head, found, tail = row.observed.partition(row.sought)
        observed = [Span(head), Span(found, True), Span(tail)]
    elif row.expected and row.observed:
        printed = row.observed
        if row.rule:
            printed = printed.strip()
        expected, observed = mark_words(row.expected.strip("\n"), printed)
    return Difference(row, expected, observed, place)


def _differences(check: CheckResult, place: int) -> list[Difference]:
    return [
        difference_of(row, f"{place}-{position}") for position, row in enumerate(check.rows) if row.state != "agrees"
    ]


def shown_steps(
    result: Result, steps: Sequence[StepResult], definitions: Mapping[str, Definition] | None = None
) -> list[ShownStep]:
    """Prepare some of a result's steps for a page, with tables if `definitions` are given.

    A check's differences are left to its own card.
    """
    looks = {}
    if definitions is not None:
        looks = looks_of(steps, definitions)
    places = {id(check): place for place, check in enumerate(result.checks)}
    shown = []
    for step in steps:
        checks = result.checks_of(step)
        differences = []
        wrong_lines: set[int | None] = set()
        for check in checks:
            wrong_lines.update(row.line for row in check.rows if row.counts)
            if not step.is_check:
                differences += _differences(check, places[id(check)])
        lines = [ShownLine(text, number in wrong_lines) for number, text in step.lines]
        stderr = [ShownLine(text, number in wrong_lines) for number, text in step.stderr]
        shown.append(ShownStep(step, checks, differences, lines, stderr, looks.get(step.number, [])))
    return shown


def crash_place(position: int) -> str:
    return f"crash-{position}"


def shown_crashes(run: Run) -> list[ShownCrash]:
    crashes = enumerate(run.result.crashes)
    return [ShownCrash(crash, crash_place(position), bug_opened_for(run, crash)) for position, crash in crashes]
