"""Passing over the long stretches of a log in which nothing could be a bug's symptom."""

import re
from collections.abc import Iterator

from scenarios.readers.crashes import CLUES

# Whatever is read has a prompt or one of these in it, or stands within a few lines of one.
_TELLING = ("value=", "total=", "valtype", "resval", "info worker", "info resource", *CLUES)
_CHUNK = 64_000
_FILLED_LINE = re.compile(r"^[^\S\n]*\S", re.MULTILINE)


def without_long_logs(text: str, prompt: str) -> tuple[str, int]:
    """Empty the long stretches of mere log lines, and return the text with how many lines were emptied.

    The other lines keep their numbers.
    """
    chunks = list(_chunks(text))
    telling = [any(word in chunk for word in (prompt.strip(), *_TELLING)) for chunk in chunks]
    emptied = 0
    # The first chunk stays, to be listed as not checked.
    for position in range(1, len(chunks)):
        if not any(telling[position - 1 : position + 2]):
            emptied += len(_FILLED_LINE.findall(chunks[position]))
            chunks[position] = "\n" * chunks[position].count("\n")
    if not emptied:
        return text, 0
    return "".join(chunks), emptied


def _chunks(text: str) -> Iterator[str]:
    start = 0
    while start < len(text):
        end = text.find("\n", start + _CHUNK) + 1 or len(text)
        yield text[start:end]
        start = end
