"""The YAML at the head of a record: its values as typed, where each stands, and how to write one back."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import yaml

from scenarios.errors import InputError
from scenarios.records.fields import EXTRA, MAX_RECORD_BYTES, TOO_DEEP
from scenarios.text import MAX_NESTING, quoted

_NULLS = ("", "~", "null", "Null", "NULL")
_CURLY = re.compile("“[^“”]*”|‘[^‘’]*’")
_NOT_PLAIN = re.compile(r"(?i)(null|true|false|yes|no|on|off|y|n)$")
_KEY_AND_VALUE = re.compile(r"\s*([\w -]+): +(\S.*)")
# Text that only starts like a list, a mapping or a quotation, as in: [repl] pager hangs
_GOES_ON = re.compile(r"""(?:\[[^\[\]"']*\]|\{[^{}"']*\}|"[^"\\]*"|'[^']*'(?!'))\s*[^\s#]""")
_COMMENT = re.compile(r"[ \t]+(#[^\r\n]*)")
_MAX_VALUES = 20_000
# A line as the team's tools write it: a word, a quoted text with no escape in it, or a list of such texts.
_TEXT = r'"[ !#-\[\]-~\xa1-\u2027\u202a-\ud7ff]*"'
_SIMPLE_LINE = re.compile(rf"([a-z_]{{1,40}}): ([a-z0-9]+|{_TEXT}|\[(?:{_TEXT}(?:, {_TEXT})*)?\])\n")


@dataclass(slots=True)
class FrontMatterField:
    """One key. Offsets are into the front matter; the value is a text, or a list of texts."""

    value: str | list[str]
    key_end: int
    start: int
    end: int


def read_entries(text: str) -> dict[str, FrontMatterField]:
    """Read each key's value and place. Line numbers in errors count the opening `---` as line 1."""
    return _read_simple_lines(text) or _read_yaml(text)


def _read_simple_lines(text: str) -> dict[str, FrontMatterField] | None:
    """Read front matter that has only simple lines, several times as fast as YAML's parser. Otherwise return None."""
    if len(text) > _MAX_VALUES:
        return None
    entries = {}
    position = 0
    while position < len(text):
        line = _SIMPLE_LINE.match(text, position)
        if line is None or line[1] in entries:
            return None
        key, written = line.groups()
        value: str | list[str]
        if written[0] == "[":
            value = written.split('"')[1::2]
        else:
            value = written[1:-1] if written[0] == '"' else _unquoted_value(written)
        entries[key] = FrontMatterField(value, line.end(1), *line.span(2))
        position = line.end()
    return entries


def _read_yaml(text: str) -> dict[str, FrontMatterField]:
    try:
        return _Reader(text).entries()
    except yaml.MarkedYAMLError as error:
        raise _explain(text, error) from None
    except yaml.YAMLError:
        raise InputError("the front matter holds a control character; remove it") from None


def _explain(text: str, error: yaml.MarkedYAMLError) -> InputError:
    if "nesting depth" in str(error.problem):  # libyaml looks ahead, and can meet its own limit first
        return InputError(TOO_DEEP)
    lines = text.splitlines()
    marks = [mark.line for mark in (error.problem_mark, error.context_mark) if mark]
    for number in marks:
        if number >= len(lines):
            continue
        found = _KEY_AND_VALUE.match(lines[number])
        if found and _needs_quotes(found[2].strip()):
            mend = _with_quotes(found[1], found[2])
            return InputError(f"this value needs quotes to be valid YAML; write {mend}", line=number + 2)
    line = None
    if marks:
        line = marks[-1] + 2
    return InputError(
        f"the front matter is not valid YAML ({error.problem}); look for missing quotes or brackets, or "
        "an uneven indent",
        line=line,
    )


def _unquoted_value(text: str) -> str:
    if text in _NULLS:
        return ""
    if _CURLY.fullmatch(text):
        return text[1:-1]  # A word processor's curly quotes are meant as quotes.
    return text


def _needs_quotes(value: str) -> bool:
    if value[0] in "\"'[{":
        return bool(_GOES_ON.match(value))
    return value[0] in "@`%*&!|>" or ": " in value


def _with_quotes(key: str, value: str) -> str:
    return f"{key}: {json.dumps(value.strip()[:80], ensure_ascii=False)}"


def warn_of_comments(text: str, entries: dict[str, FrontMatterField]) -> list[str]:
    """Warn where a comment looks like a part of the value, as "#269" does. YAML drops all that follows " #"."""
    if "#" not in text:
        return []
    warnings = []
    for name, entry in entries.items():
        written = text[entry.start : entry.end]
        comment = _COMMENT.match(text, entry.end)
        if not comment or isinstance(entry.value, list) or written.startswith(("'", '"')):
            continue
        is_spaced = not comment[1][1:2].strip()
        if name == "title" or not is_spaced:
            mend = _with_quotes(name.removeprefix(EXTRA), written + comment[0])
            warnings.append(f"{quoted(comment[1].strip())} is read as a comment; to keep it, quote it: {mend}")
    return warnings


class _Reader:
    def __init__(self, text: str) -> None:
        self.text = text
        self.events: Iterator[Any] = yaml.parse(text, Loader=yaml.CBaseLoader)
        self.anchors: dict[str, tuple[str | list[str], int]] = {}  # The value, and its size once expanded.
        self.size, self.count, self.closed_at = len(text), 0, 0

    def entries(self) -> dict[str, FrontMatterField]:
        next(self.events)
        if isinstance(next(self.events), yaml.StreamEndEvent):
            return {}
        if not isinstance(next(self.events), yaml.MappingStartEvent):
            raise InputError("the front matter must be lines of `key: value`", line=2)
        entries: dict[str, FrontMatterField] = {}
        seen = set()
        for key in self.members():
            line = key.start_mark.line + 2
            if not hasattr(key, "value"):
                raise InputError("a key of the front matter must be a plain word", line=line)
            if key.value.casefold() in seen:
                raise InputError(f"the key {quoted(key.value)} stands twice; remove one", line=line)
            seen.add(key.value.casefold())
            first = next(self.events)
            value, end = self.node(first, 1)
            entries[key.value] = FrontMatterField(value, key.end_mark.index, first.start_mark.index, end)
        next(self.events)
        next(self.events)  # fails if a line is left over, such as a key indented less than the first
        return entries

    def members(self) -> Iterator[Any]:
        """Yield the first event of each node, up to the end of the open collection."""
        for event in self.events:
            end = event.end_mark.index
            if isinstance(event, yaml.CollectionEndEvent):
                self.closed_at = end
                return
            yield event

    def node(self, event: Any, depth: int) -> tuple[str | list[str], int]:
        """Read a value, and find where it ends. Anything but a scalar or a flat list is kept as its source text."""
        value: str | list[str]
        line, end = event.start_mark.line + 2, event.end_mark.index
        size_before = self.size
        self.count += 1
        if depth > MAX_NESTING:
            raise InputError(TOO_DEEP, line=line)
        if self.count > _MAX_VALUES:
            raise InputError(f"the front matter has more than the limit of {_MAX_VALUES:,} values", line=line)
        if isinstance(event, yaml.AliasEvent):
            return self.alias(event.anchor or "", line), end
        if isinstance(event, yaml.ScalarEvent):
            value = event.value
            if not event.style:
                value = _unquoted_value(event.value)
            if event.style in ("|", ">"):
                end = len(self.text[:end].rstrip())
        else:
            items = []
            for inner in self.members():
                item, end = self.node(inner, depth + 1)
                items.append(item)
            if event.flow_style:
                end = self.closed_at
            value = [item for item in items if isinstance(item, str)]
            if isinstance(event, yaml.MappingStartEvent) or len(value) < len(items):
                value = self.text[event.start_mark.index : end]
        if event.anchor:
            self.anchors[event.anchor] = value, end - event.start_mark.index + self.size - size_before
        return value, end

    def alias(self, name: str, line: int) -> str | list[str]:
        if name not in self.anchors:
            raise InputError(f"{quoted('*' + name)} names no anchor; put the value in quotes", line=line)
        value, size = self.anchors[name]
        self.size += size
        if self.size > MAX_RECORD_BYTES:
            raise InputError("its YAML aliases expand beyond the limit of 2 MB", line=line)
        return value


def write_value(value: object, plain: bool = False) -> str:
    """Write a value as JSON, which is YAML and is the team's style. `plain` leaves out needless quotes."""
    if isinstance(value, list):
        return f"[{', '.join(write_value(item, plain) for item in value)}]"
    bare = r"[A-Za-z][\w./-]*( [\w./-]+)*|\d{4}-\d\d-\d\d(T[\d:]{8}Z)?"
    if plain and isinstance(value, str) and re.fullmatch(bare, value) and not _NOT_PLAIN.match(value):
        return value
    text = json.dumps(value, ensure_ascii=False)
    return re.sub("[\x7f-\xa0\u2028\u2029\ufeff\ufffe\uffff]", lambda found: f"\\u{ord(found[0]):04x}", text)


def rewrite(text: str, entry: FrontMatterField, value: object) -> tuple[int, int, str]:
    """Return the edit (start, end, new text) that gives a key another value, in the style it was written in."""
    old = text[entry.start : entry.end]
    plain = bool(old) and not re.match(r"[-\[\s]*[\"'\]]", old)
    if isinstance(value, list) and value and isinstance(entry.value, list) and old.startswith("-"):
        indent = " " * (entry.start - max(text.rfind(end, 0, entry.start) for end in "\r\n") - 1)
        return entry.start, entry.end, f"\n{indent}".join(f"- {write_value(item, plain)}" for item in value)
    new = write_value(value, plain)
    if isinstance(value, list) and value and isinstance(entry.value, str) and plain and '"' not in new:
        new = new[1:-1]
    return entry.key_end, entry.end, f": {new}"
