"""A unit test's result, as any reader gives it."""

from dataclasses import dataclass
from enum import StrEnum


class State(StrEnum):
    """The worst first. An error, such as a time-out, is a failure that proves nothing. No file says `gone`."""

    FAILED = "failed"
    ERROR = "error"
    FLAKY = "flaky"
    GONE = "gone"
    SKIPPED = "skipped"
    PASSED = "passed"

    @property
    def is_failure(self) -> bool:
        return self in (State.FAILED, State.ERROR)


WORST_FIRST = tuple(State)


@dataclass
class Case:
    """`group` is its program, module, class or package. `text` says why it did not pass.

    A failure `is_explained` if it only repeats that of a case within it.
    """

    group: str
    name: str
    state: State
    text: str = ""
    is_explained: bool = False
