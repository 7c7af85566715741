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
from scenarios.readers.capture_entries import Entry, read_resource_line
from scenarios.readers.capture_layout import Heading, read_heading, shape_of, without_prefix, without_shape
from scenarios.text import check_size

PROMPT = "(sim)"
MAX_LINES = 3_000_000
MAX_PARTS = 100_000

_ESCAPES = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|[()][0-9A-B]|[=>])|[\x01\x02\ufeff]")
# A name may hold spaces only at the start of a line: further on, that is more likely a sentence.
_VALUE = re.compile(r"resource[ \t]+(\S{1,300}|(?<=^resource )[^=:]{1,299}[^\s=:]):[ \t]+(?=(?:value|total)=)")
_TRACE = re.compile(r"resval applied\s+host=([^=]{0,299}[^\s=])\s+resource=(\S{1,300}|[^=]{1,299}[^\s=])\s+(?=value=)")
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

    `prefix` is what stood before its prompt.
    """

    command: str
    start: int
    end: int = 0
    prefix: str = ""
    view: Command | None = None
    readings: list[Reading] = field(default_factory=list)
    entries: list[Entry] = field(default_factory=list)


@dataclass
class Capture:
    """`unread` holds the numbers of the lines that were not understood."""

    lines: list[str]
    blocks: list[Block] = field(default_factory=list)
    traces: list[Reading] = field(default_factory=list)
    unread: list[int] = field(default_factory=list)

    def readings(self) -> Iterator[Reading]:
        return (reading for block in self.blocks for reading in block.readings)

    def entries(self) -> Iterator[Entry]:
        return (entry for block in self.blocks for entry in block.entries)

    def output(self, block: Block) -> list[tuple[int, str]]:
        """What a command printed, by line number, less blank lines and the log prefix that its prompt had."""
        lines = enumerate(self.lines[block.start : block.end], block.start + 1)
        shape = shape_of(block.prefix)
        kept = ((number, without_shape(line, shape)) for number, line in lines)
        return [(number, line) for number, line in kept if line and not _TRACE.search(line, 0, _PREFIX_WIDTH)]


def same_command(text: str) -> str:
    """One spelling for a command, however it was spaced."""
    return str(find_command(text) or " ".join(text.split()))


def read_capture(
    text: str, source: str = "", cluster: Cluster | None = None, commands: Collection[str] = ()
) -> Capture:
    """A scenario's `cluster` and `commands` help to find headings and commands that have no prompt."""
    check_size(len(text), source)
    text = _ESCAPES.sub("", text).replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    if text.count("\n") > MAX_LINES:
        raise InputError(f"there are more lines than the limit of {MAX_LINES:,}", source=source)
    bare = None if PROMPT in text else {same_command(command) for command in commands}
    return _Reader(text.replace("\xa0", " ").split("\n"), source, cluster or Cluster(), bare).read()


class _Reader:
    def __init__(self, lines: list[str], source: str, cluster: Cluster, bare_commands: set[str] | None) -> None:
        self.capture = Capture(lines)
        self.source = source
        self.cluster = cluster
        self.bare_commands = bare_commands
        self.workers: set[str] = set()
        self.names: set[str] = set()
        self.values = self.parts = self.heading_at = 0
        self.open_block("", 0)

    def open_block(self, command: str, start: int, prefix: str = "") -> None:
        if self.capture.blocks:
            self.capture.blocks[-1].end = start - 1
        view = find_command(command)
        self.block = Block(same_command(command), start, len(self.capture.lines), prefix, view)
        self.capture.blocks.append(self.block)
        self.count_part(start)
        self.named = view.target if view and view.view is View.WORKER and view.target != "all" else ""
        if " " in self.named and self.named not in self.cluster.workers_by_name:
            self.named = ""  # More than a name, such as an option: the headings will tell.
        self.worker = self.named
        self.heading: Heading | None = None
        self.last_heading: Heading | None = None
        self.seen: set[str] = set()
        self.entry: Entry | None = None

    def read(self) -> Capture:
        for number, line in enumerate(self.capture.lines, 1):
            if line := line.strip():
                self.read_line(number, line)
        return self.capture

    def read_line(self, number: int, line: str) -> None:
        fact = _VALUE.search(line, 0, _PREFIX_WIDTH) or _TRACE.search(line, 0, _PREFIX_WIDTH)
        prompt = line.find(PROMPT, 0, fact.start() if fact else _PREFIX_WIDTH)
        if prompt >= 0 and not _IN_A_FIELD.search(line, 0, prompt):
            return self.read_prompt(number, line, prompt, echoed=not fact)
        if fact and fact.re is _TRACE:
            return self.keep(self.capture.traces, number, fact[1], fact[2], line[fact.end() :])
        if not fact and self.bare_commands is not None:
            command = same_command(without_prefix(line))
            if command in self.bare_commands or ("<" not in command and find_command(command)):
                return self.open_block(command, number, line.removesuffix(without_prefix(line)))
        view = self.block.view.view if self.block.view else None
        if view is View.RESOURCE or (not self.block.command and not self.of_worker(number, line, fact)):
            if self.read_entry(number, line, by_command=view is View.RESOURCE):
                return None
        elif fact:
            return self.read_value(number, fact[1], line[fact.end() :])
        if (view is View.WORKER or not self.block.command) and self.read_heading(line):
            return None
        return self.capture.unread.append(number)

    def read_prompt(self, number: int, line: str, position: int, echoed: bool) -> None:
        """A REPL that reads a pipe echoes no command, so its output follows the prompt at once."""
        rest = line[position:]
        rest = re.sub(r"^(?:\(sim\)[>:]?\s*){1,1000}", "", rest)
        output = not echoed or bool(re.match(r"(?i)resource (?:\S+|[^=:]+):|worker \S+(?::| \[)|name=", rest))
        # What runs straight into the prompt is the end of the output before it.
        prefix = "" if line[:position][-1:].isalnum() else line[:position]
        self.open_block("" if output else rest, number, prefix)
        if output and PROMPT not in rest:
            self.read_line(number, rest)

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
