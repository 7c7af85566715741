"""A run's steps as the review and the Steps tab show them."""

from collections.abc import Mapping
from typing import NamedTuple

from scenarios.cluster import Definition
from scenarios.formatters.diff import Span, mark_words
from scenarios.verification.looks import Look, looks_of
from scenarios.verification.results import CheckResult, NoVerdict, Result, Row, StepResult, Verdict

_NEEDS_A_LOOK = (Verdict.FAILED, NoVerdict.CRASHED)


class Difference(NamedTuple):
    """`place` finds it again among the result's checks and their rows."""

    row: Row
    expected: list[Span]
    observed: list[Span]
    place: str


class ShownLine(NamedTuple):
    text: str
    is_wrong: bool


class ShownStep(NamedTuple):
    step: StepResult
    checks: list[CheckResult]
    differences: list[Difference]
    lines: list[ShownLine]
    looks: list[Look]

    @property
    def is_open(self) -> bool:
        is_the_obstacle = any(check.match == "set-up" for check in self.checks)
        return self.step.status in _NEEDS_A_LOOK or is_the_obstacle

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
        """For the folded step."""
        if not self.has_run or self.step.status is NoVerdict.CRASHED:
            return ""
        if self.checks:
            return "; ".join(check.summary for check in self.checks)
        return " · ".join(line.text.strip() for line in self.lines[:3]) or "printed nothing"

    @property
    def unlisted(self) -> int:
        if self.step.is_check:
            return 0
        return sum(check.unlisted for check in self.checks)


def _all_marked(text: str) -> list[Span]:
    if not text:
        return []
    return [Span(text, True)]


def _difference(row: Row, place: str) -> Difference:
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
    return [_difference(row, f"{place}-{position}") for position, row in enumerate(check.rows) if row.state != "agrees"]


def shown_steps(result: Result, definitions: Mapping[str, Definition] | None = None) -> list[ShownStep]:
    """Without `definitions`, there are no tables. A check's differences are left to its own card."""
    looks = {}
    if definitions is not None:
        looks = looks_of(result.steps, definitions)
    places = {id(check): place for place, check in enumerate(result.checks)}
    shown = []
    for step in result.steps:
        checks = result.checks_of(step)
        differences = []
        wrong_lines: set[int | None] = set()
        for check in checks:
            wrong_lines.update(row.line for row in check.rows if row.counts)
            if not step.is_check:
                differences += _differences(check, places[id(check)])
        lines = [ShownLine(text, number in wrong_lines) for number, text in step.lines]
        shown.append(ShownStep(step, checks, differences, lines, looks.get(step.number, [])))
    return shown
