"""xceweb.toml: how a project is built, run and tested."""

import re
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from scenarios.errors import InputError
from scenarios.readers.rules import USUAL_RULES, Rules
from scenarios.readers.steps import read_seconds, read_typed_line
from scenarios.runner.launch import NO_PROGRAM, USUAL_SECONDS, Kind, Launch
from scenarios.runner.programs import Program, read_pass_env, read_program, read_programs, read_text, split_command
from scenarios.runner.variants import DEFAULT_VARIANT, UnitTests, read_tests, variant_key, variant_tables
from scenarios.text import MEGABYTE, decode, quoted, read_file, suggest

FILE_NAME = "xceweb.toml"
_PROGRAM_KEYS = ("exec", "kind", "prompt", "quit", "timeout", "env", "pass_env", "load_cluster", "programs")
_KEYS = (*_PROGRAM_KEYS, "masks", "ignore", "errors", "skip_frames", "scenarios", "bugs")
_SANDBOX_KEYS = ("sandbox_paths", "sandbox_memory")
_BUILD_KEYS = ("make", "make_timeout", "tests", "variants", "pull_requests")
_USUAL_MAKE_SECONDS = 3600.0
_USUAL_SANDBOX_MEGABYTES = 4096
# A file that anyone can commit must not make a laptop's stale binary judge main, nor say where a token goes.
# A log's level, written as it is printed. As a pattern, it would hide nearly every line.
_WORD_IN_BRACKETS = re.compile(r"(\^?)\[(trace|debug|dbg|info|notice|warn(?:ing)?|error|log)\]( ?(?:\.\*)?)", re.I)
_NOT_FOR_THE_FILE = ("store", "server", "token", "build", "url")


@dataclass(frozen=True)
class Project:
    """The settings of an xceweb.toml.

    `folder` holds the file, and paths in the file start there. The project as it is read has the default variant's
    settings, and the `other_variants` have theirs. `declares` has those of `scenarios`, `variants` and `tests` that the
    file mentions at all. `test_files` has the `tests.files` of all variants.
    """

    folder: Path
    command: str = ""
    rules: Rules = USUAL_RULES
    quit: str = ""
    timeout: float = USUAL_SECONDS
    scenarios: tuple[Path, ...] = ()
    bugs: Path | None = None
    make: str = ""
    make_timeout: float = _USUAL_MAKE_SECONDS
    tests: UnitTests | None = None
    variant: str = ""
    pull_requests: bool = True
    other_variants: tuple["Project", ...] = ()
    declares: tuple[str, ...] = ()
    test_files: tuple[str, ...] = ()
    kind: Kind = Kind.REPL
    env: Mapping[str, str] = field(default_factory=dict)
    pass_env: tuple[str, ...] = ()
    load_cluster: str = ""
    programs: Mapping[str, Program] = field(default_factory=dict)
    sandbox_paths: tuple[Path, ...] = ()
    sandbox_memory: int = _USUAL_SANDBOX_MEGABYTES

    @property
    def variants(self) -> tuple["Project", ...]:
        return (self, *self.other_variants)

    def as_variant(self, name: str | None) -> "Project":
        """Return the settings of a variant that the file declares."""
        by_name = {each.variant: each for each in self.variants}
        key = variant_key(name or "")
        if key not in by_name:
            mend = suggest(key, [known or DEFAULT_VARIANT for known in by_name])
            raise InputError(f"{FILE_NAME} has no [variants.{key}]{mend}")
        return by_name[key]

    def launch(self, command: str | None = None, prompt: str | None = None, timeout: str | None = None) -> Launch:
        """Say how to start the programs. The flags' values come first, and their paths start at the current folder."""
        if not (command is not None or self.command or self.programs):
            raise InputError(NO_PROGRAM)
        rules = self.rules if prompt is None else self.rules.with_prompts(prompt)
        seconds = self.timeout if timeout is None else read_seconds(timeout)
        default = Program(self.command, self.kind, self.env, load_cluster=self.load_cluster)
        launch = default.launch(self.folder, Launch((), rules, self.quit, seconds, pass_env=self.pass_env))
        if command is not None:
            launch = replace(launch, words=split_command(command, Path.cwd()))
        if not self.programs:
            launch.program("")  # Every scenario needs it, so its absence is told at once.
        return replace(
            launch, programs={name: each.launch(self.folder, launch) for name, each in self.programs.items()}
        )


def find_project() -> Project:
    """Read the project's file in the current folder or the nearest above it. With none, the usual defaults hold."""
    here = Path.cwd()
    for folder in (here, *here.parents):
        if (folder / FILE_NAME).is_file():
            return read_project(folder / FILE_NAME)
    return Project(here)


def read_project(path: Path) -> Project:
    text = decode(read_file(path, MEGABYTE), str(path))
    try:
        table = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        mend = "put text in quotes, and a pattern with backslashes in 'single quotes'"
        raise InputError(f"this is not valid TOML: {error}; {mend}", source=str(path)) from None
    try:
        return _with_variants(path.parent, table)
    except InputError as error:
        raise InputError(error.reason, source=str(path)) from None


def _with_variants(folder: Path, table: dict[str, Any]) -> Project:
    given = _by_known_key(table)
    tables = variant_tables(given)
    variants = [_with_build_keys(_project(folder, own), name, own) for name, own in tables.items()]
    test_files = sorted({pattern for each in variants if each.tests for pattern in each.tests.files})
    default, *others = (replace(each, test_files=tuple(test_files)) for each in variants)
    declares = {"scenarios", "variants", "tests"} & set(given).union(*tables.values())
    return replace(default, other_variants=tuple(others), declares=tuple(sorted(declares)))


def _with_build_keys(project: Project, variant: str, given: dict[str, Any]) -> Project:
    pull_requests = given.get("pull_requests", True)
    if not isinstance(pull_requests, bool):
        raise InputError("`pull_requests` must be true or false, without quotes")
    if not (variant or pull_requests):
        raise InputError("every commit owes the default variant; put `pull_requests` in another's table")
    return replace(
        project,
        make=read_text("make", given.get("make", "")).strip(),
        make_timeout=read_seconds(str(given.get("make_timeout", _USUAL_MAKE_SECONDS))),
        tests=read_tests(given.get("tests", False)),
        variant=variant,
        pull_requests=pull_requests,
    )


def _project(folder: Path, table: dict[str, Any]) -> Project:
    given = _by_known_key(table)
    default = read_program(given)
    if default.kind is Kind.SERVICE:
        raise InputError("the default program cannot be a service; give it a table, such as [programs.controller]")
    project = Project(
        folder=folder,
        command=default.command,
        kind=default.kind,
        env=default.env,
        load_cluster=default.load_cluster,
        pass_env=read_pass_env(given.get("pass_env", [])),
        programs=read_programs(given.get("programs", {})),
        rules=_read_rules(given),
        quit=read_typed_line(read_text("quit", given.get("quit", ""))),
        timeout=read_seconds(str(given.get("timeout", USUAL_SECONDS))),
        scenarios=tuple(folder / name for name in _texts("scenarios", given.get("scenarios", []))),
        sandbox_paths=tuple(folder / name for name in _texts("sandbox_paths", given.get("sandbox_paths", []))),
        sandbox_memory=_megabytes(given.get("sandbox_memory", _USUAL_SANDBOX_MEGABYTES)),
    )
    if "bugs" in given:
        return replace(project, bugs=folder / read_text("bugs", given["bugs"]))
    return project


def _read_rules(given: dict[str, Any]) -> Rules:
    rules = Rules.from_json(given)
    for pattern in (*rules.ignore, *rules.masks):
        if found := _WORD_IN_BRACKETS.fullmatch(pattern):
            meant = rf"{found[1]}\[{found[2]}\]{found[3]}"
            raise InputError(f"the pattern '{pattern}' matches any one of those letters; for the text, write '{meant}'")
    return rules


def _by_known_key(table: dict[str, Any]) -> dict[str, Any]:
    given = {}
    for key, value in table.items():
        name = key.lower()
        if name in _NOT_FOR_THE_FILE:
            raise InputError(f"`{name}` cannot be set here; whether and where a run is kept is for the command line")
        if name not in _KEYS + _BUILD_KEYS + _SANDBOX_KEYS:
            raise InputError(f"there is no key {quoted(key)}{suggest(key, _KEYS + _BUILD_KEYS + _SANDBOX_KEYS)}")
        if name in given:
            raise InputError(f"`{name}` is given twice; remove one")
        given[name] = value
    return given


def _texts(key: str, given: object) -> list[str]:
    return [read_text(key, each) for each in (given if isinstance(given, list) else [given])]


def _megabytes(given: object) -> int:
    if type(given) is not int or given < 1:
        raise InputError("`sandbox_memory` must be a whole number of megabytes, such as 4096, without quotes")
    return given
