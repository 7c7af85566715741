"""Taking typed values from a YAML tree. Every refusal names its line."""

import re
from collections.abc import Callable, Collection
from typing import TypeVar

from scenarios.errors import InputError
from scenarios.readers.yaml_tree import Items, Node, Pairs, Scalar, is_null
from scenarios.text import quoted, suggest

T = TypeVar("T")


def pairs_of(node: Node | None, what: str) -> dict[str, tuple[int, Node]]:
    if node is None or is_null(node):
        return {}
    if not isinstance(node, Pairs):
        raise InputError(f"{what} must be a mapping of `key: value` lines", line=node.line)
    return node.pairs


def keys_of(node: Node, what: str, known: Collection[str], required: Collection[str] = ()) -> dict[str, Node]:
    found: dict[str, Node] = {}
    for key, (line, value) in pairs_of(node, what).items():
        if key.lower() not in known:
            raise InputError(f"{what} has no key {quoted(key)}{suggest(key, known)}", line=line)
        if key.lower() in found:
            raise InputError(f"{what} has {quoted(key.lower())} twice; remove one", line=line)
        found[key.lower()] = value
    for key in required:
        if key not in found:
            raise InputError(f"{what} needs `{key}`; add it", line=node.line)
    return found


def items_of(node: Node | None, what: str) -> list[Node]:
    if node is None or is_null(node):
        return []
    if not isinstance(node, Items):
        raise InputError(f"{what} must be a list; start each entry with `- `", line=node.line)
    return node.items


def value_of(node: Node, read: Callable[[str], T]) -> T:
    if not isinstance(node, Scalar):
        raise InputError("one value belongs here, not a list or mapping; if it is text, quote it", line=node.line)
    try:
        return read(node.text)
    except InputError as error:
        raise InputError(error.reason, line=node.line) from None


def optional(node: Node | None, read: Callable[[str], T], default: T) -> T:
    if node is None or is_null(node):
        return default
    return value_of(node, read)


def words_of(node: Node | None, what: str, read: Callable[[str], T]) -> list[T]:
    """Read a list, or its entries on one line with commas between."""
    if isinstance(node, Scalar) and not is_null(node):
        return value_of(node, lambda text: [read(word) for word in re.findall(r"[^\s,|]+", text)])
    return [value_of(item, read) for item in items_of(node, what)]


def texts_of(node: Node | None, what: str, read: Callable[[str], str]) -> tuple[str, ...]:
    """Read a list of texts, or one text alone."""
    if node is None:
        return ()
    if isinstance(node, Scalar) and not is_null(node):
        return (value_of(node, read),)
    return tuple(value_of(item, read) for item in items_of(node, what))
