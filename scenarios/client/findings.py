"""What `bisect` found, on its way to the bugs."""

from typing import NamedTuple


class Finding(NamedTuple):
    """`commit` is the first between `good` and `bad` on which the `scenario` fails."""

    scenario: str
    bugs: list[str]
    commit: str
    subject: str
    good: str
    bad: str


class Told(NamedTuple):
    """`urls` are the pages of the bugs that have it now, by id."""

    urls: dict[str, str]
    notes: list[str]
