"""Where programs run: each scenario gets a new process in a new folder, and nothing is left behind."""

import os
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from scenarios.cluster import Document, Step
from scenarios.readers.rules import USUAL_RULES, Rules
from scenarios.readers.scenario_json import cluster_as_json
from scenarios.readers.session import commands_of
from scenarios.readers.transcript import Ending, EndingKind, Exchange, Transcript
from scenarios.runner.program import Program
from scenarios.runner.strays import SCENARIO_VARIABLE, adopt_orphans, end_children, end_strays
from scenarios.runner.terminal import StartError, Terminal
from scenarios.text import quoted

USUAL_SECONDS = 30.0
# What a shell, `env` or the dynamic loader exits with when there is no program to run.
_NOT_STARTED = (Ending(EndingKind.EXITED, "126"), Ending(EndingKind.EXITED, "127"))


@dataclass(frozen=True)
class Launch:
    """How to start and stop the program. An empty `quit` is the end of input."""

    words: tuple[str, ...]
    rules: Rules = USUAL_RULES
    quit: str = ""
    timeout: float = USUAL_SECONDS

    def __post_init__(self) -> None:
        if os.name != "posix":
            raise StartError("running a program needs a pseudo-terminal; on Windows, use WSL")


def without_secrets(variables: Mapping[str, str]) -> dict[str, str]:
    kept = {}
    for name, value in variables.items():
        if not (name.startswith("XCEWEB_") or "TOKEN" in name.upper()):
            kept[name] = value
    return kept


def _environment() -> dict[str, str]:
    """Ours, less tokens and our own settings, and for a terminal that takes no escape codes."""
    kept = {name: value for name, value in without_secrets(os.environ).items() if name not in ("COLUMNS", "LINES")}
    # Without frames, a report of undefined behaviour would have no signature.
    kept["UBSAN_OPTIONS"] = f"print_stacktrace=1:{kept.get('UBSAN_OPTIONS', '')}"
    return kept | {"TERM": "dumb", "PAGER": "cat"}


class Stage:
    """Use it as a context manager. Once `should_stop` says so, a program is given up with a `StoppedError`.

    `owns_process` says that this process starts nothing else, so that every child of it may be ended.
    """

    def __init__(
        self, launch: Launch, should_stop: Callable[[], bool] = lambda: False, *, owns_process: bool = False
    ) -> None:
        self.launch = launch
        self._should_stop = should_stop
        self._environment = _environment()
        self._adopts = owns_process and adopt_orphans()

    def __enter__(self) -> "Stage":
        self._root = tempfile.TemporaryDirectory(prefix="xceweb-run-", ignore_cleanup_errors=True)
        return self

    def __exit__(self, *_: object) -> None:
        if not self._adopts:
            end_strays(self._root.name)
        self._root.cleanup()

    @contextmanager
    def program(self, document: Document) -> Iterator[Program]:
        """The document's files must have their contents."""
        with tempfile.TemporaryDirectory(dir=self._root.name, ignore_cleanup_errors=True) as place:
            folder, cluster_file = Path(place, "work"), Path(place, "scenario.json")
            try:
                _furnish(folder, document)
                cluster_file.write_text(cluster_as_json(document), "utf-8")
            except OSError as error:
                raise StartError(f"the files of {document.slug} cannot be written: {error.strerror}") from None
            environment = self._environment | {SCENARIO_VARIABLE: str(cluster_file), "PWD": str(folder)}
            terminal = Terminal([*self.launch.words, *document.args], folder, environment)
            try:
                yield Program(terminal, self.launch.rules.with_scenario(document), self._should_stop)
            finally:
                self._clear_away(terminal, place)

    def _clear_away(self, terminal: Terminal, place: str) -> None:
        terminal.kill()
        if self._adopts:
            end_children()
        else:
            # Looking at every process is slow, so it waits for the end unless one still holds the terminal.
            terminal.read(0)
            if not terminal.is_closed:
                end_strays(place, terminal.process.pid)
        terminal.close()

    def begin(self, program: Program) -> Exchange:
        start = program.start(self.launch.timeout)
        if program.ending in _NOT_STARTED:
            said = f"exit code {program.ending.detail}"
            if start.lines:
                said = quoted(start.lines[-1])
            raise StartError(f"the program will not start: {said}")
        return start

    def finish(self, program: Program, start: Exchange, typed: list[Exchange]) -> Transcript:
        farewell = None
        if program.ending is None:
            farewell = program.quit(self.launch.quit, self.launch.timeout)
        assert program.ending
        return Transcript(start, tuple(typed), farewell, program.ending)

    def play(self, document: Document) -> Transcript:
        """Type the steps, and then the commands of the checks."""
        commands = commands_of(document)
        steps = [*document.steps, *(Step(command) for command in commands[len(document.steps) :])]
        with self.program(document) as program:
            start = self.begin(program)
            typed = []
            for step in steps:
                if program.ending:
                    break
                questions = []
                if step.prompt:
                    questions.append(step.prompt)
                typed.append(program.ask(step.run, step.timeout or self.launch.timeout, questions))
            return self.finish(program, start, typed)


def _furnish(folder: Path, document: Document) -> None:
    folder.mkdir()
    for attachment in document.files:
        assert attachment.data is not None
        path = folder / attachment.name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(attachment.data)
