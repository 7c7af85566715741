"""xceweb.toml: how a project is built, run and tested."""

import os
import shlex
import tomllib
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from scenarios.errors import InputError
from scenarios.readers.rules import USUAL_RULES, Rules
from scenarios.readers.steps import read_prompt, read_seconds, read_typed_line
from scenarios.runner.stage import USUAL_SECONDS, Launch
from scenarios.runner.variants import DEFAULT_VARIANT, UnitTests, read_tests, variant_key, variant_tables
from scenarios.text import MEGABYTE, decode, quoted, read_file, suggest

FILE_NAME = "xceweb.toml"
_KEYS = ("exec", "prompt", "quit", "timeout", "masks", "ignore", "errors", "scenarios", "bugs")
_BUILD_KEYS = ("make", "make_timeout", "tests", "variants", "pull_requests")
_USUAL_MAKE_SECONDS = 3600.0
# A file that anyone can commit must not make a laptop's stale binary judge main, nor say where a token goes.
_NOT_FOR_THE_FILE = ("store", "server", "token", "build", "url")


@dataclass(frozen=True)
class Project:
    """`folder` holds the file, and paths in the file start there.

    The project as it is read has the default variant's settings, and the `other_variants` have theirs.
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
        """What is given on the command line comes first, and its paths start at the current folder."""
        if command is not None:
            words = split_command(command, Path.cwd())
        elif self.command:
            words = split_command(self.command, self.folder)
        else:
            raise InputError(f'there is no program to run; give --exec ./sim, or put exec = "./sim" in {FILE_NAME}')
        rules, seconds = self.rules, self.timeout
        if prompt is not None:
            rules = replace(rules, prompt=read_prompt(prompt))
        if timeout is not None:
            seconds = read_seconds(timeout)
        return Launch(words, rules, self.quit, seconds)


def split_words(command: str) -> list[str]:
    try:
        words = shlex.split(command)
    except ValueError as error:
        raise InputError(f"the command {quoted(command)} cannot be split into words: {str(error).lower()}") from None
    if not words:
        raise InputError("the command to run is empty")
    return words


def split_command(command: str, folder: Path) -> tuple[str, ...]:
    """The program runs in a folder of its own, so a word that names a file in `folder` is made absolute."""
    words = split_words(command)
    absolute = [_made_absolute(word, folder) for word in words]
    if os.sep in absolute[0] and not os.path.isfile(absolute[0]):  # noqa: PTH113
        raise InputError(f"the program {quoted(words[0])} will not start: there is no such file; has it been built?")
    return tuple(absolute)


def _made_absolute(word: str, folder: Path) -> str:
    """A link is not followed, since a program may go by the name that it was started with."""
    if os.path.isfile(folder / word):  # noqa: PTH113  # Path.is_file raises on a word that is too long.
        return str((folder / word).absolute())
    return word


def find_project() -> Project:
    """The file in the current folder or the nearest above it; with none, the usual defaults."""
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
    default, *others = (
        _with_build_keys(_project(folder, own), name, own) for name, own in variant_tables(_by_known_key(table)).items()
    )
    return replace(default, other_variants=tuple(others))


def _with_build_keys(project: Project, variant: str, given: dict[str, Any]) -> Project:
    pull_requests = given.get("pull_requests", True)
    if not isinstance(pull_requests, bool):
        raise InputError("`pull_requests` must be true or false, without quotes")
    if not (variant or pull_requests):
        raise InputError("every commit owes the default variant; put `pull_requests` in another's table")
    return replace(
        project,
        make=_text("make", given.get("make", "")).strip(),
        make_timeout=read_seconds(str(given.get("make_timeout", _USUAL_MAKE_SECONDS))),
        tests=read_tests(given.get("tests", False)),
        variant=variant,
        pull_requests=pull_requests,
    )


def _project(folder: Path, table: dict[str, Any]) -> Project:
    given = _by_known_key(table)
    names = given.get("scenarios", [])
    if not isinstance(names, list):
        names = [names]
    project = Project(
        folder=folder,
        command=_command(given.get("exec", "")),
        rules=Rules.from_json(given),
        quit=read_typed_line(_text("quit", given.get("quit", ""))),
        timeout=read_seconds(str(given.get("timeout", USUAL_SECONDS))),
        scenarios=tuple(folder / _text("scenarios", name) for name in names),
    )
    if "bugs" in given:
        return replace(project, bugs=folder / _text("bugs", given["bugs"]))
    return project


def _by_known_key(table: dict[str, Any]) -> dict[str, Any]:
    given = {}
    for key, value in table.items():
        name = key.lower()
        if name in _NOT_FOR_THE_FILE:
            raise InputError(f"`{name}` cannot be set here; whether and where a run is kept is for the command line")
        if name not in _KEYS + _BUILD_KEYS:
            raise InputError(f"there is no key {quoted(key)}{suggest(key, _KEYS + _BUILD_KEYS)}")
        if name in given:
            raise InputError(f"`{name}` is given twice; remove one")
        given[name] = value
    return given


def _command(given: object) -> str:
    if isinstance(given, list):
        return shlex.join(_text("exec", word) for word in given)
    return _text("exec", given)


def _text(key: str, given: object) -> str:
    if not isinstance(given, str) or "\0" in given:
        raise InputError(f"`{key}` must be text in quotes")
    return given
