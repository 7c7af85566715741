"""Headings in the body of a record, and the marked block that holds sign-offs."""

import re
from collections.abc import Iterator
from itertools import accumulate

from scenarios.records.blocks import conflict_markers, read_blocks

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

# Where a part of a record begins: what it is (#, ## or BLOCK_START), the heading's text, and where it starts and ends.
Boundary = tuple[str, str, int, int]
_HEADING_MARKS = {"h1": "#", "h2": "##"}

# Without one of these, a text holds no heading, and nothing that could run on into the next section.
_MAY_SPILL = re.compile(r"(?m)^[ \xa0]{0,3}(?:##|-+[ \t\xa0]*$|```|~~~|<)")
# The kinds of HTML that a blank line does not end.
_HTML_ENDS = {"<!--": "-->", "<![cdata[": "]]>", "<!": "<!>", "<?": "?>"} | {
    f"<{tag}": f"</{tag}>" for tag in ("pre", "script", "style", "textarea")
}
_COMMENTS = re.compile(r"(?>\s*<!--(?! /?xceweb:)(?s:.*?)-->)*+\s*+")
_BOUNDARIES = re.compile(rf"\n {{0,3}}(#{{1,2}}(?=[ \t])|`{{3,}}|~{{3,}}|{BLOCK_START})([^\n]*)")
# The lines whose meaning depends on the blocks around them. Without these, `scan` agrees with CommonMark.
_NEEDS_PARSING = re.compile(
    r"""\n(?:
        [ \t]*<                         # HTML
      | [ \t]*[-=]+[ \t]*$              # The underline of a heading
      | [ \t]+(?:\#|```|~~~)            # A heading or a fence that may be in a list
      | (?:```|~~~).*[^\S \t\n]         # A fence with a space that only Unicode knows
    )""",
    re.VERBOSE | re.MULTILINE,
)


def plain_spaces(text: str) -> str:
    """Replace the no-break spaces that text copied from a web page has."""
    return text.replace("\xa0", " ")


def after_comments(text: str, start: int = 0) -> int:
    """Find where the text goes on after blanks and HTML comments, such as a licence or a linter's switch."""
    found = _COMMENTS.match(text, start)
    assert found  # The pattern also matches nothing.
    return found.end()


def find_boundaries(text: str, start: int = 0) -> Iterator[Boundary]:
    """Find the headings of two levels and the sign-off block, outside fences, comments and lists."""
    for boundary in _boundaries(text, start):
        kind, _, begin, _ = boundary
        if kind != BLOCK_START:
            yield boundary
            continue
        end = text.find(BLOCK_END, begin)
        go_on_from = begin
        if end >= 0:
            # Whatever a sign-off's note has left open ends with the block, so reading starts afresh.
            go_on_from = end + len(BLOCK_END)
            yield BLOCK_START, "", begin, go_on_from
        yield from (later for later in _boundaries(text, go_on_from) if later[0] != BLOCK_START)
        return


def _boundaries(text: str, start: int) -> Iterator[Boundary]:
    """Find the boundaries from `start` on.

    Most records need no parser, which would take a quarter of an import's time.
    """
    rest = text[start:]
    if BLOCK_START in rest or "\r" in rest or _NEEDS_PARSING.search(f"\n{rest}"):
        return _parsed_boundaries(text, start)
    return ((kind, heading, start + begin, start + end) for kind, heading, begin, end in scan(rest) if heading)


def _parsed_boundaries(text: str, start: int) -> Iterator[Boundary]:
    lines = text[start:].split("\n")
    offsets = list(accumulate((len(line) + 1 for line in lines), initial=start))
    for token, span in read_blocks(text[start:]):
        if token.type == "html_block" and token.content.lstrip().startswith(BLOCK_START):
            yield BLOCK_START, "", offsets[span.start], offsets[span.start]
        elif token.type == "heading_open" and token.level == 0 and token.tag in _HEADING_MARKS:
            if token.markup.startswith("#"):
                heading = lines[span.start].strip().removeprefix(token.markup).strip()
            else:
                heading = " ".join(line.strip() for line in lines[span.start : span.stop - 1])
            if heading:
                yield _HEADING_MARKS[token.tag], heading, offsets[span.start], offsets[span.stop] - 1


def scan(text: str, start: int = 0) -> Iterator[Boundary]:
    """Find the boundaries line by line, heeding only fences. It must not change: it tells what 1.0.0 stored for a file.

    A fence that is never closed comes last, with itself as the mark.
    """
    # Searching for a line feed is many times quicker than for ^. The one put in front shifts offsets by 1.
    padded, fence = "\n" + text, ""
    has_block = True
    while found := _BOUNDARIES.search(padded, start):
        mark, rest, start = found[1], found[2].strip(), found.end()
        if fence:
            if mark.startswith(fence) and not rest:
                fence = ""
        elif mark[0] == "~" or (mark[0] == "`" and "`" not in rest):
            fence = mark
        elif mark == BLOCK_START and has_block:
            end = padded.find(BLOCK_END, start)
            has_block = end >= 0
            if has_block:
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
    """Make text safe as the body of one section: it starts no other, and leaves nothing open."""
    text = _indent_conflict_markers(defuse(text))
    if not _MAY_SPILL.search(text):
        return text
    pieces, done = [], 0
    for mark, heading, start, end in find_boundaries(plain_spaces(text)):
        if mark == "##":
            pieces += [text[done:start], f"### {heading}"]
            done = end
    return _close_last_block("".join([*pieces, text[done:]]))


def _indent_conflict_markers(text: str) -> str:
    """Indent pasted conflict markers, which would make the record's file look like an unfinished merge."""
    lines = text.split("\n")
    for number in conflict_markers(text):
        lines[number] = " " + lines[number]
    return "\n".join(lines)


def _close_last_block(text: str) -> str:
    """End a fence or a stretch of HTML that would swallow a heading below it."""
    blocks = read_blocks(f"{plain_spaces(text)}\n\n## Next")
    last, _ = blocks[-1]
    if last.type == "fence":
        return f"{text}\n{last.markup}"
    if last.type == "html_block":
        opening = last.content.lstrip().casefold()
        closing = next(end for start, end in _HTML_ENDS.items() if opening.startswith(start))
        return f"{text}\n{closing}"
    return text


def trim(text: str) -> str:
    """Drop blank lines at both ends, keeping the indent of the first line."""
    text = text.rstrip()
    text = text[text.rfind("\n", 0, len(text) - len(text.lstrip())) + 1 :]
    if text == NOT_RECORDED:
        return ""
    return text
