"""Which output belongs to which step. Steps are matched by position, since each builds on those before it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from scenarios.cluster import Document, Step
from scenarios.formatters.commands import View, find_command
from scenarios.readers.capture.ending import ECHO_EXIT, is_typed_at_a_shell
from scenarios.readers.capture.parts import LEAVING, Block, Capture, only_looks, same_command
from scenarios.readers.masks import any_matches
from scenarios.text import quoted

RUN_AGAIN = "run the scenario again"
_TYPE_THEM = "type every step in its order, and copy all of the session"


@dataclass
class Alignment:
    """A capture's outputs, lined up with a scenario's steps.

    `blocks` are those of the first steps; `gap` says why the others have none. `rest` follow the last step.
    """

    blocks: list[Block] = field(default_factory=list)
    gap: str = ""
    rest: list[Block] = field(default_factory=list)


def align(document: Document, capture: Capture) -> Alignment:
    steps, is_paste = document.steps, capture.blocks[0].program is None
    advice = _TYPE_THEM if is_paste else RUN_AGAIN
    if not steps:
        return Alignment(rest=capture.blocks)
    if is_paste and len(steps) == 1 and not any(block.command for block in capture.blocks):
        return _without_commands(steps[0], capture)

    prompt = capture.rules.prompt
    if is_paste and len(capture.blocks) == 1 and not any(prompt.strip() in line for line in capture.lines):
        mend = "copy the prompts too, or name the program's own as `prompt` in xceweb.toml"
        return Alignment(gap=f"the capture lacks the prompt {quoted(prompt)}; {mend}")
    if is_paste and capture.starts_again(steps[0].run):
        return Alignment(gap="the capture holds more than one session; paste just that of this build")

    alignment = Alignment()
    waiting = iter(capture.blocks[1:])
    for number, step in enumerate(steps, 1):
        command = same_command(step.run)
        block = next((each for each in waiting if each.command == command or _has_effect(each, capture)), None)
        if block is None or (block.command in LEAVING and block.command != command):
            alignment.gap = f"the capture ends before step {number}, {quoted(step.run)}; {advice}"
            return alignment
        if block.command != command:
            found = quoted(block.command)
            alignment.gap = f"the capture has {found} where step {number} is {quoted(step.run)}; {advice}"
            return alignment
        if block.program not in (None, document.program_of(step)):
            alignment.gap = f"step {number}, {quoted(step.run)}, went to another program; {advice}"
            return alignment
        if is_paste and block is not capture.blocks[-1] and (line := _shell_line_in(block, capture)):
            back = f"the shell is back during step {number}, at {quoted(line)}"
            alignment.gap = f"{back}; paste one session, and type {ECHO_EXIT} as soon as the program ends"
            return alignment
        alignment.blocks.append(block)
    alignment.rest = list(waiting)
    return alignment


def error_in(block: Block, capture: Capture) -> str | None:
    """The first line that says that the command was not carried out."""
    lines = [*capture.printed(block), *capture.stderr(block)]
    return next((line for _, line in lines if any_matches(capture.rules.errors, line)), None)


def _shell_line_in(block: Block, capture: Capture) -> str | None:
    """Find a command that was typed at a shell. The prompt that follows it is a new program's, and ends no output."""
    if block.command in LEAVING:
        return None
    return next((line.strip() for _, line in capture.printed(block) if is_typed_at_a_shell(line)), None)


def _has_effect(block: Block, capture: Capture) -> bool:
    """Say whether a command may have changed the program's state.

    Whoever types the steps may look around between them, or mistype one.
    """
    return bool(block.command) and not only_looks(block.command) and error_in(block, capture) is None


def _without_commands(step: Step, capture: Capture) -> Alignment:
    """Line up a lone step with a capture that shows no command.

    Output with no command above it is surely a view's if it has that view's lines.
    """
    filled = [block for block in capture.blocks if capture.output(block)]
    if len(filled) != 1:
        return Alignment(gap=f"the capture has no {quoted(step.run)} command; {_TYPE_THEM}")
    block, view = filled[0], find_command(step.run)
    facts: Sequence[object] = block.readings
    if view and view.view is View.RESOURCE:
        facts = block.entries
    return Alignment([replace(block, sure=bool(view and facts))], rest=capture.blocks)
