"""Opening an issue from a bug, and making a bug from an issue. Both happen only on request."""

from collections.abc import Callable

from django.db import transaction
from django.db.models import Max, Q, QuerySet

from scenarios.bugs.editing import create_bug, sections_of
from scenarios.bugs.models import Bug
from scenarios.bugs.statuses import state_for
from scenarios.core import outbox
from scenarios.core.actor import Actor, Via
from scenarios.core.addresses import absolute_url
from scenarios.errors import InputError, RefusedError
from scenarios.formatters.diff import unified
from scenarios.gitea import kinds, texts
from scenarios.gitea.client import Client, RemoteIssue
from scenarios.gitea.config import Config, require_config
from scenarios.gitea.decision import severity_from, status_for
from scenarios.gitea.issues import links_back
from scenarios.gitea.links import link_bug, link_of
from scenarios.gitea.models.issues import Issue, IssueLink, IssueRequest
from scenarios.gitea.poll import read_issue, store
from scenarios.gitea.remote_texts import list_of_assets, with_whole_links
from scenarios.records.markdown import read_sections
from scenarios.runs.comparison import compare_fix

_SHOWN_WORKERS = 3


def issue_body(bug: Bug) -> str:
    url = absolute_url(bug.get_absolute_url())
    return texts.issue_body(bug.key, bug.public_id, sections_of(bug), _before_and_after(bug), url)


def _before_and_after(bug: Bug) -> str:
    """Write the fix's diff, from the first of the bug's scenarios that has one."""
    for scenario in bug.scenarios.filter(archived=False).order_by("slug"):
        fix = compare_fix(scenario.current_version(), bug, _SHOWN_WORKERS)
        if not fix:
            continue
        heading = f"--- {fix.before}\n+++ {fix.after}\n"
        if fix.command:
            heading += f" (sim) {fix.command}\n"
        return heading + unified(fix.rows)
    return ""


@transaction.atomic
def request_issue(bug: Bug, actor: Actor, title: str | None = None) -> None:
    """Queue a new issue. Asking again while it waits changes nothing."""
    if title is None:
        title = texts.suggested_title(bug.public_id, bug.title)
    else:
        title = texts.clean_title(title)
    link = link_of(bug)
    if link:
        raise RefusedError(f"{bug.public_id} is already linked to #{link.issue_id}.")
    _, is_new = IssueRequest.objects.get_or_create(bug=bug, defaults={"title": title, "requested_by": actor.name})
    if is_new:
        outbox.queue(kinds.CREATE, [bug.pk])


@transaction.atomic
def cancel_request(bug: Bug) -> None:
    outbox.waiting(kinds.CREATE).filter(key=bug.pk).delete()
    IssueRequest.objects.filter(bug=bug).delete()


def create_issue(client: Client, bug: Bug, done: Callable[[str], None]) -> bool:
    """Open the issue that was requested, and return whether the bug got it.

    The pass has just polled, so an issue from an attempt that died is known.
    """
    request = IssueRequest.objects.filter(bug=bug).first()
    if request is None or IssueLink.objects.filter(bug=bug).exists():
        cancel_request(bug)
        return False
    earlier = _earlier_issue(request)
    if earlier:
        number, base = earlier.number, _base_of_earlier(earlier, request)
        step = f"link #{number}, which was already opened for it"
    else:
        number, base = _open_issue(client, bug, request)
        step = f"open #{number}"
    with transaction.atomic():
        # Someone may have linked another issue while Gitea was answering.
        is_still_wanted = link_of(bug) is None
        if is_still_wanted:
            link_bug(bug, number, Actor(request.requested_by, Via.TO_GITEA), base=base)
        cancel_request(bug)
    done(step)
    return is_still_wanted


def _open_issue(client: Client, bug: Bug, request: IssueRequest) -> tuple[int, str]:
    """Open a bug's issue, and return its number and the status that it was opened with."""
    status = bug.status
    if state_for(status) is None:
        status = "open"
    # Noted first, so that the issue can be recognised if Gitea's answer is lost.
    newest = Issue.objects.filter(state__in=Issue.LIVE).aggregate(number=Max("pk", default=0))["number"]
    IssueRequest.objects.filter(pk=request.pk).update(sent_status=status, sent_after=newest)
    remote = client.create_issue(request.title, issue_body(bug), closed=state_for(status) == "closed")
    store([remote])
    return remote.number, status


def _base_of_earlier(issue: Issue, request: IssueRequest) -> str:
    """Return the status that an existing issue was opened with, which is known only if this very request opened it."""
    if request.sent_after is not None and issue.number > request.sent_after:
        return request.sent_status
    return ""


def _earlier_issue(request: IssueRequest) -> Issue | None:
    ours = Q(opened_from=request.bug.key)
    if request.sent_after is not None:
        # Anyone who edits the issue can remove its marker.
        ours |= Q(number__gt=request.sent_after, title=request.title, opened_from="")
    return _free_for(request.bug).filter(ours).first()


def unclaimed_issue(bug: Bug) -> Issue | None:
    """Find an issue that was opened for the bug but never linked, as after a restore. A request would link it."""
    return _free_for(bug).filter(opened_from=bug.key).first()


def former_issues(bug: Bug) -> QuerySet[Issue]:
    """List the issues that a bug was unlinked from, which only a person links again."""
    numbers = bug.events.filter(field="gitea_issue").exclude(old="").values_list("old", flat=True)
    return Issue.objects.filter(pk__in=[int(number) for number in numbers], state__in=Issue.LIVE).order_by("pk")


def _free_for(bug: Bug) -> QuerySet[Issue]:
    live = Issue.objects.filter(state__in=Issue.LIVE).exclude(bug_links__drives=True)
    return live.exclude(pk__in=former_issues(bug)).order_by("pk")


def _sections_of(remote: RemoteIssue, config: Config) -> dict[str, str]:
    body = texts.split_marker(remote.body)[1]
    sections = dict(read_sections(with_whole_links(body, config)))
    if assets := list_of_assets(body, remote.assets, config):
        sections["Attachments"] = f"{sections.get('Attachments', '')}\n\n{assets}".strip()
    return sections


def bug_from_issue(number: int, actor: Actor) -> Bug:
    """Make a bug from an issue, asking Gitea for the text, which is not stored.

    An issue that already has a bug gives that bug.
    """
    with Client(require_config()) as client:
        remote = read_issue(client, number)
    if remote is None:
        issue = Issue.objects.filter(pk=number).first() or Issue(number, state=Issue.State.MISSING)
        raise InputError(f"{issue.problem}.")
    status = status_for(remote.state, remote.labels.values())
    with transaction.atomic():
        issue = Issue.objects.get(pk=number)
        bug = Bug.objects.filter(issue_link__issue=number, issue_link__drives=True).first()
        if bug:
            return bug
        bug = create_bug(
            actor,
            title=remote.title or f"Issue #{number}",
            sections=_sections_of(remote, client.config),
            status=status,
            severity=severity_from(remote.labels.values()),
            gitea_issue=number,
            gitea_synced_status=status,
        )
        links_back.queue([links_back.to_bug(bug, issue)])
        return bug
