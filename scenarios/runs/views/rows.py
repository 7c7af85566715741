"""A check's rows as the review shows them: before the fix, expected, and this build."""

from dataclasses import replace
from typing import NamedTuple
from urllib.parse import urlencode

from django.urls import reverse

from scenarios.formatters.diff import Span, mark_words
from scenarios.runs.models.runs import Run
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
    """A check as a run's page shows it.

    `telling` are the rows that differ, or that the fix changed; `plain` are the rest.
    """

    check: CheckResult
    telling: list[ShownRow]
    plain: list[ShownRow]


def _new_bug_address(row: Row) -> str:
    """Return the address of a new bug's form, filled in from a row.

    It serves a diagnosis, which stores nothing that a scenario could be made of.
    """
    query = {"title": row.note[:150]}
    excerpt = diff_text([row])
    while True:
        query["description"] = f"`-` is expected, and `+` is what a build printed.\n\n```diff\n{excerpt}\n```\n"
        address = f"{reverse('bug-new')}?{urlencode(query)}"
        if len(address) <= _MAX_ADDRESS or not excerpt:
            return address
        excerpt = excerpt[: len(excerpt) * 2 // 3]


def _key(check: CheckResult, row: Row) -> tuple[str, str, str]:
    return check.command, row.worker, row.resource or row.expected


def _unmarked(text: str) -> list[Span]:
    if not text:
        return []
    return [Span(text)]


def _shown(row: Row, before_text: str, new_bug: str) -> ShownRow:
    before, expected, observed = _unmarked(before_text), _unmarked(row.expected), _unmarked(row.observed)
    if before_text and row.expected and before_text != row.expected:
        before, expected = mark_words(before_text, row.expected)
    if row.state is not State.AGREES and row.expected and row.observed:
        expected, observed = mark_words(row.expected, row.observed)
    return ShownRow(row, before, expected, observed, new_bug)


def _removed_lines(check: CheckResult, before: Result) -> list[ShownRow]:
    """What the failing build printed that should not be there at all, and no longer is."""
    removed = []
    for old_check in before.checks:
        if old_check.command != check.command:
            continue
        for row in old_check.mismatches:
            if row.observed and not row.expected:
                gone = replace(row, state=State.AGREES, observed="", counts=False)
                removed.append(ShownRow(gone, [Span(row.observed, True)], [], [], ""))
    return removed


def _rows_by_key(result: Result) -> dict[tuple[str, str, str], Row]:
    rows = {}
    for check in result.checks:
        for row in check.rows:
            rows[_key(check, row)] = row
    return rows


def _before_the_fix(row: Row, old: Row | None) -> tuple[str, bool]:
    """How the line was printed, and whether the fix changed it. `old` is the same row of a failing build."""
    if row.before:
        return row.before, row.before != row.expected
    if old:
        return old.observed, old.state is not State.AGREES
    return "", False


def _new_bug_link(row: Row, run: Run | None, place: str) -> str:
    if row.state is not State.NEW:
        return ""
    if run is None:
        return _new_bug_address(row)
    return f"{reverse('run-bug', args=[run.pk])}?difference={place}"


def shown_checks(result: Result, run: Run | None = None, before: Result | None = None) -> list[ShownCheck]:
    """Lay out a run's checks for its page.

    Where no quirk says how a line was printed before the fix, what a failing build printed `before` does.
    """
    earlier = {}
    if before:
        earlier = _rows_by_key(before)
    checks = []
    for place, check in enumerate(result.checks):
        if check.step or check.match == health.KIND:
            continue  # These stand in the transcript.
        shown = ShownCheck(check, [], [])
        for position, row in enumerate(check.rows):
            before_text, was_fixed = _before_the_fix(row, earlier.get(_key(check, row)))
            shown_row = _shown(row, before_text, _new_bug_link(row, run, f"{place}-{position}"))
            if was_fixed or row.state is not State.AGREES:
                shown.telling.append(shown_row)
            else:
                shown.plain.append(shown_row)
        if before and check.passed:
            shown.telling.extend(_removed_lines(check, before))
        shown.telling.sort(key=lambda each: (not each.row.counts, each.row.state is State.AGREES))
        checks.append(shown)
    return checks
