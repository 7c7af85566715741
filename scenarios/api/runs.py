"""Sending a build's output to be judged."""

from typing import Any

from django.http import HttpRequest
from ninja import Router, Schema, Status
from pydantic import Base64Bytes, BaseModel, Field

from scenarios.api.base import PROBLEMS, actor_of, text_body
from scenarios.errors import InputError, NotFoundError
from scenarios.models.runs import Run
from scenarios.readers.attachments import with_files_from
from scenarios.readers.capture import lines_of
from scenarios.readers.rules import Rules
from scenarios.readers.scenario_file import read_scenario
from scenarios.readers.transcript import Transcript
from scenarios.services.addresses import absolute_url
from scenarios.services.running.keeping import keep_run
from scenarios.services.runs import record_run
from scenarios.services.snapshots import get_scenario
from scenarios.text import check_size, decode
from scenarios.verification.results import Result

router = Router()


class RunFacts(Schema):
    """`succeeded` is what CI should go by: the same as `passed`, unless the run was expected to fail."""

    id: int
    url: str
    scenario: str
    version: int
    build: str
    expect_fail: bool
    passed: bool
    succeeded: bool


class RunOut(Result, RunFacts):
    pass


class KeptRunOut(RunOut):
    notes: list[str]


class ProgramRunIn(BaseModel):
    scenario: str = Field(description="The text of the scenario file")
    files: dict[str, Base64Bytes] = Field({}, description="The contents of its files by name, in base64")
    capture: str = Field(description="The transcript as text")
    layout: dict[str, Any] = Field(description="Where each output stands in the text, and how the program ended")
    rules: dict[str, Any] = Field({}, description="The project's prompt, masks, ignore and errors")


def _out(run: Run) -> dict[str, object]:
    return {
        **run.details,
        "id": run.pk,
        "url": absolute_url(run.get_absolute_url()),
        "scenario": run.scenario.slug,
        "version": run.version.number,
        "build": run.build.name,
        "expect_fail": run.expect_fail,
        "passed": run.result.succeeds(expect_fail=False),
        "succeeded": run.result.succeeds(run.expect_fail),
    }


@router.post(
    "/scenarios/{slug}/runs", response={200: RunOut, 201: RunOut, **PROBLEMS}, openapi_extra=text_body("The capture")
)
def create_run(request: HttpRequest, slug: str, build: str, expect_fail: bool = False) -> Status[dict[str, object]]:
    """Judge the capture in the body. Sending it again gives the same run, with 200 in place of 201."""
    scenario = get_scenario(slug)
    if request.content_type == "multipart/form-data":
        raise InputError("send the capture itself as the body, as with curl --data-binary @capture.txt")
    check_size(len(request.body), "the capture")
    text = decode(request.body, "the capture")
    run, created = record_run(scenario, text, build, actor_of(request), expect_fail=expect_fail, source="the capture")
    return Status(201 if created else 200, _out(run))


@router.post("/runs", response={200: KeptRunOut, 201: KeptRunOut, **PROBLEMS})
def keep_program_run(
    request: HttpRequest, sent: ProgramRunIn, build: str, expect_fail: bool = False
) -> Status[dict[str, object]]:
    """Keep what `xceweb run` saw, with its scenario. It is judged here; nothing is started."""
    document = with_files_from(read_scenario(sent.scenario, "the scenario"), sent.files)
    lines_of(sent.capture, "the capture")
    transcript = Transcript.from_layout(sent.capture, sent.layout)
    rules, actor = Rules.from_json(sent.rules), actor_of(request)
    run, is_new, notes = keep_run(document, transcript, rules, build, actor, expect_fail=expect_fail)
    return Status(201 if is_new else 200, _out(run) | {"notes": notes})


@router.get("/runs/{int:number}", response={200: RunOut, **PROBLEMS})
def get_run(request: HttpRequest, number: int) -> dict[str, object]:
    if run := Run.objects.filter(pk=number).first():
        return _out(run)
    raise NotFoundError(f"there is no run {number}")
