"""A whole result in one sentence, and the reasons that belong to no one step."""

from collections.abc import Iterable

from scenarios.verification.kinds import health
from scenarios.verification.results import CheckResult, Result, Verdict, worst

NOTHING_TO_JUDGE = "the scenario has no steps or checks, so nothing can pass; add one"


def summary_of(result: Result) -> str:
    if not result.checks:
        return NOTHING_TO_JUDGE
    failed = [check for check in result.checks if check.verdict is Verdict.FAILED]
    undecided = [check for check in result.checks if check.verdict is Verdict.NOT_VERIFIED]
    if result.verdict is Verdict.PASSED and failed:
        return f"known open: {_first_trouble(result, failed)}"
    if result.verdict is Verdict.FAILED:
        return _first_trouble(result, [check for check in failed if not check.excused])
    if undecided:
        return _about(undecided[0])
    return _passed(result)


def unverified(reason: str, bugs: Iterable[str]) -> CheckResult:
    """Make the check that keeps a run from passing for a reason that belongs to no one step."""
    verdicts = dict.fromkeys(bugs, Verdict.NOT_VERIFIED)
    return CheckResult(command="the capture", match=health.KIND, summary=reason, bugs=verdicts)


def withhold_pass(result: Result, reason: str) -> None:
    """Make the run, and each bug that it passes, not verified. What has failed stays failed."""
    if Verdict.PASSED not in (result.verdict, *result.bugs.values()):
        return
    result.checks.append(unverified(reason, result.bugs))
    result.bugs = {bug: worst([own, Verdict.NOT_VERIFIED]) for bug, own in result.bugs.items()}
    if result.verdict is Verdict.PASSED:
        result.verdict, result.summary = Verdict.NOT_VERIFIED, reason


def _first_trouble(result: Result, failed: list[CheckResult]) -> str:
    if result.crash:
        more = len(result.other_crashes)
        return result.crash.summary + (f" (and {more} more)" if more else "")
    if not failed:
        return f"it shows {', '.join(result.bugs_present)}"
    if len(failed) > 1:
        return f"{_about(failed[0])} (and {len(failed) - 1} more)"
    return _about(failed[0])


def _about(check: CheckResult) -> str:
    if check.match == health.KIND:
        return check.summary
    return f"{check.label}: {check.summary}"


def _passed(result: Result) -> str:
    if result.crash_test:
        return result.checks[-1].summary
    count = len(result.checks)
    summary = f"all {count:,} expectations hold"
    if count == 1:
        summary = "its one expectation holds"
    if any(check.known_open for check in result.checks):
        summary += "; it has started to pass, so known_open can go"
    return summary
