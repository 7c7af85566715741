"""What a bisection comes to. It stands apart, so that loading the models does not load the code that builds."""

from typing import NamedTuple


class Finding(NamedTuple):
    """A bisection's answer: `commit` is the first between `good` and `bad` on which the `scenario` fails."""

    scenario: str
    bugs: list[str]
    commit: str
    subject: str
    good: str
    bad: str
