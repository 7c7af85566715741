"""A check's rows as the review shows them: before the fix, expected, and this build."""

from typing import NamedTuple
from urllib.parse import urlencode

from django.urls import reverse

from scenarios.formatters.diff import Span, mark_words
from scenarios.models.runs import Run
from scenarios.verification.kinds import health
from scenarios.verification.report import diff_text
from scenarios.verification.results import CheckResult, Result, Row, State

_MAX_ADDRESS = 3500  # Servers refuse a request line of more than about 4 KB.


class ShownRow(NamedTuple):
    row: Row
    before: list[Span]
    expected: list[Span]
    observed: list[Span]
    new_bug: str


class ShownCheck(NamedTuple):
    """`telling` are the rows that differ, or that the fix changed; `plain` are the rest."""

    check: CheckResult
    telling: list[ShownRow]
    plain: list[ShownRow]


def _new_bug_address(row: Row) -> str:
    """For a diagnosis, which stores nothing that a scenario could be made of."""
    query = {"title": row.note[:150]}
    evidence = diff_text([row])
    while True:
        query["description"] = f"`-` is expected, and `+` is what a build printed.\n\n```diff\n{evidence}\n```\n"
        address = f"{reverse('bug-new')}?{urlencode(query)}"
        if len(address) <= _MAX_ADDRESS or not evidence:
            return address
        evidence = evidence[: len(evidence) * 2 // 3]


def _key(check: CheckResult, row: Row) -> tuple[str, str, str]:
    return check.command, row.worker, row.resource or row.expected


def _shown(row: Row, before: str, new_bug: str) -> ShownRow:
    sides = [[Span(text)] if text else [] for text in (before, row.expected, row.observed)]
    if before and row.expected and before != row.expected:
        sides[:2] = mark_words(before, row.expected)
    if row.state is not State.AGREES and row.expected and row.observed:
        sides[1:] = mark_words(row.expected, row.observed)
    return ShownRow(row, sides[0], sides[1], sides[2], new_bug)


def _removed_lines(check: CheckResult, before: Result) -> list[ShownRow]:
    """What the failing build printed that should not be there at all, and no longer is."""
    old = (row for each in before.checks if each.command == check.command for row in each.mismatches)
    gone = {"state": State.AGREES, "observed": "", "counts": False}
    return [
        ShownRow(row.model_copy(update=gone), [Span(row.observed, True)], [], [], "")
        for row in old
        if row.observed and not row.expected
    ]


def shown_checks(result: Result, run: Run | None = None, before: Result | None = None) -> list[ShownCheck]:
    """Where no quirk says how a line was printed before the fix, what a failing build printed `before` does."""
    earlier = {_key(check, row): row for check in (before.checks if before else ()) for row in check.rows}
    checks = []
    for place, check in enumerate(result.checks):
        if check.step or check.match == health.KIND:
            continue  # These stand in the transcript.
        shown = ShownCheck(check, [], [])
        for position, row in enumerate(check.rows):
            old = earlier.get(_key(check, row))
            text = row.before or (old.observed if old else "")
            fixed = row.before != row.expected if row.before else bool(old and old.state is not State.AGREES)
            new_bug = ""
            if row.state is State.NEW and run:
                new_bug = f"{reverse('run-bug', args=[run.pk])}?difference={place}-{position}"
            elif row.state is State.NEW:
                new_bug = _new_bug_address(row)
            (shown.telling if fixed or row.state is not State.AGREES else shown.plain).append(
                _shown(row, text, new_bug)
            )
        if before and check.passed:
            shown.telling.extend(_removed_lines(check, before))
        shown.telling.sort(key=lambda each: (not each.row.counts, each.row.state is State.AGREES))
        checks.append(shown)
    return checks
