"""The blocks of a Markdown text, by CommonMark's rules: where a fence, a comment or a list item ends."""

import re

from markdown_it import MarkdownIt
from markdown_it.token import Token

from scenarios.errors import InputError

# Only the blocks matter here, so what is inside a paragraph is left unread.
_PARSER = MarkdownIt("commonmark", {"maxNesting": 100}).disable(["inline", "text_join"])
_CONFLICT_MARKER = re.compile(r"(?:<{7}|>{7}|\|{7})(?: |$)")


def read_blocks(text: str) -> list[tuple[Token, range]]:
    """List each token that opens a block, with the block's lines, counted from 0."""
    return [(token, range(*token.map)) for token in _PARSER.parse(text) if token.map and token.type != "inline"]


def conflict_markers(text: str) -> list[int]:
    """Find git's conflict markers, as line numbers from 0. Those that a code fence quotes do not count."""
    if not any(character in text and character * 7 in text for character in "<>|"):
        return []
    fenced: set[int] = set()
    for token, span in read_blocks(text):
        if token.type == "fence":
            fenced.update(span)
    lines = re.split(r"\r\n?|\n", text)
    return [number for number, line in enumerate(lines) if _CONFLICT_MARKER.match(line) and number not in fenced]


def refuse_unfinished_merge(text: str) -> None:
    markers = conflict_markers(text)
    if markers:
        raise InputError(
            "it is an unfinished merge; settle what stands between <<<<<<< and >>>>>>>, and remove the markers",
            line=markers[0] + 1,
        )
