"""The bugs that look like a bug, or like a report that is not filed yet."""

from collections.abc import Iterable
from typing import Annotated, Any

from django.http import HttpRequest
from ninja import Field, Query, Router, Schema

from scenarios.bugs import editing as service
from scenarios.bugs.search import neighbours, originals
from scenarios.core.api import PROBLEMS
from scenarios.core.views import converters  # noqa: F401 (registers bug_id)
from scenarios.records.fields import DESCRIPTION, coerce

router = Router()


class SimilarBug(Schema):
    id: str
    url: str
    title: str
    status: str
    reasons: list[str] = Field(description="`same message`, `same crash`, `similar words`, or a shared file or tag.")


class SimilarBugs(Schema):
    items: list[SimilarBug] = Field(description="The likeliest original first.")


def describe_similar(found: Iterable[originals.Likely | neighbours.Neighbour]) -> list[dict[str, Any]]:
    items: dict[int, dict[str, Any]] = {}
    for each in found:
        if each.bug and each.bug.pk not in items:
            items[each.bug.pk] = {
                "id": each.bug.public_id,
                "url": each.bug.get_absolute_url(),
                "title": each.bug.whole_title,
                "status": each.bug.status,
                "reasons": each.reasons,
            }
    return list(items.values())


@router.get("/bugs/{bug_id:id}/similar", response={200: SimilarBugs, **PROBLEMS})
def similar_to_bug(request: HttpRequest, id: str) -> dict[str, Any]:
    bug = service.get_bug(id)
    sharing = neighbours.similar(bug, service.values_of(bug).get("related", []))
    return {"items": describe_similar([*originals.likely_for([bug]), *sharing])}


@router.get("/similar-bugs", response={200: SimilarBugs, **PROBLEMS})
def similar_to_text(
    request: HttpRequest,
    title: str = "",
    description: str = "",
    files: Annotated[str, Query(description="Paths, separated by commas.")] = "",
) -> dict[str, Any]:
    """List the bugs that filing this report would return as `similar`. Nothing is stored."""
    typed = {"title": title, DESCRIPTION: description, "files": files}
    values = {name: coerce(name, text) for name, text in typed.items()}
    return {"items": describe_similar(originals.likely_for_text(values))}
