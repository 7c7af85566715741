"""Finding `@name` in a comment."""

import re
from collections.abc import Container, Iterator

from markdown_it import MarkdownIt

_MARKDOWN = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
# Not the `@` of a mail address or of a URL, though `@cy/@bob` is two. An account's name may itself hold @ . + - and _.
_MENTIONS = re.compile(r"(?<![\w@/])@[\w.@+-]+(?:/@[\w.@+-]+)*")
_CODE_OR_TAG = re.compile(r"(<code.*?</code>|<pre.*?</pre>|<[^>]*>)", re.DOTALL)


def mentioned_in(comment: str, names: Container[str]) -> set[str]:
    """Find which of `names`, which are casefolded, it mentions. Code mentions nobody: pasted output is full of `@`."""
    if "@" not in comment:
        return set()
    words = [word for text in _prose_of(comment) for run in _MENTIONS.findall(text) for word in run.split("/")]
    return {name.casefold() for word in words if (name := _name_in(word, names))}


def mark_mentions(html: str, names: Container[str]) -> str:
    """Wrap each mention in a comment's HTML, so that its author sees who was told."""

    def mark(word: str) -> str:
        name = _name_in(word, names)
        return f'<strong class="mention">@{name}</strong>{word[len(name) + 1 :]}' if name else word

    pieces = _CODE_OR_TAG.split(html)  # Every second piece is code or a tag.
    pieces[::2] = [_MENTIONS.sub(lambda run: "/".join(map(mark, run[0].split("/"))), text) for text in pieces[::2]]
    return "".join(pieces)


def _name_in(word: str, names: Container[str]) -> str:
    """Give the account's name in `@bob.`, as it is written. A last full stop or dash may be the sentence's."""
    written = word.removeprefix("@")
    return next((name for name in (written, written.rstrip(".-")) if name.casefold() in names), "")


def _prose_of(comment: str) -> Iterator[str]:
    for block in _MARKDOWN.parse(comment):
        for token in block.children or ():
            if token.type == "text":
                yield token.content
