"""Scenarios over the API. Figures travel as text, since JSON can hold neither NaN nor every 64-bit integer."""

from datetime import datetime
from typing import Any, Literal

from django.http import HttpRequest, HttpResponse
from ninja import Field, Router, Schema
from ninja.pagination import paginate

from scenarios.api.base import Problem, actor_of
from scenarios.cluster import Cluster, Units
from scenarios.errors import InputError
from scenarios.formatters.commands import parse_command, render
from scenarios.formatters.quirks import EXPECTED, quirks_of, stages_for
from scenarios.models import ScenarioVersion
from scenarios.readers.formats import read_inputs
from scenarios.readers.scenario_writer import write_scenario
from scenarios.services.listings import current_versions, find_workers
from scenarios.services.scenario_import import import_readings
from scenarios.services.snapshots import (
    get_scenario,
    get_version,
    load_document,
    load_for_command,
    load_frame,
    load_workers,
)
from scenarios.text import check_size, storable

router = Router()
PROBLEMS = {400: Problem, 404: Problem}
_TEXT_BODY = {"requestBody": {"required": True, "content": {"text/plain": {"schema": {"type": "string"}}}}}


class ScenarioSummary(Schema):
    slug: str = Field(alias="scenario.slug")
    title: str
    archived: bool = Field(alias="scenario.archived")
    version: int = Field(alias="number")
    updated: datetime = Field(alias="created")
    bugs: list[str] = Field(alias="bug_ids")
    worker_count: int
    finding_count: int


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


class ImportOut(Schema):
    slug: str
    outcome: Literal["created", "updated", "unchanged"]
    version: int
    notes: list[str]


class _Framed:
    """A version, with its definitions and pool beside its own fields."""

    def __init__(self, version: ScenarioVersion) -> None:
        self.frame: Cluster = load_frame(version)
        self._version = version

    def __getattr__(self, name: str) -> Any:
        return getattr(self._version, name)


@router.get("/scenarios", response=list[ScenarioSummary])
@paginate
def list_scenarios(request: HttpRequest, q: str = "", archived: bool = False) -> Any:
    return current_versions(archived=archived, search=q)


@router.get("/scenarios/{slug}", response={200: ScenarioOut, **PROBLEMS}, url_name="scenario")
def read_scenario(request: HttpRequest, slug: str, version: int | None = None) -> Any:
    return _Framed(get_version(get_scenario(slug), version))


@router.put("/scenarios/{slug}", response={200: ImportOut, **PROBLEMS}, openapi_extra=_TEXT_BODY, url_name="scenario")
def import_scenario(request: HttpRequest, slug: str) -> Any:
    """The body is anything that `import_scenario` reads. It becomes the newest version of this slug."""
    check_size(len(request.body), "the body")
    report = import_readings(read_inputs([("the body", request.body)], slug), actor_of(request))
    if report.errors:
        raise InputError(str(report.errors[0]))
    scenario, outcome, _ = report.saved[0]
    return {"slug": scenario.slug, "outcome": outcome, "version": scenario.version_number, "notes": report.notes}


@router.get("/scenarios/{slug}/file")
def export_scenario(request: HttpRequest, slug: str, version: int | None = None) -> HttpResponse:
    """The scenario file."""
    text = write_scenario(load_document(get_version(get_scenario(slug), version)))
    return HttpResponse(text, content_type="application/yaml; charset=utf-8")


@router.get("/scenarios/{slug}/workers", response={200: WorkerPage, **PROBLEMS}, url_name="workers")
def list_workers(
    request: HttpRequest, slug: str, q: str = "", version: int | None = None, limit: int = 100, offset: int = 0
) -> Any:
    if not (1 <= limit <= 1000 and 0 <= offset < 2**31):
        raise InputError("limit is from 1 to 1000, and offset from 0")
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
    """What `xceweb show` prints, line by line."""
    parsed, stages = parse_command(storable(command)), stages_for(quirks_of(revision), units)
    cluster = load_for_command(get_version(get_scenario(slug), version), parsed, stages)
    lines = render(cluster, parsed, stages)
    return {"lines": [{**line._asdict(), "text": line.text, "fields": dict(line.fields)} for line in lines]}
