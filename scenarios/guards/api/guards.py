"""Giving tests to bugs, and withdrawing results that were imported."""

from datetime import datetime
from typing import Any

from django.http import HttpRequest
from ninja import Field, Router, Schema, Status

from scenarios.bugs import editing
from scenarios.bugs.api.bugs import BugOut, get_bug
from scenarios.core.api import PROBLEMS, Limit, Offset, StrictBody, actor_of
from scenarios.core.forms.shown import require_shown, stamp_of
from scenarios.errors import NotFoundError
from scenarios.guards.api import proofs
from scenarios.guards.claiming import name_for, open_bug_for
from scenarios.guards.importing import reinstate_results, withdraw_results
from scenarios.guards.models import UnitRun, UnitTest
from scenarios.guards.proposals import add_tests, all_proposals, sure_names
from scenarios.records.fields import UNKNOWN
from scenarios.runs.api.runs import WithdrawalIn
from scenarios.runs.builds import get_build

router = Router()
router.add_router("", proofs.router)


class UnitImport(Schema):
    id: int
    source: str
    author: str
    sent: datetime
    withdrawn_by: str
    withdrawn_for: str


class UnitImportList(Schema):
    items: list[UnitImport]
    count: int


class UnitBugIn(StrictBody):
    title: str
    description: str = ""
    severity: str = UNKNOWN


class GuardedBugIn(StrictBody):
    bug: str


class ProposedGuard(Schema):
    bug: str
    name: str
    doubt: str = Field(description="Why it may be no guard of this bug. Empty if nothing speaks against it.")


class ProposedGuardList(Schema):
    items: list[ProposedGuard]
    count: int
    stamp: str = Field(description="Names all those without a doubt, on any page.")


class ProposalsIn(StrictBody):
    stamp: str | None = Field(None, description="As it was listed. If they have changed since: 409, and no change.")


class GuardNamesIn(StrictBody):
    names: list[str]


class GuardsAdded(Schema):
    added: int = Field(description="How many were not there yet.")


def _import(number: int) -> UnitRun:
    run = UnitRun.objects.filter(pk=number).first()
    if run is None:
        raise NotFoundError(f"there is no import of tests {number}")
    return run


def _test(number: int) -> UnitTest:
    test = UnitTest.objects.filter(pk=number).first()
    if test is None:
        raise NotFoundError(f"there is no test {number}")
    return test


@router.get("/builds/{path:name}/test-imports", response={200: UnitImportList, **PROBLEMS})
def list_imports(request: HttpRequest, name: str, limit: Limit = 50, offset: Offset = 0) -> dict[str, Any]:
    """List a build's imports of test results, newest first."""
    runs = get_build(name).unit_runs.order_by("-pk")
    return {"items": runs[offset : offset + limit], "count": runs.count()}


@router.post("/test-imports/{int:number}/withdrawal", response={200: UnitImport, **PROBLEMS}, url_name="test_import")
def withdraw(request: HttpRequest, number: int, body: WithdrawalIn) -> UnitRun:
    """Withdraw an import. Its results are kept, and count no more."""
    withdraw_results(_import(number), body.reason, actor_of(request))
    return _import(number)


@router.delete("/test-imports/{int:number}/withdrawal", response={200: UnitImport, **PROBLEMS}, url_name="test_import")
def reinstate(request: HttpRequest, number: int) -> UnitRun:
    reinstate_results(_import(number), actor_of(request))
    return _import(number)


@router.post("/tests/{int:number}/bug", response={201: BugOut, **PROBLEMS})
def open_bug_for_test(request: HttpRequest, number: int, body: UnitBugIn) -> Status[dict[str, Any]]:
    """Open a bug that the test guards. `number` is a result's `test`. One that guards a bug already gets 409."""
    bug = open_bug_for(_test(number), body.title, body.description, body.severity, actor_of(request))
    return Status(201, get_bug(request, bug.public_id))


@router.post("/tests/{int:number}/guard", response={200: GuardsAdded, **PROBLEMS})
def guard_a_bug(request: HttpRequest, number: int, body: GuardedBugIn) -> GuardsAdded:
    """Add the test to a bug's `tests`, under a name that tells it from others."""
    return GuardsAdded(added=add_tests({editing.get_bug(body.bug).pk: [name_for(_test(number))]}, actor_of(request)))


@router.post("/bugs/{bug_id:id}/tests", response={200: GuardsAdded, **PROBLEMS})
def add_guards(request: HttpRequest, id: str, body: GuardNamesIn) -> GuardsAdded:
    """Add tests to whatever `tests` the bug has by now."""
    return GuardsAdded(added=add_tests({editing.get_bug(id).pk: body.names}, actor_of(request)))


@router.get("/proposals", response=ProposedGuardList, url_name="proposals")
def list_proposals(request: HttpRequest, limit: Limit = 50, offset: Offset = 0) -> dict[str, Any]:
    """List the tests that records name in their text, and that are not their guards yet."""
    proposals, items = all_proposals(), []
    for bug, own in proposals.items():
        items += [ProposedGuard(bug=bug.public_id, name=each.mention.name, doubt=each.doubt) for each in own]
    return {"items": items[offset : offset + limit], "count": len(items), "stamp": stamp_of(sure_names(proposals))}


@router.post("/proposals", response={200: GuardsAdded, **PROBLEMS}, url_name="proposals")
def accept_proposals(request: HttpRequest, body: ProposalsIn) -> GuardsAdded:
    """Accept every proposal that has no doubt."""
    sure = sure_names(all_proposals())
    require_shown(body.stamp, sure, otherwise="the proposals have changed; look at them again")
    return GuardsAdded(added=add_tests(sure, actor_of(request)))
