"""Scenarios over the API. Figures travel as text, since JSON can hold neither NaN nor every 64-bit integer."""

from datetime import datetime
from pathlib import PurePosixPath
from types import SimpleNamespace
from typing import Any, Literal

from django.http import HttpRequest, HttpResponse
from ninja import Field, Router, Schema, Status

from scenarios.cluster import Units
from scenarios.core.api import PROBLEMS, Limit, Offset, StrictBody, actor_of, text_body
from scenarios.core.views.base import download
from scenarios.errors import InputError, NotFoundError
from scenarios.formatters.commands import parse_command, render
from scenarios.formatters.quirks import EXPECTED, quirks_of, stages_for
from scenarios.library.api.editing import EDITED, EditOut, SeenVersion, as_in_a_file, edited, version_of
from scenarios.library.editing import save_details
from scenarios.library.events import capture_rules
from scenarios.library.listings import current_versions, find_workers
from scenarios.library.saving import create_scenario
from scenarios.library.scenario_import import import_readings
from scenarios.library.snapshots import (
    get_scenario,
    get_version,
    load_document,
    load_for_command,
    load_frame,
    load_workers,
)
from scenarios.library.stored_steps import contents_of
from scenarios.readers.formats import read_inputs
from scenarios.readers.scenario_writer import write_scenario
from scenarios.text import check_size, quoted, storable

router = Router()


class ScenarioSummary(Schema):
    slug: str = Field(alias="scenario.slug")
    title: str
    archived: bool = Field(alias="scenario.archived")
    version: int = Field(alias="number")
    updated: datetime = Field(alias="created")
    bugs: list[str] = Field(alias="bug_ids")
    worker_count: int
    finding_count: int


class ScenarioPage(Schema):
    items: list[ScenarioSummary]
    count: int


class ValueOut(Schema):
    wire: str
    value: str = Field(alias="text")
    used: str | None

    @staticmethod
    def resolve_used(value: Any) -> str | None:
        return value.used_text or None


class ResourceOut(Schema):
    name: str
    valtype: str
    flags: list[str] = Field(alias="flag_names")
    desc: str
    interval: int
    unit: str = Field(alias="effective_unit")
    cluster_wide: bool


class ScenarioOut(ScenarioSummary):
    description: str
    checks: list[dict[str, Any]]
    steps: list[dict[str, Any]]
    resources: list[ResourceOut] = Field(alias="frame.definitions")
    shared: dict[str, ValueOut] = Field(alias="frame.shared")


class WorkerOut(Schema):
    name: str
    values: dict[str, ValueOut]


class WorkerPage(Schema):
    items: list[WorkerOut]
    count: int


class LineOut(Schema):
    text: str
    worker: str
    resource: str
    fields: dict[str, str]


class ViewOut(Schema):
    lines: list[LineOut]


class DetailsIn(StrictBody):
    title: str = ""
    description: str = ""
    bugs: list[str] = []


class NewScenarioIn(DetailsIn):
    slug: str


class ImportOut(Schema):
    slug: str
    outcome: Literal["created", "updated", "unchanged"]
    version: int
    notes: list[str]


@router.get("/scenarios", response=ScenarioPage, url_name="list_scenarios")
def list_scenarios(
    request: HttpRequest, q: str = "", archived: bool = False, limit: Limit = 50, offset: Offset = 0
) -> Any:
    versions = current_versions(archived=archived, search=q)
    return {"items": versions[offset : offset + limit], "count": versions.count()}


@router.post("/scenarios", response={201: EditOut, **PROBLEMS}, url_name="list_scenarios")
def new_scenario(request: HttpRequest, body: NewScenarioIn) -> Status[EditOut]:
    """Create an empty scenario. A slug that is taken gets 409."""
    return Status(201, edited(create_scenario(as_in_a_file(**body.model_dump()), actor_of(request))))


@router.patch("/scenarios/{slug}", response=EDITED, url_name="scenario")
def edit_details(request: HttpRequest, slug: str, body: DetailsIn, seen: SeenVersion = None) -> EditOut:
    """Change a scenario's title, description or bugs. A key that is left out stays as it is."""
    version = version_of(slug, seen)
    shown = {"title": version.title, "description": version.description, "bugs": version.bug_ids}
    details = as_in_a_file(**shown | body.model_dump(exclude_unset=True))
    save_details(version, details.title, details.description, details.bugs, actor_of(request))
    return edited(version.scenario)


@router.get("/scenarios/{slug}", response={200: ScenarioOut, **PROBLEMS}, url_name="scenario")
def read_scenario(request: HttpRequest, slug: str, version: int | None = None) -> Any:
    chosen = get_version(get_scenario(slug), version)
    steps = chosen.script.get("steps", [])
    return SimpleNamespace(**vars(chosen), scenario=chosen.scenario, frame=load_frame(chosen), steps=steps)


@router.put(
    "/scenarios/{slug}", response={200: ImportOut, **PROBLEMS}, openapi_extra=text_body("The file"), url_name="scenario"
)
def import_scenario(request: HttpRequest, slug: str) -> Any:
    """Import the body as the newest version of this slug. It is anything that `import_scenario` reads."""
    check_size(len(request.body), "the body")
    readings = read_inputs([("the body", request.body)], slug, rules=capture_rules.get())
    report = import_readings(readings, actor_of(request))
    if report.errors:
        raise InputError(str(report.errors[0]))
    scenario, outcome, _ = report.saved[0]
    return {"slug": scenario.slug, "outcome": outcome, "version": scenario.version_number, "notes": report.notes}


@router.get("/scenarios/{slug}/file")
def export_scenario(request: HttpRequest, slug: str, version: int | None = None) -> HttpResponse:
    """Download the scenario file."""
    text = write_scenario(load_document(get_version(get_scenario(slug), version)))
    return HttpResponse(text, content_type="application/yaml; charset=utf-8")


@router.get("/scenarios/{slug}/files", url_name="scenario_files")
def read_scenario_file(request: HttpRequest, slug: str, name: str, version: int | None = None) -> HttpResponse:
    """Download the contents of one of the scenario's `files`."""
    document = load_document(get_version(get_scenario(slug), version), workers=())
    for attachment in document.files:
        if attachment.name == name:
            return download(
                contents_of(attachment, document.slug), PurePosixPath(name).name, "application/octet-stream"
            )
    raise NotFoundError(f"{document.slug} has no file {quoted(name)}")


@router.get("/scenarios/{slug}/workers", response={200: WorkerPage, **PROBLEMS}, url_name="workers")
def list_workers(
    request: HttpRequest, slug: str, q: str = "", version: int | None = None, limit: Limit = 50, offset: Offset = 0
) -> Any:
    chosen = get_version(get_scenario(slug), version)
    rows = find_workers(chosen, q)
    return {"items": load_workers(chosen, rows[offset : offset + limit]), "count": rows.count()}


@router.get("/scenarios/{slug}/show", response={200: ViewOut, **PROBLEMS}, url_name="show")
def show(
    request: HttpRequest,
    slug: str,
    command: str = "info resource all",
    units: Units = Units.BOTH,
    revision: str = EXPECTED,
    version: int | None = None,
) -> Any:
    """Return what `xceweb show` prints, line by line."""
    parsed, stages = parse_command(storable(command)), stages_for(quirks_of(revision), units)
    cluster = load_for_command(get_version(get_scenario(slug), version), parsed, stages)
    lines = render(cluster, parsed, stages)
    return {"lines": [{**line._asdict(), "text": line.text, "fields": dict(line.fields)} for line in lines]}
