"""The `files` of a record: paths, each with an optional note in parentheses."""

import re

_MARKS = re.compile(r"[(\[{]|[)\]}]|[,;\n]| \+ ")


def split_files(items: list[str]) -> list[str]:
    """One entry a file. Items that a migration cut at a comma inside parentheses are joined again."""
    joined = _split_outside_brackets(", ".join(items))
    if joined is None:
        lines = [line for item in items for line in item.split("\n")]
        joined = [part for line in lines for part in _split_outside_brackets(line) or [line]]
    return list(dict.fromkeys(entry for part in joined if (entry := " ".join(part.split()))))


def _split_outside_brackets(text: str) -> list[str] | None:
    """None if a bracket is never closed."""
    parts, start, depth = [], 0, 0
    for mark in _MARKS.finditer(text):
        if mark[0] in "([{":
            depth += 1
        elif mark[0] in ")]}":
            depth = max(depth - 1, 0)
        elif not depth:
            parts.append(text[start : mark.start()])
            start = mark.end()
    return None if depth else [*parts, text[start:]]


def path_and_note(entry: str) -> tuple[str, str]:
    path, bracket, note = entry.partition(" (")
    return (path, note[:-1]) if bracket and note.endswith(")") else (entry, "")
