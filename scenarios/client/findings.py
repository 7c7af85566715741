"""What the bugs made of the answer of `bisect` or `prove`."""

from typing import NamedTuple


class KeptFinding(NamedTuple):
    """The server's answer to a finding that was sent. `urls` are the pages of the bugs that have it now, by id."""

    urls: dict[str, str]
    notes: list[str]
