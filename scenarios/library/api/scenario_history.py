"""A scenario as a whole: its versions, a conflict with its file, archiving, cloning and trimming."""

from datetime import datetime
from typing import Any

from django.http import HttpRequest
from ninja import Field, Router, Schema, Status

from scenarios.core.api import PROBLEMS, Limit, Offset, StrictBody, actor_of
from scenarios.errors import InputError
from scenarios.library import editing
from scenarios.library.api.editing import EDITED, EditOut, SeenVersion, edited, version_of
from scenarios.library.models.scenarios import Scenario, ScenarioVersion
from scenarios.library.saving import set_archived
from scenarios.library.scenario_sync.merging import Side
from scenarios.library.scenario_sync.taking import open_conflicts, settle_conflict
from scenarios.library.snapshots import get_scenario, get_version, load_document, load_frame, worker_rows
from scenarios.readers.references import dangling
from scenarios.text import quoted, suggest

router = Router()


class VersionOut(Schema):
    number: int
    note: str
    author: str
    created: datetime
    is_aside: bool = Field(description="It came with a run, and was never the current one.")


class VersionList(Schema):
    items: list[VersionOut]
    count: int


class RestoringIn(StrictBody):
    version: int = Field(ge=1)


class FileConflictOut(Schema):
    parts: list[str] = Field(description="What both the main line's file and someone here have changed.")
    seen: int = Field(description="The current version.")
    sent: int | None = Field(description="The version that is the file's side, if there is a conflict.")


class FileConflictIn(StrictBody):
    side: Side
    seen: int = Field(ge=1)
    sent: int = Field(ge=1)


class TrimmingIn(StrictBody):
    workers: list[str] | None = Field(None, description="The names of those to keep. By default all.")
    resources: list[str] | None = None

    def kept(self, version: ScenarioVersion) -> tuple[set[str], set[str]]:
        workers = set(worker_rows(version).values_list("name", flat=True))
        resources = set(load_frame(version).definitions_by_name)
        return _chosen(self.workers, workers, "worker"), _chosen(self.resources, resources, "resource")


class CloningIn(TrimmingIn):
    slug: str


def _chosen(names: list[str] | None, known: set[str], what: str) -> set[str]:
    if names is None:
        return known
    for name in names:
        if name not in known:
            raise InputError(f"there is no {what} {quoted(name)}{suggest(name, known)}")
    return set(names)


def _after_a_cut(scenario: Scenario) -> EditOut:
    answer = edited(scenario)
    answer.notes += dangling(load_document(scenario.current_version()))
    return answer


@router.get("/scenarios/{slug}/versions", response={200: VersionList, **PROBLEMS})
def list_versions(request: HttpRequest, slug: str, limit: Limit = 50, offset: Offset = 0) -> dict[str, Any]:
    """List a scenario's versions, newest first."""
    versions = get_scenario(slug).versions.order_by("-number").only(*VersionOut.model_fields, "scenario")
    return {"items": versions[offset : offset + limit], "count": versions.count()}


@router.post("/scenarios/{slug}/restore", response=EDITED)
def restore_version(request: HttpRequest, slug: str, body: RestoringIn, seen: SeenVersion = None) -> EditOut:
    """Make an earlier version current again. The others stay in the history."""
    version = version_of(slug, seen)
    editing.restore_version(version, get_version(version.scenario, body.version), actor_of(request))
    return edited(version.scenario)


@router.get("/scenarios/{slug}/conflict", response={200: FileConflictOut, **PROBLEMS}, url_name="file_conflict")
def read_conflict(request: HttpRequest, slug: str) -> FileConflictOut:
    scenario = get_scenario(slug)
    sent = scenario.sent_number if scenario.has_conflict else None
    return FileConflictOut(parts=open_conflicts(scenario), seen=scenario.version_number, sent=sent)


@router.post("/scenarios/{slug}/conflict", response=EDITED, url_name="file_conflict")
def settle_file_conflict(request: HttpRequest, slug: str, body: FileConflictIn) -> EditOut:
    """Settle a conflict between a scenario and its file in favour of one side.

    What only one side changed is kept either way.
    """
    seen = version_of(slug, body.seen)
    settle_conflict(seen, get_version(seen.scenario, body.sent), body.side, actor_of(request))
    return edited(seen.scenario)


@router.put("/scenarios/{slug}/archive", response={204: None, **PROBLEMS}, url_name="archive")
def archive(request: HttpRequest, slug: str) -> Status[None]:
    set_archived(get_scenario(slug), archived=True)
    return Status(204, None)


@router.delete("/scenarios/{slug}/archive", response={204: None, **PROBLEMS}, url_name="archive")
def bring_back(request: HttpRequest, slug: str) -> Status[None]:
    set_archived(get_scenario(slug), archived=False)
    return Status(204, None)


@router.post("/scenarios/{slug}/clone", response={201: EditOut, **PROBLEMS})
def clone(request: HttpRequest, slug: str, body: CloningIn, version: int | None = None) -> Status[EditOut]:
    source = version_of(slug, version)
    return Status(201, _after_a_cut(editing.clone_scenario(source, body.slug, *body.kept(source), actor_of(request))))


@router.post("/scenarios/{slug}/trim", response=EDITED)
def trim(request: HttpRequest, slug: str, body: TrimmingIn, seen: SeenVersion = None) -> EditOut:
    """Cut a scenario down to some of its workers and resources. The whole scenario stays in the history."""
    version = version_of(slug, seen)
    editing.trim_scenario(version, *body.kept(version), actor_of(request))
    return _after_a_cut(version.scenario)
