"""Text on its way in from files and out to terminals."""

import difflib
import re
from collections.abc import Iterable
from pathlib import Path
from typing import IO

from scenarios.errors import InputError

MEGABYTE = 1024**2
MAX_FILE_BYTES = 64 * MEGABYTE
MAX_NESTING = 32
_FIRST_READ_BYTES = 64 * 1024

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def check_size(size: int, source: str, limit: int = MAX_FILE_BYTES) -> None:
    if size > limit:
        raise InputError(f"it is larger than the limit of {limit // MEGABYTE} MB", source=source)


def read_stream(stream: IO[bytes], source: str, limit: int = MAX_FILE_BYTES) -> bytes:
    """Read to the end, but never further than the limit."""
    # Python sets aside as much memory as it is asked to read, which for a small file takes longer than reading it.
    data = stream.read(_FIRST_READ_BYTES)
    if len(data) == _FIRST_READ_BYTES <= limit:
        data += stream.read(limit + 1 - len(data))
    check_size(len(data), source, limit)
    return data


def read_file(path: Path, limit: int = MAX_FILE_BYTES) -> bytes:
    try:
        with path.open("rb") as stream:
            return read_stream(stream, str(path), limit)
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}", source=str(path)) from None


def decode(data: bytes, source: str) -> str:
    """Decode UTF-8, with or without a byte-order mark. NUL is refused, since PostgreSQL cannot store it."""
    try:
        text = data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(
            f"byte 0x{error.object[error.start]:02x} at position {error.start} is not UTF-8; save the file as UTF-8",
            source=source,
            line=error.object.count(b"\n", 0, error.start) + 1,
        ) from None
    position = text.find("\0")
    if position >= 0:
        raise InputError(
            f"there is a NUL character at position {position}; save the file as UTF-8 text",
            source=source,
            line=text.count("\n", 0, position) + 1,
        )
    return text


def printable(text: str, keep: str = "") -> str:
    """Spell out control characters, so that text can neither forge a line nor steer a terminal."""
    if text.isprintable():
        return text

    def spelled_out(found: re.Match[str]) -> str:
        if found[0] in keep:
            return found[0]
        return ascii(found[0])[1:-1]

    return _CONTROL.sub(spelled_out, text)


def quoted(text: str) -> str:
    """Quote a user's text for an error message, cut short if it is long."""
    if len(text) > 60:
        return f"'{printable(text[:60])}…'"
    return f"'{printable(text)}'"


def counted(count: int, noun: str) -> str:
    """Write a count with its noun, as in "1 run" and "2,000 runs"."""
    if count == 1:
        return f"1 {noun}"
    return f"{count:,} {noun}s"


def suggest(word: str, choices: Iterable[str]) -> str:
    """Suggest a mend for a word that is none of the choices, to follow a sentence. It may be empty."""
    known = {choice.casefold(): choice for choice in choices}
    if len(known) <= 2000:
        close = difflib.get_close_matches(word[:200].casefold(), known, n=1)
        if close:
            return f"; did you mean {quoted(known[close[0]])}?"
    if 0 < len(known) <= 12:
        return f"; use one of: {', '.join(known.values())}"
    return ""


def storable(text: str) -> str:
    """Replace what a database cannot hold: NUL and half a surrogate pair."""
    if text.isascii() and "\0" not in text:
        return text
    return re.sub("[\0\ud800-\udfff]", "\ufffd", text)


def nests_deeper_than(limit: int, parsed: object) -> bool:
    """Whether parsed JSON has more levels of lists and objects. It goes level by level, and so needs no recursion."""
    level = [parsed]
    for _ in range(limit):
        below: list[object] = []
        for container in level:
            if isinstance(container, dict):
                below += container.values()
            elif isinstance(container, list):
                below += container
        level = [item for item in below if isinstance(item, dict | list)]
    return bool(level)
