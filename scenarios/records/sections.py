"""Headings in the body of a record, and the marked block that holds sign-offs."""

import re
from collections.abc import Iterator

NAMES = ("Description", "Environment", "Reproduction", "Root cause", "Fix", "Verification", "References")
HEADINGS = {name.casefold(): name for name in NAMES} | {
    "summary": "Description",
    "problem": "Description",
    "steps to reproduce": "Reproduction",
    "resolution": "Fix",
    "solution": "Fix",
}
NOT_RECORDED = "_Not recorded (migrated from buglog.json)._"
BLOCK_START = "<!-- xceweb:sign-offs -->"
BLOCK_END = "<!-- /xceweb:sign-offs -->"

_COMMENTS = re.compile(r"(?>\s*<!--(?! /?xceweb:)(?s:.*?)-->)*+\s*+")
_MARKS = re.compile(rf"\n {{0,3}}(#{{1,2}}(?=[ \t])|`{{3,}}|~{{3,}}|{BLOCK_START})([^\n]*)")


def plain_spaces(text: str) -> str:
    """Text copied from a web page has no-break spaces."""
    return text.replace("\xa0", " ")


def after_comments(text: str, start: int = 0) -> int:
    """Where the text goes on after blanks and HTML comments, such as a licence or a linter's switch."""
    return found.end() if (found := _COMMENTS.match(text, start)) else start


def scan(text: str, start: int = 0) -> Iterator[tuple[str, str, int, int]]:
    """(mark, rest of its line, start, end) of each heading and sign-off block outside code fences.

    A fence that is never closed comes last, with itself as the mark.
    """
    # Searching for a line feed is many times quicker than for ^. The one put in front shifts offsets by 1.
    padded, fence = "\n" + text, ""
    has_block = True
    while found := _MARKS.search(padded, start):
        mark, rest, start = found[1], found[2].strip(), found.end()
        if fence:
            fence = "" if mark.startswith(fence) and not rest else fence
        elif mark[0] == "~" or (mark[0] == "`" and "`" not in rest):
            fence = mark
        elif mark == BLOCK_START and has_block:
            end = padded.find(BLOCK_END, start)
            if has_block := end >= 0:
                start = end + len(BLOCK_END)
                yield mark, "", found.start(), start - 1
        elif mark[0] == "#" and rest:
            yield mark, rest, found.start(), start - 1
    if fence:
        yield fence, "", len(text), len(text)


def defuse(text: str) -> str:
    """Keep text from opening or closing the sign-off block."""
    return text.replace("xceweb:sign-offs -->", "xceweb: sign-offs -->")


def contain(text: str) -> str:
    """Make text safe as the body of one section: its headings become subheadings and its fence is closed."""
    text = defuse(text)
    pieces, done = [], 0
    for mark, rest, start, end in scan(plain_spaces(text)):
        if mark != "#":
            pieces += [text[done:start], f"### {rest}" if rest else f"\n{mark}"]
            done = end
    return "".join([*pieces, text[done:]])


def trim(text: str) -> str:
    """Drop blank lines at both ends, keeping the indent of the first line."""
    text = text.rstrip()
    text = text[text.rfind("\n", 0, len(text) - len(text.lstrip())) + 1 :]
    return "" if text == NOT_RECORDED else text
