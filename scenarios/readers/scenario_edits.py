"""Changing a step's `expect` in the text of a scenario file, by the parser's own marks."""

import re
from collections.abc import Mapping
from typing import Any

import yaml

from scenarios.readers.yaml_text import in_quotes, output_block


def with_expects(text: str, expects: Mapping[int, str]) -> str:
    """`expects` are by the position of a step that has the key. Where an alias is involved, check the result."""
    line_end = "\r\n" if "\r\n" in text else "\n"
    # The Python parser's marks count characters, as slices do.
    steps = _entry(yaml.compose(text, yaml.BaseLoader), "steps")[1].value
    for position in sorted(expects, reverse=True):
        step = steps[position]
        key, value = _entry(step, "expect")
        if value is None:
            continue
        start, end = value.start_mark.index, value.end_mark.index
        spelled = in_quotes(expects[position])
        if not step.flow_style:
            end, spelled = _as_block(text, key, value, expects[position])
        text = text[:start] + spelled.replace("\n", line_end) + text[end:]
    return text


def _entry(mapping: Any, name: str) -> tuple[Any, Any]:
    return next(((key, value) for key, value in mapping.value if key.value.lower() == name), (None, None))


def _as_block(text: str, key: Any, value: Any, new: str) -> tuple[int, str]:
    """Where the old value ends, and what takes its place. A comment on the key's line stays there."""
    start, end = value.start_mark.index, value.end_mark.index
    indent = " " * (key.start_mark.column + 2)
    if value.style in ("|", ">"):
        header, _, body = text[start:end].partition("\n")
        comment = "".join(re.findall(r"\s+#[^\r]*", header)[:1])
        if not new.startswith((" ", "\t")) and value.value and not value.value[0].isspace():
            indent = "".join(re.findall(r"^ +", body, re.MULTILINE)[:1])
        # The blank lines after a block count as part of it.
        end = start + len(re.sub(r"(?:\r?\n[ \t]*)+\Z", "", text[start:end]))
    else:
        comment = re.split(r"[\r\n]", text[end:], maxsplit=1)[0]
        end += len(comment)
    first, line_break, lines = output_block(new, indent).partition("\n")
    return end, first + comment + line_break + lines
