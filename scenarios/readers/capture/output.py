"""The values, definitions and headings in what a command printed."""

import re
import sys

from scenarios.cluster import Cluster
from scenarios.cluster.snapshot import check_count
from scenarios.errors import InputError
from scenarios.formatters.commands import View
from scenarios.readers.capture.entries import ResourceEntry, read_resource_line
from scenarios.readers.capture.layout import Heading, read_heading, without_prefix
from scenarios.readers.capture.parts import TRACE, Block, Capture, Reading

MAX_PARTS = 100_000

_SUMMED = re.compile(r"valtype\s*[=:]")
_DEFINED = re.compile(r" (?:valtype=|flags=\W?[A-Z])")


class OutputReader:
    """Reads the values, definitions and headings in each command's output."""

    def __init__(self, capture: Capture, source: str, cluster: Cluster) -> None:
        self.capture = capture
        self.source = source
        self.cluster = cluster
        self.open_line = capture.open_line
        self.workers: set[str] = set()
        self.names: set[str] = set()
        self.values = self.parts = self.heading_at = 0

    def enter(self, block: Block) -> None:
        self.block = block
        self.capture.blocks.append(block)
        self.count_part(block.start)
        self.has_command = bool(block.command) and block.sure
        view = block.view
        # The one worker that the command asked for, if it did.
        self.named = ""
        if view and view.view is View.WORKER and view.target != "all":
            self.named = view.target
        if " " in self.named and self.named not in self.cluster.workers_by_name:
            self.named = ""  # More than a name, such as an option: the headings will tell.
        self.worker = self.named
        self.heading: Heading | None = None
        self.last_heading: Heading | None = None
        self.seen: set[str] = set()
        self.entry: ResourceEntry | None = None

    def read_line(self, number: int, line: str, fact: re.Match[str] | None) -> None:
        if number == self.open_line and not self.block.whole:
            self.capture.cut_short = True
        elif fact and fact.re is TRACE:
            self.keep(self.capture.traces, number, fact[1], fact[2], line[fact.end() :])
        elif self.capture.rules.ignore and self.capture.rules.ignores(self.capture.lines[number - 1]):
            return
        elif not self.read_view_line(number, line, fact):
            self.capture.unread.append(number)

    def read_view_line(self, number: int, line: str, fact: re.Match[str] | None) -> bool:
        """Read a line as a part of a definition, a worker's value or a heading. Return False if it is none of them."""
        view = self.block.view and self.block.view.view
        if view is View.RESOURCE or (not self.has_command and not self.of_worker(number, line, fact)):
            if self.read_entry(number, line, by_command=view is View.RESOURCE):
                return True
        elif fact:
            self.read_value(number, fact[1], line[fact.end() :])
            return True
        return (view is View.WORKER or not self.has_command) and self.read_heading(line)

    def of_worker(self, number: int, line: str, fact: re.Match[str] | None) -> bool:
        """Say whether a value with no command above it is a worker's.

        It is, unless a part of a definition comes with it.
        """
        if not fact or _DEFINED.search(line):
            return False
        if self.block.start and self.entry and not self.block.readings:
            return False  # What follows one prompt is one command's output, and this began as a list of resources.
        following = "".join(self.capture.lines[number : number + 1])
        return not (_SUMMED.search(following) and "resource " not in following) and "reported by" not in line

    def read_entry(self, number: int, line: str, by_command: bool) -> bool:
        target = None
        if by_command and self.block.view:
            target = self.block.view.target
        entry = read_resource_line(number, line, self.entry, self.cluster, target)
        if entry and entry is not self.entry:
            self.block.entries.append(entry)
            self.entry = entry
            self.count_part(number)
            self.count_name(entry.name, number)
        return entry is not None

    def read_heading(self, line: str) -> bool:
        """Note a line that may be a heading, and say whether it is understood.

        A line that may name a worker is understood only once a value follows it, so it is left as unread.
        """
        if without_prefix(line).strip().lower() == "load metrics:":
            return True
        heading = read_heading(line, self.cluster.workers_by_name)
        if heading is None or self.named:
            return heading is not None and heading.name == self.named
        # Once headings have had a keyword, another one counts only before a known name.
        keyword = self.last_heading and self.last_heading.keyword
        if keyword and heading.keyword != keyword and not (heading.keyword and heading.known):
            return False
        if heading.only_mentions(self.last_heading) or heading.only_mentions(self.heading):
            return False
        if self.heading and not heading.outranks(self.heading):
            return False
        self.heading = heading
        self.heading_at = len(self.capture.unread)
        self.entry = None
        return False

    def read_value(self, number: int, name: str, body: str) -> None:
        if self.heading:
            del self.capture.unread[self.heading_at]
            self.worker = self.heading.name
            self.last_heading = self.heading
            self.heading = None
            self.seen.clear()
        elif name in self.seen and not self.named and self.has_unread_since_last_value():
            # A line above was a heading after all, of a worker whose name we cannot find in it.
            self.worker = ""
            self.seen.clear()
        self.entry = None
        self.seen.add(name)
        self.keep(self.block.readings, number, self.worker, name, body)

    def has_unread_since_last_value(self) -> bool:
        unread = self.capture.unread
        return bool(unread) and unread[-1] > self.block.readings[-1].line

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
