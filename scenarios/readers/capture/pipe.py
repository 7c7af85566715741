"""A capture from a pipe, in which the prompts stand but the commands are not echoed."""

import re
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from scenarios.formatters.commands import find_command
from scenarios.readers.capture.layout import without_prefix
from scenarios.readers.capture.parts import LEAVING, Block, same_command

# What people type starts with a plain word, and has no colon after a word as labels in output do.
_COMMAND_LIKE = re.compile(r"[a-z.\\][\w.-]*(?: (?!.*\w:(?: |$)).*)?")


class PromptLine(NamedTuple):
    """A line with prompts in it: `lines[position]` is `prefix`, then `prompts` prompts in a row, then `rest`."""

    position: int
    prefix: str
    prompts: int
    rest: str


def prompt_lines(lines: Sequence[str], prompt: str) -> Iterator[PromptLine]:
    mark = prompt.strip()
    row = re.compile(rf"(?:{re.escape(mark)} ?)+")
    for position, line in enumerate(lines):
        if mark not in line:
            continue
        found = row.search(line)
        assert found
        prefix = line[: found.start()]
        if not without_prefix(prefix).strip():
            yield PromptLine(position, prefix, found[0].count(mark), line[found.end() :])


def _rests(prompts: Sequence[PromptLine]) -> list[str]:
    return [" ".join(each.rest.split()) for each in prompts if each.rest.strip()]


def echoes(prompts: Sequence[PromptLine], commands: Collection[str] = ()) -> bool:
    """Whether a prompt is followed by one of the commands, or by what is surely a command."""
    known = {*map(same_command, commands), *LEAVING}
    return any(same_command(rest) in known or find_command(rest) for rest in _rests(prompts))


def is_piped(prompts: Sequence[PromptLine], commands: Collection[str], outputs: Collection[str]) -> bool:
    """Whether what follows the prompts is output. `outputs` are lines that the `commands` should print first."""
    if echoes(prompts, commands):
        return False
    if any(each.prompts > 1 for each in prompts):
        return True
    printed_words = {line.split()[0] for line in outputs if line.split()}
    typed_words = {command.partition(" ")[0] for command in commands}
    only_printed = printed_words - typed_words
    return any(not _COMMAND_LIKE.fullmatch(rest) or rest.partition(" ")[0] in only_printed for rest in _rests(prompts))


def is_mostly_output(prompts: Sequence[PromptLine]) -> bool:
    """Guess whether a capture came from a pipe, where nothing is known of the commands.

    One odd command must not decide it.
    """
    rests = _rests(prompts)
    if echoes(prompts) or any(rest.startswith("info ") for rest in rests):
        return False
    unlike_commands = [rest for rest in rests if not _COMMAND_LIKE.fullmatch(rest)]
    return 2 * len(unlike_commands) > len(rests) or any(each.prompts > 1 and each.rest for each in prompts)


def piped_blocks(lines: list[str], prompts: Sequence[PromptLine], commands: Sequence[str]) -> list[Block] | None:
    """Split a piped capture into blocks, or return None if it has too many prompts.

    The n-th prompt stands for the n-th command, and is taken out of `lines`.
    """
    count = sum(each.prompts for each in prompts)
    if count > len(commands) + 1:
        return None
    # With fewer prompts the capture may be cut, or other commands may have been sent: nobody can tell which.
    last_output = ""
    if prompts:
        last_output = "".join([prompts[-1].rest, *lines[prompts[-1].position + 1 :]])
    all_sent = count > len(commands) or (count == len(commands) and bool(last_output.strip()))
    waiting = iter(commands)
    blocks = [Block("", 0, len(lines))]
    for each in prompts:
        lines[each.position] = each.prefix + each.rest
        for _ in range(each.prompts):
            blocks[-1].end, blocks[-1].whole = each.position, True
            command = same_command(next(waiting, ""))
            block = Block(command, each.position, len(lines), each.prefix, sure=all_sent)
            if all_sent:
                block.view = find_command(command)
            blocks.append(block)
    return blocks
