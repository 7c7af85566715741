"""Whether the program crashed, hung or ended wrongly, and which bugs answer for it."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from scenarios.cluster import Document
from scenarios.readers.capture.parts import LEAVING, Block
from scenarios.readers.capture.reading import MAX_LINES
from scenarios.readers.crashes import CrashReport
from scenarios.readers.session import Session, commands_of
from scenarios.readers.transcript import EndingKind, Transcript
from scenarios.text import MAX_FILE_BYTES, MEGABYTE, quoted
from scenarios.verification.alignment import Alignment
from scenarios.verification.claims import Claim, bugs_meant, bugs_named_by
from scenarios.verification.results import CheckResult, Crash, CrashFrame, Verdict
from scenarios.verification.scorecard import CUT_SHORT, clip

KIND = "health"
SUBJECT = "the program's health"

# The bugs that each known signature names.
KnownCrashes = Mapping[str, Sequence[str]]


class Trouble(NamedTuple):
    """`block` is the output during which it happened."""

    crash: Crash
    block: Block


def crash_of(report: CrashReport, lines: Sequence[str], known: KnownCrashes) -> Crash:
    bugs = []
    if report.signature:
        bugs = list(known.get(report.signature, ()))
    return Crash(
        kind=clip(report.kind),
        message=clip(report.message),
        signature=clip(report.signature),
        frames=[CrashFrame(function=clip(each.function), place=clip(each.place)) for each in report.frames],
        report=[clip(line) for line in lines],
        line=report.position + 1,
        bugs=bugs,
    )


def find_trouble(document: Document, session: Session, alignment: Alignment, known: KnownCrashes) -> Trouble | None:
    capture = session.capture
    if session.crash:
        # A shell's word alone does not say which program died.
        is_only_a_notice = session.crash.kind.startswith("SIG") and not any(line.strip() for line in capture.lines)
        if is_only_a_notice and not session.crash.frames:
            return None
        crash = crash_of(session.crash, session.report, known)
        if crash.signature in document.crashes:
            crash.bugs = list(dict.fromkeys([*document.bugs, *crash.bugs]))
    elif session.transcript:
        ending = _bad_ending(document, session.transcript)
        if not ending:
            return None
        crash = ending
    else:
        return None
    _locate(crash, capture.blocks, alignment)
    return Trouble(crash, capture.blocks[-1])


def _bad_ending(document: Document, transcript: Transcript) -> Crash | None:
    kind, detail = transcript.ending.kind, transcript.ending.detail
    if kind is EndingKind.SIGNALLED:
        return Crash(kind=clip(detail), message=clip(f"it was killed by {detail}"))
    if kind is EndingKind.FLOODED:
        limit = f"{MAX_FILE_BYTES // MEGABYTE} MB or {MAX_LINES:,} lines"
        return Crash(kind="flood", message=f"it printed more than the limit of {limit}, and was stopped")
    if kind is EndingKind.TIMED_OUT:
        return Crash(kind="time-out", message=clip(_time_out(transcript)))
    if transcript.farewell is None and len(transcript.typed) < len(commands_of(document)):
        return Crash(kind="early exit", message=clip(f"it exited with code {detail} before the last step"))
    if detail != str(document.exit_code):
        return Crash(kind="exit code", message=clip(f"it exited with code {detail}, not {document.exit_code}"))
    return None


def _time_out(transcript: Transcript) -> str:
    seconds = transcript.ending.detail
    if transcript.farewell:
        return f"it timed out: it was still running {seconds} s after it was asked to quit"
    message = f"it timed out: no prompt came within {seconds} s"
    lines = transcript.exchanges[-1].lines
    if lines and lines[-1].strip():
        message += f"; if it was waiting at {quoted(lines[-1][-60:])}, name that as the prompt"
    return message


def _locate(crash: Crash, blocks: Sequence[Block], alignment: Alignment) -> None:
    last = blocks[-1]
    numbers = [number for number, block in enumerate(alignment.blocks, 1) if block.start == last.start]
    if not last.sure:
        crash.where = "at a step that the capture does not show"
    elif numbers and last.command:
        crash.step, crash.command = numbers[0], clip(last.command)
        crash.where = f"at step {crash.step}, {quoted(last.command)}"
    elif len(blocks) == 1:
        crash.where = "before its first prompt"
    elif last.command in ("", *LEAVING):
        crash.where = "after the last step"
    else:
        crash.command = clip(last.command)
        crash.where = f"at {quoted(last.command)}"


def result_of(trouble: Trouble, document: Document, claims: Sequence[Claim]) -> CheckResult:
    """One new crash must not regress every bug, so it fails only those that it can be laid to."""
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
    """For a crash test in which nothing went wrong."""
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
