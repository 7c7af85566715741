"""Linking bugs and scenarios to issues, and settling conflicts. None of it waits on Gitea."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db import transaction
from django.db.models import Q, QuerySet

from scenarios.bugs.editing import edit_bug, values_of
from scenarios.bugs.models import Bug
from scenarios.bugs.statuses import is_status_note, status_note
from scenarios.bugs.timeline import log_event
from scenarios.core import outbox
from scenarios.core.actor import Actor, Via
from scenarios.core.forms.shown import require_shown
from scenarios.errors import InputError, RefusedError, StaleError
from scenarios.gitea import kinds
from scenarios.gitea.bug_changes import add_links
from scenarios.gitea.config import require_config
from scenarios.gitea.decision import Move, status_for
from scenarios.gitea.issues import links_back
from scenarios.gitea.models.issues import Issue, IssueLink, ScenarioIssue, Tracker
from scenarios.gitea.plan import links, move_for
from scenarios.gitea.references import parse_reference
from scenarios.library.models.scenarios import Scenario

GITEA = Actor("Gitea", Via.GITEA)
SYNC = Actor("xceweb", Via.TO_GITEA)
# What a link has before its bug and issue are first compared.
AS_NEW: dict[str, object] = {
    "base": "",
    "status_when_linked": "",
    "sent_labels": [],
    "sent_verdict": "",
    "pushing": "",
    "relabelled": False,
    "seen_assignee": "",
    "seen_assignees": [],
}


def number_in(text: str) -> int | None:
    config = require_config()
    return parse_reference(text, config.url, [config.repository, Tracker.current().repository_name])


def find_issues(text: str) -> QuerySet[Issue]:
    """The issue that the text names, or those with all of its words in their title: newest first."""
    number = number_in(text)
    if number:
        return Issue.objects.filter(pk=number).order_by("pk")
    words = Q(*(Q(title__contains_anycase=word) for word in text.split()[:20]))
    return Issue.objects.filter(words, state__in=Issue.LIVE).order_by("-number")


def linkable(text: str) -> int:
    """Read the number of an issue that may be linked.

    A number that has not been read yet is let through: the next pass tells what it is.
    """
    number = number_in(text)
    if not number:
        raise InputError("Give the issue's number or address.")
    issue = Issue.objects.filter(pk=number).first()
    if issue and issue.problem:
        raise InputError(f"{issue.problem}.")
    return number


def link_of(bug: Bug) -> IssueLink | None:
    """Load a bug's link as it is now."""
    return links().filter(bug=bug).first()


@transaction.atomic
def link_bug(bug: Bug, number: int, actor: Actor, *, base: str = "") -> IssueLink:
    """Link a bug to an issue as a person does, so that the issue gets a link back.

    Records bring theirs through `note_changes`.
    """
    link = link_of(bug)
    if link:
        if link.issue_id != number:
            raise StaleError(f"{bug.public_id} is already linked to #{link.issue_id}. Unlink that first.")
        return link
    edit_bug(bug, {"gitea_issue": number, "gitea_synced_status": base}, actor)
    if not IssueLink.objects.filter(bug=bug).update(base=base):
        # A bundled example that keeps its own number gets no link from the edit.
        add_links({bug.pk: (number, base)})
    link = links().get(bug=bug)
    if link.issue.opened_from != bug.key:
        links_back.queue([links_back.to_bug(bug, link.issue)])
    return link


@contextmanager
def link_as_shown(bug: Bug, shown: str | None) -> Iterator[None]:
    """Open a transaction for acting on a bug's link, and refuse if that is not to the issue which the page showed."""
    with transaction.atomic():
        link = link_of(bug)
        if link:
            now = f"{bug.public_id} has been linked to #{link.issue_id} since you opened the page. Nothing was changed."
            require_shown(shown, link.issue_id, otherwise=now)
        yield


def unlink_bug(bug: Bug, actor: Actor) -> None:
    edit_bug(bug, {"gitea_issue": None, "gitea_synced_status": ""}, actor)


@transaction.atomic
def drive_issue(bug: Bug, actor: Actor) -> None:
    """Make this the bug that drives its issue, in place of any other. It counts as a new link."""
    link = link_of(bug)
    if not link:
        raise StaleError(f"{bug.public_id} is no longer linked to an issue.")
    if link.drives:
        return
    IssueLink.objects.filter(issue=link.issue_id).update(drives=False)
    IssueLink.objects.filter(pk=link.pk).update(drives=True, **AS_NEW | {"status_when_linked": link.bug.status})
    log_event(bug, actor, "let this bug drive", new=f"issue #{link.issue_id}")
    outbox.queue(kinds.RECONCILE, [bug.pk])


def set_base(link: IssueLink, base: str) -> None:
    """Record what both sides agreed on, in the link and in the record. Call it in a transaction."""
    if base != link.base:
        link.relabelled = False
    link.base, link.pushing = base, ""
    link.save(update_fields=["base", "pushing", "relabelled"])
    if link.bug.gitea_synced_status != base:
        edit_bug(link.bug, {"gitea_synced_status": base}, SYNC)


def pull(link: IssueLink, actor: Actor) -> None:
    """Take the status that the issue stands for. Call it in a transaction."""
    status = status_for(link.issue.state, link.issue.labels)
    changes = {"status": status, "gitea_synced_status": status}
    note = values_of(link.bug).get("status_note", "")
    # A person's note stays. The timeline says where the status came from.
    if not note or is_status_note(note):
        changes["status_note"] = status_note(status, link.issue_id)
    edit_bug(link.bug, changes, actor)
    set_base(link, status)


@transaction.atomic
def settle(bug: Bug, actor: Actor, *, keep_ours: bool, seen_status: str, seen_state: str) -> None:
    link = link_of(bug)
    if link is None or move_for(link) != Move.CONFLICT:
        raise RefusedError(f"{bug.public_id} no longer conflicts with its issue.")
    if (link.bug.status, link.issue.state) != (seen_status, seen_state):
        raise StaleError(f"{bug.public_id} is now {link.bug.status}, and its issue {link.issue.state}. Choose again.")
    if keep_ours:
        # With Gitea's side as the base, only ours has moved.
        set_base(link, status_for(link.issue.state, link.issue.labels))
        log_event(bug, actor, "kept this status over", new=f"issue #{link.issue_id}")
    else:
        pull(link, actor)
    outbox.queue(kinds.RECONCILE, [bug.pk])


@transaction.atomic
def link_scenario(scenario: Scenario, number: int) -> None:
    issue, _ = Issue.objects.get_or_create(number=number, defaults={"cued": True})
    _, is_new = ScenarioIssue.objects.get_or_create(scenario=scenario, issue=issue)
    if is_new:
        links_back.queue([links_back.to_scenario(scenario, issue)])


@transaction.atomic
def unlink_scenario(scenario: Scenario, number: int) -> None:
    ScenarioIssue.objects.filter(scenario=scenario, issue=number).delete()
    scenario.posts.filter(issue=number, sent_as=None).delete()
