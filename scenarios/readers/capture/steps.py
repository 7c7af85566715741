"""A capture's commands as steps, in their order."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from scenarios.cluster import Cluster, Step
from scenarios.cluster.steps import MAX_STEPS
from scenarios.errors import InputError
from scenarios.readers.capture.ending import read_ending
from scenarios.readers.capture.parts import LEAVING, Block, Capture, only_looks
from scenarios.readers.capture.pipe import echoes, is_mostly_output, piped_blocks, prompt_lines
from scenarios.readers.capture.reading import lines_of, read_blocks, read_lines
from scenarios.readers.crashes import CrashReport
from scenarios.readers.masks import compile_mask
from scenarios.readers.redaction import redact
from scenarios.readers.reports import reports_in_paste
from scenarios.readers.rules import USUAL_RULES, Rules
from scenarios.readers.session import before_the_reports, with_one_prompt
from scenarios.readers.terminal import shown_paste
from scenarios.readers.volatile import masks_for
from scenarios.text import check_size, printable, quoted

_SEARCHED_FOR_MASKS = 200_000
_DOTS = re.compile(r"^(\s*)(\\*\.\.\.\s*)$")
_ESCAPED_DOTS = re.compile(r"^(\s*)\\(\\*\.\.\.\s*)$")


class CommandsNeededError(InputError):
    """The capture comes from a pipe, which does not show what was typed."""


class Typed(NamedTuple):
    """A command of the capture, and what it printed as a step's `expect` would have it, unless that may be cut."""

    block: Block
    command: str
    printed: str


def read_typing(
    text: str, source: str, commands: Sequence[str] = (), rules: Rules = USUAL_RULES
) -> tuple[Capture, CrashReport | None]:
    """Read the capture up to any crash. `commands` are those that were sent down a pipe."""
    check_size(len(text), source)
    lines = lines_of(with_one_prompt(redact(shown_paste(text)), rules), source)
    ending = read_ending(lines, rules.prompt, commands, expected_code=0)
    reports = reports_in_paste(lines, rules.prompt, ending.crash)
    lines = before_the_reports(lines, reports, rules.prompt)
    crash = reports.crashes[0].report if reports.crashes else None
    prompts = list(prompt_lines(lines, rules.prompt))
    commands = [command for command in commands if command not in LEAVING]
    if commands and not echoes(prompts, commands):
        blocks = piped_blocks(lines, prompts, commands)
        if not blocks or not blocks[-1].sure:
            count = sum(each.prompts for each in prompts)
            raise CommandsNeededError(
                f"its {count} prompts do not fit {len(commands)} commands; give all that were sent", source=source
            )
        return read_blocks(lines, blocks, source, Cluster(), rules), crash

    capture = read_lines(lines, source, Cluster(), commands, rules)
    mistaken = next((block.typed for block in capture.blocks if block.command), None)
    if mistaken and not commands and is_mostly_output(prompts):
        raise CommandsNeededError(
            f"it seems to come from a pipe, since {quoted(mistaken)} stands where a command would; "
            "give the commands that were sent (on the command line, with --command)",
            source=source,
        )
    return capture, crash


def typed_commands(capture: Capture) -> list[Typed]:
    """List a capture's commands, up to `quit` or to one that could not be typed again."""
    found: list[Typed] = []
    for block in capture.blocks:
        if block.command in LEAVING or not block.command.isprintable():
            break
        if block.command or (found and _answers_enter(block, capture)):
            command = block.command
            if block.typed and block.typed.isprintable():
                command = block.typed
            lines = [line for _, line in capture.printed(block)] if block.whole else []
            found.append(Typed(block, command, as_expect(lines)))
    if len(found) > MAX_STEPS and is_sequence(found):
        raise InputError(f"there are more commands than the limit of {MAX_STEPS:,} steps")
    return found


def _answers_enter(block: Block, capture: Capture) -> bool:
    """Say whether a prompt at which nothing was typed got an answer, as a debugger repeats its last command."""
    is_bare = capture.lines[block.start - 1].rstrip().endswith(capture.rules.prompt.strip()) and block.whole
    return is_bare and bool(capture.output(block))


def is_sequence(typed: Sequence[Typed]) -> bool:
    """Say whether the commands' order can matter: one of them may change something, or looks at the same
    thing again.
    """
    commands = [each.block.command for each in typed]
    return len(set(commands)) < len(commands) or not all(map(only_looks, commands))


def text_step(typed: Typed) -> Step:
    """Make a step that expects what was printed, if a prompt shows that nothing more was to come."""
    if typed.block.whole:
        return Step(typed.command, typed.printed, masks=proposed_masks(typed.printed))
    return Step(typed.command)


def proposed_masks(printed: str) -> tuple[str, ...]:
    """Propose masks for dates, times, process ids and addresses, unless they would leave nothing to judge."""
    lines = [" ".join(line.split()) for line in printed[:_SEARCHED_FOR_MASKS].splitlines()]
    masks = masks_for(lines)
    for mask in masks:
        lines = [compile_mask(mask).sub("", line) for line in lines]
    return masks if "".join(lines).strip() else ()


def as_expect(lines: Sequence[str]) -> str:
    """Return the `expect` that printed lines match, and no others."""
    return expect_text([escaped(line) for line in lines])


def escaped(line: str) -> str:
    r"""Write a printed line `...` as `\...`, which is no wildcard. One that has backslashes already gets one more."""
    return _DOTS.sub(r"\1\\\2", line)


def unescaped(line: str) -> str:
    return _ESCAPED_DOTS.sub(r"\1\2", line)


def expect_text(lines: Sequence[str]) -> str:
    """Join lines that are already written as an `expect` has them."""
    text = "\n".join(printable(line.rstrip(), keep="\t") for line in lines).strip("\n")
    if not text:
        return ""
    return f"{text}\n"
