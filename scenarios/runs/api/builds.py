"""Builds: their order, what was run on each, and its differences as a patch."""

from datetime import datetime
from typing import Annotated, Any

from django.http import HttpRequest, HttpResponse
from ninja import Field, Query, Router, Schema

from scenarios.core.addresses import absolute_url
from scenarios.core.api import PROBLEMS, Limit, Offset, StrictBody, actor_of
from scenarios.core.views.base import download
from scenarios.errors import RefusedError
from scenarios.runs.builds import get_build, move_build
from scenarios.runs.models.runs import Build
from scenarios.runs.overview.build_report import report_of
from scenarios.runs.review.differences import groups_of
from scenarios.runs.review.patches import patch_for_groups
from scenarios.verification.results import Crash, Row

router = Router()


class BuildSummary(Schema):
    name: str
    commit: str
    first_seen: datetime
    url: str


class BuildList(Schema):
    items: list[BuildSummary]
    count: int


class BuildFinding(Schema):
    run: int
    scenario: str
    result: str


class BuildOut(BuildSummary):
    totals: dict[str, int] = Field(description="How many scenarios have each result.")
    is_incomplete: bool = Field(description="Whether a shard or a scenario has not arrived.")
    findings: list[BuildFinding] = Field(description="The runs that did not plainly pass, worst first.")


class BuildMoveIn(StrictBody):
    before: str | None = Field(description="The build that it came just before, or null to make it the latest.")


class DifferenceOut(Schema):
    key: str
    rows: list[Row]
    crash: Crash | None
    runs: list[int]
    is_acceptable: bool


class DifferenceList(Schema):
    items: list[DifferenceOut]
    count: int


def _summary(build: Build) -> dict[str, Any]:
    url = absolute_url(build.get_absolute_url())
    return {"name": build.name, "commit": build.commit, "first_seen": build.first_seen, "url": url}


@router.get("/builds", response=BuildList)
def list_builds(request: HttpRequest, limit: Limit = 50, offset: Offset = 0) -> dict[str, Any]:
    """List the builds, the latest to arrive first unless one was moved."""
    builds = Build.objects.order_by("-position", "-pk")
    return {"items": [_summary(build) for build in builds[offset : offset + limit]], "count": builds.count()}


@router.post("/builds/{path:name}/move", response={200: BuildSummary, **PROBLEMS})
def move(request: HttpRequest, name: str, body: BuildMoveIn) -> dict[str, Any]:
    """Move a build that is known only by its name. Which bugs are regressed follows from the order."""
    build, before = get_build(name), None
    if build.commit:
        raise RefusedError("this build is a commit, so git says where it stands")
    if body.before is not None:
        before = get_build(body.before)
    move_build(build, before, actor_of(request))
    return _summary(build)


@router.get("/builds/{path:name}/differences", response={200: DifferenceList, **PROBLEMS})
def list_differences(request: HttpRequest, name: str) -> dict[str, Any]:
    """List a build's differences, each once, with the runs that showed it."""
    items = []
    for group in groups_of(get_build(name)):
        runs = sorted({occurrence.run.pk for occurrence in group.occurrences})
        items.append(
            DifferenceOut(
                key=group.key, rows=group.rows, crash=group.crash, runs=runs, is_acceptable=bool(group.acceptable)
            )
        )
    return {"items": items, "count": len(items)}


@router.get("/builds/{path:name}/patch", response={200: str, **PROBLEMS})
def download_patch(request: HttpRequest, name: str, accept: Annotated[list[str], Query(...)]) -> HttpResponse:
    """Download a patch for the scenario files, which accepts the differences that have these keys."""
    patch = patch_for_groups(groups_of(get_build(name)), set(accept))
    return download(patch, "accepted.patch", "text/x-patch; charset=utf-8")


# A name may hold slashes, so this must come after every other route below /builds.
@router.get("/builds/{path:name}", response={200: BuildOut, **PROBLEMS})
def read_build(request: HttpRequest, name: str) -> dict[str, Any]:
    """Read a build by its name, a tag, or the start of its commit's id."""
    build = get_build(name)
    report = report_of(build)
    findings = [BuildFinding(run=run.pk, scenario=run.scenario.slug, result=label) for run, label in report.findings]
    return _summary(build) | {
        "totals": dict(report.totals),
        "is_incomplete": report.is_incomplete,
        "findings": findings,
    }
