"""The transcript that a result carries: each step, how it fared, and the start of what it printed."""

from collections.abc import Sequence

from scenarios.cluster import Document
from scenarios.readers.capture.parts import Block, Capture, same_command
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
    """The commands of checks count as steps where a program was run, since each was typed just once."""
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
        if number > len(document.steps):
            result = StepResult(number=number, command=same_command(command), is_check=True)
            own = [check for check in checks if not check.step and check.command == result.command]
        else:
            result = StepResult(number=number, command=clip(command), is_check=False)
            own = []
            if number in by_step:
                own.append(by_step[number])
        if number <= len(blocks):
            result.status = _status(blocks[number - 1], own, trouble)
            _add_lines(result, blocks[number - 1], session.capture, room)
        elif trouble:
            result.status = NoVerdict.NOT_REACHED
        else:
            result.status = NoVerdict.ABSENT
        results.append(result)
    return results


def _status(block: Block, checks: Sequence[CheckResult], trouble: Trouble | None) -> Verdict | NoVerdict:
    if trouble and trouble.block.start == block.start:
        return NoVerdict.CRASHED
    if not checks:
        return NoVerdict.NOT_JUDGED
    return worst(check.verdict for check in checks)


def _add_lines(result: StepResult, block: Block, capture: Capture, room: int) -> None:
    lines = capture.printed(block)
    while lines and not lines[-1][1]:
        lines.pop()
    result.lines = [(number, clip(line)) for number, line in lines[:room]]
    result.may_be_cut = not block.whole
    result.more_lines = max(len(lines) - room, 0)
    if block.program:
        result.program = block.program
    if block.exit_code is not None:
        result.exit_code = clip(block.exit_code)
        result.stderr = [(number, clip(line)) for number, line in capture.stderr(block)[:room]]
    if logs := capture.logged(block):
        result.logs, result.log_count = [(number, clip(line)) for number, line in logs[:room]], len(logs)
