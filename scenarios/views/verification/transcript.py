"""A run's steps as the review and the Steps tab show them."""

from collections.abc import Mapping
from typing import NamedTuple

from scenarios.cluster import Definition
from scenarios.formatters.diff import Span, mark_words
from scenarios.verification.looks import Look, looks_of
from scenarios.verification.results import CheckResult, Result, Row, Status, StepResult

_NEEDS_A_LOOK = (Status.FAILED, Status.CRASHED)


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
        return self.step.status not in (Status.NOT_REACHED, Status.ABSENT)

    @property
    def can_be_accepted(self) -> bool:
        """Whether accepting its output would change what the step expects."""
        is_expected = self.step.status is Status.PASSED and any("expect" in check.match for check in self.checks)
        return self.has_run and self.step.status is not Status.CRASHED and not is_expected

    @property
    def gist(self) -> str:
        """For the folded step."""
        if not self.has_run or self.step.status is Status.CRASHED:
            return ""
        if self.checks:
            return "; ".join(check.summary for check in self.checks)
        return " · ".join(line.text.strip() for line in self.lines[:3]) or "printed nothing"

    @property
    def unlisted(self) -> int:
        return 0 if self.step.is_check else sum(check.unlisted for check in self.checks)


def _difference(row: Row, place: str) -> Difference:
    expected, observed = [Span(row.expected, True)], [Span(row.observed, True)]
    if row.sought and row.sought in row.observed:
        head, found, tail = row.observed.partition(row.sought)
        observed = [Span(head), Span(found, True), Span(tail)]
    elif row.expected and row.observed:
        expected, observed = mark_words(row.expected.strip("\n"), row.observed.strip() if row.rule else row.observed)
    return Difference(row, expected if row.expected else [], observed if row.observed else [], place)


def shown_steps(result: Result, definitions: Mapping[str, Definition] | None = None) -> list[ShownStep]:
    """Without `definitions`, there are no tables. A check's differences are left to its own card."""
    looks = {} if definitions is None else looks_of(result.steps, definitions)
    places = {id(check): place for place, check in enumerate(result.checks)}
    shown = []
    for step in result.steps:
        checks = result.checks_of(step)
        differences = []
        for check in [] if step.is_check else checks:
            for position, row in enumerate(check.rows):
                if row.state != "agrees":
                    differences.append(_difference(row, f"{places[id(check)]}-{position}"))
        wrong = {row.line for check in checks for row in check.rows if row.counts}
        lines = [ShownLine(text, number in wrong) for number, text in step.lines]
        shown.append(ShownStep(step, checks, differences, lines, looks.get(step.number, [])))
    return shown
