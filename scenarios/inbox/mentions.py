"""Finding `@name` in a comment."""

import re
from collections.abc import Container, Iterator

from markdown_it import MarkdownIt

_MARKDOWN = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])
# Not the `@` of a mail address or of a URL. An account's name may itself hold @ . + - and _.
_MENTION = re.compile(r"(?<![\w@/])@([\w.@+-]+)")


def mentioned_in(comment: str, names: Container[str]) -> set[str]:
    """Those of `names`, which are casefolded, that it mentions. Code mentions nobody: pasted output is full of `@`."""
    if "@" not in comment:
        return set()
    found = set()
    for text in _prose_of(comment):
        for written in _MENTION.findall(text.casefold()):
            # A full stop or a dash after a name is the sentence's, unless an account has that very name.
            for name in (written, written.rstrip(".-")):
                if name in names:
                    found.add(name)
                    break
    return found


def _prose_of(comment: str) -> Iterator[str]:
    for block in _MARKDOWN.parse(comment):
        for token in block.children or ():
            if token.type == "text":
                yield token.content
