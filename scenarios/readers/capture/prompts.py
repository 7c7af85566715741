"""Where each command stands in a paste."""

import re
from collections.abc import Collection
from itertools import compress

from scenarios.formatters.commands import find_command
from scenarios.readers.capture.layout import without_prefix
from scenarios.readers.capture.output import OutputReader
from scenarios.readers.capture.parts import LEAVING, PREFIX_WIDTH, Block, fact_in, same_command

_IN_A_FIELD = re.compile(r"desc=|value=")
_VIEW_OUTPUT = re.compile(r"(?i)resource (?:\S+|[^=:]+):|worker \S+(?::| \[)|name=")


class PromptReader:
    """Finds where each command stands, and hands the other lines on."""

    def __init__(self, output: OutputReader, commands: Collection[str]) -> None:
        self.output = output
        self.capture = output.capture
        self.prompt = self.capture.rules.prompt.strip()
        self.prompts_in_a_row = re.compile(rf"^(?:{re.escape(self.prompt)}[>:]?\s*){{1,1000}}")
        self.commands = {same_command(command) for command in commands}
        prompted = [line for line in filter(None, self.capture.lines) if self.prompt in line]
        self.has_prompts = bool(prompted)
        self.prompts_start_lines = any(line.startswith(self.prompt) for line in prompted)

    def read(self) -> None:
        self.open_block("", 0)
        lines = self.capture.lines
        # Nearly all of a long log has been emptied, and `compress` passes over that quickly.
        for number, line in compress(enumerate(lines, 1), lines):
            text = line.strip()
            if text:
                self.read_line(number, text)

    def open_block(self, command: str, start: int, prefix: str = "") -> None:
        if self.capture.blocks:
            self.capture.blocks[-1].end = start - 1
            self.capture.blocks[-1].whole = True
        end = len(self.capture.lines)
        self.output.enter(Block(same_command(command), start, end, prefix, find_command(command), typed=command))

    def read_line(self, number: int, line: str) -> None:
        fact = fact_in(line)
        limit = PREFIX_WIDTH
        if fact:
            limit = fact.start()  # What looks like a prompt inside a value is none.
        position = line.find(self.prompt, 0, limit)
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
        """Say whether the prompt's text at `position` is really a prompt.

        Where prompts start their lines, one further on is output, unless a command follows or it ends the line.
        """
        if _IN_A_FIELD.search(line, 0, position):
            return False
        if position == 0 or not self.prompts_start_lines or not without_prefix(line[:position]):
            return True
        rest = self.prompts_in_a_row.sub("", line[position:])
        return self.is_command(rest) or rest in LEAVING or (not rest and not line[position - 1].isspace())

    def read_prompt(self, number: int, line: str, position: int, echoed: bool) -> None:
        """Open the block that a prompt begins.

        A REPL that reads a pipe echoes no command, so its output follows the prompt at once.
        """
        rest = self.prompts_in_a_row.sub("", line[position:])
        # What runs straight into the prompt is the end of the output before it.
        prefix = line[:position]
        if prefix[-1:].isalnum():
            self.capture.blocks[-1].last_words, prefix = prefix, ""
        if echoed and not _VIEW_OUTPUT.match(rest):
            self.open_block(rest, number, prefix)
            return
        self.open_block("", number, prefix)
        if self.prompt not in rest:
            self.read_line(number, rest)
