"""What `record` and `repro` type into a program: commands from the keyboard, or from standard input."""

import getpass
import io
import sys
from collections import deque
from contextlib import suppress

from scenarios.cluster import Step
from scenarios.cluster.steps import MAX_STEPS
from scenarios.errors import InputError
from scenarios.management.plain.console import Console
from scenarios.readers.capture.parts import LEAVING
from scenarios.readers.steps import read_typed_line
from scenarios.readers.transcript import CLEAN_EXIT, Channel, Exchange
from scenarios.runner.launch import Kind
from scenarios.runner.named_files import NamedFiles
from scenarios.runner.recording import QUESTIONS
from scenarios.runner.session import Session
from scenarios.text import counted, decode, read_stream

_SOURCE = "standard input"


class _Script:
    """Commands from standard input, all read before the program starts, so that a bad one costs no run."""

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
        """Show nothing, since nobody is watching."""

    def line(self, prompt: str) -> str | None:
        return self.lines.popleft() if self.lines else None

    password = line

    def close(self) -> None:
        """Say how many commands were never typed. None is quoted, since it may be a password."""
        if left := sum(line not in ("", *LEAVING) for line in self.lines):
            self.console.warn(f"The program ended early, so the scenario leaves out {counted(left, 'command')}.")


class Keyboard:
    def __init__(self, console: Console) -> None:
        self.console = console
        with suppress(ImportError):
            import readline  # noqa: F401  # Loading it gives `input` editing and history.

    def show(self, exchange: Exchange) -> None:
        for line in (*exchange.lines, *exchange.stderr):
            self.console.say(line)
        for aside in exchange.asides:
            if aside.channel is not Channel.STDERR:
                for line in aside.lines:
                    self.console.say((line, "dim"))
        if exchange.ending and exchange.ending != CLEAN_EXIT:
            self.console.say((f"({exchange.ending.kind} {exchange.ending.detail})", "dim"))

    def line(self, prompt: str) -> str | None:
        while True:
            try:
                return read_typed_line(input(prompt))
            except InputError as error:
                self.console.warn(error.sentence)
            except (EOFError, KeyboardInterrupt):
                self.console.say()
                return None

    def password(self, prompt: str) -> str | None:
        try:
            return getpass.getpass(prompt)
        except (EOFError, KeyboardInterrupt):
            self.console.say()
            return None

    def close(self) -> None:
        """Do nothing, since nothing was typed ahead."""


Commands = _Script | Keyboard


def open_commands(console: Console) -> Commands:
    if not sys.stdin.isatty():
        return _Script(console)
    console.warn("Recording. End with quit or Ctrl-D.")
    return Keyboard(console)


def converse(session: Session, commands: Commands, name: str, files: NamedFiles | None = None) -> bool:
    """Carry out commands until there are no more. Return False if one was interrupted, and is still running."""
    program = session.launch.program(name)
    is_a_command = program.kind is Kind.COMMAND
    steps = 0
    while session.is_running and steps < MAX_STEPS:
        prompt = f"{name or 'arguments'}> " if is_a_command else session.prompt
        is_a_password = bool(session.password_prompt(name))
        command = commands.password(prompt) if is_a_password else commands.line(prompt)
        if command == "" and (is_a_command or session.prompt == program.rules.prompt):
            continue  # Enter alone is a step only where it answers a question.
        if command is None or (command and not is_a_password and command in (*LEAVING, program.quit)):
            break
        try:
            command = _with_files(command, session, files, is_a_command) if files and not is_a_password else command
            commands.show(session.carry_out(Step(command, program=name), QUESTIONS))
            steps += 1
        except InputError as error:
            if isinstance(commands, _Script):
                raise
            commands.console.warn(error.sentence)
        except KeyboardInterrupt:
            if isinstance(commands, _Script):
                raise
            # Giving up on one slow command must not lose those before it.
            commands.console.warn("\nThe last line was interrupted, and is left out.")
            return False
    if is_a_command and not steps and session.is_running and files and session.document.args:
        commands.show(session.carry_out(Step("", program=name)))  # Its arguments are the whole command.
    commands.close()
    return True


def _with_files(line: str, session: Session, files: NamedFiles, is_a_command: bool) -> str:
    """Give the session the files that a line names. At a prompt, the first word is a command and never a file."""
    start = 0 if is_a_command else len(line) - len(line.lstrip().partition(" ")[2])
    known = {attachment.name for attachment in files.attachments}
    line = line[:start] + files.in_line(line[start:], lambda name: name not in known and session.has_file(name))
    session.add_files([attachment for attachment in files.attachments if attachment.name not in known])
    return line
