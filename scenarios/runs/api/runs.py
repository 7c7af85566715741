"""Sending a build's output to be judged."""

from typing import Any

from django.http import HttpRequest
from ninja import Query, Router, Schema, Status
from pydantic import Base64Bytes, BaseModel, Field

from scenarios.client.suites import Part, SentRun
from scenarios.core.addresses import absolute_url
from scenarios.core.api import PROBLEMS, Limit, Offset, actor_of, text_body
from scenarios.errors import InputError, NotFoundError
from scenarios.library.snapshots import get_scenario
from scenarios.readers.attachments import with_files_from
from scenarios.readers.capture.reading import lines_of
from scenarios.readers.rules import Rules
from scenarios.readers.scenario_file import read_scenario
from scenarios.readers.transcript import Transcript
from scenarios.runs.api.origins import NO_ORIGIN, Origin
from scenarios.runs.builds import get_build
from scenarios.runs.history.withdrawing import reinstate_run, withdraw_run
from scenarios.runs.models.runs import Run, Suite
from scenarios.runs.pastes import record_run
from scenarios.runs.running.order_notes import order_notes
from scenarios.runs.running.receiving import receive_part
from scenarios.text import check_size, decode
from scenarios.verification.results import Result, Verdict

router = Router()


class RunFacts(Schema):
    """A run, without its checks.

    `succeeded` is what CI should go by: the same as `passed`, unless the run was expected to fail.
    """

    id: int
    url: str
    scenario: str
    version: int
    build: str
    commit: str | None
    branch: str | None
    pr: int | None
    variant: str | None
    flaky: bool
    withdrawn: bool
    expect_fail: bool
    passed: bool
    succeeded: bool


class RunOut(Result, RunFacts):
    notes: list[str] = Field([], description="For whoever has just sent it")


class ListedRun(RunFacts):
    verdict: Verdict


class RunList(Schema):
    items: list[ListedRun]
    count: int


class PlayedIn(BaseModel):
    scenario: str = Field(description="The text of the scenario file")
    files: dict[str, Base64Bytes] = Field({}, description="The contents of its files by name, in base64")
    capture: str = Field(description="The transcript as text")
    layout: dict[str, Any] = Field(description="Where each output stands in the text, and how the program ended")
    path: str = Field("", description="Where the scenario file lies in its repository")
    source: str = Field("", description="That file's very text. With `path`, it lets a review give a patch")
    stored: bool = Field(False, description="Whether the scenario was fetched from xceweb, and not read from a file")

    def read(self) -> SentRun:
        document = with_files_from(read_scenario(self.scenario, "the scenario"), self.files)
        lines_of(self.capture, "the capture")
        transcript = Transcript.from_layout(self.capture, self.layout)
        return SentRun(document, transcript, self.path, self.source, self.stored)


class ProgramRunIn(PlayedIn):
    rules: dict[str, Any] = Field({}, description="The project's prompt, masks, ignore and errors")


class WithdrawalIn(Schema):
    reason: str


def facts_of(run: Run) -> dict[str, object]:
    suite = run.suite or Suite()
    return {
        "id": run.pk,
        "url": absolute_url(run.get_absolute_url()),
        "scenario": run.scenario.slug,
        "version": run.version.number,
        "build": run.build.name,
        "commit": run.build.commit or None,
        "branch": suite.branch or None,
        "pr": suite.pr or None,
        "variant": suite.variant or None,
        "flaky": run.flaky,
        "withdrawn": run.withdrawn,
        "expect_fail": run.expect_fail,
        "passed": run.result.succeeds(expect_fail=False),
        "succeeded": run.result.succeeds(run.expect_fail),
    }


def stored_run(number: int) -> Run:
    run = Run.objects.filter(pk=number).first()
    if run is None:
        raise NotFoundError(f"there is no run {number}")
    return run


def _out(number: int) -> dict[str, object]:
    """Read afresh, since a run is found to be flaky only once it is stored."""
    run = stored_run(number)
    return {**run.details, **facts_of(run)}


@router.post(
    "/scenarios/{slug}/runs",
    response={200: RunOut, 201: RunOut, **PROBLEMS},
    openapi_extra=text_body("The capture"),
)
def create_run(
    request: HttpRequest,
    slug: str,
    build: str | None = None,
    expect_fail: bool = False,
    origin: Query[Origin] = NO_ORIGIN,
) -> Status[dict[str, object]]:
    """Judge the capture in the body. Sending it again gives the same run, with 200 in place of 201."""
    scenario, provenance = get_scenario(slug), origin.provenance(build)
    if request.content_type == "multipart/form-data":
        raise InputError("send the capture itself as the body, as with curl --data-binary @capture.txt")
    check_size(len(request.body), "the capture")
    text, actor = decode(request.body, "the capture"), actor_of(request)
    run, is_new = record_run(scenario, text, provenance, actor, expect_fail=expect_fail, source="the capture")
    return Status(201 if is_new else 200, _out(run.pk) | {"notes": order_notes(run.build, provenance)})


@router.get("/runs", response={200: RunList, **PROBLEMS}, url_name="runs")
def list_runs(
    request: HttpRequest, scenario: str = "", build: str = "", limit: Limit = 50, offset: Offset = 0
) -> dict[str, object]:
    """List runs, newest first."""
    runs = Run.objects.select_related("scenario", "version", "build", "suite", "judgement").order_by("-pk")
    if scenario:
        runs = runs.filter(scenario=get_scenario(scenario))
    if build:
        runs = runs.filter(build=get_build(build))
    items = [facts_of(run) | {"verdict": run.verdict} for run in runs[offset : offset + limit]]
    return {"items": items, "count": runs.count()}


@router.post("/runs", response={200: RunOut, 201: RunOut, **PROBLEMS}, url_name="runs")
def keep_program_run(
    request: HttpRequest, sent: ProgramRunIn, origin: Query[Origin], build: str | None = None, expect_fail: bool = False
) -> Status[dict[str, object]]:
    """Keep one run of a program, with its scenario. It is judged here; nothing is started."""
    part = Part(origin.provenance(build), Rules.from_json(sent.rules), [sent.read()], expect_fail=expect_fail)
    received = receive_part(part, actor_of(request))
    return Status(201 if received.has_new_runs else 200, _out(received.runs[0].pk) | {"notes": received.notes})


@router.get("/runs/{int:number}", response={200: RunOut, **PROBLEMS})
def get_run(request: HttpRequest, number: int) -> dict[str, object]:
    return _out(number)


@router.post("/runs/{int:number}/withdrawal", response={200: RunOut, **PROBLEMS}, url_name="withdraw")
def withdraw(request: HttpRequest, number: int, sent: WithdrawalIn) -> dict[str, object]:
    """Withdraw a run, which is kept, and counts no more."""
    withdraw_run(stored_run(number), sent.reason, actor_of(request))
    return _out(number)


@router.delete("/runs/{int:number}/withdrawal", response={200: RunOut, **PROBLEMS}, url_name="withdraw")
def reinstate(request: HttpRequest, number: int) -> dict[str, object]:
    """Make a withdrawn run count again."""
    reinstate_run(stored_run(number), actor_of(request))
    return _out(number)
