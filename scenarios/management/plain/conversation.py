"""What `record` types into a program: commands from the keyboard, or from standard input."""

import io
import sys
from collections import deque
from contextlib import suppress

from scenarios.cluster import Document, Step
from scenarios.cluster.steps import MAX_STEPS
from scenarios.errors import InputError
from scenarios.management.plain.console import Console
from scenarios.readers.capture.parts import LEAVING
from scenarios.readers.steps import read_typed_line
from scenarios.readers.transcript import Exchange, Transcript
from scenarios.runner.stage import Stage
from scenarios.text import decode, quoted, read_stream

QUESTIONS = ("(y or n) ", "(y or [n]) ", "([y] or n) ", "(y/n) ", "(y/n)? ", "[y/n] ", "[y/N] ", "[Y/n] ")
_SOURCE = "standard input"


class _Script:
    """All its lines are read before the program starts, so that a bad one costs no run."""

    def __init__(self, console: Console) -> None:
        self.console = console
        self.lines: deque[str] = deque()
        text = decode(read_stream(sys.stdin.buffer, _SOURCE), _SOURCE)
        for number, line in enumerate(io.StringIO(text, newline=None), 1):
            try:
                self.lines.append(read_typed_line(line))
            except InputError as error:
                raise InputError(error.reason, source=_SOURCE, line=number) from None
        if sum(map(bool, self.lines)) > MAX_STEPS:
            raise InputError(f"there are more commands than the limit of {MAX_STEPS:,} steps", source=_SOURCE)

    def show(self, exchange: Exchange) -> None:
        """Nobody is watching."""

    def line(self, prompt: str) -> str | None:
        return self.lines.popleft() if self.lines else None

    def close(self) -> None:
        left = [line for line in self.lines if line and line not in LEAVING]
        if left:
            self.console.warn(
                f"The program ended before {quoted(left[0])}, so the commands from there on are left out."
            )


class _Keyboard:
    def __init__(self, console: Console) -> None:
        self.console = console
        with suppress(ImportError):
            import readline  # noqa: F401  # Loading it gives `input` editing and history.
        console.warn("Recording. End with quit or Ctrl-D.")

    def show(self, exchange: Exchange) -> None:
        for line in exchange.lines:
            self.console.say(line)

    def line(self, prompt: str) -> str | None:
        while True:
            try:
                return read_typed_line(input(prompt))
            except InputError as error:
                self.console.warn(error.sentence)
            except (EOFError, KeyboardInterrupt):
                self.console.say()
                return None

    def close(self) -> None:
        """Nothing was typed ahead."""


Commands = _Script | _Keyboard


def open_commands(console: Console) -> Commands:
    return _Keyboard(console) if sys.stdin.isatty() else _Script(console)


def converse(stage: Stage, document: Document, commands: Commands) -> Transcript:
    with stage.session(document) as session:
        commands.show(session.start)
        steps = 0
        while session.is_running and steps < MAX_STEPS:
            command = commands.line(session.prompt)
            if command == "" and session.prompt == stage.launch.rules.prompt:
                continue  # Enter alone is a step only where it answers a question.
            if command is None or (command and command in (*LEAVING, stage.launch.quit)):
                break
            try:
                commands.show(session.carry_out(Step(command), QUESTIONS))
            except KeyboardInterrupt:
                if isinstance(commands, _Script):
                    raise
                # Giving up on one slow command must not lose those before it.
                commands.console.warn(f"\n{quoted(command)} was interrupted, and is left out.")
                return session.transcript()
            steps += 1
        commands.close()
        return session.finish()
