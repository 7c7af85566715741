"""Changing a step's `expect`, `stderr` and `exit` in the text of a scenario file, by the parser's own marks."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import yaml

from scenarios.cluster import Step
from scenarios.errors import InputError, RefusedError
from scenarios.readers.scenario_file import read_scenario
from scenarios.readers.yaml_text import in_quotes, output_block

_FIELDS = {"expect": "expect", "stderr": "stderr", "exit": "exit_code"}
_LINE_END = re.compile(r"\r\n?|\n")
_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
_ANCHOR_OR_TAG = re.compile(r"(?:[&!]\S*\s+)*")
_OPENING = (yaml.MappingStartEvent, yaml.SequenceStartEvent)
_CLOSING = (yaml.MappingEndEvent, yaml.SequenceEndEvent)


def with_updated_steps(text: str, updated: Mapping[int, Step]) -> str:
    """Write new values for keys that the steps at these positions have. The result is read back, so is never wrong."""
    before = read_scenario(text)
    wanted = replace(before, steps=tuple(updated.get(position, step) for position, step in enumerate(before.steps)))
    values = {
        (position, key): getattr(step, name)
        for position, step in updated.items()
        for key, name in _FIELDS.items()
        if getattr(step, name) != getattr(before.steps[position], name)
    }
    # A block is easier to read, but would swallow a comment below it that is indented as deeply.
    for as_blocks in (True, False):
        edited = _edited(text, values, as_blocks)
        try:
            if read_scenario(edited) == wanted:
                return edited
        except InputError:
            continue
    raise RefusedError("a step that differs shares its text with another, through an alias or a merge")


def _edited(text: str, values: Mapping[tuple[int, str], str | int], as_blocks: bool) -> str:
    # From the end, so that the marks further up stay true.
    for position, step, key, value in reversed(list(_step_keys_in(text))):
        new = values.get((position, key.value.lower()))
        if new is None:
            continue
        start, end = _span(text, value)
        if isinstance(new, int):
            spelled = str(new)
        elif as_blocks and not step.flow_style:
            end, spelled = _as_block(text, key, value, new)
        else:
            spelled = _quoted(new, is_json=text.lstrip().startswith("{"))
            if _is_block(value):
                spelled += _header_comment(text[start:end])
        text = text[:start] + spelled + text[end:]
    return text


def _step_keys_in(text: str) -> Iterator[tuple[int, Any, Any, Any]]:
    """Yield each key that can be updated: its step's position, and the events of the step, the key and the value."""
    # JSON spells an emoji as two escapes, which YAML does not allow. Only their length matters here.
    events = yaml.parse(_SURROGATE.sub(r"\\u00", text), yaml.CBaseLoader)
    # Each collection that has not ended, with the events that begin its parts.
    opened: list[tuple[Any, list[Any]]] = []
    for event in events:
        if isinstance(event, _CLOSING):
            opened.pop()
        elif isinstance(event, yaml.NodeEvent):
            if len(opened) == 3:  # The scenario, its list of steps, and one step.
                (_, top), (_, steps), (step, parts) = opened
                if _is_key(top[:-1], "steps") and any(_is_key(parts, key) for key in _FIELDS):
                    yield len(steps) - 1, step, parts[-1], event
            if opened:
                opened[-1][1].append(event)
            if isinstance(event, _OPENING):
                opened.append((event, []))


def _is_key(parts: list[Any], name: str) -> bool:
    """Whether the last of a mapping's keys and values so far is the key `name`."""
    return len(parts) % 2 == 1 and getattr(parts[-1], "value", "").lower() == name


def _is_block(value: Any) -> bool:
    return getattr(value, "style", "") in ("|", ">")


def _span(text: str, value: Any) -> tuple[int, int]:
    """Return where a value starts and ends, without its anchor or the blank lines after a block, which the parser
    counts as part of it.
    """
    start, end = value.start_mark.index, value.end_mark.index
    properties = _ANCHOR_OR_TAG.match(text, start, end)
    if properties:
        start = properties.end()
    if _is_block(value):
        filled = start + len(text[start:end].rstrip(" \t\r\n"))
        line_end = _LINE_END.search(text, filled, end)
        if line_end:
            end = line_end.start()
    return start, end


def _quoted(new: str, *, is_json: bool) -> str:
    if is_json:
        return json.dumps(new, ensure_ascii=not new.replace("\n", "").isprintable())
    return in_quotes(new)


def _header_comment(block: str) -> str:
    comment = re.search(r"\s+#.*", _LINE_END.split(block, maxsplit=1)[0])
    if comment:
        return comment[0]
    return ""


def _as_block(text: str, key: Any, value: Any, new: str) -> tuple[int, str]:
    """Return where the old value ends, and the literal block that takes its place.

    A comment on the key's line stays there.
    """
    start, end = _span(text, value)
    indent = " " * (key.start_mark.column + 2)
    if _is_block(value):
        comment = _header_comment(text[start:end])
        own_indent = re.search(r"[\r\n]( +)\S", text[start:end])
        # A first line that starts with a space needs the header to count the indent, and it counts two.
        if own_indent and not new.startswith((" ", "\t")) and not value.value[:1].isspace():
            indent = own_indent[1]
    else:
        comment = _LINE_END.split(text[end:], maxsplit=1)[0]
        end += len(comment)

    first, *lines = output_block(new, indent).split("\n")
    if lines and end == len(text):
        lines.append("")  # A block needs its last line's end.
    return end, _line_end_near(text, start).join([first + comment, *lines])


def _line_end_near(text: str, position: int) -> str:
    found = _LINE_END.search(text, position) or _LINE_END.search(text)
    if found:
        return found[0]
    return "\n"
