"""The transcript that a result carries: each step, how it fared, and the start of what it printed."""

from collections.abc import Sequence
from typing import Any

from scenarios.cluster import Document
from scenarios.readers.capture.parts import Block, Capture, Numbered, same_command
from scenarios.readers.session import Session, commands_of
from scenarios.verification.alignment import Alignment
from scenarios.verification.kinds.health import Trouble
from scenarios.verification.results import CheckResult, NoVerdict, StepResult, Verdict, worst
from scenarios.verification.scorecard import clip

_LINES_A_STEP = 200
_LINES_A_RUN = 10_000
_LEAST_LINES = 5


def step_results(
    document: Document, session: Session, alignment: Alignment, checks: Sequence[CheckResult], trouble: Trouble | None
) -> list[StepResult]:
    """Return the result of each step.

    The commands of checks count as steps where a program was run, since each was typed just once.
    """
    commands, blocks = [step.run for step in document.steps], list(alignment.blocks)
    if session.transcript and not alignment.gap:
        by_command = {block.command: block for block in reversed(alignment.rest)}
        for command in commands_of(document)[len(commands) :]:
            if same_command(command) in by_command and len(blocks) == len(commands):
                blocks.append(by_command[same_command(command)])
            commands.append(command)

    by_step = {check.step: check for check in checks if check.step}
    room = max(min(_LINES_A_STEP, _LINES_A_RUN // max(len(commands), 1)), _LEAST_LINES)
    results = []
    for number, command in enumerate(commands, 1):
        is_check = number > len(document.steps)
        if is_check:
            command = same_command(command)
            own = [check for check in checks if not check.step and check.command == command]
        else:
            own = [by_step[number]] if number in by_step else []
        shown: dict[str, Any] = {"status": NoVerdict.NOT_REACHED if trouble else NoVerdict.ABSENT}
        if number <= len(blocks):
            shown = _lines_of(blocks[number - 1], session.capture, room)
            shown["status"] = _status(blocks[number - 1], own, trouble)
        results.append(StepResult(number=number, command=clip(command), is_check=is_check, **shown))
    return results


def _status(block: Block, checks: Sequence[CheckResult], trouble: Trouble | None) -> Verdict | NoVerdict:
    if trouble and trouble.block.start == block.start:
        return NoVerdict.CRASHED
    if not checks:
        return NoVerdict.NOT_JUDGED
    return worst(check.verdict for check in checks)


def _lines_of(block: Block, capture: Capture, room: int) -> dict[str, Any]:
    """Return the fields of a step's result that show its output."""

    def first(lines: Numbered) -> Numbered:
        return [(number, clip(line)) for number, line in lines[:room]]

    lines = capture.printed(block)
    while lines and not lines[-1][1]:
        lines.pop()
    shown = {"lines": first(lines), "may_be_cut": not block.whole, "more_lines": max(len(lines) - room, 0)}
    if block.program:
        shown["program"] = block.program
    if block.exit_code is not None:
        shown |= {"exit_code": clip(block.exit_code), "stderr": first(capture.stderr(block))}
    if logs := capture.logged(block):
        shown |= {"logs": first(logs), "log_count": len(logs)}
    return shown
