"""Linking bugs and scenarios to Gitea's issues, opening an issue for a bug, and making a bug of an issue."""

from typing import Annotated, Any, Literal

from django.http import HttpRequest
from ninja import Field, Query, Router, Schema, Status

from scenarios.bugs import editing
from scenarios.bugs.api.bugs import BugOut, get_bug
from scenarios.bugs.models import Bug
from scenarios.core import outbox
from scenarios.core.api import PROBLEMS, EditorAuth, Limit, Offset, StrictBody, actor_of
from scenarios.core.forms.shown import stamp_of
from scenarios.gitea import kinds, plan, tracker
from scenarios.gitea import links as gitea_links
from scenarios.gitea.config import require_config
from scenarios.gitea.decision import Move
from scenarios.gitea.issues import opening
from scenarios.gitea.models.issues import Issue, IssueLink
from scenarios.gitea.references import MAX_NUMBER
from scenarios.library.snapshots import get_scenario
from scenarios.text import storable

router = Router()

SeenIssue = Annotated[int | None, Query(description="The issue that you mean. If the bug has another: 409.")]


class IssueOut(Schema):
    number: int
    title: str
    state: str
    problem: str = Field(description="Why it cannot be synced.")


class IssueList(Schema):
    items: list[IssueOut]
    count: int


class BugIssueOut(Schema):
    bug: str
    status: str
    issue: IssueOut | None = None
    drives: bool = Field(default=False, description="Whether this is the bug whose status the issue follows.")
    conflicts: bool = False
    requested: bool = Field(default=False, description="Whether a new issue waits to be opened.")
    error: str = Field(default="", description="Why the last try at Gitea failed.")


class BugIssueList(Schema):
    items: list[BugIssueOut]
    count: int


class IssueIn(StrictBody):
    issue: int | str = Field(description="Its number or address.")


class IssueRequestIn(StrictBody):
    title: str | None = Field(None, description="By default the bug's id and title.")


class SideIn(StrictBody):
    keep: Literal["ours", "gitea"]
    status: str = Field(description="The bug's status as you read it. If it has changed: 409.")
    state: str = Field(description="The issue's state as you read it.")


def _linked(link: IssueLink) -> BugIssueOut:
    return BugIssueOut(
        bug=link.bug.public_id,
        status=link.bug.status,
        issue=IssueOut.from_orm(link.issue),
        drives=link.drives,
        conflicts=plan.move_for(link) == Move.CONFLICT,
    )


def _link_state(bug: Bug) -> BugIssueOut:
    state = BugIssueOut(bug=bug.public_id, status=bug.status)
    if link := plan.links().filter(bug=bug).first():
        state = _linked(link)
    for item in outbox.waiting(*kinds.OF_BUGS).filter(key=bug.pk):
        state.requested |= item.kind == kinds.CREATE.name
        state.error = state.error or item.error
    return state


def _stamp(issue: int | None) -> str | None:
    if issue is None:
        return None
    return stamp_of(issue)


@router.get("/bugs/{bug_id:id}/issue", response={200: BugIssueOut, **PROBLEMS}, url_name="bug_issue")
def read_link(request: HttpRequest, id: str) -> BugIssueOut:
    """Read a bug's link to its issue, as of the sync's last pass."""
    return _link_state(editing.get_bug(id))


@router.put("/bugs/{bug_id:id}/issue", response={200: BugIssueOut, **PROBLEMS}, url_name="bug_issue")
def link_bug(request: HttpRequest, id: str, body: IssueIn) -> BugIssueOut:
    """Link a bug to an issue. A bug that has another issue gets 409."""
    bug = editing.get_bug(id)
    gitea_links.link_bug(bug, gitea_links.linkable(str(body.issue)), actor_of(request))
    return _link_state(bug)


@router.delete("/bugs/{bug_id:id}/issue", response={200: BugIssueOut, **PROBLEMS}, url_name="bug_issue")
def unlink_bug(request: HttpRequest, id: str, issue: SeenIssue = None) -> BugIssueOut:
    """Unlink a bug from its issue. Nothing is changed in Gitea."""
    bug = editing.get_bug(id)
    with gitea_links.link_as_shown(bug, _stamp(issue)):
        gitea_links.unlink_bug(bug, actor_of(request))
    return _link_state(bug)


@router.post("/bugs/{bug_id:id}/issue/drive", response={200: BugIssueOut, **PROBLEMS})
def drive_issue(request: HttpRequest, id: str, issue: SeenIssue = None) -> BugIssueOut:
    """Make this the bug whose status its issue follows, in place of any other."""
    bug = editing.get_bug(id)
    with gitea_links.link_as_shown(bug, _stamp(issue)):
        gitea_links.drive_issue(bug, actor_of(request))
    return _link_state(bug)


@router.post("/bugs/{bug_id:id}/issue/settle", response={200: BugIssueOut, **PROBLEMS})
def settle_link(request: HttpRequest, id: str, body: SideIn, issue: SeenIssue = None) -> BugIssueOut:
    """End a conflict between the bug's status and its issue's state."""
    bug, keep_ours = editing.get_bug(id), body.keep == "ours"
    with gitea_links.link_as_shown(bug, _stamp(issue)):
        gitea_links.settle(bug, actor_of(request), keep_ours=keep_ours, seen_status=body.status, seen_state=body.state)
    return _link_state(bug)


@router.post("/bugs/{bug_id:id}/issue/request", response={202: BugIssueOut, **PROBLEMS}, url_name="issue_request")
def request_issue(request: HttpRequest, id: str, body: IssueRequestIn) -> Status[BugIssueOut]:
    """Queue a new issue for the bug. The sync's next pass opens it."""
    bug = editing.get_bug(id)
    require_config()
    opening.request_issue(bug, actor_of(request), body.title)
    return Status(202, _link_state(bug))


@router.delete("/bugs/{bug_id:id}/issue/request", response={200: BugIssueOut, **PROBLEMS}, url_name="issue_request")
def cancel_request(request: HttpRequest, id: str) -> BugIssueOut:
    bug = editing.get_bug(id)
    opening.cancel_request(bug)
    return _link_state(bug)


@router.get("/scenarios/{slug}/issues", response={200: IssueList, **PROBLEMS}, url_name="scenario_issues")
def list_scenario_issues(request: HttpRequest, slug: str) -> dict[str, Any]:
    issues = list(Issue.objects.filter(scenario_links__scenario=get_scenario(slug)).order_by("pk"))
    return {"items": issues, "count": len(issues)}


@router.post("/scenarios/{slug}/issues", response={200: IssueList, **PROBLEMS}, url_name="scenario_issues")
def link_scenario(request: HttpRequest, slug: str, body: IssueIn) -> dict[str, Any]:
    gitea_links.link_scenario(get_scenario(slug), gitea_links.linkable(str(body.issue)))
    return list_scenario_issues(request, slug)


@router.delete("/scenarios/{slug}/issues/{int:number}", response={200: IssueList, **PROBLEMS})
def unlink_scenario(request: HttpRequest, slug: str, number: int) -> dict[str, Any]:
    if number <= MAX_NUMBER:
        gitea_links.unlink_scenario(get_scenario(slug), number)
    return list_scenario_issues(request, slug)


@router.get("/gitea/conflicts", response=BugIssueList)
def list_links_to_settle(request: HttpRequest, limit: Limit = 50, offset: Offset = 0) -> dict[str, Any]:
    """List the links that wait for a person: conflicts, and issues that are gone."""
    links = plan.to_settle()
    return {"items": [_linked(link) for link in links[offset : offset + limit]], "count": len(links)}


@router.get("/gitea/issues", auth=EditorAuth(), response={200: IssueList, **PROBLEMS})
def find_issues(
    request: HttpRequest, q: str = "", unlinked: bool = False, limit: Limit = 50, offset: Offset = 0
) -> dict[str, Any]:
    """Find issues by number, address or words of the title.

    It takes an editor's token, since the repository may be private.
    """
    found = gitea_links.find_issues(storable(q))
    if unlinked:
        found = found.filter(bug_links=None)
    return {"items": found[offset : offset + limit], "count": found.count()}


@router.post("/gitea/issues/{int:number}/bug", response={200: BugOut, **PROBLEMS})
def make_bug(request: HttpRequest, number: int) -> dict[str, Any]:
    """Make a bug from an issue. An issue that has a bug already gives that bug."""
    bug = opening.bug_from_issue(gitea_links.linkable(str(number)), actor_of(request))
    return get_bug(request, bug.public_id)


@router.post("/gitea/sync", response={202: None, **PROBLEMS})
def sync_soon(request: HttpRequest) -> Status[None]:
    """Queue a pass of the sync, which tries again whatever has failed."""
    require_config()
    tracker.sync_soon()
    return Status(202, None)
