"""A paste or a transcript, read with a scenario's help: each command's output, and any crash."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from scenarios.cluster import Cluster, Document
from scenarios.formatters.commands import View, find_command
from scenarios.readers.capture.ending import read_ending
from scenarios.readers.capture.parts import LEAVING, Block, Capture, same_command
from scenarios.readers.capture.pipe import is_piped, piped_blocks, prompt_lines
from scenarios.readers.capture.reading import lines_of, read_blocks, read_lines
from scenarios.readers.capture.type_ahead import with_commands_at_their_prompts
from scenarios.readers.crashes import CrashReport, find_crash
from scenarios.readers.redaction import redact
from scenarios.readers.rules import Rules
from scenarios.readers.terminal import shown_paste
from scenarios.readers.transcript import EndingKind, Transcript
from scenarios.text import check_size

REPORT_SHOWN = 60


@dataclass
class Session:
    """`capture` stops where a `crash` is reported; `report` has the lines from there on. A paste has no transcript."""

    capture: Capture
    crash: CrashReport | None = None
    report: Sequence[str] = ()
    transcript: Transcript | None = None
    is_piped: bool = False
    has_exit_line: bool = False


def commands_of(document: Document) -> list[str]:
    """What is typed: the steps, then each command of the checks once. `trace` is our name for the log."""
    checked = []
    for check in document.checks:
        view = find_command(check.command)
        if view is None:
            checked.append(check.command)
        elif check.baseline is not None or view.view is not View.TRACE:
            checked.append(str(view))
    distinct = {same_command(command): command for command in checked}
    return [step.run for step in document.steps] + list(distinct.values())


def without_secrets(text: str, source: str = "", values: Sequence[str] = ()) -> str:
    """Return a paste as it may be stored. A colour can hide a secret's key, so it is sought in what was shown."""
    check_size(len(text), source)
    shown = shown_paste(text)
    redacted = redact(shown, values)
    return redact(text, values) if redacted == shown else redacted


def read_paste(text: str, source: str, document: Document, rules: Rules) -> Session:
    """Read what a terminal showed, or what a program printed into a pipe."""
    typed = commands_of(document)
    lines = lines_of(_with_questions_as_prompts(text, document, rules), source)
    lines = with_commands_at_their_prompts(lines, rules.prompt, typed)
    ending = read_ending(lines, rules.prompt, typed, document.exit_code)
    lines, crash, report = until_crash(lines, rules, ending.crash)
    if rules.ignore:
        _move_prompts_past_logs(lines, typed, rules)
    blocks = _blocks_by_position(lines, document, rules)
    if blocks:
        capture = read_blocks(lines, blocks, source, document.cluster, rules)
    else:
        commands = [*typed, *(check.command for check in document.checks)]
        capture = read_lines(lines, source, document.cluster, commands, rules)
    if ending.output_end is not None and not crash:
        _end_output_at(ending.output_end, capture)
    return Session(capture, crash, report, is_piped=bool(blocks), has_exit_line=ending.has_exit_line)


def _end_output_at(position: int, capture: Capture) -> None:
    """Close the output that the shell's own lines follow. No prompt comes after a command that ends the program."""
    block = next(each for each in reversed(capture.blocks) if each.start <= position + 1)
    block.end, block.whole = max(block.start, min(block.end, position)), True


def crash_in(lines: Sequence[str], rules: Rules) -> CrashReport | None:
    """The first report in a paste. It starts on a prompt's line if the program dies there, or reads a pipe."""
    mark = rules.prompt.strip()
    prompts = re.compile(rf"^(?:{re.escape(mark)} ?)+")
    without_prompts = list(lines)
    for position, line in enumerate(lines):
        if line and line.startswith(mark):
            without_prompts[position] = prompts.sub("", line)
    return find_crash(without_prompts)


def until_crash(
    lines: list[str], rules: Rules, bad_ending: CrashReport | None = None
) -> tuple[list[str], CrashReport | None, Sequence[str]]:
    """Return a paste's lines before the first report of a crash, that report, and its lines."""
    crash = crash_in(lines, rules)
    if bad_ending and (crash is None or bad_ending.position < crash.position):
        crash = bad_ending
    if crash is None:
        return lines, None, ()
    report = lines[crash.position : crash.position + REPORT_SHOWN]
    # In a pipe, the report may start on the line of the prompt that took the fatal command.
    prompt = next(prompt_lines(report[:1], rules.prompt), None)
    last = ""
    if prompt:
        last = prompt.prefix + rules.prompt * prompt.prompts
    return [*lines[: crash.position], last], crash, report


def _move_prompts_past_logs(lines: list[str], commands: Sequence[str], rules: Rules) -> None:
    """A log line that comes while the program waits lands after the prompt, and what is typed on the line below."""
    typed = {*map(same_command, commands), *LEAVING}
    for position in range(len(lines) - 1):
        if rules.prompt not in lines[position]:
            continue
        prompt = next(prompt_lines([lines[position]], rules.prompt), None)
        if prompt and prompt.rest and same_command(prompt.rest) not in typed and rules.ignores(prompt.rest):
            lines[position + 1] = lines[position].removesuffix(prompt.rest) + lines[position + 1]
            lines[position] = prompt.rest


def _with_questions_as_prompts(text: str, document: Document, rules: Rules) -> str:
    """A step's own prompt, such as `(y or n) `, ends an output as the usual one does."""
    for question in {step.prompt.strip() for step in document.steps} - {"", rules.prompt.strip()}:
        text = re.sub(rf"\n?{re.escape(question)} ?", lambda _: f"\n{rules.prompt.strip()} ", text)
    return text


def _blocks_by_position(lines: list[str], document: Document, rules: Rules) -> list[Block] | None:
    """For a capture from a pipe. A view's lines say what they are, so only steps and baselines need this."""
    texts = [check.baseline for check in document.checks if check.baseline is not None]
    if not (texts or document.steps):
        return None
    for step in document.steps:
        texts += [step.expect or "", *step.contains, *step.lacks]
    commands = commands_of(document)
    prompts = list(prompt_lines(lines, rules.prompt))
    if not is_piped(prompts, commands, [text.strip().partition("\n")[0] for text in texts]):
        return None
    return piped_blocks(lines, prompts, commands)


def read_transcript(transcript: Transcript, cluster: Cluster | None, rules: Rules) -> Session:
    """With no `cluster`, only where each output stands is read, and not the values in it."""
    lines = [*transcript.lines(), ""]
    crash = find_crash(lines, from_shell=False)
    report = []
    end = len(lines) - 1
    if crash:
        report = lines[crash.position : crash.position + REPORT_SHOWN]
        end = crash.position

    blocks = []
    start = 0
    for exchange in transcript.exchanges:
        if start > end:
            break
        command = ""
        if exchange is not transcript.farewell:
            command = same_command(exchange.command)
        block = Block(command, start, start + len(exchange.lines), view=find_command(command), prompt=exchange.prompt)
        block.whole = bool(exchange.prompt) or transcript.ending.kind is EndingKind.EXITED
        if crash and block.end > end:
            block.end, block.whole = end, False
        blocks.append(block)
        start += len(exchange.lines) + 1

    lines = lines[:end]
    # What the program was printing when it was stopped may lack its end. Any other last line has one.
    last = blocks[-1]
    if last.whole or last.end <= last.start:
        lines.append("")
    capture = read_blocks(lines, blocks, "", cluster, rules)
    return Session(capture, crash, report, transcript)
