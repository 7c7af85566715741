"""The states of many unit tests at once.

A set of tests is one integer, whose bit N stands for the test with the key N. That packs a build's 5,000 results into
a few hundred bytes, and lets a question about a year of builds be answered with one operation a build.
"""

import json
import zlib
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from scenarios.readers.unit_cases import State


def bits_of(keys: Iterable[int]) -> int:
    bits = 0
    for key in keys:
        bits |= 1 << key
    return bits


def without(tests: int, others: int) -> int:
    return tests & ~others


def overlap(tests: int, others: int) -> bool:
    return bool(tests & others)


def first_of(tests: int, count: int) -> int:
    return bits_of(keys_in(tests)[:count]) if tests.bit_count() > count else tests


def keys_in(bits: int) -> list[int]:
    return [key for key, digit in enumerate(reversed(f"{bits:b}")) if digit == "1"]


class Results(NamedTuple):
    """The results of many unit tests, as sets with a bit for each test.

    A test is in at most one of the first five sets. An `explained` failure only repeats that of a test within it, as a
    program's does that of one of its functions.
    """

    passed: int = 0
    failed: int = 0
    errors: int = 0
    skipped: int = 0
    flaky: int = 0
    explained: int = 0

    @classmethod
    def of(cls, states: Mapping[int, State], explained: Iterable[int] = ()) -> "Results":
        sets = dict.fromkeys((State.PASSED, State.FAILED, State.ERROR, State.SKIPPED, State.FLAKY), 0)
        for key, state in states.items():
            sets[state] |= 1 << key
        return cls(*sets.values())._replace(explained=bits_of(explained))

    @classmethod
    def unpack(cls, data: bytes) -> "Results":
        return cls(*(int(digits, 16) for digits in json.loads(zlib.decompress(data))))

    def pack(self) -> bytes:
        return zlib.compress(json.dumps([f"{bits:x}" for bits in self]).encode())

    @property
    def present(self) -> int:
        return self.passed | self.failed | self.errors | self.skipped | self.flaky

    @property
    def by_state(self) -> dict[State, int]:
        """Return the set of tests in each state, the worst first."""
        return {
            State.FAILED: self.failed,
            State.ERROR: self.errors,
            State.FLAKY: self.flaky,
            State.SKIPPED: self.skipped,
            State.PASSED: self.passed,
        }

    def only(self, tests: int) -> "Results":
        return Results(*(bits & tests for bits in self))

    def state_of(self, tests: int) -> State | None:
        """Return the worst state among a set of tests, or None if none of them is here."""
        for state, bits in self.by_state.items():
            if bits & tests:
                return state
        return None

    def states(self) -> dict[int, State]:
        return {key: state for state, bits in self.by_state.items() for key in keys_in(bits)}

    def failures(self) -> list[int]:
        """The tests that failed, erred or are flaky, less those that another failure explains."""
        return keys_in((self.failed | self.errors | self.flaky) & ~self.explained)


def on_one_commit(runs: Sequence[Results]) -> Results:
    """Combine the runs of one commit.

    A test that both passed and did not is flaky. One that some other run skipped has still run.
    """
    passed = failed = errors = skipped = flaky = unexplained = 0
    for run in runs:
        passed |= run.passed
        failed |= run.failed
        errors |= run.errors
        skipped |= run.skipped
        flaky |= run.flaky
        unexplained |= (run.failed | run.errors | run.flaky) & ~run.explained
    flaky |= passed & (failed | errors)
    not_passed = failed | errors | flaky
    return Results(
        passed=passed & ~flaky,
        failed=failed & ~flaky,
        errors=errors & ~failed & ~flaky,
        skipped=skipped & ~passed & ~not_passed,
        flaky=flaky,
        explained=not_passed & ~unexplained,
    )


def on_one_name(runs: Sequence[Results]) -> Results:
    """Combine the runs of a build that names no commit, where the newest run to pass or fail a test counts.

    `runs` has the oldest first.
    """
    counting = []
    decided = 0
    for run in reversed(runs):
        counting.append(run.only(~decided))
        decided |= run.present & ~run.skipped
    return on_one_commit(counting)
