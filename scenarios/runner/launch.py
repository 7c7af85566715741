"""The programs that a project's scenarios may start, and how each is started and ended."""

import os
import re
import shlex
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from fnmatch import fnmatchcase
from functools import cached_property

from scenarios.cluster import Document, Step
from scenarios.errors import InputError
from scenarios.readers.rules import USUAL_RULES, Rules
from scenarios.readers.session import commands_of
from scenarios.text import quoted, suggest

USUAL_SECONDS = 30.0
NO_PROGRAM = 'there is no program to run; give --exec ./sim, or put exec = "./sim" in xceweb.toml'
PASS_ENV_HINT = "if it needs one of your environment variables, list that under `pass_env` in xceweb.toml"
_FIXED = {"TZ": "UTC", "LC_ALL": "C.UTF-8", "TERM": "dumb", "PAGER": "cat"}
_OF_THE_TOOLS = ("PATH", "LD_*", "DYLD_*", "*SAN_OPTIONS", "*SAN_SYMBOLIZER_PATH", "VALGRIND_*", "GORACE")
_PORT = re.compile(r"\{port[\w.-]*\}", re.IGNORECASE)


class StartError(InputError):
    """A program cannot be started at all."""


class Kind(StrEnum):
    REPL = "repl"
    COMMAND = "command"
    SERVICE = "service"


@dataclass(frozen=True)
class Launch:
    """How to start and end the default program. The other `programs` are by name.

    An empty `quit` is the end of input. `ready` is the pattern that a service prints once it serves. `loader` is the
    command that turns a scenario's cluster into lines for this program. `secrets` are variables for steps to type,
    which `record` was given at the keyboard.
    """

    words: tuple[str, ...]
    rules: Rules = USUAL_RULES
    quit: str = ""
    timeout: float = USUAL_SECONDS
    kind: Kind = Kind.REPL
    env: Mapping[str, str] = field(default_factory=dict)
    pass_env: tuple[str, ...] = ()
    ready: str = ""
    loader: tuple[str, ...] = ()
    programs: Mapping[str, "Launch"] = field(default_factory=dict)
    secrets: Mapping[str, str] = field(default_factory=dict, repr=False)

    def __post_init__(self) -> None:
        if os.name != "posix":
            raise StartError("running a program needs a pseudo-terminal; on Windows, use WSL")

    def program(self, name: str) -> "Launch":
        """Return the settings of a program that can be started. The default one's name is empty."""
        if name and name not in self.programs:
            raise InputError(f"xceweb.toml has no [programs.{name}]{suggest(name, self.programs)}")
        program = self.programs[name] if name else self
        if program.why_not_startable:
            raise StartError(program.why_not_startable)
        return program

    @cached_property
    def why_not_startable(self) -> str:
        if not self.words:
            return NO_PROGRAM
        word = self.words[0]
        if shutil.which(word, path=self.env.get("PATH")):
            return ""
        if word.partition("=")[0].isidentifier() and "=" in word:
            reason = "no shell runs it, so set variables under `env` in xceweb.toml"
        elif os.sep not in word:
            reason = "there is no such file, here or on PATH; has it been built?"
        elif os.path.isfile(word):  # noqa: PTH113  # Path.is_file raises on a word that is too long.
            word, reason = word.rpartition(os.sep)[2], "Permission denied"
        else:
            reason = "there is no such file; has it been built?"
        return f"the program {quoted(word)} will not start: {reason}"

    def services_beside(self, name: str) -> list[str]:
        """Name the services that a program reaches through a shared port, directly or through each other."""
        services = {each: own._ports for each, own in self.programs.items() if own.kind is Kind.SERVICE}
        reached = self.program(name)._ports
        for _ in services:
            reached = reached.union(*(ports for ports in services.values() if ports & reached))
        return [service for service, ports in services.items() if ports & reached]

    @property
    def _ports(self) -> set[str]:
        return set(_PORT.findall(" ".join([*self.words, *self.env.values()]).lower()))

    def secret(self, variable: str, name: str) -> str:
        """Return the value that `{secret.VARIABLE}` types into the program of that name, or "" if it has none.

        Only the program's own variables count, so that a stored scenario cannot have any other of ours typed.
        """
        variables = {**inherited_variables(self.pass_env), **self.program(name).env, **self.secrets}
        return variables.get(variable, "").rstrip("\r\n")

    def check(self, document: Document) -> None:
        """Refuse a scenario that names a program which is not there, or asks of one what its kind cannot do."""
        for name in document.services:
            if self.program(name).kind is not Kind.SERVICE:
                raise InputError(f'{name} is no service; give [programs.{name}] kind = "service" in xceweb.toml')
        for number, step in enumerate(steps_of(document), 1):
            self.check_step(step, document.program_of(step), number)
        if document.program:
            self.program(document.program)
        if self.has_own_repl(document):
            return
        if document.exit_code:
            raise InputError("the scenario's `exit` is that of its REPL, and it has none; give `exit` to a step")
        if document.args and not document.steps:
            raise InputError('a command is started by a step, and there is none; add the step "" to start it once')
        if document.args and document.program not in programs_of(document):
            raise InputError("`args` are for the scenario's own program, and no step goes to it; set `program`")

    def check_step(self, step: Step, name: str, number: int) -> None:
        """Refuse a step that the program of that name cannot take."""
        kind = self.program(name).kind
        if kind is Kind.SERVICE:
            raise InputError(
                f"step {number} goes to {name}, which is a service and takes no steps; list it under `services`"
            )
        for variable in step.secret_variables:
            value = self.secret(variable, name)
            if not (value and value.isprintable()):
                mend = "set it to one line of text, and list it under `pass_env` in xceweb.toml, or give it under `env`"
                raise InputError(f"step {number} types the variable {variable}; {mend}")
        if kind is Kind.REPL and (step.stdin or step.stderr is not None or step.exit_code is not None):
            key = step.command_keys[0]
            raise InputError(f'step {number} has `{key}`, which needs a program with kind = "command" in xceweb.toml')
        if kind is Kind.COMMAND:
            if step.prompt:
                raise InputError(f"step {number} has `prompt`, but a command shows none; give its answers as `stdin`")
            arguments_of(step.run)

    def has_own_repl(self, document: Document) -> bool:
        """Say whether the scenario starts with its own program at a prompt: not if all its steps go to others."""
        if (document.steps or document.checks) and document.program not in programs_of(document):
            return False
        if document.services and not (document.program or self.words):
            return False
        return self.program(document.program).kind is Kind.REPL


def inherited_variables(pass_env: Sequence[str]) -> dict[str, str]:
    """Return those of our variables that a program gets, with the ones that every program has."""

    def matching(patterns: Sequence[str]) -> dict[str, str]:
        names = [name for name in os.environ if any(fnmatchcase(name, pattern) for pattern in patterns)]
        return {name: os.environ[name] for name in names if not name.startswith("XCEWEB_")}

    return matching(_OF_THE_TOOLS) | matching(pass_env) | _FIXED


def steps_of(document: Document) -> list[Step]:
    """Return the scenario's steps, and then a step for each command of its checks."""
    if not document.checks:
        return list(document.steps)
    return [*document.steps, *map(Step, commands_of(document)[len(document.steps) :])]


def programs_of(document: Document) -> list[str]:
    """Name the programs that the scenario's steps and checks go to, in the order of their first use."""
    return list(dict.fromkeys([step.program or document.program for step in steps_of(document)]))


def arguments_of(line: str) -> list[str]:
    """Split a line into words as a shell would."""
    if line.isascii() and not any(mark in line for mark in "'\"\\"):  # Most have no quotes, and shlex is slow.
        return line.split()
    try:
        return shlex.split(line)
    except ValueError as error:
        raise InputError(f"the command {quoted(line)} cannot be split into words: {str(error).lower()}") from None
