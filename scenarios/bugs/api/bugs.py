"""/api/v1/bugs."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from typing import Annotated, Any

from django.http import HttpRequest
from ninja import Field, Query, Router, Schema, Status

from scenarios.bugs import editing as service
from scenarios.bugs.api.similar import SimilarBug, describe_similar
from scenarios.bugs.duplicates.counting import last_seen_of
from scenarios.bugs.models import Bug, Duplicate
from scenarios.bugs.search import originals, reads
from scenarios.bugs.search.results import SORTS, Search
from scenarios.core.api import PROBLEMS, Limit, Offset, actor_of, name_of
from scenarios.core.models.bulk import batches
from scenarios.core.views import converters  # noqa: F401 (registers bug_id)
from scenarios.records.fields import EXTRA, SECTION, Values, coerce, with_prefix
from scenarios.records.paths import path_and_note

router = Router()


class BugOut(Schema):
    id: str
    url: str
    title: str
    whole_title: str = Field(description="Where the title was cut short, the sentence that it was cut from.")
    status: str
    severity: str
    verification: str
    evidence: str = Field("none", description="What its guards say: none, failing, incomplete, passing or proven.")
    risk: int = Field(description="How likely and how costly its return is. `sort=risk` puts the highest first.")
    status_note: str = ""
    status_updated: str | None = Field(None, description="Dates are as the record writes them.")
    timestamp: str | None = None
    last_seen: str | None = None
    occurrences: int = Field(0, description="Like `last_seen`, it takes in the bug's duplicates.")
    own_occurrences: int = Field(description="As its record has it.")
    duplicate_of: str | None = None
    duplicates: list[str] = Field(description="The bugs that lead to this one, directly or through another.")
    kind: str = Field(description="The same for all reports of one message or crash.")
    component: str = ""
    assignee: str = ""
    legacy: bool = False
    bundled: bool
    tags: list[str] = []
    files: list[str]
    file_notes: dict[str, str]
    related: list[str] = []
    scenarios: list[str]
    tests: list[str] = []
    fixed_by: str = Field("", description="The commit that fixed it, if a person has said so.")
    gitea_issue: int | None = None
    gitea_synced_status: str = ""
    sections: dict[str, str]
    extra: dict[str, str] = Field(description="Keys of the record that xceweb does not know.")


class CreatedBug(BugOut):
    similar: list[SimilarBug] = Field(description="The bugs that it may be a duplicate of, likeliest first.")


class BugList(Schema):
    items: list[BugOut]
    count: int
    hints: list[str] = Field(description="What was not understood in the query.")


class BugFields(Schema):
    """The fields of a bug that a request may set. A field that is left out stays as it is, and null empties it."""

    model_config = {"extra": "forbid"}

    title: str | None = None
    status: str | None = None
    status_note: str | None = None
    severity: str | None = None
    component: str | None = None
    assignee: str | None = None
    tags: list[str] | None = None
    files: list[str] | None = Field(None, description="Each `path` or `path (note)`; a bare path keeps its note.")
    related: list[str] | None = None
    duplicate_of: str | None = Field(None, description="An id. It sets the status too, and null puts that back.")
    scenarios: list[str] | None = None
    tests: list[str] | None = Field(None, description="The names of the unit tests that guard it.")
    fixed_by: str | None = Field(None, description="The commit that fixed it. A proof at another one is dropped.")
    sections: dict[str, str] | None = Field(None, description="Markdown by heading; other sections stay.")

    def changes(self, values: Values) -> Values:
        given = {name: getattr(self, name) for name in BugFields.model_fields if name in self.model_fields_set}
        if self.files:
            noted = {path_and_note(entry)[0]: entry for entry in values.get("files", ())}
            given["files"] = [noted.get(entry, entry) for entry in coerce("files", self.files)]
        sections = given.pop("sections", None) or {}
        return given | {SECTION + heading: text for heading, text in sections.items()}


class NewBug(BugFields):
    title: str
    id: str | None = Field(None, description="By default the highest number + 1.")


class BugPatch(BugFields):
    seen: BugFields | None = Field(None, description="Values as you read them. If one has moved: 409, and no change.")


class EventOut(Schema):
    id: int
    at: datetime
    actor: str
    via: str
    kind: str
    field: str
    old: str
    new: str


class Timeline(Schema):
    items: list[EventOut]
    count: int


def _families(bugs: Sequence[Bug], records: dict[int, Values]) -> dict[int, dict[str, Any]]:
    """Return, for each bug, its original and its duplicates, and what it has gained from those."""
    families: dict[int, dict[str, Any]] = {}
    for bug in bugs:
        own = records[bug.pk]
        families[bug.pk] = {"duplicates": [], "own_occurrences": own.get("occurrences", 0)}
        if bug.duplicate_count:
            families[bug.pk] |= {"occurrences": bug.occurrences, "last_seen": last_seen_of(bug, own)}
    duplicates = Duplicate.objects.filter(original__in=[bug.pk for bug in bugs if bug.duplicate_count])
    for pk, public_id in duplicates.order_by("bug__sort_key").values_list("original", "bug__public_id"):
        families[pk]["duplicates"].append(public_id)
    links = Duplicate.objects.filter(bug__in=[bug.pk for bug in bugs if bug.duplicate_of])
    for pk, public_id, is_circular in links.values_list("bug", "named__public_id", "is_circular"):
        # An original that has not arrived yet stays as the record names it.
        if public_id or is_circular:
            families[pk]["duplicate_of"] = public_id
    return families


def _described(bugs: Sequence[Bug]) -> list[dict[str, Any]]:
    slugs = defaultdict(list)
    links = Bug.objects.filter(pk__in=[bug.pk for bug in bugs], scenarios__isnull=False)
    for key, slug in links.values_list("key", "scenarios__slug").order_by("scenarios__slug"):
        slugs[str(key)].append(slug)
    described, records = [], reads.values_by_pk([bug.pk for bug in bugs])
    families = _families(bugs, records)
    for bug in bugs:
        values = records[bug.pk]
        files = [path_and_note(entry) for entry in values.get("files", ())]
        columns = {
            name: getattr(bug, name) for name in ("title", "status", "severity", "verification", "evidence", "bundled")
        }
        derived = {
            "id": bug.public_id,
            "whole_title": bug.whole_title,
            "kind": bug.kind,
            "risk": bug.risk,
            "url": bug.get_absolute_url(),
            "files": [path for path, _ in files],
            "file_notes": {path: note for path, note in files if note},
            "scenarios": slugs[bug.key],
            "sections": with_prefix(values, SECTION),
            "extra": with_prefix(values, EXTRA),
        }
        # A column stands in only where the record does not have that field.
        described.append(columns | values | families[bug.pk] | derived)
    return described


@router.get("/bugs", response={200: BugList, **PROBLEMS}, url_name="bugs")
def list_bugs(
    request: HttpRequest,
    q: Annotated[str, Query(description="As in the search box.")] = "",
    sort: Annotated[str, Query(description=f"One of {', '.join(SORTS)}.")] = "",
    limit: Limit = 50,
    offset: Offset = 0,
    everything: Annotated[bool, Query(alias="all", description="Every match, whatever `limit` says.")] = False,
) -> dict[str, Any]:
    search = Search(q, sort, me=name_of(request))
    count = search.bugs.count()
    items = []
    for some in batches(search.page(offset, count if everything else offset + limit)):
        items += _described(some)
    return {"items": items, "count": count, "hints": search.all_hints(count)}


@router.post("/bugs", response={201: CreatedBug, **PROBLEMS}, url_name="bugs")
def create_bug(request: HttpRequest, body: NewBug) -> Status[dict[str, Any]]:
    bug = service.create_bug(actor_of(request), public_id=body.id, **body.changes({}))
    return Status(201, _described([bug])[0] | {"similar": describe_similar(originals.likely_for([bug]))})


@router.get("/bugs/{bug_id:id}", response={200: BugOut, **PROBLEMS}, url_name="bug")
def get_bug(request: HttpRequest, id: str) -> dict[str, Any]:
    return _described([service.get_bug(id)])[0]


@router.patch("/bugs/{bug_id:id}", response={200: BugOut, **PROBLEMS}, url_name="bug")
def edit_bug(request: HttpRequest, id: str, body: BugPatch) -> dict[str, Any]:
    bug = service.get_bug(id)
    values = service.values_of(bug)
    seen = body.seen.changes(values) if body.seen else None
    return _described([service.edit_bug(bug, body.changes(values), actor_of(request), seen=seen)])[0]


@router.post("/bugs/{bug_id:id}/seen", response={200: BugOut, **PROBLEMS})
def mark_seen_again(request: HttpRequest, id: str) -> dict[str, Any]:
    return _described([service.mark_seen(service.get_bug(id), actor_of(request))])[0]


@router.get("/bugs/{bug_id:id}/timeline", response={200: Timeline, **PROBLEMS})
def get_timeline(
    request: HttpRequest,
    id: str,
    limit: Annotated[int | None, Query(ge=1, le=10**9, description="By default, all.")] = None,
    offset: Offset = 0,
) -> dict[str, Any]:
    """List a bug's timeline, oldest first."""
    events = service.get_bug(id).events.order_by("at", "pk")
    return {"items": list(events[offset:][:limit]), "count": events.count()}
