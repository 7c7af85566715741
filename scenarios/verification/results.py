"""What judging a capture comes to. A run stores this as JSON, so fields are only ever added."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property

from pydantic import BaseModel, Field

# Each page of a run reads its whole result, and this many rows take some 20 ms.
_MOST_STORED_ROWS = 2000

# How the message about a service's ending starts.
SERVICE = "the service "


class Verdict(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    NOT_VERIFIED = "not verified"


def worst(verdicts: Iterable[Verdict]) -> Verdict:
    """Return the worst of some verdicts. Nothing passes by default, so no verdicts at all are not verified."""
    found = set(verdicts)
    if Verdict.FAILED in found:
        return Verdict.FAILED
    if found == {Verdict.PASSED}:
        return Verdict.PASSED
    return Verdict.NOT_VERIFIED


class State(StrEnum):
    AGREES = "agrees"
    KNOWN = "known"
    NEW = "new"
    MISSING = "missing"


# A run may have 100,000 of these, and a pydantic model takes seven times the memory.
@dataclass(slots=True, kw_only=True)
class Row:
    """One judged line, as it was before the fix, as expected and as observed.

    `counts` says that it is held against the check it stands in. A line that is missing belongs `after` a line of the
    capture. `rule` is the key of a step that it breaks, if not `expect`, and `sought` is the text that `lacks` forbids.
    """

    state: State
    line: int | None = None
    worker: str = ""
    resource: str = ""
    before: str = ""
    expected: str = ""
    observed: str = ""
    note: str = ""
    bugs: list[str] = field(default_factory=list)
    counts: bool = False
    after: int | None = None
    rule: str = ""
    sought: str = ""


class CheckResult(BaseModel):
    """The result of a check, of a judged `step`, or of the program's health.

    `rows` is a bounded sample with every kind of difference in it; the counts are of everything.
    """

    command: str
    match: str
    units: str = ""
    known_open: bool = False
    verdict: Verdict = Verdict.NOT_VERIFIED
    passed: bool = False
    summary: str = ""
    bugs: dict[str, Verdict] = Field(default_factory=dict)
    checked: int = 0
    differences: int = 0
    missing: int = 0
    rows: list[Row] = Field(default_factory=list)
    step: int | None = None

    @property
    def label(self) -> str:
        if self.step:
            return f"step {self.step}, {self.command or '(Enter)'}"
        return self.command

    @property
    def excused(self) -> bool:
        """Say whether this is the failure of a known open check, which spoils no run. Its lack of evidence does."""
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


class NoVerdict(StrEnum):
    """Why a step has no verdict of its own."""

    NOT_JUDGED = "not judged"
    CRASHED = "crashed"
    NOT_REACHED = "not reached"
    ABSENT = "not in the capture"


class StepResult(BaseModel):
    """What one step printed, and its verdict.

    `lines` are the first that it printed, by their numbers in the capture. A check's command `is_check`. Its output
    `may_be_cut` if no prompt follows it. Only a command has an `exit_code` and `stderr`. `logs` are the first of the
    `log_count` log lines that came during it.
    """

    number: int
    command: str
    is_check: bool = False
    status: Verdict | NoVerdict = NoVerdict.NOT_JUDGED
    lines: list[tuple[int, str]] = Field(default_factory=list)
    more_lines: int = 0
    may_be_cut: bool = False
    program: str = ""
    exit_code: str | None = None
    stderr: list[tuple[int, str]] = Field(default_factory=list)
    logs: list[tuple[int, str]] = Field(default_factory=list)
    log_count: int = 0


class CrashFrame(BaseModel):
    function: str
    place: str = ""


class Crash(BaseModel):
    """Any way in which the program went wrong. `bugs` are those that its signature is known to name."""

    kind: str
    message: str
    where: str = ""
    step: int | None = None
    command: str = ""
    line: int | None = None
    signature: str = ""
    frames: list[CrashFrame] = []
    report: list[str] = []
    bugs: list[str] = []

    @property
    def identity(self) -> str:
        """Return a key that is the same for the same crash in another scenario, as far as can be told."""
        service = self.message if self.message.startswith(SERVICE) else ""
        return self.signature or f"{self.kind}\0{self.command}{service}"

    @property
    def summary(self) -> str:
        what = self.message
        reporter = self.message.partition(":")[0]
        if self.signature and reporter.endswith("Sanitizer"):
            what = f"{reporter}: {self.signature}"
        elif self.signature:
            what = self.signature
        elif self.kind.startswith("SIG") and self.kind not in self.message:
            what = f"{self.message} ({self.kind})"
        if self.bugs:
            what += f"; this is {', '.join(self.bugs)}"
        return f"{self.where}: {what}".removeprefix(": ")


class Result(BaseModel):
    """The whole judgement of one run.

    `crash` is the first of the run's crashes. It `is_flaky` if it failed, and then passed when it was retried.
    """

    verdict: Verdict
    bugs: dict[str, Verdict]
    checks: list[CheckResult]
    quirks: list[QuirkResult]
    findings: list[Doubt]
    not_checked: list[Unchecked]
    not_checked_count: int
    other_commands: list[str] = []
    summary: str = ""
    steps: list[StepResult] = []
    crash: Crash | None = None
    other_crashes: list[Crash] = []
    crash_test: bool = False
    plays: int = 1
    failed_plays: int = 0
    is_flaky: bool = False

    @property
    def crashes(self) -> list[Crash]:
        return [self.crash, *self.other_crashes] if self.crash else []

    @property
    def known_open(self) -> bool:
        """Whether something failed that spoils no run."""
        return any(check.excused for check in self.checks)

    def abridged(self) -> "Result":
        """Return the result as it is stored: once enough rows are listed, each further step lists only
        one difference.
        """
        checks, listed = [], 0
        for check in self.checks:
            listed += len(check.rows)
            if check.step and listed > _MOST_STORED_ROWS:
                first = sorted(check.mismatches, key=lambda row: not row.counts)[:1]
                check = check.model_copy(update={"rows": first})
            checks.append(check)
        return Result.model_validate(dict(self) | {"checks": checks})

    def checks_of(self, step: StepResult) -> list[CheckResult]:
        if step.is_check:
            return [check for check in self.checks if not check.step and check.command == step.command]
        return self._checks_by_step.get(step.number, [])

    @cached_property
    def _checks_by_step(self) -> dict[int | None, list[CheckResult]]:
        return {check.step: [check] for check in self.checks}

    @property
    def bugs_present(self) -> list[str]:
        return [quirk.bug for quirk in self.quirks if quirk.bug and quirk.presence is Presence.PRESENT]

    @property
    def shows_a_failure(self) -> bool:
        if self.verdict is Verdict.FAILED or Verdict.FAILED in self.bugs.values():
            return True
        return self.known_open and all(check.known_open for check in self.checks)

    def succeeds(self, expect_fail: bool) -> bool:
        if expect_fail:
            return self.shows_a_failure
        return self.verdict is Verdict.PASSED
