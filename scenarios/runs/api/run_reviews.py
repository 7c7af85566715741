"""What is done with a run once it is stored, and with a capture that has no scenario yet."""

from dataclasses import replace
from typing import Any

from django.http import HttpRequest, HttpResponse
from ninja import Field, Router, Schema, Status

from scenarios.bugs import editing
from scenarios.bugs.api.bugs import BugOut, get_bug
from scenarios.core.api import PROBLEMS, StrictBody, actor_of, text_body
from scenarios.core.views.base import download
from scenarios.library.saving import stale_warnings
from scenarios.readers.capture.scenario import read_capture_scenario
from scenarios.readers.scalars import read_build_name, read_name, read_slug
from scenarios.readers.scenario_file import read_mask
from scenarios.readers.steps import read_typed_line
from scenarios.records.fields import UNKNOWN
from scenarios.runs.api.runs import RunOut, get_run, stored_run
from scenarios.runs.builds import UNRECORDED
from scenarios.runs.pastes import approve_baseline, judge_again, project_rules, save_captured_scenario
from scenarios.runs.running.baselines import proposed_baseline
from scenarios.runs.running.crashes import known_crashes
from scenarios.runs.running.new_bugs import open_bug
from scenarios.runs.views.new_bugs import finding_at, proposed_bug
from scenarios.text import check_size, decode
from scenarios.verification.judge import diagnose
from scenarios.verification.report import junit
from scenarios.verification.results import Result

router = Router()


class BaselineIn(StrictBody):
    command: str
    baseline: str | None = Field(None, description="By default, what the command printed in this run.")
    masks: list[str] | None = Field(None, description="By default, those that its check has.")
    bug: str | None = Field(None, description="The one bug that it speaks for. Empty for all of the scenario's.")


class RunBugIn(StrictBody):
    difference: str = Field(
        "", description="CHECK-ROW: places in the run's `checks`, from 0, or crash-N. Empty for its first crash."
    )
    title: str | None = Field(None, description="Like the description, it is by default made from the run.")
    description: str | None = None
    severity: str = UNKNOWN


class CapturedIn(StrictBody):
    capture: str
    slug: str
    title: str = Field("", max_length=300)
    bug: str | None = None
    commands: list[str] = Field([], description="What was sent, if the capture is of a pipe and does not show it.")
    shows_bug: bool = Field(False, description="Keep the capture as the “before”.")
    build: str = UNRECORDED


class CapturedOut(Schema):
    slug: str
    before: int | None = Field(description="The run that was kept as the “before”.")
    notes: list[str] = Field(description="What had to be guessed.")


@router.get("/runs/{int:number}/capture", response={200: str, **PROBLEMS})
def download_capture(request: HttpRequest, number: int) -> HttpResponse:
    run = stored_run(number)
    return download(run.capture.text, f"{run.scenario.slug}-run-{number}.txt", "text/plain; charset=utf-8")


@router.get("/runs/{int:number}/junit", response={200: str, **PROBLEMS})
def download_junit(request: HttpRequest, number: int) -> HttpResponse:
    run = stored_run(number)
    document = junit(run.result, run.scenario.slug, run.build.name, run.expect_fail)
    return download(document, f"{run.scenario.slug}-run-{number}.xml", "application/xml")


@router.post("/runs/{int:number}/again", response={200: RunOut, **PROBLEMS})
def judge_run_again(request: HttpRequest, number: int) -> dict[str, object]:
    """Judge the run's capture by its scenario as that is now. The answer is the run that this gives."""
    return get_run(request, judge_again(stored_run(number), actor_of(request)).pk)


@router.post("/runs/{int:number}/baseline", response={200: RunOut, **PROBLEMS})
def approve(request: HttpRequest, number: int, body: BaselineIn) -> dict[str, object]:
    """Approve a command's output, and judge the capture again. The answer is the run that this gives."""
    run = stored_run(number)
    check = proposed_baseline(run, body.command)
    if body.baseline is not None:
        check = replace(check, baseline=body.baseline.replace("\r\n", "\n"))
    if body.masks is not None:
        check = replace(check, masks=tuple(map(read_mask, body.masks)))
    if body.bug is not None:
        check = replace(check, bug=body.bug and read_name(body.bug))
    judged = approve_baseline(run, check, actor_of(request))
    return get_run(request, judged.pk) | {"notes": stale_warnings(run.scenario)}


@router.post("/runs/{int:number}/bug", response={201: BugOut, **PROBLEMS})
def open_bug_from_run(request: HttpRequest, number: int, body: RunBugIn) -> Status[dict[str, Any]]:
    """Open a bug from a run's difference.

    The bug gets a scenario of its own for that very difference, with this run as its “before”.
    """
    run = stored_run(number)
    finding = finding_at(run, body.difference)
    fields = proposed_bug(run, finding) | body.model_dump(exclude_none=True)
    bug = open_bug(run, finding, fields["title"], fields, actor_of(request))
    return Status(201, get_bug(request, bug.public_id))


@router.post("/captures", response={201: CapturedOut, **PROBLEMS})
def make_scenario(request: HttpRequest, body: CapturedIn) -> Status[CapturedOut]:
    """Make a new scenario of a capture. What the page lets one correct first is edited afterwards."""
    bug = None
    if body.bug is not None:
        bug = editing.get_bug(body.bug)
    commands = list(map(read_typed_line, body.commands))
    document, notes = read_capture_scenario(
        body.capture, "the capture", read_slug(body.slug), commands, project_rules()
    )
    scenario, before = save_captured_scenario(
        replace(document, title=body.title or document.title),
        body.capture,
        read_build_name(body.build),
        bug,
        actor_of(request),
        shows_bug=body.shows_bug,
    )
    return Status(201, CapturedOut(slug=scenario.slug, before=before.pk if before else None, notes=notes))


@router.post("/diagnose", response={200: Result, **PROBLEMS}, openapi_extra=text_body("The capture"))
def diagnose_capture(request: HttpRequest) -> Result:
    """Name the known bugs in any capture. Nothing is stored."""
    check_size(len(request.body), "the capture")
    return diagnose(decode(request.body, "the capture"), "the capture", known_crashes(), project_rules().prompts)
