"""Editing a scenario's steps, its files and how it is run. Steps are numbered from 1, as in the version `seen`."""

from dataclasses import replace
from typing import Literal

from django.http import HttpRequest
from ninja import Field, Router

from scenarios.cluster import Match, Order, Spacing, Step, Units
from scenarios.core.api import StrictBody, actor_of, text_body
from scenarios.errors import InputError, NotFoundError
from scenarios.library.api.editing import EDITED, EditOut, SeenVersion, as_in_a_file, edited, version_of
from scenarios.library.snapshots import load_document
from scenarios.runs.running import editing
from scenarios.text import check_size, storable

router = Router()


class StepIn(StrictBody):
    """A step, with the keys that it has in the scenario file."""

    run: str
    expect: str | None = None
    contains: list[str] = []
    lacks: list[str] = []
    spacing: Spacing | None = None
    order: Order | None = None
    match: Match | None = None
    units: Units | None = None
    masks: list[str] = []
    bug: str | None = None
    known_open: bool = False
    timeout: float | None = None
    prompt: str | None = None
    program: str | None = None
    stdin: str | None = None
    stderr: str | None = None
    exit: int | None = None
    within: float | None = None
    logs: list[str] = []

    def read(self) -> Step:
        return as_in_a_file(steps=[self.model_dump(exclude_none=True)]).steps[0]


class NewStepsIn(StrictBody):
    steps: list[StepIn] = Field(min_length=1)
    before: int | None = Field(None, description="The number of a step. By default they go to the end.")


class StepMoveIn(StrictBody):
    direction: Literal["up", "down"]


class AcceptanceIn(StrictBody):
    run: int


class RunningIn(StrictBody):
    """How a scenario is run, with the keys that it has in the scenario file. A key that is left out stays as it is."""

    args: list[str] = []
    exit_code: int = Field(0, alias="exit")
    known_open: bool = False
    masks: list[str] = []
    ignore: list[str] = []
    errors: list[str] | None = Field(None, description="Null stands for the project's.")
    crashes: list[str] = []
    program: str | None = None
    services: list[str] = []
    variants: list[str] = []
    repeat: int = 1


@router.post("/scenarios/{slug}/steps", response=EDITED)
def add_steps(request: HttpRequest, slug: str, body: NewStepsIn, seen: SeenVersion = None) -> EditOut:
    version, before = version_of(slug, seen), None
    if body.before is not None:
        before = body.before - 1
    editing.add_steps(version, [step.read() for step in body.steps], before, actor_of(request))
    return edited(version.scenario)


@router.put("/scenarios/{slug}/steps/{int:number}", response=EDITED, url_name="step")
def replace_step(request: HttpRequest, slug: str, number: int, body: StepIn, seen: SeenVersion = None) -> EditOut:
    version = version_of(slug, seen)
    editing.replace_step(version, number - 1, body.read(), actor_of(request))
    return edited(version.scenario)


@router.delete("/scenarios/{slug}/steps/{int:number}", response=EDITED, url_name="step")
def remove_step(request: HttpRequest, slug: str, number: int, seen: SeenVersion = None) -> EditOut:
    version = version_of(slug, seen)
    editing.replace_step(version, number - 1, None, actor_of(request))
    return edited(version.scenario)


@router.post("/scenarios/{slug}/steps/{int:number}/move", response=EDITED)
def move_step(request: HttpRequest, slug: str, number: int, body: StepMoveIn, seen: SeenVersion = None) -> EditOut:
    """Exchange a step with its neighbour."""
    version = version_of(slug, seen)
    editing.move_step(version, number - 1, {"up": -1, "down": 1}[body.direction], actor_of(request))
    return edited(version.scenario)


@router.post("/scenarios/{slug}/steps/{int:number}/accept", response=EDITED)
def accept_output(
    request: HttpRequest, slug: str, number: int, body: AcceptanceIn, seen: SeenVersion = None
) -> EditOut:
    """Expect what a run of the main line printed for the step."""
    version = version_of(slug, seen)
    run = version.scenario.runs.filter(pk=body.run).first()
    if run is None:
        raise NotFoundError("this scenario has no such run")
    editing.accept_output(version, number - 1, run, actor_of(request))
    return edited(version.scenario)


@router.patch("/scenarios/{slug}/running", response=EDITED)
def edit_running(request: HttpRequest, slug: str, body: RunningIn, seen: SeenVersion = None) -> EditOut:
    """Change how the program is started, and how its end and its log lines are judged."""
    version, given = version_of(slug, seen), as_in_a_file(**body.model_dump(by_alias=True))
    changes = {key: getattr(given, key) for key in body.model_fields_set}
    editing.save_running(version, replace(load_document(version, workers=()), **changes), actor_of(request))
    return edited(version.scenario)


@router.put(
    "/scenarios/{slug}/files/{path:name}", response=EDITED, openapi_extra=text_body("The file"), url_name="stored_file"
)
def store_file(request: HttpRequest, slug: str, name: str, seen: SeenVersion = None) -> EditOut:
    """Add one of the files that the program starts with, or replace it."""
    version, name = version_of(slug, seen), storable(name)
    if request.content_type == "multipart/form-data":
        raise InputError("send the file itself as the body, as with curl --data-binary @a.replay")
    check_size(len(request.body), name)
    editing.save_file(version, name, request.body, actor_of(request))
    return edited(version.scenario)


@router.delete("/scenarios/{slug}/files/{path:name}", response=EDITED, url_name="stored_file")
def remove_file(request: HttpRequest, slug: str, name: str, seen: SeenVersion = None) -> EditOut:
    version = version_of(slug, seen)
    editing.save_file(version, storable(name), None, actor_of(request))
    return edited(version.scenario)
