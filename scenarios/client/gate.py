"""The gate's answer as JSON. The API sends it, and the command's text and the Markdown report are made from it."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel, Field


class GateBug(BaseModel):
    id: str
    title: str


class GateEntry(BaseModel):
    id: str = Field(description="What a waiver names")
    kind: str = Field(description="Why it is listed, such as `failing_guard`")
    heading: str = Field(description="The same in words")
    type: str = Field(description="What `name` names: scenario, test, bug, variant or build")
    name: str
    bugs: list[GateBug]
    variants: list[str]
    for_a_release: bool = Field(description="Whether it would count only if this commit were released")
    note: str
    detail: str = Field(description="What the scenario or test said")
    url: str


class GateWaiver(BaseModel):
    id: int
    blocker: str
    subject: str
    reason: str
    author: str
    created: datetime
    withdrawn_by: str


class RetiredGuard(BaseModel):
    type: str
    name: str
    replacement: str
    bug_ids: list[str]
    reason: str
    author: str
    created: datetime


class GateReport(BaseModel):
    build: str
    tag: str
    commit: str
    state: Literal["success", "pending", "failure"]
    ship: bool = Field(description="Whether nothing blocks it, not even what is only `for_a_release`")
    is_pull_request: bool
    summary: str
    against: str | None = Field(description="Its base: the merge base, or the last release")
    against_tag: str
    variants: list[str]
    counts: dict[str, int] = Field(description="Scenarios and tests that passed, failed, were flaky or were skipped")
    totals: dict[str, int] = Field(description="By kind, how many there are. The lists have the first of each")
    blockers: list[GateEntry] = Field(description="Those that nobody has waived")
    waivers: list[GateWaiver]
    notes: list[GateEntry] = Field(description="What is listed, and does not block")
    retired: list[RetiredGuard] = Field(description="Since the last release")
    url: str
