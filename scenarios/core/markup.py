"""Making our text inert in Gitea, which notifies `@user`, cross-references `#12`, and drops `<name>`."""

import re
from collections.abc import Callable

from markdown_it import MarkdownIt

_PARSER = MarkdownIt("commonmark", {"html": False}).enable("table").disable("inline")
_MENTION = r"@[\w.-]*\w(?:/[\w.-]*\w)?"
_REFERENCE = r"(?:[\w.-]{1,100}/[\w.-]{1,100})?[#!][0-9]+(?![^\W_])"
_PING = rf"(?<![^\W_])\\?(?:{_MENTION}|{_REFERENCE})+"
# Gitea acts on `@` and `#` only at the start of a word. Inside an address, only emphasis could start one.
_ADDRESS = rf"https?://(?:(?![_~]{_PING})[\w.~:/?#@!&+,;=%-])+"
_TARGET = r"[\w.~:/?#@!&+,;=%-]+"
_ISSUE_ADDRESS = re.compile(r"/[\w.-]+/[\w.-]+/(?:issues|pulls)/[0-9]+(?![^\W_]|[/%-]|\.\w)")
_INLINE = re.compile(
    r"(?P<code>(?P<ticks>`+)(?!`).{1,2000}?(?<!`)(?P=ticks)(?!`))"
    r"|(?P<kept>\\[\\`<$\[]|&#[0-9]{1,7};)"
    rf"|(?P<address><https?://[^\s<>`]+>|{_ADDRESS})"
    rf"|\[(?P<label>[^\[\]`\\]{{0,300}})\]\((?P<target>{_TARGET})\)"
    rf"|(?P<wrap>{_PING}|<[^\s<>`][^<>`]{{0,80}}>)"
    r"|(?P<escape>`+|\$|<(?=\S))"
)


def code(text: str) -> str:
    """Write any text as inline code."""
    text = " ".join(text.split())
    ticks = _ticks(text, 1)
    if "`" in text:
        return f"{ticks} {text} {ticks}"
    return f"`{text}`"


def fenced(text: str, language: str = "") -> str:
    ticks = _ticks(text, 3)
    return f"{ticks}{language}\n{text.rstrip()}\n{ticks}"


def inert_title(title: str) -> str:
    """Return the title on one line, with its references made harmless.

    Gitea does not read a title as Markdown. What stops a reference there is a backtick right in front of it.
    """

    def replace(found: re.Match[str]) -> str:
        if found["ping"]:
            return code(found[0])
        if found["address"]:
            return _inert_address(found[0])
        return found[0]

    return re.sub(rf"`{_PING}|(?P<address>{_ADDRESS})|(?P<ping>{_PING})", replace, " ".join(title.split()))


def inert(markdown: str) -> str:
    """Make Markdown harmless, by setting as code whatever Gitea would act on or drop."""
    return map_prose(markdown, _inert_line)


def map_prose(markdown: str, change: Callable[[str], str]) -> str:
    """Apply `change` to each line or table cell outside code blocks, and close a fence that was left open."""
    lines = re.split(r"\r\n?|\n", markdown.strip("\r\n"))
    kinds, closing = _blocks(lines)
    for index, line in enumerate(lines):
        if index not in kinds:
            lines[index] = change(line)
        elif kinds[index] == "table_open":
            # Code cannot reach from one cell into the next.
            cells = re.split(r"(?<!\\)\|", line)
            lines[index] = "|".join(map(change, cells))
    return "\n".join(lines + closing)


def _blocks(lines: list[str]) -> tuple[dict[int, str], list[str]]:
    """Return the kind of block of each line that is code or in a table, and the line that closes a fence left open."""
    kinds: dict[int, str] = {}
    closing = []
    # A last paragraph that the parser does not see as one has been swallowed by an unclosed fence.
    for token in _PARSER.parse("\n".join([*lines, "", "end"])):
        if not token.map or token.type not in ("fence", "code_block", "table_open"):
            continue
        start, end = token.map
        if token.type == "code_block" and start > 0 and lines[start - 1].strip():
            continue  # Gitea may read this as more of the line above.
        kinds |= dict.fromkeys(range(start, end), token.type)
        if end > len(lines) + 1:
            closing.append(token.markup)
    return kinds, closing


def _inert_line(line: str) -> str:
    code_ended = -1

    def replace(found: re.Match[str]) -> str:
        nonlocal code_ended
        if found["kept"]:
            return found[0]
        if found["address"]:
            return _inert_address(found[0])
        if found["target"]:
            return f"[{_inert_line(found['label'])}]({_inert_address(found['target'])})"
        if found["escape"]:
            return "".join(f"\\{character}" for character in found[0])
        span = found["code"] or code(found[0].removeprefix("\\"))
        # Two code spans that touch would read as one longer run of backticks.
        if found.start() == code_ended or line.endswith(("`", "\\"), 0, found.start()):
            span = f" {span}"
        code_ended = found.end()
        return span

    return _INLINE.sub(replace, line)


def _inert_address(address: str) -> str:
    """Put a slash after an issue's address, so that it leads to the issue without cross-referencing it."""
    return _ISSUE_ADDRESS.sub(r"\g<0>/", address)


def _ticks(text: str, least: int) -> str:
    """Return a run of backticks that is longer than any in the text."""
    longest = max(map(len, re.findall("`+", text)), default=0)
    return "`" * max(least, longest + 1)
