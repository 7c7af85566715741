"""Reading the scenario file: see docs/scenario-file.md."""

import re
import sys
from collections.abc import Callable, Collection
from functools import lru_cache
from typing import NamedTuple, TypeVar

from scenarios.cluster import Check, Cluster, Definition, Document, Match, Unit, Units, ValType, Value, Worker
from scenarios.cluster.snapshot import check_count
from scenarios.errors import InputError
from scenarios.readers import scalars, yaml_tree
from scenarios.readers.masks import compile_mask
from scenarios.readers.yaml_tree import Items, Node, Pairs, Scalar, is_null
from scenarios.text import quoted, suggest

T = TypeVar("T")
FORMAT = 1
TOP_KEYS = ("format", "slug", "title", "description", "bugs", "resources", "workers", "shared", "checks")
_DEFINITION_KEYS = ("name", "valtype", "flags", "desc", "interval", "unit", "capacity")
_CHECK_KEYS = ("command", "match", "units", "bug", "known_open", "baseline", "masks")


class _Untyped(NamedTuple):
    """A value that waits for its definition, which may stand further down."""

    text: str
    used: str
    wire: str
    line: int


def _pairs(node: Node | None, what: str) -> dict[str, tuple[int, Node]]:
    if node is None or is_null(node):
        return {}
    if not isinstance(node, Pairs):
        raise InputError(f"{what} must be a mapping of `key: value` lines", line=node.line)
    return node.pairs


def _keys(node: Node, what: str, known: Collection[str], required: Collection[str] = ()) -> dict[str, Node]:
    found: dict[str, Node] = {}
    for key, (line, value) in _pairs(node, what).items():
        if key.lower() not in known:
            raise InputError(f"{what} has no key {quoted(key)}{suggest(key, known)}", line=line)
        if key.lower() in found:
            raise InputError(f"{what} has {quoted(key.lower())} twice; remove one", line=line)
        found[key.lower()] = value
    for key in required:
        if key not in found:
            raise InputError(f"{what} needs `{key}`; add it", line=node.line)
    return found


def _items(node: Node | None, what: str) -> list[Node]:
    if node is None or is_null(node):
        return []
    if not isinstance(node, Items):
        raise InputError(f"{what} must be a list; start each entry with `- `", line=node.line)
    return node.items


def _read(node: Node, read: Callable[[str], T]) -> T:
    if not isinstance(node, Scalar):
        raise InputError("one value belongs here, not a list or mapping; if it is text, quote it", line=node.line)
    try:
        return read(node.text)
    except InputError as error:
        raise InputError(error.reason, line=node.line) from None


def _optional(node: Node | None, read: Callable[[str], T], default: T) -> T:
    return default if node is None or is_null(node) else _read(node, read)


def _words(node: Node | None, what: str, read: Callable[[str], T]) -> list[T]:
    """A list, or its entries on one line with commas between."""
    if isinstance(node, Scalar) and not is_null(node):
        return _read(node, lambda text: [read(word) for word in re.findall(r"[^\s,|]+", text)])
    return [_read(item, read) for item in _items(node, what)]


def _untyped_values(node: Node | None, what: str) -> dict[str, _Untyped]:
    values = {}
    for name, (line, entry) in _pairs(node, what).items():
        used = wire = ""
        if isinstance(entry, Pairs):
            parts = _keys(entry, f"the value of {name}", ("value", "used", "wire"), ["value"])
            used, wire = _optional(parts.get("used"), str, ""), _optional(parts.get("wire"), str, "")
            entry = parts["value"]
        if isinstance(entry, Scalar) and entry.plain and not entry.text:
            raise InputError(f'{name} has no value; remove the line, or write "" for empty text', line=line)
        values[sys.intern(name)] = _Untyped(_read(entry, str), used, wire, line)
    return values


def read_mask(text: str) -> str:
    compile_mask(text)
    return text


def read_command(text: str) -> str:
    if not text.strip() or not text.strip().isprintable():
        raise InputError("a check's command is one line, such as `info worker all`")
    return text.strip()


def _check(node: Node) -> Check:
    keys = _keys(node, "a check", _CHECK_KEYS, ["command"])
    masks = keys.get("masks")
    return Check(
        command=_read(keys["command"], read_command),
        match=_optional(keys.get("match"), lambda text: scalars.read_choice(text, Match, "match"), Match.VALUES),
        units=_optional(keys.get("units"), lambda text: scalars.read_choice(text, Units, "units mode"), Units.BOTH),
        bug=_optional(keys.get("bug"), scalars.read_name, ""),
        known_open=_optional(keys.get("known_open"), scalars.read_boolean, False),
        baseline=_optional(keys.get("baseline"), str, None),
        masks=tuple(
            _read(mask, read_mask)
            for mask in ([masks] if isinstance(masks, Scalar) and not is_null(masks) else _items(masks, "masks"))
        ),
    )


def _format(text: str) -> None:
    if text.removesuffix(".0") != str(FORMAT):
        mend = "a newer file needs a newer xceweb" if text.isdecimal() else f"write `format: {FORMAT}`"
        raise InputError(f"this xceweb reads format {FORMAT}, not {quoted(text)}; {mend}")


class _Reader:
    """Takes definitions and workers as the parser ends them, so a count is refused as soon as it is reached."""

    def __init__(self) -> None:
        self.definitions: dict[str, Definition] = {}
        self.workers: dict[str, dict[str, _Untyped]] = {}
        self.lines: dict[tuple[str, str], int] = {}
        self.value_count = 0
        self.typed = lru_cache(maxsize=50_000)(self._type)

    def _new_name(self, node: Node, what: str) -> str:
        name = _read(node, scalars.read_name)
        if first := self.lines.get((what, name)):
            raise InputError(f"the {what} {quoted(name)} is already on line {first}; rename one", line=node.line)
        self.lines[what, name] = node.line
        return name

    def add_definition(self, node: Node) -> None:
        check_count("definitions", len(self.definitions) + 1, line=node.line)
        keys = _keys(node, "a resource", _DEFINITION_KEYS, ["name", "valtype"])
        name = self._new_name(keys["name"], "resource")
        self.definitions[name] = Definition(
            name=name,
            valtype=_read(keys["valtype"], lambda text: scalars.read_choice(text, ValType, "valtype")),
            flags=frozenset(_words(keys.get("flags"), "flags", scalars.read_flag)),
            desc=_optional(keys.get("desc"), str, ""),
            interval=_optional(keys.get("interval"), scalars.read_interval, 0),
            unit=_optional(keys.get("unit"), lambda text: scalars.read_choice(text, Unit, "unit"), None),
            capacity=_optional(keys.get("capacity"), str, ""),
        )

    def add_worker(self, node: Node) -> None:
        check_count("workers", len(self.workers) + 1, line=node.line)
        keys = _keys(node, "a worker", ("name", "values"), ["name"])
        values = self.workers[self._new_name(keys["name"], "worker")] = _untyped_values(keys.get("values"), "values")
        self.value_count += len(values)
        check_count("values", self.value_count, line=node.line)

    def _definition(self, name: str) -> Definition:
        if name not in self.definitions:
            mend = suggest(name, self.definitions)
            raise InputError(
                f"the resource {quoted(name)} is not defined{mend if '?' in mend else '; add it under `resources`'}"
            )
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
                _read(Scalar(definition.capacity, self.lines["resource", definition.name], True), self._definition)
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


def _document(text: str) -> Document:
    reader = _Reader()
    consumers = {"resources": reader.add_definition, "workers": reader.add_worker}
    root = yaml_tree.parse(text, consumers) or Pairs({}, 1)
    # A newer format may have keys that this one lacks, so it is named first.
    if version := _pairs(root, "a scenario").get("format"):
        _optional(version[1], _format, None)
    keys = _keys(root, "a scenario", TOP_KEYS, ["slug", "resources"])
    for key, consume in consumers.items():
        for item in _items(keys.get(key), key):  # Only an alias leaves any.
            consume(item)
    return Document(
        slug=_read(keys["slug"], scalars.read_slug),
        title=_optional(keys.get("title"), str, ""),
        description=_optional(keys.get("description"), str, ""),
        bugs=tuple({bug.casefold(): bug for bug in _words(keys.get("bugs"), "bugs", scalars.read_name)}.values()),
        cluster=reader.cluster(keys.get("shared")),
        checks=tuple(_check(item) for item in _items(keys.get("checks"), "checks")),
    )
