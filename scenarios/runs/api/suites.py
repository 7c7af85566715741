"""All of a commit's runs at once, and the commits that xceweb has."""

from itertools import accumulate
from typing import Annotated, Any

from django.http import HttpRequest
from ninja import Query, Router, Schema, Status
from pydantic import BaseModel, Field

from scenarios.client.suites import Part, Share
from scenarios.core.addresses import absolute_url
from scenarios.core.api import PROBLEMS, actor_of
from scenarios.git.exchange import holdings_of
from scenarios.git.provenance import read_commit
from scenarios.readers.rules import Rules
from scenarios.readers.scalars import read_slug
from scenarios.runs.api.origins import CheckoutIn, Origin
from scenarios.runs.api.runs import PlayedIn, RunFacts, facts_of
from scenarios.runs.history.graph import current_history
from scenarios.runs.running.receiving import Received, receive_part
from scenarios.verification.results import Result, Verdict

router = Router()

_MOST_RESULT_BYTES = 200_000


class RosterIn(BaseModel):
    scenarios: list[str] = Field(description="The slugs of all the commit's scenarios, in whichever shard")
    shard: int = 1
    shards: int = 1


class SuiteIn(CheckoutIn):
    runs: list[PlayedIn] = []
    rules: dict[str, Any] = Field({}, description="The project's prompt, masks, ignore and errors")
    roster: RosterIn | None = Field(None, description="Give it with the part that completes a shard")
    build_failure: str = Field("", description="If the build failed, the end of what it printed")


class SuiteRun(RunFacts):
    verdict: Verdict
    result: Result | None = Field(description="Only of the first few runs that did not pass, crashes first")


class SuiteOut(Schema):
    build: str
    url: str
    runs: list[SuiteRun]
    notes: list[str]
    trial: bool = Field(description="Whether it was kept as a trial, which changes no answer")


class HoldingsOut(Schema):
    known: list[str]
    gaps: list[str]


@router.post("/suites", response={200: SuiteOut, 201: SuiteOut, **PROBLEMS})
def create_suite(
    request: HttpRequest, sent: SuiteIn, origin: Query[Origin], build: str | None = None, expect_fail: bool = False
) -> Status[dict[str, object]]:
    """Keep a commit's runs together. It may come in any number of parts, and again; 200 says that no run was new."""
    provenance = sent.added_to(origin.provenance(build))
    share = None
    if sent.roster:
        share = Share(list(map(read_slug, sent.roster.scenarios)), sent.roster.shard, sent.roster.shards)
    runs = [each.read() for each in sent.runs]
    part = Part(provenance, Rules.from_json(sent.rules), runs, share, expect_fail, sent.build_failure)

    received = receive_part(part, actor_of(request))
    answer: dict[str, object] = {
        "build": received.build.name,
        "url": absolute_url(received.build.get_absolute_url()),
        "runs": _suite_runs(received),
        "notes": received.notes,
        "trial": received.is_trial,
    }
    return Status(201 if received.has_new_runs else 200, answer)


def _suite_runs(received: Received) -> list[dict[str, object]]:
    """Describe each run, with as many results as keep the answer small. The sender has its own of the rest."""
    given, room = set(), _MOST_RESULT_BYTES
    for run in sorted(received.runs, key=lambda run: run.result.crash is None):
        if run.verdict != Verdict.PASSED and room > 0:
            room -= _bytes_of(run.result, room)
            if room >= 0:
                given.add(run.pk)
    return [
        facts_of(run) | {"verdict": run.verdict, "result": run.result if run.pk in given else None}
        for run in received.runs
    ]


def _bytes_of(result: Result, room: int) -> int:
    """Measure a result as JSON. One whose first checks already overfill the room is never written out whole."""
    sizes = accumulate(len(check.model_dump_json()) for check in result.checks)
    return next((size for size in sizes if size > room), None) or len(result.model_dump_json())


@router.get("/commits/known", response={200: HoldingsOut, **PROBLEMS})
def known_commits(request: HttpRequest, commit: Annotated[list[str], Query(...)]) -> dict[str, list[str]]:
    """Say which of these commits xceweb has.

    It has their ancestors too, down to the `gaps`, so those need not be sent.
    """
    return holdings_of(current_history().parents, list(map(read_commit, commit)))._asdict()
