"""The tables of xceweb.toml: `[tests]`, and a `[variants.NAME]` for each other way to build or run a commit."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from scenarios.errors import InputError
from scenarios.text import quoted, suggest

DEFAULT_VARIANT = "default"
_TEST_KEYS = ("command", "results", "files")
# Every variant has the same scenarios and bugs.
_NOT_FOR_A_VARIANT = ("scenarios", "bugs", "variants")
_NAME = re.compile(r"[a-z0-9][a-z0-9._+-]{0,99}")


@dataclass(frozen=True)
class UnitTests:
    """How a project runs its unit tests.

    `results` are the patterns of the reports that `command` writes, and `files` those of the tests' own sources.
    """

    command: str
    results: tuple[str, ...]
    files: tuple[str, ...] = ()


def variant_key(name: str) -> str:
    """Spell a variant's name as results have it, where the default one is empty."""
    key = name.strip().lower()
    return "" if key == DEFAULT_VARIANT else key


def variant_tables(top: Mapping[str, Any]) -> dict[str, dict[str, Any]]:
    """Return the keys of each variant, with those of the `top` level that it does not replace. The default is first."""
    shared = {key: value for key, value in top.items() if key != "variants"}
    tables = {"": shared}
    for name, table in read_table("variants", top.get("variants", {}), "variants.asan").items():
        if not _NAME.fullmatch(name):
            raise InputError(f"{quoted(name)} cannot name a variant; use letters, digits, dots and dashes")
        own = read_table(f"variants.{name}", table)
        for key in _NOT_FOR_A_VARIANT:
            if key in own:
                raise InputError(f"`{key}` cannot be set for one variant; put it above the first table")
        tables[variant_key(name)] = _merged("variants", shared, own)
    return tables


def _merged(name: str, shared: Mapping[str, Any], own: Mapping[str, Any]) -> dict[str, Any]:
    """Return the `shared` keys with a variant's `own` in their place. A table in both is merged key by key."""
    if name != "env":  # Letter case counts in a variable's name.
        shared, own = read_table(name, shared), read_table(name, own)
    tables = [key for key in own if isinstance(own[key], dict) and isinstance(shared.get(key), dict)]
    return {**shared, **own} | {key: _merged(key, shared[key], own[key]) for key in tables}


def read_tests(given: object) -> UnitTests | None:
    """Read `[tests]`. A variant turns them off with `tests = false`."""
    if given is False:
        return None
    table = read_table("tests", given)
    for key in table:
        if key not in _TEST_KEYS:
            mend = suggest(key, _TEST_KEYS)
            raise InputError(f"[tests] has no key {quoted(key)}{mend}. The project's own keys go above the first table")
    commands, results = _texts("command", [table.get("command", "")]), _texts("results", table.get("results", []))
    if not (commands and results):
        raise InputError("[tests] needs the `command` that runs them, and the `results` that it writes")
    return UnitTests(commands[0], results, _texts("files", table.get("files", [])))


def read_table(name: str, given: object, example: str = "") -> dict[str, Any]:
    """Return a table with its keys in lower case."""
    if not isinstance(given, dict):
        raise InputError(f"`{name}` must be a table, which starts with a line such as [{example or name}]")
    table = {key.lower(): value for key, value in given.items()}
    if len(table) < len(given):
        raise InputError(f"[{name}] has a key twice; remove one")
    return table


def _texts(key: str, given: object) -> tuple[str, ...]:
    texts: Sequence[Any] = given if isinstance(given, list) else [given]
    if not all(isinstance(text, str) and "\0" not in text for text in texts):
        raise InputError(f"`{key}` of [tests] must be text in quotes")
    return tuple(text for text in texts if text.strip())
