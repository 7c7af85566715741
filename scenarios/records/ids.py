"""Public ids: how they match, sort and become file names."""

import hashlib
import re
from collections.abc import Iterable

from scenarios.errors import InputError
from scenarios.text import quoted

MAX_LENGTH = 100
# An id as it stands in a heading, a file name or running text: bug-8, BUG-win-003, bug-002~2.
PATTERN = r"[A-Za-z][A-Za-z0-9]{0,30}(?:[-_][A-Za-z]{1,30}){0,3}?[-_][0-9]{1,18}(?:~[0-9]{1,6})?(?![0-9A-Za-z])"
IN_TEXT = rf"(?<![A-Za-z0-9_-])({PATTERN})"
_DIGITS = re.compile(r"[0-9]+")
_BARE_NUMBER = re.compile(r"#?([0-9]{1,9})")
_NAME = re.compile(f"{PATTERN}|{_BARE_NUMBER.pattern}")
_NUMBERED = re.compile(r"(?:\D*[-_#]|[a-z]*)([0-9]{1,9})")


def checked(text: str) -> str:
    public_id = text.strip()
    if not 0 < len(public_id) <= MAX_LENGTH or not public_id.isprintable():
        raise InputError(f"the id {quoted(text)} must be one line of 1 to {MAX_LENGTH} printable characters")
    return public_id


def key_of(public_id: str) -> str:
    return public_id.strip().casefold()


def without_suffix(public_id: str) -> str:
    if "~" not in public_id:
        return public_id
    return re.sub(r"(?<=.)~[0-9]+$", "", public_id)


def family_of(public_id: str) -> str:
    """Return the key that bug-002 and bug-002~2 share."""
    return without_suffix(key_of(public_id))


def number_of(public_id: str) -> int | None:
    found = _NUMBERED.fullmatch(family_of(public_id))
    if not found:
        return None
    return int(found[1])


def split_names(items: Iterable[str]) -> list[str]:
    """Split a list's items into single ids.

    `bug-1 #2` names two bugs. An item with any other word in it is one id, since an id may hold a space.
    """
    names = []
    for item in items:
        words = item.split()
        if all(map(_NAME.fullmatch, words)):
            names += words
        else:
            names.append(item)
    return list(dict.fromkeys(names))


def spelled_out(name: str) -> str:
    """Expand `1593` or `#1593` to `bug-1593`."""
    found = _BARE_NUMBER.fullmatch(name)
    return f"bug-{found[1]}" if found else name


def sort_key(public_id: str) -> str:
    """Make a key that sorts bug-9 before bug-10."""
    return _DIGITS.sub(lambda digits: digits[0].zfill(10), key_of(public_id))[:200]


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:8]


def file_name(public_id: str) -> str:
    """Make a file name that stays in its folder, and that no other id gets."""
    stem = re.sub(r"^\W|[^\w.~-]", "_", public_id).encode()[:200].decode(errors="ignore")
    if stem == public_id:
        return f"{stem}.md"
    return f"{stem}-{digest(public_id)}.md"
