"""What proving a bug comes to. The API takes it and gives it back in this form."""

from enum import StrEnum
from typing import Annotated, Literal

from pydantic import BaseModel, Field, StringConstraints

from scenarios.git.provenance import SHORT_ID

MOST_LINES = 400
Commit = Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{40}([0-9a-f]{24})?$")]
NoCommit = Literal[""]


class ProofVerdict(StrEnum):
    PROVEN = "proven"
    MISSED = "missed"
    UNKNOWN = "unknown"


class FoundBy(StrEnum):
    STATED = "stated"
    MESSAGE = "message"
    GUARD = "guard"
    PULL_REQUEST = "pull_request"


FOUND_BY = {
    FoundBy.STATED: "as stated",
    FoundBy.MESSAGE: "by its message",
    FoundBy.GUARD: "as the guard's first commit",
    FoundBy.PULL_REQUEST: "against the merge base",
}


class Fix(BaseModel, frozen=True):
    commit: Commit
    parent: Commit | NoCommit = Field(description="What stands for the time before the fix; empty if git has none")
    subject: str = Field(default="", max_length=200)
    found_by: FoundBy


class GuardProof(BaseModel):
    """How one guard fared around the fix."""

    kind: Literal["scenario", "test"]
    name: str = Field(min_length=1, max_length=2000)
    verdict: ProofVerdict
    reason: str = Field(default="", description="How it failed, or why that is unknown")
    before: list[str] = Field(default=[], max_length=MOST_LINES, description="What it printed before the fix")
    after: list[str] = Field(default=[], max_length=MOST_LINES, description="What it printed on the fix")
    scenario: str = Field(default="", description="A scenario's file as it was played")
    files: dict[str, str] = Field(default={}, description="The SHA-256 of each of that scenario's `files`")
    digest: str = Field(
        default="", max_length=64, description="Of the scenario, or of the test's source, as it was run"
    )


class Proof(BaseModel):
    bug: str = Field(min_length=1, max_length=120)
    verdict: ProofVerdict
    reason: str = ""
    variant: str = Field(default="", max_length=200)
    fix: Fix | None = None
    guards_from: Commit | NoCommit = Field(default="", description="The commit whose unit tests these are")
    has_lapsed: bool = Field(default=False, description="Of a kept proof: later results came without the tests' source")
    guards: list[GuardProof] = Field(default=[], max_length=2000)

    @property
    def account(self) -> str:
        """Say what was found, and at which commit."""
        if self.fix is None:
            return self.reason
        variant = f", in {self.variant}" if self.variant else ""
        return f"{self.reason} (fix {self.fix.commit[:SHORT_ID]}, {FOUND_BY[self.fix.found_by]}{variant})"
