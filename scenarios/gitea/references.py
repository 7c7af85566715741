"""The ways that people name an issue."""

import re
from collections.abc import Iterable
from urllib.parse import urlsplit

from scenarios.errors import InputError
from scenarios.text import quoted

MAX_NUMBER = 999_999_999
_NUMBER = re.compile(r"(?:(?P<repository>[\w.-]+/[\w.-]+)(?=#))?#?\s*(?P<digits>[0-9]+)")


def parse_reference(text: str, url: str, repositories: Iterable[str]) -> int | None:
    """Read the number in `269`, `#269`, `owner/name#269` or an issue's address.

    None means words to search for. `repositories` are the names that the configured repository goes by, the configured
    one first.
    """
    text, names = text.strip(), list(repositories)
    if re.match("https?://", text, re.IGNORECASE):
        repository, digits = _split_address(text, url)
    else:
        found = _NUMBER.fullmatch(text)
        if found is None:
            return None
        repository, digits = found["repository"] or names[0], found["digits"]
    if repository.casefold() not in (name.casefold() for name in names):
        raise InputError(f"That issue is in {quoted(repository)}, and this site is linked to {names[0]}.")
    if len(digits) > 12 or not 1 <= int(digits) <= MAX_NUMBER:
        raise InputError(f"{quoted(digits)} cannot be the number of an issue.")
    return int(digits)


def _split_address(text: str, url: str) -> tuple[str, str]:
    home = urlsplit(url)
    found = re.fullmatch(
        rf"https?://{re.escape(home.netloc + home.path)}/([^/]+/[^/]+)/(issues|pulls)/([0-9]+)(?:[/?#].*)?",
        text,
        re.IGNORECASE,
    )
    if not found:
        raise InputError(f"That is not the address of an issue at {url}.")
    if found[2].lower() == "pulls":
        raise InputError("That is the address of a pull request. Only an issue can be linked.")
    return found[1], found[3]
