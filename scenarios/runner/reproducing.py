"""Bringing a program to the moment at which a scenario fails, for a developer to look around."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from scenarios.cluster import Document, Step
from scenarios.errors import InputError
from scenarios.runner.launch import Kind, Launch, arguments_of, steps_of
from scenarios.runner.session import Session
from scenarios.runner.stage import Stage
from scenarios.verification.judge import step_holds
from scenarios.verification.results import NoVerdict, Result, Verdict

GDB_PROMPT = "(gdb) "
# A name that no project can give a program.
_DEBUGGED_COMMAND = "(gdb)"
# A sanitizer must abort for gdb to stop at its error, and cannot look for leaks under a debugger.
_GDB_SETTINGS = (
    "set confirm off",
    "set pagination off",
    "set debuginfod enabled off",
    "set environment ASAN_OPTIONS abort_on_error=1:detect_leaks=0",
    "set environment UBSAN_OPTIONS abort_on_error=1:halt_on_error=1",
)
_DEBUGGER_SECONDS = 120.0


@dataclass(frozen=True)
class Moment:
    """A session that has stopped near a failure. `pending` is a step that will crash, and was left untyped."""

    session: Session
    program: str
    pending: Step | None
    is_a_prompt: bool
    has_failed_again: bool = True


def first_failure(result: Result) -> int | None:
    """Return the number of the first step that failed or crashed. None if the failure lies outside the steps."""
    return next((step.number for step in result.steps if step.status in (Verdict.FAILED, NoVerdict.CRASHED)), None)


def _gdb(*commands: str) -> list[str]:
    if not shutil.which("gdb"):
        raise InputError("--gdb needs gdb, which is not on PATH")
    options = [word for command in (*_GDB_SETTINGS, *commands) for word in ("-ex", command)]
    return ["gdb", "--quiet", *options, "--args"]


@contextmanager
def at_the_failure(launch: Launch, document: Document, result: Result, *, with_gdb: bool) -> Iterator[Moment]:
    """Play the steps up to the one that failed in `result`, as often as the scenario's `repeat` allows."""
    steps, number = steps_of(document), first_failure(result)
    steps = steps[:number]
    program = document.program_of(steps[-1]) if steps else document.program
    is_a_command = launch.program(program).kind is Kind.COMMAND
    will_crash = number is not None and result.steps[number - 1].status is NoVerdict.CRASHED

    pending = None
    if is_a_command and with_gdb and steps:
        launch = _with_debugged_command(launch, document, program, steps[-1])
        steps[-1], program = Step("run", program=_DEBUGGED_COMMAND, timeout=_DEBUGGER_SECONDS), _DEBUGGED_COMMAND
    elif will_crash and not with_gdb:
        pending = steps.pop()

    def wrap(words: Sequence[str], name: str, place: Path) -> Sequence[str]:
        is_the_repl = name == program and not is_a_command and list(words) != list(launch.program(name).loader)
        return [*_gdb("run"), *words] if with_gdb and is_the_repl else words

    with Stage(launch, wrap=wrap) as stage:
        for plays_left in reversed(range(max(document.repeat, result.plays))):
            with stage.session(document, (GDB_PROMPT,)) as session:
                _play(session, steps)
                is_wrong = number is None or will_crash or with_gdb or not _last_step_holds(session, steps)
                if is_wrong or not plays_left:
                    yield Moment(session, program, pending, not is_a_command or with_gdb, is_wrong)
                    return


def _with_debugged_command(launch: Launch, document: Document, name: str, step: Step) -> Launch:
    """Add a program that is gdb at its prompt, with the step's command line loaded."""
    command = launch.program(name)
    args = document.args if name == document.program else ()
    words = (*_gdb(), *command.words, *args, *arguments_of(step.run))
    debugger = replace(command, kind=Kind.REPL, words=words, rules=command.rules.with_prompts((GDB_PROMPT,)), loader=())
    return replace(launch, programs={**launch.programs, _DEBUGGED_COMMAND: debugger})


def _play(session: Session, steps: Sequence[Step]) -> None:
    """Carry out the steps, until a program ends or gdb stops it."""
    for step in steps:
        is_stopped = session.prompt == GDB_PROMPT and GDB_PROMPT not in session.launch.rules.prompts
        if is_stopped or not session.is_running:
            return
        session.carry_out(step, (GDB_PROMPT,))


def _last_step_holds(session: Session, steps: Sequence[Step]) -> bool:
    return session.is_running and step_holds(session.document, steps[-1], session.exchanges, session.launch.rules)
