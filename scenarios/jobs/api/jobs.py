"""Starting and following jobs, and using a console."""

from datetime import datetime
from typing import Annotated

from django.http import HttpRequest
from ninja import Query, Router, Schema, Status
from pydantic import Field

from scenarios.client.jobs import JobBuild, JobKind, JobState
from scenarios.core.addresses import absolute_url
from scenarios.core.api import PROBLEMS, Limit, Offset, StrictBody, actor_of
from scenarios.jobs import console, saving, starting
from scenarios.jobs.models import ConsoleLine, Job
from scenarios.runner.replies import LineReply

router = Router()


class JobIn(StrictBody):
    kind: JobKind
    bug: str = ""
    scenario: str = ""
    ref: str = Field("", description="A branch, tag, commit, or pull request as `#12`. Empty means the main line")
    before: str = Field("", description="An earlier build: a console's left side, a run's before, or a search's start")
    variant: str = ""
    program: str = Field("", description="For a console with no scenario: a program of xceweb.toml")
    after_step: int = Field(0, description="A console starts with this many of its scenario's steps typed")


class ListedJob(Schema):
    id: int
    url: str
    kind: JobKind
    state: JobState
    note: str = Field(description="What is being done, or how the job ended")
    owner: str
    bug: str | None
    scenarios: list[str]
    builds: list[JobBuild] = Field(description="The earlier one first")
    runner: str | None
    runner_is_lost: bool
    attempt: int
    runs: list[int]
    verdict: str = Field(description="Of a proof: proven, missed or unknown")
    created: datetime


class JobOut(ListedJob):
    log: str


class JobList(Schema):
    items: list[ListedJob]
    count: int


class LinesIn(StrictBody):
    text: str = Field(description="One line, or several")
    program: str = ""


class ConsoleLineOut(Schema):
    number: int = Field(description="0 is the start")
    text: str | None = Field(description="Null until the builds have answered, since it may be a password")
    replies: list[LineReply] = Field(description="One for each build, or none while the line waits")


class SaveIn(StrictBody):
    title: str = ""
    slug: str = Field("", description="By default, one is made of the title")
    side: int = Field(-1, description="The position of the build whose output is expected; by default the later")
    lines: list[int] | None = Field(None, description="By default, all that the program understood")
    masked: list[int] | None = Field(None, description="The lines that get the proposed masks; by default all")


def _facts(job: Job) -> dict[str, object]:
    return {
        "id": job.pk,
        "url": absolute_url(job.get_absolute_url()),
        "kind": job.kind,
        "state": job.state,
        "note": job.note,
        "owner": job.owner,
        "bug": job.bug and job.bug.public_id,
        "scenarios": job.slugs,
        "builds": job.builds,
        "runner": job.runner and job.runner.name,
        "runner_is_lost": job.has_lost_its_runner,
        "attempt": job.attempt,
        "runs": job.run_ids,
        "verdict": job.verdict,
        "created": job.created,
        "log": job.log,
    }


def _line(line: ConsoleLine) -> dict[str, object]:
    step = line.step if line.replies else None
    return {"number": line.number, "text": step and step.run, "replies": line.replies}


@router.get("/jobs", response={200: JobList, **PROBLEMS})
def list_jobs(request: HttpRequest, limit: Limit = 50, offset: Offset = 0) -> dict[str, object]:
    """List the jobs, newest first."""
    jobs = Job.objects.select_related("runner", "bug").order_by("-pk")
    return {"items": [_facts(job) for job in jobs[offset : offset + limit]], "count": jobs.count()}


@router.post("/jobs", response={201: JobOut, **PROBLEMS})
def start_job(request: HttpRequest, sent: JobIn) -> Status[dict[str, object]]:
    """Ask a runner to run, prove, find the commit, or open a console."""
    return Status(201, _facts(starting.start_job(starting.JobRequest(**sent.model_dump()), actor_of(request))))


@router.get("/jobs/{number}", response={200: JobOut, **PROBLEMS})
def get_job(request: HttpRequest, number: int) -> dict[str, object]:
    """Read a job, with the end of its build's log."""
    return _facts(starting.get_job(number))


@router.post("/jobs/{number}/cancel", response={200: JobOut, **PROBLEMS})
def cancel_job(request: HttpRequest, number: int) -> dict[str, object]:
    """Stop a job, unless it has ended."""
    job = starting.get_job(number)
    starting.cancel_job(job, actor_of(request))
    return _facts(job)


@router.get("/jobs/{number}/lines", response={200: list[ConsoleLineOut], **PROBLEMS})
def console_lines(
    request: HttpRequest, number: int, after: Annotated[int, Query(ge=-1, le=10**9)] = -1, limit: Limit = 500
) -> list[dict[str, object]]:
    """List a console's lines, and what each build printed."""
    lines = console.get_console(number).lines.filter(number__gt=after).order_by("number")
    return [_line(line) for line in lines[:limit]]


@router.post("/jobs/{number}/lines", response={201: list[ConsoleLineOut], **PROBLEMS})
def type_lines(request: HttpRequest, number: int, sent: LinesIn) -> Status[list[dict[str, object]]]:
    """Type into your own console. The replies come later."""
    lines = console.type_lines(console.get_console(number), sent.text, actor_of(request), sent.program)
    return Status(201, [_line(line) for line in lines])


@router.post("/jobs/{number}/end", response={200: JobOut, **PROBLEMS})
def end_console(request: HttpRequest, number: int) -> dict[str, object]:
    """Ask the programs of your console to end. Their last words, such as a leak report, become its last line."""
    job = console.get_console(number)
    console.end_console(job, actor_of(request))
    return _facts(job)


@router.post("/jobs/{number}/again", response={201: JobOut, **PROBLEMS})
def start_console_again(request: HttpRequest, number: int) -> Status[dict[str, object]]:
    """Open a console of your own on the same builds, with the same lines typed."""
    return Status(201, _facts(console.start_again(console.get_console(number), actor_of(request))))


@router.post("/jobs/{number}/scenario", response={201: JobOut, **PROBLEMS})
def save_console(request: HttpRequest, number: int, sent: SaveIn) -> Status[dict[str, object]]:
    """Save your console as a scenario. The answer is the job that runs it on the same builds."""
    choice = saving.Choice(**sent.model_dump())
    return Status(201, _facts(saving.save_console(console.get_console(number), choice, actor_of(request))))
