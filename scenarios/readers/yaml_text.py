"""Text as YAML that every reader takes for that very text."""

import json
import re
from collections.abc import Sequence

_PLAIN = re.compile(r"[A-Za-z_][\w./@+-]*( [\w./@+()=-]+)*", re.ASCII)
# Our reader would keep these as text, but other YAML tools would not.
_TYPED_WORDS = {"true", "false", "yes", "no", "on", "off", "y", "n", "null"}


def in_quotes(text: str) -> str:
    spelled = json.dumps(text, ensure_ascii=False)
    if spelled.isprintable():
        return spelled
    return "".join(map(_escaped, spelled))


def _escaped(character: str) -> str:
    if character.isprintable():
        return character
    return ascii(character)[1:-1]


def _literal_block(header: str, lines: Sequence[str], indent: str) -> str:
    """Write lines as a literal block. An empty line gets no indent, which would be trailing space."""
    return "\n".join([header, *(line and indent + line for line in lines)])


def one_line(text: str) -> str:
    """Write a text on one line as format 1 always has, with quotes if it holds `=`."""
    if "=" in text:
        return in_quotes(text)
    return typed_line(text)


def typed_line(text: str) -> str:
    """Write a command, which needs no quotes for a word such as `slots=2`."""
    if _PLAIN.fullmatch(text) and text.lower() not in _TYPED_WORDS:
        return text
    return in_quotes(text)


def many_lines(text: str, indent: str) -> str:
    """Write a text as a literal block where that gives the very same text back, and otherwise in quotes."""
    lines = text.removesuffix("\n").split("\n")
    has_blank_edge = not lines[0][:1].strip() or not lines[-1].strip()
    if "\n" not in text or has_blank_edge or not all(line.isprintable() for line in lines):
        return one_line(text)
    if text.endswith("\n"):
        return _literal_block("|", lines, indent)
    return _literal_block("|-", lines, indent)


def output_block(text: str, indent: str) -> str:
    """Write what a program printed, as a literal block even if it starts with spaces or holds tabs.

    `indent` is two spaces deeper than the key's.
    """
    lines = text.removesuffix("\n").split("\n")
    has_blank_edge = not lines[0].strip() or not lines[-1].strip()
    if has_blank_edge or not text.endswith("\n") or not text.replace("\n", "").replace("\t", "").isprintable():
        return in_quotes(text)
    if lines[0][0] in " \t":
        return _literal_block("|2", lines, indent)  # The first line cannot show the indent, so the header counts it.
    return _literal_block("|", lines, indent)


def flow_list(texts: Sequence[str]) -> str:
    return f"[{', '.join(map(one_line, texts))}]"


def pattern_list(patterns: Sequence[str]) -> str:
    """Write a list of patterns in single quotes, in which a backslash stands for itself."""
    spelled = []
    for pattern in patterns:
        if pattern.isprintable():
            spelled.append("'" + pattern.replace("'", "''") + "'")
        else:
            spelled.append(in_quotes(pattern))
    return f"[{', '.join(spelled)}]"
