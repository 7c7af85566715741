"""Read what a real build printed. Only the `resource` and `resval applied` lines have a known shape."""

import re
import sys
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from scenarios.cluster import Cluster
from scenarios.cluster.snapshot import check_count
from scenarios.errors import InputError
from scenarios.formatters.commands import Command, View, find_command
from scenarios.readers.capture_end import LastLine
from scenarios.readers.capture_entries import Entry, read_resource_line
from scenarios.readers.capture_layout import Heading, read_heading, shape_of, without_prefix, without_shape
from scenarios.readers.rules import USUAL_RULES, Rules
from scenarios.readers.terminal import shown_paste
from scenarios.text import check_size

PROMPT = "(sim)"
LEAVING = ("quit", "exit")
MAX_LINES = 3_000_000
MAX_PARTS = 100_000

# A name may hold spaces only at the start of a line: further on, that is more likely a sentence.
_VALUE = re.compile(r"resource[ \t]+(\S{1,300}|(?<=^resource )[^=:]{1,299}[^\s=:]):[ \t]+(?=(?:value|total)=)")
_TRACE = re.compile(r"resval applied\s+host=([^=]{0,299}[^\s=])\s+resource=(\S{1,300}|[^=]{1,299}[^\s=])\s+(?=value=)")
_STARTS_A_FACT = re.compile(r"^\s*(?:resource |resval |(?:re?|res[a-z]{0,5})$)")
_SUMMED = re.compile(r"valtype\s*[=:]")
_DEFINED = re.compile(r" (?:valtype=|flags=\W?[A-Z])")
_IN_A_FIELD = re.compile(r"desc=|value=")
_PREFIX_WIDTH = 1000


class Reading(NamedTuple):
    """One value of one worker. `worker` is empty where the capture does not name it."""

    line: int
    worker: str
    name: str
    body: str


@dataclass
class Block:
    """A command, empty if the capture does not show it, and its output: `lines[start:end]` of the capture.

    `prefix` is what stood before its prompt. It is `whole` if its end is known, as when a prompt follows, and `sure`
    unless its command had to be guessed from its place. Only the runner knows which `prompt` ended it.
    """

    command: str
    start: int
    end: int = 0
    prefix: str = ""
    view: Command | None = None
    readings: list[Reading] = field(default_factory=list)
    entries: list[Entry] = field(default_factory=list)
    whole: bool = False
    sure: bool = True
    prompt: str = ""
    typed: str = ""  # The command with its own spacing.


@dataclass
class Capture:
    """`unread` holds the numbers of the lines that were not understood.

    It is `cut_short` if its last line is the mere start of a value or a definition, which is then not read.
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
        return len(self.lines) if self.lines[-1].strip() else None

    def readings(self) -> Iterator[Reading]:
        return (reading for block in self.blocks for reading in block.readings)

    def entries(self) -> Iterator[Entry]:
        return (entry for block in self.blocks for entry in block.entries)

    def printed(self, block: Block) -> list[tuple[int, str]]:
        """What a command printed, by line number, less ignored lines and the log prefix that its prompt had."""
        numbered = list(enumerate(self.lines[block.start : block.end], block.start + 1))
        if shape := shape_of(block.prefix):
            numbered = [(number, without_shape(line, shape)) for number, line in numbered]
        if self.rules.ignore:
            numbered = [(number, line) for number, line in numbered if not self.rules.ignores(line)]
        return [(number, line.rstrip()) for number, line in numbered]

    def output(self, block: Block) -> list[tuple[int, str]]:
        """As a baseline takes it: also less blank lines and trace lines."""
        printed = self.printed(block)
        return [(number, line) for number, line in printed if line and not _TRACE.search(line, 0, _PREFIX_WIDTH)]


def same_command(text: str) -> str:
    """One spelling for a command, however it was spaced."""
    return str(find_command(text) or " ".join(text.split()))


def only_looks(command: str) -> bool:
    """Whether a command is known to change nothing in the program."""
    return command.partition(" ")[0].lower() in ("info", "help", "trace")


def read_capture(
    text: str, source: str = "", cluster: Cluster | None = None, commands: Collection[str] = ()
) -> Capture:
    """A scenario's `cluster` and `commands` help to find headings and commands that have no prompt."""
    check_size(len(text), source)
    return read_lines(lines_of(shown_paste(text), source), source, cluster or Cluster(), commands)


def lines_of(text: str, source: str) -> list[str]:
    if text.count("\n") > MAX_LINES:
        raise InputError(f"there are more lines than the limit of {MAX_LINES:,}", source=source)
    return text.split("\n")


def read_lines(
    lines: list[str],
    source: str,
    cluster: Cluster,
    commands: Collection[str] = (),
    rules: Rules = USUAL_RULES,
    last_line: LastLine | None = None,
) -> Capture:
    """Find the commands by their prompts. Without `last_line`, a line with no line end is taken as it stands."""
    capture = Capture(lines, rules=rules)
    _PromptReader(_OutputReader(capture, source, cluster, last_line), commands).read()
    return capture


def read_blocks(
    lines: list[str],
    blocks: list[Block],
    source: str,
    cluster: Cluster | None,
    rules: Rules,
    last_line: LastLine | None,
) -> Capture:
    """For outputs whose places are known. With no `cluster`, the values in them are not read."""
    if cluster is None:
        return Capture(lines, blocks, rules=rules)
    capture = Capture(lines, rules=rules)
    reader = _OutputReader(capture, source, cluster, last_line)
    for block in blocks:
        reader.enter(block)
        for number, line in enumerate(lines[block.start : block.end], block.start + 1):
            if line := line.strip():
                reader.read_line(number, line, _fact_in(line))
    return capture


def _fact_in(line: str) -> re.Match[str] | None:
    return _VALUE.search(line, 0, _PREFIX_WIDTH) or _TRACE.search(line, 0, _PREFIX_WIDTH)


class _PromptReader:
    """Finds where each command stands, and hands the other lines on."""

    def __init__(self, output: "_OutputReader", commands: Collection[str]) -> None:
        self.output = output
        self.capture = output.capture
        self.prompt = self.capture.rules.prompt.strip()
        self.prompts_in_a_row = re.compile(rf"^(?:{re.escape(self.prompt)}[>:]?\s*){{1,1000}}")
        self.commands = {same_command(command) for command in commands}
        prompted = [line for line in self.capture.lines if self.prompt in line]
        self.has_prompts = bool(prompted)
        self.prompts_start_lines = any(line.startswith(self.prompt) for line in prompted)

    def read(self) -> None:
        self.open_block("", 0)
        for number, line in enumerate(self.capture.lines, 1):
            if line := line.strip():
                self.read_line(number, line)

    def open_block(self, command: str, start: int, prefix: str = "") -> None:
        if self.capture.blocks:
            self.capture.blocks[-1].end = start - 1
            self.capture.blocks[-1].whole = True
        end = len(self.capture.lines)
        self.output.enter(Block(same_command(command), start, end, prefix, find_command(command), typed=command))

    def read_line(self, number: int, line: str) -> None:
        fact = _fact_in(line)
        position = line.find(self.prompt, 0, fact.start() if fact else _PREFIX_WIDTH)
        if position >= 0 and self.is_prompt(line, position):
            self.read_prompt(number, line, position, echoed=not fact)
        elif not fact and not self.has_prompts and self.is_command(without_prefix(line)):
            self.open_block(without_prefix(line), number, line.removesuffix(without_prefix(line)))
        else:
            self.output.read_line(number, line, fact)

    def is_command(self, text: str) -> bool:
        command = same_command(text)
        return bool(command) and (command in self.commands or ("<" not in command and bool(find_command(command))))

    def is_prompt(self, line: str, position: int) -> bool:
        """Where prompts start their lines, one further on is output, unless a command follows or it ends the line."""
        if _IN_A_FIELD.search(line, 0, position):
            return False
        if position == 0 or not self.prompts_start_lines or not without_prefix(line[:position]):
            return True
        rest = self.prompts_in_a_row.sub("", line[position:])
        return self.is_command(rest) or rest in LEAVING or (not rest and not line[position - 1].isspace())

    def read_prompt(self, number: int, line: str, position: int, echoed: bool) -> None:
        """A REPL that reads a pipe echoes no command, so its output follows the prompt at once."""
        rest = self.prompts_in_a_row.sub("", line[position:])
        output = not echoed or bool(re.match(r"(?i)resource (?:\S+|[^=:]+):|worker \S+(?::| \[)|name=", rest))
        # What runs straight into the prompt is the end of the output before it.
        prefix = "" if line[:position][-1:].isalnum() else line[:position]
        self.open_block("" if output else rest, number, prefix)
        if output and self.prompt not in rest:
            self.read_line(number, rest)


class _OutputReader:
    """Reads the values, definitions and headings in each command's output."""

    def __init__(self, capture: Capture, source: str, cluster: Cluster, last_line: LastLine | None) -> None:
        self.capture = capture
        self.source = source
        self.cluster = cluster
        self.last_line = last_line
        self.last_number = len(capture.lines)
        while self.last_number and not capture.lines[self.last_number - 1].strip():
            self.last_number -= 1
        self.workers: set[str] = set()
        self.names: set[str] = set()
        self.values = self.parts = self.heading_at = 0

    def enter(self, block: Block) -> None:
        self.block = block
        self.capture.blocks.append(block)
        self.count_part(block.start)
        self.has_command = bool(block.command) and block.sure
        view = block.view
        self.named = view.target if view and view.view is View.WORKER and view.target != "all" else ""
        if " " in self.named and self.named not in self.cluster.workers_by_name:
            self.named = ""  # More than a name, such as an option: the headings will tell.
        self.worker = self.named
        self.heading: Heading | None = None
        self.last_heading: Heading | None = None
        self.seen: set[str] = set()
        self.entry: Entry | None = None

    def read_line(self, number: int, line: str, fact: re.Match[str] | None) -> None:
        if number == self.last_number and not self.block.whole and self.is_cut(line, fact):
            self.capture.cut_short = True
            return None
        if fact and fact.re is _TRACE:
            return self.keep(self.capture.traces, number, fact[1], fact[2], line[fact.end() :])
        if self.capture.rules.ignore and self.capture.rules.ignores(self.capture.lines[number - 1]):
            return None
        view = self.block.view.view if self.block.view else None
        if view is View.RESOURCE or (not self.has_command and not self.of_worker(number, line, fact)):
            if self.read_entry(number, line, by_command=view is View.RESOURCE):
                return None
        elif fact:
            return self.read_value(number, fact[1], line[fact.end() :])
        if (view is View.WORKER or not self.has_command) and self.read_heading(line):
            return None
        return self.capture.unread.append(number)

    def is_cut(self, line: str, fact: re.Match[str] | None) -> bool:
        """Whether the capture's last line is only the start of something that would be judged."""
        if self.last_line is None:
            return False
        is_logged = bool(fact and fact.re is _TRACE)
        if not self.capture.open_line:
            # An editor adds a line end to whatever it is given.
            return bool(fact and not is_logged and self.last_line.lacks_used(fact[1], line[fact.end() :]))
        if fact:
            name = fact[2] if is_logged else fact[1]
            return not self.last_line.is_whole_value(name, line[fact.end() :], logged=is_logged)
        if self.entry or (self.block.view and self.block.view.view is View.RESOURCE):
            named = re.search(r"resource (\S+):", line)
            name = named[1] if named else getattr(self.entry, "name", "")
            return not self.last_line.is_whole_definition(name, line)
        return bool(_STARTS_A_FACT.search(without_prefix(line)))

    def of_worker(self, number: int, line: str, fact: re.Match[str] | None) -> bool:
        """With no command to go by, a value is a worker's unless a part of a definition comes with it."""
        if not fact or _DEFINED.search(line):
            return False
        following = "".join(self.capture.lines[number : number + 1])
        return not (_SUMMED.search(following) and "resource " not in following) and "reported by" not in line

    def read_entry(self, number: int, line: str, by_command: bool) -> bool:
        target = self.block.view.target if self.block.view else ""
        entry = read_resource_line(number, line, self.entry, self.cluster, target if by_command else None)
        if entry and entry is not self.entry:
            self.block.entries.append(entry)
            self.entry = entry
            self.count_part(number)
            self.count_name(entry.name, number)
        return entry is not None

    def read_heading(self, line: str) -> bool:
        """A line that may name a worker is understood only once a value follows it, so it is left as unread."""
        if without_prefix(line).strip().lower() == "load metrics:":
            return True
        heading = read_heading(line, self.cluster.workers_by_name)
        if heading is None or self.named:
            return heading is not None and heading.name == self.named
        keyword = self.last_heading.keyword if self.last_heading else ""
        if keyword and heading.keyword != keyword and not (heading.keyword and heading.known):
            return False
        if heading.only_mentions(self.last_heading) or heading.only_mentions(self.heading):
            return False
        if self.heading and not heading.outranks(self.heading):
            return False
        self.heading, self.heading_at, self.entry = heading, len(self.capture.unread), None
        return False

    def read_value(self, number: int, name: str, body: str) -> None:
        if self.heading:
            del self.capture.unread[self.heading_at]
            self.worker, self.last_heading, self.heading = self.heading.name, self.heading, None
            self.seen.clear()
        elif name in self.seen and not self.named and self.capture.unread[-1:] > [self.block.readings[-1].line]:
            # A line above was a heading after all, of a worker whose name we cannot find in it.
            self.worker = ""
            self.seen.clear()
        self.entry = None
        self.seen.add(name)
        self.keep(self.block.readings, number, self.worker, name, body)

    def keep(self, readings: list[Reading], number: int, worker: str, name: str, body: str) -> None:
        if worker and worker not in self.workers:
            self.workers.add(worker)
            check_count("workers", len(self.workers), self.source, number)
        self.count_name(name, number)
        self.values += 1
        check_count("values", self.values, self.source, number)
        readings.append(Reading(number, sys.intern(worker), sys.intern(name), body))

    def count_name(self, name: str, number: int) -> None:
        if name not in self.names:
            self.names.add(name)
            check_count("definitions", len(self.names), self.source, number)

    def count_part(self, number: int) -> None:
        self.parts += 1
        if self.parts > MAX_PARTS:
            reason = f"there are more commands and listed resources than the limit of {MAX_PARTS:,}"
            raise InputError(reason, source=self.source, line=number)
