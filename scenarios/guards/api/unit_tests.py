"""Unit tests' results, and the guards of a bug."""

from typing import Annotated, Any, Literal

from django.http import HttpRequest
from ninja import Query, Router, Schema, Status
from pydantic import BaseModel, Field

from scenarios.bugs.editing import get_bug, values_of
from scenarios.core.api import PROBLEMS, Limit, Offset, actor_of
from scenarios.git.provenance import Provenance
from scenarios.guards import listing
from scenarios.guards.importing import import_cases, receipt_of
from scenarios.guards.proposals import proposals_for
from scenarios.guards.sources import guard_names
from scenarios.guards.strips import ShownGuard, shown_guards
from scenarios.readers.unit_cases import Case, State
from scenarios.readers.unit_reports import Report, read_reports, read_uploads
from scenarios.runs.api.origins import NO_ORIGIN, CheckoutIn, Origin
from scenarios.runs.builds import get_build

router = Router()

_XML_BODY = {
    "requestBody": {
        "required": True,
        "content": {"application/xml": {"schema": {"type": "string"}}},
        "description": "JUnit XML, or meson's testlog.json. The XML of meson or ctest needs more files, in a form.",
    }
}


class CaseIn(BaseModel):
    group: str = Field("", description="Its program, module, class or package")
    name: str = Field(pattern=r"\S")
    state: Literal["passed", "failed", "error", "flaky", "skipped"]
    text: str = Field("", description="Why it did not pass")
    is_explained: bool = Field(False, description="Whether its failure only repeats that of a case within it")


class CasesIn(CheckoutIn):
    cases: list[CaseIn]
    source: str = Field("", description="The names of the files")
    digests: dict[str, Annotated[str, Field(pattern=r"^[0-9a-f]{1,64}$")]] | None = Field(
        None, description="For each name of `GET /tests/guards`, the digest of that test's source in the commit"
    )


class GuardNameList(Schema):
    items: list[str]


class KeptTestsOut(Schema):
    build: str
    url: str
    is_new: bool
    counts: dict[str, int] = Field(description="By state, less programs that fail only because a function does")
    notes: list[str]


class ResultOut(Schema):
    test: int = Field(description="The test's number, which is the same on every build")
    group: str
    name: str
    variant: str
    state: State
    text: str
    bugs: list[str] = Field(description="The bugs that it guards")


class ResultList(Schema):
    items: list[ResultOut]
    count: int


class RecentResult(Schema):
    build: str
    variant: str
    state: State


class GuardOut(Schema):
    name: str
    type: Literal["scenario", "test"]
    state: State | None = Field(description="The worst of its variants' latest results")
    failed_on: str | None = Field(description="If it passes now, an earlier build on which it failed")
    recent: list[RecentResult] = Field(description="For each variant, the earliest first")


class ProposalOut(Schema):
    name: str
    doubt: str = Field(description="Why it may be no guard of this bug. Empty if nothing speaks against it")


class GuardsOut(Schema):
    evidence: str
    guards: list[GuardOut]
    proposals: list[ProposalOut] = Field(description="Accept one by adding it to the bug's `tests`")


def _keep(
    request: HttpRequest, provenance: Provenance, cases: list[Case], source: str, digests: dict[str, str] | None = None
) -> Status[dict[str, Any]]:
    kept = receipt_of(import_cases(provenance, cases, actor_of(request), source, digests))
    return Status(201 if kept.is_new else 200, kept._asdict())


@router.post("/tests", response={200: KeptTestsOut, 201: KeptTestsOut, **PROBLEMS}, openapi_extra=_XML_BODY)
def import_tests(
    request: HttpRequest, build: str | None = None, origin: Query[Origin] = NO_ORIGIN
) -> Status[dict[str, Any]]:
    """Keep the results in the body. Sending them again changes nothing, and gives 200 in place of 201."""
    provenance = origin.provenance(build)
    if request.content_type == "multipart/form-data":
        uploads = [upload for _, several in request.FILES.lists() for upload in several]
        return _keep(request, provenance, *read_uploads(uploads))
    return _keep(request, provenance, read_reports([Report("the body", request.body)]), "")


@router.post("/tests/cases", response={200: KeptTestsOut, 201: KeptTestsOut, **PROBLEMS})
def import_test_cases(
    request: HttpRequest, sent: CasesIn, origin: Query[Origin], build: str | None = None
) -> Status[dict[str, Any]]:
    """Import results that have been read already, as `import_tests --server` sends them."""
    cases = [Case(each.group, each.name, State(each.state), each.text, each.is_explained) for each in sent.cases]
    return _keep(request, sent.added_to(origin.provenance(build)), cases, sent.source, sent.digests)


@router.get("/tests/guards", response={200: GuardNameList, **PROBLEMS})
def list_guard_names(request: HttpRequest) -> dict[str, Any]:
    """List the names in all bugs' `tests`, in lower case."""
    return {"items": guard_names()}


@router.get("/builds/{path:name}/tests", response={200: ResultList, **PROBLEMS}, url_name="build-tests")
def list_tests(
    request: HttpRequest,
    name: str,
    q: Annotated[str, Query(description="Part of a test's name or group.")] = "",
    state: State | None = None,
    limit: Limit = 50,
    offset: Offset = 0,
) -> dict[str, Any]:
    """List a build's results, the worst first."""
    tested = listing.BuildTests(get_build(name))
    found = tested.find(q, state)
    items = [
        {
            "test": row.test.pk,
            "group": row.test.group,
            "name": row.test.name,
            "variant": row.variant,
            "state": row.state,
            "text": row.text,
            "bugs": [bug.public_id for bug in row.bugs],
        }
        for row in tested.rows(found[offset : offset + limit])
    ]
    return {"items": items, "count": len(found)}


@router.get("/bugs/{bug_id:id}/guards", response={200: GuardsOut, **PROBLEMS}, tags=["bugs"])
def get_guards(request: HttpRequest, id: str) -> dict[str, Any]:
    """List a bug's scenarios and tests with their results, and the tests that its record names besides."""
    bug = get_bug(id)
    values = values_of(bug)
    return {
        "evidence": bug.evidence,
        "guards": [_described(guard) for guard in shown_guards(bug, values.get("tests", []))],
        "proposals": [{"name": each.mention.name, "doubt": each.doubt} for each in proposals_for(bug, values)],
    }


def _described(guard: ShownGuard) -> dict[str, Any]:
    recent = []
    for strip in guard.strips:
        marks = [mark for mark in strip.cells if mark.state]
        recent += [{"build": mark.build, "variant": strip.variant, "state": mark.state} for mark in marks]
    return {
        "name": guard.name,
        "type": "scenario" if guard.is_scenario else "test",
        "state": guard.state,
        "failed_on": guard.proof and guard.proof.build,
        "recent": recent,
    }
