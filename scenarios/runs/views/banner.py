"""What a run's review says at its top."""

from typing import NamedTuple

from django.utils.text import capfirst

from scenarios.runs.models.runs import Run
from scenarios.verification.completeness import END_NOT_SEEN
from scenarios.verification.results import Result, Verdict

_LOOKS = {Verdict.PASSED: ("ok", "check"), Verdict.FAILED: ("bad", "cross"), Verdict.NOT_VERIFIED: ("warn", "alert")}


class Banner(NamedTuple):
    tone: str
    icon: str
    heading: str
    text: str


def banner_of(run: Run) -> Banner:
    result = run.result
    tone, icon = _LOOKS[result.verdict]
    heading, text = result.verdict.value.capitalize(), _text(result)
    if result.verdict is Verdict.PASSED and result.known_open:
        tone, icon, heading = "warn", "clock", "Known open"
    if run.expect_fail and result.shows_a_failure:
        heading += "; the bug shows as expected"
        text += " This is an old build. It regresses nothing, and stands as the “before”."
    elif run.expect_fail:
        heading += "; but it was expected to fail"
        text += " This is an old build, and it regresses nothing."
    if result.bugs_present:
        text += f" It shows {', '.join(result.bugs_present)}."
    return Banner(tone, icon, heading, text)


def _text(result: Result) -> str:
    if not result.checks:
        return "The scenario has no steps or checks, so nothing can pass. Add one."
    if result.verdict is Verdict.PASSED and result.known_open:
        return "What is known open does not pass yet, which spoils no run."
    if result.crash:
        return f"The program failed {result.summary if result.verdict is Verdict.FAILED else result.crash.summary}."
    if result.steps or result.crash_test or result.verdict is Verdict.NOT_VERIFIED:
        starts_with_a_command = any(result.summary.startswith(f"{check.command}: ") for check in result.checks)
        return f"{result.summary if starts_with_a_command else capfirst(result.summary)}."
    if result.verdict is Verdict.PASSED:
        unseen = f" {capfirst(END_NOT_SEEN)}." if result.summary.endswith(END_NOT_SEEN) else ""
        return f"Every check passes.{unseen}"
    return "This build does not print what it should."
