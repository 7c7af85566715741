"""Whether the program crashed, hung or ended wrongly, and which bugs answer for it."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from scenarios.cluster import Document
from scenarios.readers.capture.parts import LEAVING, Block
from scenarios.readers.reports import QuotedReport
from scenarios.readers.session import Session
from scenarios.text import quoted
from scenarios.verification.alignment import Alignment
from scenarios.verification.claims import Claim, bugs_meant, bugs_named_by
from scenarios.verification.endings import bad_ending
from scenarios.verification.results import CheckResult, Crash, CrashFrame, Verdict
from scenarios.verification.scorecard import CUT_SHORT, clip

KIND = "health"
SUBJECT = "the program's health"

# The bugs that each known signature names.
KnownCrashes = Mapping[str, Sequence[str]]


class Trouble(NamedTuple):
    """The crashes of a run. `block` is the output during which the first `crash` happened."""

    crash: Crash
    block: Block
    others: Sequence[Crash] = ()


def crash_of(quoted_report: QuotedReport, known: KnownCrashes, skip_frames: tuple[str, ...] = ()) -> Crash:
    """Make a crash of a report. A signature that was stored while fewer frames were skipped still names its bugs."""
    report, lines = quoted_report
    signatures = report.signatures(skip_frames)
    return Crash(
        kind=clip(report.kind),
        message=clip(report.message),
        signature=clip(signatures[0]),
        frames=[CrashFrame(function=clip(each.function), place=clip(each.place)) for each in report.frames],
        report=[clip(line) for line in lines],
        line=report.position + 1,
        bugs=next((list(known[signature]) for signature in signatures if signature and known.get(signature)), []),
    )


def find_trouble(document: Document, session: Session, alignment: Alignment, known: KnownCrashes) -> Trouble | None:
    """Return how the programs went wrong. How one ended after its checking tool gave up says nothing of it."""
    capture, reports, transcript = session.capture, session.reports, session.transcript
    if reports.crashes:
        first = reports.crashes[0].report
        # A shell's word alone does not say which program died.
        is_only_a_notice = first.kind.startswith("SIG") and not (first.frames or session.has_exit_line)
        if is_only_a_notice and not any(line.strip() for line in capture.lines):
            return None
        own = {each: list(dict.fromkeys([*document.bugs, *known.get(each, ())])) for each in document.crashes}
        crash, *others = (crash_of(each, {**known, **own}, capture.rules.skip_frames) for each in reports.crashes)
    elif transcript and not reports.tool_failure and (ending := bad_ending(document, transcript, capture.rules)):
        crash, others = ending, []
    else:
        return None
    _locate(crash, capture.blocks, alignment)
    return Trouble(crash, capture.blocks[-1], others)


def _locate(crash: Crash, blocks: Sequence[Block], alignment: Alignment) -> None:
    last = blocks[-1]
    numbers = [number for number, block in enumerate(alignment.blocks, 1) if block.start == last.start]
    if not last.sure:
        crash.where = "at a step that the capture does not show"
    elif numbers and last.command:
        crash.step, crash.command = numbers[0], clip(last.command)
        crash.where = f"at step {crash.step}, {quoted(last.command)}"
    elif len(blocks) == 1:
        crash.where = "before the first step" if last.prompt or last.service_logs else "before its first prompt"
    elif last.command in ("", *LEAVING):
        crash.where = "after the last step"
    else:
        crash.command = clip(last.command)
        crash.where = f"at {quoted(last.command)}"


def result_of(trouble: Trouble, document: Document, claims: Sequence[Claim]) -> CheckResult:
    """Turn a run's crashes into a failed check.

    One new crash must not regress every bug, so it fails only those that it can be laid to.
    """
    crash = trouble.crash
    if crash.bugs:
        blamed = [bugs_meant(bug, document.bugs)[0] for bug in crash.bugs]
    elif document.is_crash_test and not any(step.bug for step in document.steps):
        blamed = list(document.bugs)
    elif trouble.block.sure:
        here = [claim for claim in claims if _reads(claim, trouble.block)]
        blamed = bugs_named_by(here)
    else:
        blamed = []
    blamed += [bugs_meant(bug, document.bugs)[0] for other in trouble.others for bug in other.bugs]
    involved = [*document.bugs, *bugs_named_by(claims)]
    bugs = dict.fromkeys(involved, Verdict.NOT_VERIFIED) | dict.fromkeys(blamed, Verdict.FAILED)
    return CheckResult(
        command=SUBJECT,
        match=KIND,
        known_open=document.known_open,
        verdict=Verdict.FAILED,
        summary=crash.summary,
        bugs=bugs,
    )


def _reads(claim: Claim, block: Block) -> bool:
    return any(each.start == block.start for each in claim.blocks)


def crash_test_result(document: Document, session: Session, alignment: Alignment, obstacle: str) -> CheckResult:
    """Return the result for a crash test in which nothing went wrong."""
    last = session.capture.blocks[0]
    if alignment.blocks:
        last = alignment.blocks[-1]
    if obstacle:
        verdict, summary = Verdict.NOT_VERIFIED, obstacle
    elif not (last.whole or last.command in LEAVING):
        verdict, summary = Verdict.NOT_VERIFIED, CUT_SHORT
    else:
        verdict, summary = Verdict.PASSED, "this is a crash test, which expects no output, and nothing crashed"
    return CheckResult(
        command=SUBJECT,
        match=KIND,
        known_open=document.known_open,
        verdict=verdict,
        passed=verdict is Verdict.PASSED,
        summary=summary,
        bugs=dict.fromkeys(document.bugs, verdict),
    )
