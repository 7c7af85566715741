"""Whether each program of a transcript ended as it should."""

from scenarios.cluster import Document
from scenarios.readers.capture.ending import notice_among
from scenarios.readers.capture.reading import MAX_LINES
from scenarios.readers.crashes import find_crash
from scenarios.readers.rules import Rules
from scenarios.readers.session import commands_of
from scenarios.readers.transcript import CLEAN_EXIT, Channel, Ending, EndingKind, ProgramEnd, Transcript
from scenarios.text import MAX_FILE_BYTES, MEGABYTE, quoted
from scenarios.verification.results import SERVICE, Crash
from scenarios.verification.scorecard import clip

_LAST_LINES = 20
# 143 is how a shell script passes on a death by SIGTERM.
_STOPPED_AS_ASKED = (CLEAN_EXIT, Ending(EndingKind.SIGNALLED, "SIGTERM"), Ending(EndingKind.EXITED, "143"))


def bad_ending(document: Document, transcript: Transcript, rules: Rules) -> Crash | None:
    """Return the first ending that is wrong. What died unasked comes first, since it may have taken the rest along."""
    endings = [
        *(_with_its_log(_of_another(end), end, transcript) for end in transcript.others if not end.was_asked),
        *(_of_a_command(each.program, each.ending) for each in transcript.typed if each.ending),
        _of_the_repl(document, transcript),
        *(_with_its_log(_of_another(end), end, transcript) for end in transcript.others if end.was_asked),
        *(_stopped("a child process", ending, "") for ending in transcript.orphans),
    ]
    return next(filter(None, endings), None) or _behind_a_script(document, transcript, rules)


def _behind_a_script(document: Document, transcript: Transcript, rules: Rules) -> Crash | None:
    """Find the shell's notice of a crash in a program's last words. A start script may exit with 0 all the same."""
    for step, exchange in zip(document.steps, transcript.typed, strict=False):
        # A step that says how its command fails, as when it runs a job that crashes, judges these lines itself.
        is_judged = step.stderr is not None or step.exit_code
        if not is_judged and (notice := find_crash(exchange.stderr)):
            return _crash(notice.kind, f"{quoted(step.run)} printed {quoted(notice.message)}")
    if farewell := transcript.farewell:
        notice = notice_among(line for line in farewell.lines if not rules.ignores(line))
        if notice := notice or find_crash(farewell.aside_lines(Channel.LOG)):
            return _crash(notice.kind, f"a program printed {quoted(notice.message)} as it ended")
    return None


def _crash(kind: str, message: str) -> Crash:
    return Crash(kind=clip(kind), message=clip(message))


def _stopped(subject: str, ending: Ending, time_out: str) -> Crash | None:
    """Describe any ending but an exit as a crash. `time_out` says what did not happen in time."""
    if ending.kind is EndingKind.EXITED:
        return None
    if ending.kind is EndingKind.SIGNALLED:
        return _crash(ending.detail, f"{subject} was killed by {ending.detail}")
    if ending.kind is EndingKind.FLOODED:
        limit = f"{MAX_FILE_BYTES // MEGABYTE} MB or {MAX_LINES:,} lines"
        return _crash("flood", f"{subject} printed more than the limit of {limit}, and was stopped")
    if ending.kind is EndingKind.NOT_READY:
        time_out = f"no line matched its `ready` within {ending.detail} s"
    return _crash("time-out", f"{subject} timed out: {time_out}")


def _of_a_command(program: str, ending: Ending) -> Crash | None:
    """Judge all but the exit code, which is the step's to judge."""
    return _stopped(program or "it", ending, f"it was still running after {ending.detail} s")


def _of_another(end: ProgramEnd) -> Crash | None:
    """Judge a service or a further REPL."""
    ending = end.ending
    if ending in _STOPPED_AS_ASKED and (end.was_asked if end.is_service else ending == CLEAN_EXIT):
        return None
    subject = SERVICE + end.program if end.is_service else end.program or "the default program"
    if not end.was_asked:
        stopped = _stopped(subject, ending, f"no prompt came within {ending.detail} s")
        return stopped or _crash("early exit", f"{subject} exited with code {ending.detail} before it was asked to")
    stopped = _stopped(subject, ending, f"it was still running {ending.detail} s after it was asked to end")
    return stopped or _crash("exit code", f"{subject} exited with code {ending.detail}, not 0")


def _with_its_log(crash: Crash | None, end: ProgramEnd, transcript: Transcript) -> Crash | None:
    """Add a service's last lines, which usually say why it ended."""
    if crash and end.is_service:
        asides = (aside for exchange in transcript.exchanges for aside in exchange.asides)
        log = [line for aside in asides if aside[:2] == (Channel.LOG, end.program) for line in aside.lines]
        crash.report = [clip(line) for line in log[-_LAST_LINES:]]
    return crash


def _of_the_repl(document: Document, transcript: Transcript) -> Crash | None:
    ending, last = transcript.ending, transcript.exchanges[-1]
    if ending.kind is not EndingKind.EXITED:
        return _stopped("it", ending, _time_out(transcript))
    if transcript.farewell is None and last.ending is None and len(transcript.typed) < len(commands_of(document)):
        return _crash("early exit", f"it exited with code {ending.detail} before the last step")
    if ending.detail != str(document.exit_code):
        return _crash("exit code", f"it exited with code {ending.detail}, not {document.exit_code}")
    return None


def _time_out(transcript: Transcript) -> str:
    seconds = transcript.ending.detail
    if transcript.farewell:
        return f"it was still running {seconds} s after it was asked to quit"
    message = f"no prompt came within {seconds} s"
    lines = transcript.exchanges[-1].lines
    if lines and lines[-1].strip():
        message += f"; if it was waiting at {quoted(lines[-1][-60:])}, name that as the prompt"
    return message
