"""Signing a bug off, on a run or by eye."""

from datetime import datetime
from typing import Any

from django.http import HttpRequest
from ninja import Field, Router, Schema, Status
from pydantic import Base64Bytes

from scenarios.bugs.editing import get_bug
from scenarios.bugs.models import Bug
from scenarios.core.actor import Actor
from scenarios.core.addresses import absolute_url
from scenarios.core.api import PROBLEMS, Limit, Offset, StrictBody, actor_of
from scenarios.core.views import converters  # noqa: F401 (registers bug_id)
from scenarios.errors import InputError
from scenarios.library.models.scenarios import Scenario
from scenarios.library.snapshots import get_scenario
from scenarios.runs.api.runs import stored_run
from scenarios.runs.models.runs import Decision, SignOff
from scenarios.runs.signoffs import Statement, sign_off_run, sign_off_visually

router = Router()


class SignOffIn(StrictBody):
    verdict: Decision
    note: str = Field("", max_length=10_000)
    screenshots: dict[str, Base64Bytes] = Field({}, description="PNG or JPEG images by name, in base64.")
    run: int | None = Field(None, description="The run that is the evidence. Give this, or `build`.")
    reason: str = Field("", max_length=2000, description="Needed unless the run passes a scenario that caught the bug.")
    build: str | None = Field(None, description="The build that was looked at, for a sign-off by eye.")
    scenario: str | None = Field(None, description="By eye: the scenario that it was compared with.")
    old_build: bool = Field(False, description="By eye: it is from before the fix, so its failure regresses nothing.")


class SignOffOut(Schema):
    id: int
    verdict: Decision
    build: str = Field(validation_alias="build.name")
    run: int | None = Field(validation_alias="run_id")
    scenario: str | None = Field(None, validation_alias="scenario.slug")
    note: str
    reason: str
    proof: str
    old_build: bool
    stale: bool
    pending: bool = Field(description="It is from another branch, and has not reached the main line.")
    author: str
    created: datetime
    screenshots: list[str] = Field(description="Their addresses.")

    @staticmethod
    def resolve_screenshots(signoff: SignOff) -> list[str]:
        return [absolute_url(each.get_absolute_url()) for each in signoff.screenshots.defer("data").order_by("pk")]


class SignOffList(Schema):
    items: list[SignOffOut]
    count: int


def _compared_with(bug: Bug, slug: str | None) -> Scenario | None:
    if slug is None:
        return None
    scenario = get_scenario(slug)
    if not bug.scenarios.filter(pk=scenario.pk, archived=False).exists():
        raise InputError(f"{scenario.slug} is archived, or is no scenario of {bug.public_id}")
    return scenario


def _sign(bug: Bug, body: SignOffIn, actor: Actor) -> SignOff:
    statement = Statement(body.verdict, body.note, body.reason, list(body.screenshots.items()))
    if body.run is not None:
        if body.build is not None or body.scenario is not None or body.old_build:
            raise InputError("a run has its own build and scenario; leave out `build`, `scenario` and `old_build`")
        return sign_off_run(bug, stored_run(body.run), statement, actor)
    if body.build is None:
        raise InputError("give the `run` that is the evidence, or the `build` that was looked at")
    if body.reason:
        raise InputError("`reason` is for a sign-off on a run; give a `note`")
    scenario = _compared_with(bug, body.scenario)
    return sign_off_visually(bug, body.build, statement, actor, scenario, old_build=body.old_build)


@router.post("/bugs/{bug_id:id}/signoffs", response={201: SignOffOut, **PROBLEMS}, url_name="bug_signoffs")
def sign_off(request: HttpRequest, id: str, body: SignOffIn) -> Status[SignOff]:
    """Sign a bug off. A sign-off is never changed or deleted: add another."""
    return Status(201, _sign(get_bug(id), body, actor_of(request)))


@router.get("/bugs/{bug_id:id}/signoffs", response={200: SignOffList, **PROBLEMS}, url_name="bug_signoffs")
def list_signoffs(request: HttpRequest, id: str, limit: Limit = 50, offset: Offset = 0) -> dict[str, Any]:
    """List a bug's sign-offs, newest first."""
    found = get_bug(id).signoffs.select_related("build", "scenario").order_by("-pk")
    return {"items": found[offset : offset + limit], "count": found.count()}
