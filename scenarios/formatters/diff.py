"""Two outputs side by side, with the changed words marked and the unchanged runs folded."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import groupby, zip_longest
from typing import NamedTuple

_WORD = re.compile(r"\s+|=|[^\s=]+")
_SUBJECT = re.compile(r"\s*(resource \S+:|resval applied host=\S+ resource=\S+|\w+=)")
_HEADING = re.compile(r"(worker|resource) .*:$|\(sim\) |  - name: ")
CONTEXT = 2


class Span(NamedTuple):
    text: str
    changed: bool = False


class Row(NamedTuple):
    """A side that has no line is None."""

    before: list[Span] | None
    after: list[Span] | None
    changed: bool = True


class Block(NamedTuple):
    rows: list[Row]
    folded: bool


def mark_words(before: str, after: str) -> tuple[list[Span], list[Span]]:
    old, new = _WORD.findall(before), _WORD.findall(after)
    if len(old) * len(new) > 100_000:
        return [Span(before, True)], [Span(after, True)]
    left: list[Span] = []
    right: list[Span] = []
    for tag, a, b, c, d in SequenceMatcher(str.isspace, old, new, autojunk=False).get_opcodes():
        for spans, words in ((left, old[a:b]), (right, new[c:d])):
            if words:
                spans.append(Span("".join(words), tag != "equal"))
    return left, right


def _row(before: str | None, after: str | None) -> Row:
    if before is None or after is None:
        return Row(None if before is None else [Span(before)], None if after is None else [Span(after)])
    if before == after:
        return Row([Span(before)], [Span(after)], changed=False)
    return Row(*mark_words(before, after))


def _subject(line: str) -> str:
    """What a line is about, so that it is paired with its own counterpart whatever its figures."""
    return found[1] if (found := _SUBJECT.match(line)) else line


def diff_rows(before: Sequence[str], after: Sequence[str]) -> Iterator[Row]:
    old, new = [_subject(line) for line in before], [_subject(line) for line in after]
    opcodes = [("equal", 0, len(old), 0, len(new))] if old == new else SequenceMatcher(None, old, new).get_opcodes()
    for _, a, b, c, d in opcodes:
        for pair in zip_longest(before[a:b], after[c:d]):
            yield _row(*pair)


def fold(rows: Sequence[Row]) -> list[Block]:
    """Keep `CONTEXT` rows around each change, and the heading above it. A run not worth a click stays open."""
    near: set[int] = set()
    heading = -1
    for index, row in enumerate(rows):
        if row.changed:
            near.update(range(index - CONTEXT, index + CONTEXT + 1), [heading])
        elif row.after and _HEADING.match(row.after[0].text):
            heading = index
    blocks = []
    for shown, run in groupby(enumerate(rows), key=lambda item: item[0] in near):
        members = [row for _, row in run]
        blocks.append(Block(members, folded=not shown and len(members) > 3))
    return blocks


def unified(rows: Sequence[Row]) -> str:
    """The rows as the text of a `diff` code block."""
    lines = []
    for block in fold(rows):
        if block.folded:
            lines.append(f"@@ {len(block.rows)} unchanged lines @@")
            continue
        for row in block.rows:
            sides = (("-", row.before), ("+", row.after)) if row.changed else ((" ", row.after),)
            lines += [sign + "".join(span.text for span in spans) for sign, spans in sides if spans is not None]
    return "\n".join(lines)
