"""What judging a capture comes to. A run stores this as JSON, so fields are only ever added."""

from collections.abc import Iterable
from enum import StrEnum

from pydantic import BaseModel


class Verdict(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    NOT_VERIFIED = "not verified"


def worst(verdicts: Iterable[Verdict]) -> Verdict:
    """Nothing passes by default, so no verdicts at all are not verified."""
    found = set(verdicts)
    if Verdict.FAILED in found:
        return Verdict.FAILED
    return Verdict.PASSED if found == {Verdict.PASSED} else Verdict.NOT_VERIFIED


class State(StrEnum):
    AGREES = "agrees"
    KNOWN = "known"
    NEW = "new"
    MISSING = "missing"


class Row(BaseModel):
    """One fact, three ways. `counts` says that it is held against the check it stands in."""

    state: State
    line: int | None = None
    worker: str = ""
    resource: str = ""
    before: str = ""
    expected: str = ""
    observed: str = ""
    note: str = ""
    bugs: list[str] = []
    counts: bool = False


class CheckResult(BaseModel):
    """`rows` is a bounded sample with every kind of difference in it; the counts are of everything."""

    command: str
    match: str
    units: str = ""
    known_open: bool = False
    verdict: Verdict = Verdict.NOT_VERIFIED
    passed: bool = False
    summary: str = ""
    bugs: dict[str, Verdict] = {}
    checked: int = 0
    differences: int = 0
    missing: int = 0
    rows: list[Row] = []

    @property
    def excused(self) -> bool:
        """The failure of a known open check spoils no run. Its lack of evidence does."""
        return self.known_open and self.verdict is Verdict.FAILED

    @property
    def mismatches(self) -> list[Row]:
        return [row for row in self.rows if row.state is not State.AGREES]

    @property
    def unlisted(self) -> int:
        return self.differences + self.missing - len(self.mismatches)


class Presence(StrEnum):
    PRESENT = "present"
    ABSENT = "absent"
    UNDETERMINED = "undetermined"


class QuirkResult(BaseModel):
    name: str
    bug: str
    summary: str
    presence: Presence
    resources: list[str]


class Doubt(BaseModel):
    """A finding about the figures themselves. It changes no verdict."""

    worker: str
    resource: str
    text: str


class Unchecked(BaseModel):
    line: int
    text: str


class Result(BaseModel):
    verdict: Verdict
    bugs: dict[str, Verdict]
    checks: list[CheckResult]
    quirks: list[QuirkResult]
    findings: list[Doubt]
    not_checked: list[Unchecked]
    not_checked_count: int
    other_commands: list[str] = []

    @property
    def bugs_present(self) -> list[str]:
        return [quirk.bug for quirk in self.quirks if quirk.bug and quirk.presence is Presence.PRESENT]

    @property
    def shows_a_failure(self) -> bool:
        return self.verdict is Verdict.FAILED or Verdict.FAILED in self.bugs.values()

    def succeeds(self, expect_fail: bool) -> bool:
        return self.shows_a_failure if expect_fail else self.verdict is Verdict.PASSED
