"""The `files` of a record: paths, each with an optional note in parentheses."""

import re

_MARKS = re.compile(r"[(\[{]|[)\]}]|[,;\n]| \+ ")


def split_files(items: list[str]) -> list[str]:
    """Split items into one entry a file. Those that were cut at a comma inside parentheses are joined again."""
    parts = _split_outside_brackets(", ".join(items))
    if parts is None:
        # A bracket is left open. Line by line, it swallows no more than its own line.
        parts = []
        for line in "\n".join(items).split("\n"):
            parts += _split_outside_brackets(line) or [line]
    entries = [" ".join(part.split()) for part in parts]
    return list(dict.fromkeys(filter(None, entries)))


def _split_outside_brackets(text: str) -> list[str] | None:
    """Split a text at the separators that are outside brackets. Return None if a bracket is never closed."""
    parts, start, depth = [], 0, 0
    for mark in _MARKS.finditer(text):
        if mark[0] in "([{":
            depth += 1
        elif mark[0] in ")]}":
            depth = max(depth - 1, 0)
        elif not depth:
            parts.append(text[start : mark.start()])
            start = mark.end()
    if depth:
        return None
    return [*parts, text[start:]]


def path_and_note(entry: str) -> tuple[str, str]:
    path, bracket, note = entry.partition(" (")
    if bracket and note.endswith(")"):
        return path, note[:-1]
    return entry, ""
