"""The keys of xceweb.toml that describe a program: at the top for the default one, and in each `[programs.NAME]`."""

import os
import re
import shlex
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from scenarios.errors import InputError
from scenarios.readers.masks import read_pattern
from scenarios.readers.rules import Rules
from scenarios.readers.scalars import read_choice
from scenarios.readers.steps import read_program_name, read_seconds, read_typed_line
from scenarios.runner.launch import Kind, Launch, arguments_of
from scenarios.runner.variants import read_table
from scenarios.text import quoted, suggest

_KEYS = ("exec", "kind", "prompt", "quit", "timeout", "env", "ready", "load_cluster")
_KINDS_OF_KEY = {
    "prompt": (Kind.REPL,),
    "quit": (Kind.REPL,),
    "ready": (Kind.SERVICE,),
    "load_cluster": (Kind.REPL, Kind.COMMAND),
}
_VARIABLE = re.compile(r"[A-Za-z_*][\w.*-]*", re.ASCII)
_ROOT = "{root}"


@dataclass(frozen=True)
class Program:
    """A program as the file has it. Where it has no `prompts`, `quit` or `timeout`, the project's hold."""

    command: str = ""
    kind: Kind = Kind.REPL
    env: Mapping[str, str] = field(default_factory=dict)
    ready: str = ""
    load_cluster: str = ""
    prompts: tuple[str, ...] = ()
    quit: str | None = None
    timeout: float | None = None

    def launch(self, folder: Path, usual: Launch) -> Launch:
        """Return how to start it from the project in `folder`, with what it takes over from the `usual` program."""
        env = {name: value.replace(_ROOT, str(folder.absolute())) for name, value in self.env.items()}
        return replace(
            usual,
            words=split_command(self.command, folder) if self.command else (),
            kind=self.kind,
            env={**usual.env, **env},
            ready=self.ready,
            loader=split_command(self.load_cluster, folder) if self.load_cluster else (),
            rules=usual.rules.with_prompts(self.prompts) if self.prompts else usual.rules,
            quit=usual.quit if self.quit is None else self.quit,
            timeout=self.timeout or usual.timeout,
        )


def read_programs(given: object) -> dict[str, Program]:
    """Read the tables under `programs`."""
    programs = {}
    for name, table in read_table("programs", given, example="programs.cli").items():
        keys = read_table(f"programs.{read_program_name(name)}", table)
        try:
            programs[read_program_name(name)] = _named_program(keys)
        except InputError as error:
            raise InputError(f"in [programs.{name}], {error.reason}") from None
    return programs


def _named_program(keys: Mapping[str, Any]) -> Program:
    for key in keys:
        if key not in _KEYS:
            mend = suggest(key, _KEYS)
            raise InputError(f"there is no key {quoted(key)}{mend}. The project's own keys go above the first table")
    program = read_program(keys)
    if not program.command:
        raise InputError("`exec` is missing; give the command that starts the program")
    for key, kinds in _KINDS_OF_KEY.items():
        if key in keys and program.kind not in kinds:
            raise InputError(f'`{key}` does nothing for a {program.kind}; remove it, or set kind = "{kinds[0]}"')
    rules = Rules.from_json(dict(keys))
    return replace(
        program,
        ready=read_pattern(read_text("ready", keys.get("ready", ""))),
        prompts=rules.prompts if "prompt" in keys else (),
        quit=read_typed_line(read_text("quit", keys["quit"])) if "quit" in keys else None,
        timeout=read_seconds(str(keys["timeout"])) if "timeout" in keys else None,
    )


def read_program(keys: Mapping[str, Any]) -> Program:
    """Read the keys that the default program has too."""
    return Program(
        command=_command("exec", keys.get("exec", "")),
        kind=read_choice(read_text("kind", keys.get("kind", Kind.REPL)), Kind, "kind"),
        env=_variables(keys.get("env", {})),
        load_cluster=_command("load_cluster", keys.get("load_cluster", "")),
    )


def read_pass_env(given: object) -> tuple[str, ...]:
    """Read the names of variables, in a list or in one text. A name may have `*`."""
    texts = [read_text("pass_env", each) for each in (given if isinstance(given, list) else [given])]
    names = [name for text in texts for name in re.findall(r"[^\s,]+", text)]
    for name in names:
        if not _VARIABLE.fullmatch(name):
            raise InputError(f"`pass_env` takes variables' names, not {quoted(name)}; give a value in the table [env]")
    return tuple(names)


def _variables(given: object) -> dict[str, str]:
    if not isinstance(given, dict):
        raise InputError('`env` must be a table, as in env = { XCE_DEBUG = "1" }')
    variables = {}
    for name, value in given.items():
        if "*" in name or not _VARIABLE.fullmatch(name):
            raise InputError(f"{quoted(name)} in `env` cannot name a variable; use letters, digits and underscores")
        if name in (*_KEYS, "scenarios", "bugs", "make", "ignore", "masks", "pass_env"):
            raise InputError(f"`{name}` stands in the table [env]; the project's own keys go above the first table")
        variables[name] = str(value).lower() if isinstance(value, int) else read_text(f"env.{name}", value)
    return variables


def _command(key: str, given: object) -> str:
    if isinstance(given, list):
        return shlex.join(read_text(key, word) for word in given)
    command = read_text(key, given).replace("\xa0", " ").strip()
    arguments_of(command)
    return command


def read_text(key: str, given: object) -> str:
    if not isinstance(given, str) or "\0" in given:
        raise InputError(f"`{key}` must be text in quotes")
    return given


def split_words(command: str) -> list[str]:
    words = arguments_of(command)
    if not words:
        raise InputError("the command to run is empty")
    return words


def split_command(command: str, folder: Path) -> tuple[str, ...]:
    """Split a command into words. The program runs elsewhere, so a word that names a file in `folder` is made absolute.

    A link is not followed, since a program may go by the name that it was started with.
    """
    root = folder.absolute()
    words = [word.replace(_ROOT, str(root)) for word in split_words(command)]
    # Path.is_file raises on a word that is too long.
    return tuple(str(root / word) if os.path.isfile(root / word) else word for word in words)  # noqa: PTH113
