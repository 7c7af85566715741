"""A paste or a transcript, read with a scenario's help: each command's output, and any crash."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from scenarios.cluster import Cluster, Document
from scenarios.formatters.commands import View, find_command
from scenarios.readers.capture.ending import read_ending
from scenarios.readers.capture.parts import LEAVING, Block, Capture, same_command
from scenarios.readers.capture.pipe import is_piped, piped_blocks, prompt_lines
from scenarios.readers.capture.reading import lines_of, read_blocks, read_lines
from scenarios.readers.capture.type_ahead import with_commands_at_their_prompts
from scenarios.readers.redaction import redact
from scenarios.readers.reports import Reports, reports_in_paste, reports_in_transcript
from scenarios.readers.rules import Rules
from scenarios.readers.terminal import shown_paste
from scenarios.readers.transcript import Channel, Ending, EndingKind, Exchange, Transcript
from scenarios.text import check_size


@dataclass
class Session:
    """A paste or a transcript, ready to be judged.

    `capture` stops at the first of the `reports`. A paste has no transcript.
    """

    capture: Capture
    reports: Reports
    transcript: Transcript | None = None
    is_piped: bool = False
    has_exit_line: bool = False


def commands_of(document: Document) -> list[str]:
    """List what is typed: the steps, then each command of the checks once. `trace` is our name for the log."""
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
    lines = lines_of(with_one_prompt(text, rules, (step.prompt for step in document.steps)), source)
    lines = with_commands_at_their_prompts(lines, rules.prompt, typed)
    ending = read_ending(lines, rules.prompt, typed, document.exit_code)
    reports = reports_in_paste(lines, rules.prompt, ending.crash)
    lines = before_the_reports(lines, reports, rules.prompt)
    if rules.ignore:
        _move_prompts_past_logs(lines, typed, rules)
    blocks = _blocks_by_position(lines, document, rules)
    if blocks:
        capture = read_blocks(lines, blocks, source, document.cluster, rules)
    else:
        commands = [*typed, *(check.command for check in document.checks)]
        capture = read_lines(lines, source, document.cluster, commands, rules)
    if ending.output_end is not None and not reports.first:
        _end_output_at(ending.output_end, capture)
    return Session(capture, reports, is_piped=bool(blocks), has_exit_line=ending.has_exit_line)


def _end_output_at(position: int, capture: Capture) -> None:
    """Close the output that the shell's own lines follow. No prompt comes after a command that ends the program."""
    block = next(each for each in reversed(capture.blocks) if each.start <= position + 1)
    block.end, block.whole = max(block.start, min(block.end, position)), True


def before_the_reports(lines: list[str], reports: Reports, prompt: str) -> list[str]:
    """Return a paste's lines up to its first report."""
    if reports.first is None:
        return lines
    position = reports.first.position
    # In a pipe, the report may start on the line of the prompt that took the fatal command.
    found = next(prompt_lines([lines[position]], prompt), None)
    return [*lines[:position], found.prefix + prompt * found.prompts if found else ""]


def _move_prompts_past_logs(lines: list[str], commands: Sequence[str], rules: Rules) -> None:
    """Join a prompt to its command where a log line came between them.

    A log line that comes while the program waits lands after the prompt, and what is typed on the line below.
    """
    typed = {*map(same_command, commands), *LEAVING}
    for position in range(len(lines) - 1):
        if rules.prompt not in lines[position]:
            continue
        prompt = next(prompt_lines([lines[position]], rules.prompt), None)
        if prompt and prompt.rest and same_command(prompt.rest) not in typed and rules.ignores(prompt.rest):
            lines[position + 1] = lines[position].removesuffix(prompt.rest) + lines[position + 1]
            lines[position] = prompt.rest


def with_one_prompt(text: str, rules: Rules, questions: Iterable[str] = ()) -> str:
    """Put the usual prompt for the program's others, and for steps' own `questions`, such as `(y or n) `."""
    usual = rules.prompt.strip()
    for other in rules.other_prompts:
        text = re.sub(rf"(?m)^{re.escape(other.strip())}(?: |$)", lambda _: f"{usual} ", text)
    for question in {each.strip() for each in questions} - {"", usual}:
        text = re.sub(rf"\n?{re.escape(question)} ?", lambda _: f"\n{usual} ", text)
    return text


def _blocks_by_position(lines: list[str], document: Document, rules: Rules) -> list[Block] | None:
    """Split a capture from a pipe by the order of its prompts, or return None.

    A view's lines say what they are, so only steps and baselines need this.
    """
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
    """Read what the runner saw. With no `cluster`, only where each output stands is read, and not the values in it."""
    lines = list(transcript.lines())
    reports = reports_in_transcript(transcript)
    end = reports.first.position if reports.first else len(lines)

    blocks: list[Block] = []
    logs_of_loading = []
    start = 0
    for position, exchange in enumerate(transcript.exchanges):
        if start > end:
            break
        block, start = _block_of(exchange, start, transcript)
        if reports.first and start > end + 1:
            block.end, block.whole = min(block.end, end), False
            block.stderr = [(number, line) for number, line in block.stderr if number <= end]
        if 0 < position <= len(transcript.loading):
            # Loading the cluster is no step, and belongs to the program's start.
            logs_of_loading += Capture(lines, rules=rules).logged(block)
            continue
        blocks.append(block)
        if exchange.ending and exchange.ending.kind is not EndingKind.EXITED and not reports.first:
            break
    blocks[0].service_logs = [*blocks[0].service_logs, *logs_of_loading]

    lines = lines[:end]
    # What the program was printing when it was stopped may lack its end. Any other last line has one.
    last = blocks[-1]
    if last.whole or last.end <= last.start:
        lines.append("")
    return Session(read_blocks(lines, blocks, "", cluster, rules), reports, transcript)


def _block_of(exchange: Exchange, start: int, transcript: Transcript) -> tuple[Block, int]:
    """Return the block of an exchange whose output is at `start`, and where the next one's output starts."""
    command = "" if exchange is transcript.farewell else same_command(exchange.command)
    block = Block(command, start, start + len(exchange.lines), view=find_command(command), prompt=exchange.prompt)
    block.program = exchange.program
    block.whole = bool(exchange.prompt) or _ending_of(exchange, transcript).kind is EndingKind.EXITED
    if exchange.ending and exchange.ending.kind is EndingKind.EXITED:
        block.exit_code = exchange.ending.detail
    end = block.end
    for aside in exchange.asides:
        numbered = enumerate(aside.lines, end + 1)
        if aside.channel is Channel.STDERR:
            block.stderr = [*block.stderr, *numbered]
        elif aside.channel is Channel.LOG:
            block.service_logs = [*block.service_logs, *numbered]
        end += len(aside.lines)
    return block, end + 1


def _ending_of(exchange: Exchange, transcript: Transcript) -> Ending:
    """Return how the program that an exchange went to ended."""
    others = (end.ending for end in transcript.others if end.program == exchange.program)
    return exchange.ending or next(others, transcript.ending)
