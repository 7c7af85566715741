"""Reading the keys that formats 2 and 3 add to the scenario file: see docs/reference/steps.md."""

import math
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import PurePosixPath
from typing import Any

from scenarios.cluster import Attachment, Document, Match, Order, Spacing, Step, Units
from scenarios.cluster.steps import MAX_REPEAT, MAX_STEPS
from scenarios.errors import InputError
from scenarios.formatters.commands import find_command
from scenarios.readers import scalars
from scenarios.readers.masks import read_pattern
from scenarios.readers.yaml_tree import Node, Scalar, is_null
from scenarios.readers.yaml_values import items_of, keys_of, optional, pairs_of, texts_of, value_of, words_of
from scenarios.text import printable, quoted

_FORMAT_2_KEYS = ("steps", "files", "args", "exit", "known_open", "masks", "ignore", "errors", "crashes")
FORMAT_3_KEYS = ("program", "services", "variants", "repeat")
SCENARIO_KEYS = (*_FORMAT_2_KEYS, *FORMAT_3_KEYS)
MAX_FILES = 100
MAX_SECONDS = 24 * 3600
_ReadKey = Callable[[Node, str], Any]


def read_typed_line(text: str) -> str:
    """Read the line that a step types.

    A control character would steer the terminal rather than reach the program. An empty line presses Enter.
    """
    line = text.replace("\xa0", " ").strip()  # A command that is copied from a web page has no-break spaces.
    if printable(line) != line:
        raise InputError("a step types one line, with no tab or other control character; make a step of each line")
    return line


def read_indented_line(text: str) -> str:
    """Read a line to type, and keep the spaces before it, which count in a language such as Python."""
    line, spaced = read_typed_line(text), text.replace("\xa0", " ")
    return line and " " * (len(spaced) - len(spaced.lstrip(" "))) + line


def read_program_name(text: str) -> str:
    """Read the name of a program of xceweb.toml, in which letter case does not count."""
    name = text.strip().lower()
    if not re.fullmatch(r"[a-z0-9_][a-z0-9_.-]{0,59}", name):
        raise InputError(f"{quoted(text)} is not a program's name; give one from xceweb.toml, as in [programs.cli]")
    return name


def read_repeat(text: str) -> int:
    digits = text.strip().removesuffix(".0")
    if not (re.fullmatch(r"[0-9]{1,6}", digits) and 0 < int(digits) <= MAX_REPEAT):
        raise InputError(f"{quoted(text)} is not a number of plays; give a whole number from 1 to {MAX_REPEAT:,}")
    return int(digits)


def read_sought_text(text: str) -> str:
    sought = text.rstrip("\r\n")
    if not sought.strip():
        raise InputError("an empty text is in every line; give the text to look for, or remove it")
    if "\n" in sought:
        raise InputError("a text is looked for in one line at a time; give each line as a text of its own")
    return sought


def read_seconds(text: str) -> float:
    seconds = math.nan
    with suppress(ValueError):
        seconds = float(text.strip().removesuffix("s"))
    if not 0 < seconds <= MAX_SECONDS:
        raise InputError(f"{quoted(text)} is not a time-out; give seconds, such as 30 or 0.5, up to {MAX_SECONDS:,}")
    return seconds


def read_prompt(text: str) -> str:
    if not text.strip() or not text.isprintable():
        raise InputError(f"{quoted(text)} cannot be a prompt; give the text that the program shows when it waits")
    return text


def read_file_name(text: str) -> str:
    path = PurePosixPath(scalars.read_name(text))
    if path.is_absolute() or ".." in path.parts or "\\" in text or not path.parts:
        raise InputError(f"the file {quoted(text)} is outside the scenario's folder; put it beside the scenario")
    return str(path)


def check_step(step: Step) -> Step:
    """Refuse keys that do not go together."""
    if step.match and not find_command(step.run):
        raise InputError(
            f"`match` judges 'info worker', 'info resource' and 'trace', not {quoted(step.run)}; "
            "use `expect` or `contains`"
        )
    if step.within and not step.is_judged:
        raise InputError("`within` tries a step again until it holds, so the step needs an expectation, or `exit: 0`")
    return step


def check_file_names(names: list[str]) -> None:
    if len(names) > MAX_FILES:
        raise InputError(f"there are more files than the limit of {MAX_FILES}")
    folders = {str(parent) for name in names for parent in PurePosixPath(name).parents}
    for name in names:
        if name in folders:
            raise InputError(f"{quoted(name)} is named both as a file and as a folder")


def read_exit_code(text: str) -> int:
    if not (text.isascii() and text.isdecimal() and len(text) < 4 and int(text) < 256):
        raise InputError(f"{quoted(text)} is not an exit code; give a whole number from 0 to 255")
    return int(text)


def _output(node: Node, key: str) -> str:
    """Read an expected output. `null` and `~` are what a program may print, so only a missing value is no text."""
    if isinstance(node, Scalar) and node.plain and not node.text:
        raise InputError(f'`{key}` has no value; write "" if nothing is printed, or remove it', line=node.line)
    return value_of(node, str)


def _one(read: Callable[[str], object], default: object) -> _ReadKey:
    return lambda node, key: optional(node, read, default)


def _many(read: Callable[[str], str]) -> _ReadKey:
    return lambda node, key: texts_of(node, key, read)


# How each key of a step but `run` is read. A key's field has its name, except for `exit`.
_STEP_READERS: dict[str, _ReadKey] = {
    "expect": _output,
    "contains": _many(read_sought_text),
    "lacks": _many(read_sought_text),
    "spacing": _one(lambda text: scalars.read_choice(text, Spacing, "spacing"), Spacing.ANY),
    "order": _one(lambda text: scalars.read_choice(text, Order, "order"), Order.EXACT),
    "match": _one(lambda text: scalars.read_choice(text, Match, "match"), None),
    "units": _one(lambda text: scalars.read_choice(text, Units, "units mode"), Units.BOTH),
    "masks": _many(read_pattern),
    "bug": _one(scalars.read_name, ""),
    "known_open": _one(scalars.read_boolean, False),
    "timeout": _one(read_seconds, None),
    "prompt": _one(read_prompt, ""),
    "program": _one(read_program_name, ""),
    "stdin": lambda node, key: value_of(node, str),
    "stderr": _output,
    "exit": _one(read_exit_code, None),
    "within": _one(read_seconds, None),
    "logs": _many(read_sought_text),
}
_STEP_KEYS = ("run", *_STEP_READERS)


def _step(node: Node, read_line: Callable[[str], str]) -> Step:
    if isinstance(node, Scalar):
        if node.plain and not node.text:
            raise InputError('this step is empty; remove it, or write "" to press Enter', line=node.line)
        return Step(value_of(node, read_line))
    given = list(pairs_of(node, "a step"))
    if len(given) == 1 and " " in given[0]:
        raise InputError("this step holds ': ', which YAML takes for a key; put quotes around it", line=node.line)

    keys = keys_of(node, "a step", _STEP_KEYS, ["run"])
    run = value_of(keys.pop("run"), read_line)
    fields = {"exit_code" if key == "exit" else key: _STEP_READERS[key](value, key) for key, value in keys.items()}
    # As in a check, `units` alone asks for the scenario's own figures.
    if "units" in fields and not fields.get("match"):
        fields["match"] = Match.VALUES
    step = Step(run, **fields)
    try:
        return check_step(step)
    except InputError as error:
        raise InputError(error.reason, line=node.line) from None


def _steps(node: Node | None, read_line: Callable[[str], str]) -> tuple[Step, ...]:
    items = items_of(node, "steps")
    if len(items) > MAX_STEPS:
        raise InputError(f"there are more steps than the limit of {MAX_STEPS:,}", line=items[MAX_STEPS].line)
    return tuple(_step(item, read_line) for item in items)


def _files(node: Node | None) -> tuple[Attachment, ...]:
    if node is None:
        return ()
    names = list(dict.fromkeys(texts_of(node, "files", read_file_name)))
    try:
        check_file_names(names)
    except InputError as error:
        raise InputError(error.reason, line=node.line) from None
    return tuple(Attachment(name) for name in names)


def _args(node: Node | None) -> tuple[str, ...]:
    if isinstance(node, Scalar) and " " in node.text.strip():
        raise InputError("args must be a list with an entry for each word, as in [--replay, a.replay]", line=node.line)
    return texts_of(node, "args", str)


def _names(node: Node | None, key: str, read: Callable[[str], str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(words_of(node, key, read)))


def with_steps(document: Document, keys: Mapping[str, Node], *, keeps_indents: bool) -> Document:
    """Return the document with what `keys`, the top level of its file, say of running it."""
    errors = None
    if "errors" in keys and not is_null(keys["errors"]):
        errors = texts_of(keys["errors"], "errors", read_pattern)
    return replace(
        document,
        steps=_steps(keys.get("steps"), read_indented_line if keeps_indents else read_typed_line),
        files=_files(keys.get("files")),
        args=_args(keys.get("args")),
        exit_code=optional(keys.get("exit"), read_exit_code, 0),
        known_open=optional(keys.get("known_open"), scalars.read_boolean, False),
        masks=texts_of(keys.get("masks"), "masks", read_pattern),
        ignore=texts_of(keys.get("ignore"), "ignore", read_pattern),
        errors=errors,
        crashes=texts_of(keys.get("crashes"), "crashes", read_sought_text),
        program=optional(keys.get("program"), read_program_name, ""),
        services=_names(keys.get("services"), "services", read_program_name),
        variants=_names(keys.get("variants"), "variants", lambda text: scalars.read_name(text).lower()),
        repeat=optional(keys.get("repeat"), read_repeat, 1),
    )
