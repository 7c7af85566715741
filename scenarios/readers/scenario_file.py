"""Reading the scenario file: see docs/reference/scenario-file.md."""

import sys
from functools import lru_cache
from typing import NamedTuple

from scenarios.cluster import Check, Cluster, Definition, Document, Match, Unit, Units, ValType, Value, Worker
from scenarios.cluster.snapshot import check_count
from scenarios.errors import InputError
from scenarios.readers import scalars, steps, yaml_tree
from scenarios.readers.masks import read_pattern
from scenarios.readers.yaml_tree import Node, Pairs, Scalar
from scenarios.readers.yaml_values import items_of, keys_of, optional, pairs_of, texts_of, value_of, words_of
from scenarios.text import quoted, suggest

FORMAT = 3
_FORMAT_1_KEYS = ("format", "slug", "title", "description", "bugs", "resources", "workers", "shared", "checks")
TOP_KEYS = (*_FORMAT_1_KEYS, *steps.SCENARIO_KEYS)
_DEFINITION_KEYS = ("name", "valtype", "flags", "desc", "interval", "unit", "capacity")
_CHECK_KEYS = ("command", "match", "units", "bug", "known_open", "baseline", "masks")


class _Untyped(NamedTuple):
    """A value that waits for its definition, which may stand further down."""

    text: str
    used: str
    wire: str
    line: int


def _untyped_values(node: Node | None, what: str) -> dict[str, _Untyped]:
    values = {}
    for name, (line, entry) in pairs_of(node, what).items():
        used = wire = ""
        if isinstance(entry, Pairs):
            parts = keys_of(entry, f"the value of {name}", ("value", "used", "wire"), ["value"])
            used, wire = optional(parts.get("used"), str, ""), optional(parts.get("wire"), str, "")
            entry = parts["value"]
        if isinstance(entry, Scalar) and entry.plain and not entry.text:
            raise InputError(f'{name} has no value; remove the line, or write "" for empty text', line=line)
        values[sys.intern(name)] = _Untyped(value_of(entry, str), used, wire, line)
    return values


def read_mask(text: str) -> str:
    return read_pattern(text)


def read_command(text: str) -> str:
    if not text.strip() or not text.strip().isprintable():
        raise InputError("a check's command is one line, such as `info worker all`")
    return text.strip()


def _check(node: Node) -> Check:
    keys = keys_of(node, "a check", _CHECK_KEYS, ["command"])
    return Check(
        command=value_of(keys["command"], read_command),
        match=optional(keys.get("match"), lambda text: scalars.read_choice(text, Match, "match"), Match.VALUES),
        units=optional(keys.get("units"), lambda text: scalars.read_choice(text, Units, "units mode"), Units.BOTH),
        bug=optional(keys.get("bug"), scalars.read_name, ""),
        known_open=optional(keys.get("known_open"), scalars.read_boolean, False),
        baseline=optional(keys.get("baseline"), str, None),
        masks=texts_of(keys.get("masks"), "masks", read_pattern),
    )


def _format(text: str) -> int:
    for number in range(1, FORMAT + 1):
        if text.removesuffix(".0") == str(number):
            return number
    mend = f"write `format: {FORMAT}`"
    if text.isdecimal():
        mend = "a newer file needs a newer xceweb"
    raise InputError(f"this xceweb reads formats 1 to {FORMAT}, not {quoted(text)}; {mend}")


def _too_old(key: str, needed: int, keys: dict[str, Node]) -> InputError:
    return InputError(f"`{key}` came with format {needed}; write `format: {needed}`", line=keys["format"].line)


def _top_keys(root: Node) -> dict[str, Node]:
    # A newer format may have keys that this one lacks, so it is named first.
    given = {key.lower(): value for key, (_, value) in pairs_of(root, "a scenario").items()}
    declared = optional(given.get("format"), _format, None)
    newer = [key for key in steps.SCENARIO_KEYS if key in given]
    if declared == 1 and newer:
        raise _too_old(newer[-1], 3, given) if newer[-1] in steps.FORMAT_3_KEYS else _too_old(newer[0], 2, given)
    required = ["slug", "resources"]
    if declared in (2, 3) or newer:
        required = ["slug"]  # A scenario of steps needs no cluster.
    return keys_of(root, "a scenario", TOP_KEYS, required)


class _Reader:
    """Reads a scenario's cluster.

    It takes definitions and workers as the parser ends them, so a count is refused as soon as it is reached.
    """

    def __init__(self) -> None:
        self.definitions: dict[str, Definition] = {}
        self.workers: dict[str, dict[str, _Untyped]] = {}
        self.lines: dict[tuple[str, str], int] = {}
        self.value_count = 0
        self.typed = lru_cache(maxsize=50_000)(self._type)

    def _new_name(self, node: Node, what: str) -> str:
        name = value_of(node, scalars.read_name)
        first = self.lines.get((what, name))
        if first:
            raise InputError(f"the {what} {quoted(name)} is already on line {first}; rename one", line=node.line)
        self.lines[what, name] = node.line
        return name

    def add_definition(self, node: Node) -> None:
        check_count("definitions", len(self.definitions) + 1, line=node.line)
        keys = keys_of(node, "a resource", _DEFINITION_KEYS, ["name", "valtype"])
        name = self._new_name(keys["name"], "resource")
        self.definitions[name] = Definition(
            name=name,
            valtype=value_of(keys["valtype"], lambda text: scalars.read_choice(text, ValType, "valtype")),
            flags=frozenset(words_of(keys.get("flags"), "flags", scalars.read_flag)),
            desc=optional(keys.get("desc"), str, ""),
            interval=optional(keys.get("interval"), scalars.read_interval, 0),
            unit=optional(keys.get("unit"), lambda text: scalars.read_choice(text, Unit, "unit"), None),
            capacity=optional(keys.get("capacity"), str, ""),
        )

    def add_worker(self, node: Node) -> None:
        check_count("workers", len(self.workers) + 1, line=node.line)
        keys = keys_of(node, "a worker", ("name", "values"), ["name"])
        values = _untyped_values(keys.get("values"), "values")
        self.workers[self._new_name(keys["name"], "worker")] = values
        self.value_count += len(values)
        check_count("values", self.value_count, line=node.line)

    def _definition(self, name: str) -> Definition:
        if name not in self.definitions:
            mend = suggest(name, self.definitions)
            if "?" not in mend:  # No defined name is close to it.
                mend = "; add it under `resources`"
            raise InputError(f"the resource {quoted(name)} is not defined{mend}")
        return self.definitions[name]

    def _type(self, name: str, text: str, used: str, wire: str) -> Value:
        return scalars.read_value(self._definition(name), text, used, wire)

    def _values(self, untyped: dict[str, _Untyped]) -> dict[str, Value]:
        values = {}
        for name, (text, used, wire, line) in untyped.items():
            try:
                values[name] = self.typed(name, text, used, wire)
            except InputError as error:
                raise InputError(error.reason, line=line) from None
        return values

    def cluster(self, shared: Node | None) -> Cluster:
        for definition in self.definitions.values():
            if definition.capacity:
                # A capacity that names no resource is refused, with the line of the one that it bounds.
                capacity = Scalar(definition.capacity, self.lines["resource", definition.name], plain=True)
                value_of(capacity, self._definition)
        untyped = _untyped_values(shared, "shared")
        pool = self._values(untyped)
        for name in pool:
            if not self.definitions[name].cluster_wide:
                raise InputError(
                    f"{name} is host-based, so it has no pool value; add SHARED to its flags, or move it to a worker",
                    line=untyped[name].line,
                )
        workers = [Worker(name, self._values(self.workers.pop(name))) for name in list(self.workers)]
        return Cluster(list(self.definitions.values()), workers, pool)


def read_scenario(text: str, source: str = "") -> Document:
    try:
        return _document(text)
    except InputError as error:
        raise InputError(error.reason, source=source, line=error.line) from None


def _bugs(node: Node | None) -> tuple[str, ...]:
    """Read a scenario's bugs, each once, whatever its letter case."""
    by_folded_name = {bug.casefold(): bug for bug in words_of(node, "bugs", scalars.read_name)}
    return tuple(by_folded_name.values())


def _document(text: str) -> Document:
    reader = _Reader()
    consumers = {"resources": reader.add_definition, "workers": reader.add_worker}
    root = yaml_tree.parse(text, consumers) or Pairs({}, 1)
    keys = _top_keys(root)
    for key, consume in consumers.items():
        for item in items_of(keys.get(key), key):  # Only an alias leaves any.
            consume(item)
    document = Document(
        slug=value_of(keys["slug"], scalars.read_slug),
        title=optional(keys.get("title"), str, ""),
        description=optional(keys.get("description"), str, ""),
        bugs=_bugs(keys.get("bugs")),
        cluster=reader.cluster(keys.get("shared")),
        checks=tuple(_check(item) for item in items_of(keys.get("checks"), "checks")),
    )
    declared = optional(keys.get("format"), _format, None)
    document = steps.with_steps(document, keys, keeps_indents=declared == 3)
    if declared in (1, 2) and document.format_3_keys:
        raise _too_old(document.format_3_keys[0], 3, keys)
    return document
