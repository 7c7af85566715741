"""Whether a build can ship, and what an editor can do about it."""

from typing import Annotated, Literal

from django.http import HttpRequest, HttpResponse
from ninja import Query, Router, Schema, Status
from pydantic import Field

from scenarios.client.gate import GateReport, GateWaiver, RetiredGuard
from scenarios.core.api import PROBLEMS, actor_of
from scenarios.gate import waivers
from scenarios.gate.answer import gate_named
from scenarios.gate.facts import CheckName
from scenarios.gate.proven import MAX_NOTE, proven_bugs, sign_off_proven
from scenarios.gate.report import MOST_LISTED, report_of
from scenarios.gate.retiring import retire
from scenarios.gate.texts import as_markdown
from scenarios.runs.builds import get_build

router = Router()


class WaiverIn(Schema):
    blocker: str = Field(description="Its `id` in the gate's answer")
    reason: str
    against: str = Field("", description="The build that the answer was compared with, if one was asked for")


class RetirementIn(Schema):
    type: Literal["scenario", "test"]
    name: str = Field(description="A scenario's slug, or a test as its bugs' records name it")
    reason: str
    replacement: str = Field("", description="A test that has a result, or a scenario's slug")


class ProvenOut(Schema):
    bug: str
    evidence: list[str]
    obstacle: str = Field("", description="Why it cannot be signed off on this build")


class ProvenList(Schema):
    items: list[ProvenOut]
    count: int


class SignOffsIn(Schema):
    note: str = Field("", max_length=MAX_NOTE)
    bugs: list[str] | None = Field(None, description="Only these. By default, all that have no obstacle")


@router.get("/builds/{path:name}/gate", response={200: GateReport, **PROBLEMS})
def get_gate(
    request: HttpRequest, name: str, against: str = "", limit: Annotated[int, Query(ge=1)] = MOST_LISTED
) -> GateReport:
    """List what blocks the build, with up to `limit` of each kind. `name` may be a tag or a commit."""
    return report_of(gate_named(name, against), limit)


@router.get("/builds/{path:name}/gate.md", response={200: str, **PROBLEMS})
def get_gate_as_markdown(request: HttpRequest, name: str, against: str = "") -> HttpResponse:
    """Return the gate's answer as Markdown, to serve as release notes."""
    return HttpResponse(as_markdown(report_of(gate_named(name, against))), content_type="text/markdown; charset=utf-8")


@router.post("/builds/{path:name}/waivers", response={201: GateWaiver, **PROBLEMS})
def create_waiver(request: HttpRequest, name: str, sent: WaiverIn) -> Status[GateWaiver]:
    """Let one blocker through on this build. The reason stays on its report."""
    waiver = waivers.waive(gate_named(name, sent.against), sent.blocker, sent.reason, actor_of(request))
    return Status(201, GateWaiver.model_validate(waiver, from_attributes=True))


@router.delete("/builds/{path:name}/waivers/{int:number}", response={200: GateWaiver, **PROBLEMS})
def withdraw_waiver(request: HttpRequest, name: str, number: int) -> GateWaiver:
    """Withdraw a waiver, so that its blocker blocks again. The waiver stays on the report, as withdrawn."""
    waiver = waivers.withdraw_waiver(get_build(name), number, actor_of(request))
    return GateWaiver.model_validate(waiver, from_attributes=True)


@router.get("/builds/{path:name}/proven", response={200: ProvenList, **PROBLEMS})
def list_proven(request: HttpRequest, name: str) -> ProvenList:
    """List the proven bugs whose guards all pass on this build, and that await a sign-off."""
    proven = proven_bugs(gate_named(name))
    items = [ProvenOut(bug=each.bug.public_id, evidence=each.lines, obstacle=each.obstacle) for each in proven]
    return ProvenList(items=items, count=len(items))


@router.post("/builds/{path:name}/signoffs", response={200: ProvenList, **PROBLEMS})
def create_signoffs(request: HttpRequest, name: str, sent: SignOffsIn) -> ProvenList:
    """Sign the build's proven bugs off as verified, each with its evidence. The answer lists them."""
    signoffs = sign_off_proven(get_build(name), actor_of(request), sent.note, only=sent.bugs)
    items = [ProvenOut(bug=each.bug.public_id, evidence=each.proof.split("\n"), obstacle="") for each in signoffs]
    return ProvenList(items=items, count=len(items))


@router.post("/retired-guards", response={201: RetiredGuard, **PROBLEMS})
def retire_guard(request: HttpRequest, sent: RetirementIn) -> Status[RetiredGuard]:
    """Take a guard off all of its bugs, so that it is due no more, and put its `replacement` there."""
    retirement = retire(CheckName(sent.type, sent.name), sent.reason, actor_of(request), sent.replacement)
    return Status(201, RetiredGuard.model_validate(retirement, from_attributes=True))
