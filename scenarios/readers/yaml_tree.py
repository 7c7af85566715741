"""YAML, or JSON, as a tree of untyped scalars that know their lines.

It is built from the parser's events: YAML's own typing would turn `0700` and `no` into something else, and its
node graph takes several times the memory.
"""

import json
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import yaml

from scenarios.errors import InputError
from scenarios.text import MAX_FILE_BYTES, MAX_NESTING, MEGABYTE, quoted

# Counted outside the items that are handed over as they end, and within each of those.
MAX_HELD_NODES = 500_000
_SURROGATE_PAIR = re.compile(r"\\\\|\\u[dD][89abAB][0-9a-fA-F]{2}\\u[dD][c-fC-F][0-9a-fA-F]{2}")
_USUAL_MEND = "check the indents and brackets, and put quotes around text that holds : # [ ] { } or starts with @"
_MENDS = {
    "\t": "indent with spaces, not tabs",
    "\xa0": "replace the no-break space here or on the line above with a plain one",
    "```": "remove the ``` lines around it",
}


class Scalar(NamedTuple):
    text: str
    line: int
    plain: bool


class Items(NamedTuple):
    items: list["Node"]
    line: int


class Pairs(NamedTuple):
    pairs: dict[str, tuple[int, "Node"]]  # The key's line, and its value.
    line: int


Node = Scalar | Items | Pairs


@dataclass(slots=True)
class _Open:
    """A collection whose end has not come yet."""

    node: Items | Pairs
    anchor: str | None
    size_before: int
    consumer: Callable[[Node], None] | None
    key: Scalar | None = None
    merged: Node | None = None


def parse(text: str, consumers: Mapping[str, Callable[[Node], None]]) -> Node | None:
    """Parse YAML into a tree of nodes.

    Each item of a top-level list named in `consumers` is handed over as it ends, and left out of the tree.
    """
    if text.lstrip().startswith("{"):
        # JSON spells an emoji as two escapes, which YAML does not allow.
        text = _SURROGATE_PAIR.sub(_joined_pair, text)
    try:
        return _build(yaml.CBaseLoader(text), consumers)
    except yaml.MarkedYAMLError as error:
        raise _syntax_error(text, error) from None
    except yaml.reader.ReaderError as error:
        line = text.encode().count(b"\n", 0, error.position) + 1
        raise InputError("there is a control character; remove it", line=line) from None


def _joined_pair(found: re.Match[str]) -> str:
    if found[0] == r"\\":
        return found[0]  # An escaped backslash is matched only so that it starts no pair.
    return str(json.loads(f'"{found[0]}"'))


def _too_deep(line: int) -> InputError:
    return InputError(f"it is nested deeper than the limit of {MAX_NESTING}", line=line)


def _syntax_error(text: str, error: yaml.MarkedYAMLError) -> InputError:
    line = 1
    if error.problem_mark:
        line = error.problem_mark.line + 1
    if "nesting depth" in (error.problem or ""):
        return _too_deep(line)  # The parser looks ahead, and may reach a limit of its own first.
    nearby = "\n".join(text.split("\n", line)[max(line - 2, 0) : line])
    mend = next((mend for sign, mend in _MENDS.items() if sign in nearby), _USUAL_MEND)
    context = ""
    if error.context_mark and error.context_mark.line + 1 != line:
        context = f" ({error.context} from line {error.context_mark.line + 1})"
    return InputError(f"this is not valid YAML: {error.problem}{context}; {mend}", line=line)


def _build(parser: Any, consumers: Mapping[str, Callable[[Node], None]]) -> Node | None:
    """Build the tree from the parser's events.

    It is one loop with few calls in it, since a large file has millions of events.
    """
    anchors: dict[str, tuple[Node, int]] = {}  # Each with the size that it expands to.
    stack: list[_Open] = []
    root: Node | None = None
    node: Node
    size = 0  # Of all text so far, with aliases expanded.
    held = held_before_item = 0  # Nodes in memory: now, and whenever a consumer has taken its item.
    while True:
        event = parser.get_event()
        kind = type(event)
        if kind is yaml.StreamEndEvent:
            return root
        line = event.start_mark.line + 1
        if kind is yaml.ScalarEvent:
            node = Scalar(event.value, line, not event.style)
            size += len(node.text) + 1
            if event.style == '"' and "\0" in node.text:
                raise InputError("text may not hold a NUL character", line=line)
            if event.anchor:
                anchors[event.anchor] = node, len(node.text) + 1
        elif kind is yaml.MappingStartEvent or kind is yaml.SequenceStartEvent:
            if len(stack) == MAX_NESTING:
                raise _too_deep(line)
            if kind is yaml.MappingStartEvent:
                stack.append(_Open(Pairs({}, line), event.anchor, size, None))
            else:
                consumer = None
                if len(stack) == 1 and stack[0].key and not root:
                    consumer = consumers.get(stack[0].key.text.lower())
                if consumer:
                    held_before_item = held
                stack.append(_Open(Items([], line), event.anchor, size, consumer))
            continue
        elif kind is yaml.MappingEndEvent or kind is yaml.SequenceEndEvent:
            ended = stack.pop()
            node, size = _finish(ended), size + 1
            if ended.anchor:
                anchors[ended.anchor] = node, size - ended.size_before
        elif kind is yaml.AliasEvent:
            if event.anchor not in anchors:
                raise InputError(f"the alias *{event.anchor} has no anchor that ends before it", line=line)
            node, expansion = anchors[event.anchor]
            size += expansion
            if size > MAX_FILE_BYTES:
                raise InputError(f"its aliases expand beyond the limit of {MAX_FILE_BYTES // MEGABYTE} MB", line=line)
        else:
            continue

        held += 1
        if held > MAX_HELD_NODES:
            raise InputError(f"it has more entries than the limit of {MAX_HELD_NODES:,}", line=line)
        if not stack:
            if root is not None and not is_null(node):
                raise InputError("a second document starts here; keep one scenario a file", line=node.line)
            root = root or node
            continue
        parent = stack[-1]
        if parent.consumer:
            parent.consumer(node)
            held = held_before_item
        else:
            _attach(parent, node)


def _attach(parent: _Open, node: Node) -> None:
    """Add a node to its parent. In a mapping, nodes take turns as a key and its value."""
    key = parent.key
    if isinstance(parent.node, Items):
        parent.node.items.append(node)
    elif key is None:
        if not isinstance(node, Scalar):
            raise InputError("a key must be plain text; put it in quotes", line=node.line)
        if node.text in parent.node.pairs:
            first_line, _ = parent.node.pairs[node.text]
            raise InputError(f"{quoted(node.text)} is already on line {first_line}; remove one", line=node.line)
        parent.key = node
    else:
        if key.text == "<<" and key.plain:
            parent.merged = node
        else:
            parent.node.pairs[key.text] = key.line, node
        parent.key = None


def _finish(ended: _Open) -> Node:
    """Apply YAML's `<<` merge, in which the mapping's own keys win."""
    if ended.merged is not None and isinstance(ended.node, Pairs):
        sources = [ended.merged]
        if isinstance(ended.merged, Items):
            sources = ended.merged.items
        for source in sources:
            if not isinstance(source, Pairs):
                raise InputError("<< takes an alias of a mapping", line=ended.node.line)
            for key, entry in source.pairs.items():
                ended.node.pairs.setdefault(key, entry)
    return ended.node


def is_null(node: Node) -> bool:
    return isinstance(node, Scalar) and node.plain and node.text in ("", "~", "null", "Null", "NULL")
