"""What a capture is made of: its commands, their outputs, and the values in them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from scenarios.formatters.commands import Command, find_command
from scenarios.readers.capture.entries import ResourceEntry
from scenarios.readers.capture.layout import shape_of, without_shape
from scenarios.readers.rules import USUAL_RULES, Rules

LEAVING = ("quit", "exit")
PREFIX_WIDTH = 1000

# Lines, each with its number in the capture.
Numbered = Sequence[tuple[int, str]]

# A name may hold spaces only at the start of a line: further on, that is more likely a sentence.
_VALUE = re.compile(r"resource[ \t]+(\S{1,300}|(?<=^resource )[^=:]{1,299}[^\s=:]):[ \t]+(?=(?:value|total)=)")
TRACE = re.compile(r"resval applied\s+host=([^=]{0,299}[^\s=])\s+resource=(\S{1,300}|[^=]{1,299}[^\s=])\s+(?=value=)")


class Reading(NamedTuple):
    """One value of one worker. `worker` is empty where the capture does not name it."""

    line: int
    worker: str
    name: str
    body: str


@dataclass
class Block:
    """One command of a capture, empty if the capture does not show it, and its output: `lines[start:end]`.

    `prefix` is what stood before its prompt. It is `whole` if its end is known, as when a prompt follows, and `sure`
    unless its command had to be guessed from its place. Only the runner knows which `prompt` ended it, which `program`
    it went to, a command's `exit_code` and `stderr`, and what services printed meanwhile.
    """

    command: str
    start: int
    end: int = 0
    prefix: str = ""
    view: Command | None = None
    readings: list[Reading] = field(default_factory=list)
    entries: list[ResourceEntry] = field(default_factory=list)
    whole: bool = False
    sure: bool = True
    prompt: str = ""
    typed: str = ""  # The command with its own spacing.
    last_words: str = ""  # The end of its output, if that had no line end and so stands before the next prompt.
    program: str | None = None
    exit_code: str | None = None
    stderr: Numbered = ()
    service_logs: Numbered = ()


@dataclass
class Capture:
    """What a build printed, split into the outputs of its commands.

    `unread` holds the numbers of the lines that were not understood. It is `cut_short` if its last line has no line
    end. More of that line may have been printed, so it is not read.
    """

    lines: list[str]
    blocks: list[Block] = field(default_factory=list)
    traces: list[Reading] = field(default_factory=list)
    unread: list[int] = field(default_factory=list)
    rules: Rules = USUAL_RULES
    cut_short: bool = False

    @property
    def open_line(self) -> int | None:
        """The number of the last line, if it has no line end."""
        if self.lines[-1].strip():
            return len(self.lines)
        return None

    def readings(self) -> Iterator[Reading]:
        for block in self.blocks:
            yield from block.readings

    def entries(self) -> Iterator[ResourceEntry]:
        for block in self.blocks:
            yield from block.entries

    def starts_again(self, first_command: str) -> bool:
        """Say whether the first command is typed both before and after a `quit`, perhaps into two builds."""
        commands = [block.command for block in self.blocks]
        end = next((place for place, command in enumerate(commands) if command in LEAVING), len(commands))
        first = same_command(first_command)
        return bool(first) and first in commands[:end] and first in commands[end + 1 :]

    def printed(self, block: Block, *, with_ignored: bool = False) -> list[tuple[int, str]]:
        """Return what a command printed, by line number, less ignored lines and the log prefix that its prompt had."""
        numbered = list(enumerate(self.lines[block.start : block.end], block.start + 1))
        if block.last_words:
            numbered.append((block.end + 1, block.last_words))
        if block.prefix and (shape := shape_of(block.prefix)):
            numbered = [(number, without_shape(line, shape)) for number, line in numbered]
        if self.rules.ignore and not with_ignored:
            numbered = [(number, line) for number, line in numbered if not self.rules.ignores(line)]
        return [(number, line.rstrip()) for number, line in numbered]

    def stderr(self, block: Block) -> list[tuple[int, str]]:
        """Return what a command wrote to its standard error, less ignored lines."""
        return [(number, line.rstrip()) for number, line in block.stderr if not self.rules.ignores(line)]

    def logged(self, block: Block) -> list[tuple[int, str]]:
        """Return the log lines that came during a command: the ignored ones, and what services printed."""
        ignored = []
        if self.rules.ignore:
            own = [*self.whole_lines(block, self.printed(block, with_ignored=True)), *block.stderr]
            ignored = [(number, line) for number, line in own if self.rules.ignores(line)]
        return [*ignored, *block.service_logs]

    def whole_lines(self, block: Block, lines: list[tuple[int, str]]) -> list[tuple[int, str]]:
        """Return those of the block's lines that cannot have been cut: all but a last one with no line end."""
        if lines and not block.whole and lines[-1][0] == self.open_line:
            return lines[:-1]
        return lines

    def output(self, block: Block) -> list[tuple[int, str]]:
        """Return a command's output as a baseline takes it, which is also without blank lines and trace lines."""
        printed = self.printed(block)
        return [(number, line) for number, line in printed if line and not TRACE.search(line, 0, PREFIX_WIDTH)]


def same_command(text: str) -> str:
    """Spell a command in one way, however it was spaced."""
    return str(find_command(text) or " ".join(text.split()))


def only_looks(command: str) -> bool:
    """Whether a command is known to change nothing in the program."""
    return command.partition(" ")[0].lower() in ("info", "help", "trace")


def fact_in(line: str) -> re.Match[str] | None:
    """Find the start of a `resource` value or a `resval applied` line, the two shapes that are on record."""
    return _VALUE.search(line, 0, PREFIX_WIDTH) or TRACE.search(line, 0, PREFIX_WIDTH)
