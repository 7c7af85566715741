"""Sending a build's output to be judged."""

from django.http import HttpRequest
from ninja import Router, Schema, Status

from scenarios.api.base import PROBLEMS, actor_of, text_body
from scenarios.errors import InputError, NotFoundError
from scenarios.models.runs import Run
from scenarios.services.addresses import absolute_url
from scenarios.services.runs import record_run
from scenarios.services.snapshots import get_scenario
from scenarios.text import check_size, decode
from scenarios.verification.results import Result

router = Router()


class RunFacts(Schema):
    """`succeeded` is what CI should go by: the same as `passed`, unless the run was expected to fail."""

    id: int
    url: str
    scenario: str
    version: int
    build: str
    expect_fail: bool
    passed: bool
    succeeded: bool


class RunOut(Result, RunFacts):
    pass


def _out(run: Run) -> dict[str, object]:
    return {
        **run.details,
        "id": run.pk,
        "url": absolute_url(run.get_absolute_url()),
        "scenario": run.scenario.slug,
        "version": run.version.number,
        "build": run.build.name,
        "expect_fail": run.expect_fail,
        "passed": run.result.succeeds(expect_fail=False),
        "succeeded": run.result.succeeds(run.expect_fail),
    }


@router.post(
    "/scenarios/{slug}/runs", response={200: RunOut, 201: RunOut, **PROBLEMS}, openapi_extra=text_body("The capture")
)
def create_run(request: HttpRequest, slug: str, build: str, expect_fail: bool = False) -> Status[dict[str, object]]:
    """Judge the capture in the body. Sending it again gives the same run, with 200 in place of 201."""
    scenario = get_scenario(slug)
    if request.content_type == "multipart/form-data":
        raise InputError("send the capture itself as the body, as with curl --data-binary @capture.txt")
    check_size(len(request.body), "the capture")
    text = decode(request.body, "the capture")
    run, created = record_run(scenario, text, build, actor_of(request), expect_fail=expect_fail, source="the capture")
    return Status(201 if created else 200, _out(run))


@router.get("/runs/{int:number}", response={200: RunOut, **PROBLEMS})
def get_run(request: HttpRequest, number: int) -> dict[str, object]:
    if run := Run.objects.filter(pk=number).first():
        return _out(run)
    raise NotFoundError(f"there is no run {number}")
