"""A paste or a transcript, read with a scenario's help: each command's output, and any crash."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from scenarios.cluster import Cluster, Document, Match, Units
from scenarios.formatters.commands import View, find_command
from scenarios.readers.capture.end import LastLine
from scenarios.readers.capture.parts import LEAVING, Block, Capture, same_command
from scenarios.readers.capture.pipe import is_piped, piped_blocks, prompt_lines
from scenarios.readers.capture.reading import lines_of, read_blocks, read_lines
from scenarios.readers.crashes import CrashReport, find_crash
from scenarios.readers.rules import Rules
from scenarios.readers.transcript import EndingKind, Transcript

REPORT_SHOWN = 60


@dataclass
class Session:
    """`capture` stops where a `crash` is reported; `report` has the lines from there on. A paste has no transcript."""

    capture: Capture
    crash: CrashReport | None = None
    report: Sequence[str] = ()
    transcript: Transcript | None = None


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


def read_paste(text: str, source: str, document: Document, rules: Rules) -> Session:
    """`text` is what the terminal showed."""
    lines, crash, report = until_crash(lines_of(_with_questions_as_prompts(text, document, rules), source), rules)
    if rules.ignore:
        _move_prompts_past_logs(lines, commands_of(document), rules)
    last_line = _last_line(document)
    blocks = _blocks_by_position(lines, document, rules)
    if blocks:
        capture = read_blocks(lines, blocks, source, document.cluster, rules, last_line)
    else:
        commands = [*commands_of(document), *(check.command for check in document.checks)]
        capture = read_lines(lines, source, document.cluster, commands, rules, last_line)
    return Session(capture, crash, report)


def crash_in(lines: Sequence[str], rules: Rules) -> CrashReport | None:
    """The first report in a paste. It starts on a prompt's line if the program dies there, or reads a pipe."""
    mark = rules.prompt.strip()
    prompts = re.compile(rf"^(?:{re.escape(mark)} ?)+")
    without_prompts = list(lines)
    for position, line in enumerate(lines):
        if line and line.startswith(mark):
            without_prompts[position] = prompts.sub("", line)
    return find_crash(without_prompts)


def until_crash(lines: list[str], rules: Rules) -> tuple[list[str], CrashReport | None, Sequence[str]]:
    """A paste's lines before the first report of a crash, that report, and its lines."""
    crash = crash_in(lines, rules)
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


def _last_line(document: Document) -> LastLine:
    views: list[tuple[Match, Units]] = [(each.match, each.units) for each in document.checks if each.baseline is None]
    views += [(step.match, step.units) for step in document.steps if step.match]
    modes = frozenset(units for _, units in views)
    return LastLine(document.cluster, modes, any(match is Match.VALUES for match, _ in views))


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
    capture = read_blocks(lines, blocks, "", cluster, rules, LastLine(cluster or Cluster()))
    return Session(capture, crash, report, transcript)
