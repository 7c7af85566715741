"""Editing a scenario's workers, resources, pool and checks. Each part is given as in the scenario file."""

from collections.abc import Callable
from typing import Annotated

from django.http import HttpRequest
from ninja import Field, Query, Router

from scenarios.cluster import Check, Cluster, Definition, Flag, Match, Unit, Units, ValType, Value, Worker
from scenarios.core.api import StrictBody, actor_of
from scenarios.errors import InputError, NotFoundError, RefusedError
from scenarios.library import editing
from scenarios.library.api.editing import EDITED, EditOut, SeenVersion, as_in_a_file, edited, version_of
from scenarios.library.models.scenarios import ScenarioVersion
from scenarios.library.snapshots import load_checks, load_document, load_frame, worker_rows
from scenarios.readers import scalars
from scenarios.readers.name_ranges import expand_name
from scenarios.text import storable

router = Router()

Confirm = Annotated[bool, Query(description="Without it, a change that removes or reinterprets something gets 409.")]
Figure = str | bool | int | float


class ValueIn(StrictBody):
    value: Figure
    used: Figure | None = None
    wire: str = ""


class ValuesIn(StrictBody):
    values: dict[str, Figure | ValueIn] = Field(description="By resource. One that is left out is not reported.")

    def read(self, frame: Cluster) -> dict[str, Value]:
        values = {}
        for name, given in self.values.items():
            if not isinstance(given, ValueIn):
                given = ValueIn(value=given)
            try:
                definition = frame.definition(name)
            except NotFoundError as error:
                raise InputError(error.reason) from None
            values[name] = scalars.read_value(definition, _text(given.value), _text(given.used), given.wire)
        return values


class WorkerIn(ValuesIn):
    name: str | None = Field(None, description="A new name for it.")


class ResourceIn(StrictBody):
    name: str | None = Field(None, description="A new name for it.")
    valtype: ValType
    flags: list[Flag] = []
    desc: str = ""
    interval: int = Field(0, ge=0, le=scalars.MAX_INTERVAL)
    unit: Unit | None = None
    capacity: str = ""

    def read(self, name: str) -> Definition:
        return Definition(
            name=scalars.read_name(self.name or name),
            valtype=self.valtype,
            flags=frozenset(self.flags),
            desc=self.desc,
            interval=self.interval,
            unit=self.unit,
            capacity=self.capacity,
        )


class CheckIn(StrictBody):
    command: str
    match: Match | None = None
    units: Units | None = None
    bug: str | None = None
    known_open: bool = False
    baseline: str | None = None
    masks: list[str] = []

    def read(self) -> Check:
        given = self.model_copy(update={"bug": self.bug or None})
        return as_in_a_file(checks=[given.model_dump(exclude_none=True)]).checks[0]


def _text(figure: Figure | None) -> str:
    if figure is None:
        return ""
    if isinstance(figure, bool):
        return str(figure).lower()
    return str(figure)


def _save(save: Callable[[str], None], confirm: bool) -> None:
    """Call `save`, and again with the words of its warning if the caller has confirmed."""
    try:
        save("")
    except editing.UnconfirmedError as warning:
        if not confirm:
            raise RefusedError(f"{warning} To go ahead, add confirm=true.") from None
        save(str(warning))


@router.put("/scenarios/{slug}/workers/{path:name}", response=EDITED, url_name="worker")
def save_worker(
    request: HttpRequest, slug: str, name: str, body: WorkerIn, seen: SeenVersion = None, confirm: Confirm = False
) -> EditOut:
    """Add a worker, or replace it. A range such as node[001-128] adds one for each name."""
    version, name = version_of(slug, seen), storable(name)
    old_name = name if worker_rows(version).filter(name=name).exists() else ""
    names = [old_name]
    if not old_name or body.name not in (None, old_name):
        names = expand_name(body.name or name)
    values = body.read(load_frame(version))
    workers = [Worker(each, values) for each in names]
    _save(lambda agreed: editing.save_workers(version, old_name, workers, actor_of(request), agreed=agreed), confirm)
    return edited(version.scenario)


@router.delete("/scenarios/{slug}/workers/{path:name}", response=EDITED, url_name="worker")
def remove_worker(
    request: HttpRequest, slug: str, name: str, seen: SeenVersion = None, confirm: Confirm = False
) -> EditOut:
    version, name = version_of(slug, seen), storable(name)
    worker = load_document(version, workers=[name]).cluster.worker(name)
    _save(lambda agreed: editing.save_workers(version, worker.name, [], actor_of(request), agreed=agreed), confirm)
    return edited(version.scenario)


@router.put("/scenarios/{slug}/resources/{path:name}", response=EDITED, url_name="resource")
def save_resource(
    request: HttpRequest, slug: str, name: str, body: ResourceIn, seen: SeenVersion = None, confirm: Confirm = False
) -> EditOut:
    """Add a resource's definition, or replace it."""
    version, name = version_of(slug, seen), storable(name)
    old_name = name if name in load_frame(version).definitions_by_name else ""
    definition = body.read(name)
    _save(lambda agreed: editing.save_definition(version, old_name, definition, agreed, actor_of(request)), confirm)
    return edited(version.scenario)


@router.delete("/scenarios/{slug}/resources/{path:name}", response=EDITED, url_name="resource")
def remove_resource(
    request: HttpRequest, slug: str, name: str, seen: SeenVersion = None, confirm: Confirm = False
) -> EditOut:
    version = version_of(slug, seen)
    definition = load_frame(version).definition(storable(name))
    _save(lambda agreed: editing.save_definition(version, definition.name, None, agreed, actor_of(request)), confirm)
    return edited(version.scenario)


@router.put("/scenarios/{slug}/shared", response=EDITED)
def save_pool(request: HttpRequest, slug: str, body: ValuesIn, seen: SeenVersion = None) -> EditOut:
    """Replace the values of the shared pool."""
    version = version_of(slug, seen)
    frame = load_frame(version)
    values = body.read(frame)
    for name in values:
        if not frame.definition(name).cluster_wide:
            raise InputError(f"{name} is host-based, so it has no pool value")
    editing.save_pool(version, values, actor_of(request))
    return edited(version.scenario)


def _index(version: ScenarioVersion, number: int) -> int:
    if not 0 < number <= len(load_checks(version)):
        raise NotFoundError("there is no such check")
    return number - 1


@router.post("/scenarios/{slug}/checks", response=EDITED)
def add_check(request: HttpRequest, slug: str, body: CheckIn) -> EditOut:
    version = version_of(slug, None)
    editing.save_check(version, None, body.read(), actor_of(request))
    return edited(version.scenario)


@router.put("/scenarios/{slug}/checks/{int:number}", response=EDITED, url_name="check")
def replace_check(request: HttpRequest, slug: str, number: int, body: CheckIn, seen: SeenVersion = None) -> EditOut:
    """Replace a check. Checks are numbered from 1, as they stand in the version `seen`."""
    version = version_of(slug, seen)
    editing.save_check(version, _index(version, number), body.read(), actor_of(request))
    return edited(version.scenario)


@router.delete("/scenarios/{slug}/checks/{int:number}", response=EDITED, url_name="check")
def remove_check(request: HttpRequest, slug: str, number: int, seen: SeenVersion = None) -> EditOut:
    version = version_of(slug, seen)
    editing.save_check(version, _index(version, number), None, actor_of(request))
    return edited(version.scenario)
