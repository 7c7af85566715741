"""Two outputs side by side, with the changed words marked and the unchanged runs folded."""

import re
from collections import deque
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import groupby
from typing import NamedTuple

_WORD = re.compile(r"\s+|=|[^\s=]+")
_SUBJECT = re.compile(r"\s*(resource \S+:|resval applied host=\S+ resource=\S+|\w+=)")
_RESOURCE = re.compile(r"\s*resource (\S+):")
_HEADING = re.compile(r"(worker|resource) .*:$|\(sim\) |  - name: ")
CONTEXT = 2
_COMMANDS_SHOWN = 8


class Span(NamedTuple):
    text: str
    changed: bool = False


class Row(NamedTuple):
    """One row of a side-by-side diff. A side that has no line is None."""

    before: list[Span] | None
    after: list[Span] | None
    changed: bool = True


class HeadingRow(Row):
    """A command. It stays in view above the changes under it, and so do the few commands that lead up to it."""

    is_command = True


class Block(NamedTuple):
    rows: list[Row]
    folded: bool


def mark_words(before: str, after: str) -> tuple[list[Span], list[Span]]:
    old, new = _WORD.findall(before), _WORD.findall(after)
    if len(old) * len(new) > 100_000:  # Matching them would take too long, so the whole line is marked.
        return [Span(before, True)], [Span(after, True)]
    left: list[Span] = []
    right: list[Span] = []
    matcher = SequenceMatcher(str.isspace, old, new, autojunk=False)
    for tag, old_start, old_end, new_start, new_end in matcher.get_opcodes():
        for spans, words in ((left, old[old_start:old_end]), (right, new[new_start:new_end])):
            if words:
                spans.append(Span("".join(words), tag != "equal"))
    return left, right


def _unmarked(line: str | None) -> list[Span] | None:
    if line is None:
        return None
    return [Span(line)]


def _row(before: str | None, after: str | None) -> Row:
    if before is None or after is None:
        return Row(_unmarked(before), _unmarked(after))
    if before == after:
        return Row([Span(before)], [Span(after)], changed=False)
    return Row(*mark_words(before, after))


class _Subject(NamedTuple):
    """The resource that a line belongs to, and what the line says of it, whatever its figures."""

    resource: str
    topic: str


def _subjects(lines: Sequence[str]) -> list[_Subject]:
    subjects = []
    resource = ""
    for line in lines:
        found = _SUBJECT.match(line)
        if named := _RESOURCE.match(line):
            resource = named[1]
        elif not line[:1].isspace():
            resource = ""
        subjects.append(_Subject(resource, found[1] if found else line))
    return subjects


def diff_rows(before: Sequence[str], after: Sequence[str]) -> Iterator[Row]:
    """Pair the lines of two renderings.

    A line stands beside its own counterpart, and never beside a line of another resource.
    """
    old, new = _subjects(before), _subjects(after)
    if old == new:
        yield from map(_row, before, after)
        return
    for _, old_start, old_end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes():
        unpaired = deque(range(new_start, new_end))
        for left in range(old_start, old_end):
            if unpaired and old[left].resource == new[unpaired[0]].resource:
                yield _row(before[left], after[unpaired.popleft()])
            else:
                yield _row(before[left], None)
        for right in unpaired:
            yield _row(None, after[right])


def fold(rows: Sequence[Row]) -> list[Block]:
    """Keep `CONTEXT` rows around each change, and the heading above it. A run not worth a click stays open."""
    near: set[int] = set()
    heading = -1
    commands: deque[int] = deque(maxlen=_COMMANDS_SHOWN)
    for index, row in enumerate(rows):
        if row.changed:
            near.update(range(index - CONTEXT, index + CONTEXT + 1), [heading], commands)
        elif isinstance(row, HeadingRow):
            commands.append(index)
        elif row.after and _HEADING.match(row.after[0].text):
            heading = index
    blocks = []
    for shown, run in groupby(enumerate(rows), key=lambda item: item[0] in near):
        members = [row for _, row in run]
        blocks.append(Block(members, folded=not shown and len(members) > 3))
    return blocks


def unified(rows: Sequence[Row]) -> str:
    """Write the rows as the text of a `diff` code block."""
    lines = []
    for block in fold(rows):
        if block.folded:
            lines.append(f"@@ {len(block.rows)} unchanged lines @@")
            continue
        for row in block.rows:
            lines += _signed_lines(row)
    return "\n".join(lines)


def _signed_lines(row: Row) -> Iterator[str]:
    sides = {" ": row.after}
    if row.changed:
        sides = {"-": row.before, "+": row.after}
    for sign, spans in sides.items():
        if spans is not None:
            yield sign + "".join(span.text for span in spans)
