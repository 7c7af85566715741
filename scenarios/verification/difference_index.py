"""A short list of what differs in a result, by which a build's review groups runs without reading them."""

import hashlib
from typing import NamedTuple

from scenarios.verification.accepting import can_be_updated
from scenarios.verification.kinds import health
from scenarios.verification.results import CheckResult, Result, Row, Verdict


class Entry(NamedTuple):
    """One crash or failed check, found by its `place` among the result's crashes or checks.

    Entries with one `key` are the same difference, unless it `is_sampled`: the rows that were left out may differ.
    `obstacle` says why it cannot be accepted. Runs store these as JSON lists, so fields are only ever added.
    """

    key: str
    is_crash: bool
    place: int
    step: int | None
    command: str
    is_sampled: bool
    obstacle: str


def short_key(identity: object) -> str:
    return hashlib.sha256(repr(identity).encode()).hexdigest()[:12]


def wrong_rows(check: CheckResult) -> list[Row]:
    return [row for row in check.mismatches if row.counts]


def index_differences(result: Result) -> list[Entry]:
    """List the result's crashes, and then its failed checks."""
    entries = [
        Entry(short_key(crash.identity), True, place, crash.step, "", False, "A crash is never accepted.")
        for place, crash in enumerate(result.crashes)
    ]
    for place, check in enumerate(result.checks):
        if check.verdict is not Verdict.FAILED or check.excused or (result.crash and check.match == health.KIND):
            continue
        rows = wrong_rows(check)
        key = short_key([(row.expected, row.observed, row.rule, row.sought, row.worker) for row in rows])
        is_sampled = bool(check.unlisted) or not rows
        entries.append(Entry(key, False, place, check.step, check.command, is_sampled, _obstacle(result, check, rows)))
    return entries


def _obstacle(result: Result, check: CheckResult, rows: list[Row]) -> str:
    if result.crash:
        return "The program crashed in this run, so none of its output is accepted."
    if result.is_flaky:
        return "It is flaky: it passed when it was played again."
    if check.step is None or not any(can_be_updated(check, row) for row in rows):
        return "Only a step's expected text can be accepted, so change the scenario by hand."
    return ""
