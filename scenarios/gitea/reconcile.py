"""Carrying out the plan for one bug. Each write can be repeated after a crash without being doubled."""

from collections.abc import Callable

from django.db import transaction

from scenarios.bugs.editing import edit_bug
from scenarios.bugs.models import Bug
from scenarios.bugs.statuses import state_for
from scenarios.bugs.timeline import log_event
from scenarios.core.addresses import absolute_url
from scenarios.gitea.client import Client, RemoteIssue
from scenarios.gitea.decision import LABEL_COLOURS, Move
from scenarios.gitea.errors import Cause, GiteaError
from scenarios.gitea.issues.assignees import reassign_issue
from scenarios.gitea.links import GITEA, SYNC, link_of, pull, set_base
from scenarios.gitea.models.issues import Issue, IssueLink
from scenarios.gitea.plan import Plan, links, plan_for
from scenarios.gitea.poll import read_issue, store
from scenarios.gitea.texts import Signature, last_verdict, verdict_comment
from scenarios.runs.signoff_texts import LatestVerdict


def reconcile(client: Client, bug: Bug, done: Callable[[str], None]) -> None:
    """Bring a bug and its issue into agreement.

    A refused step does not hold up the others; the first refusal is raised once all were tried.
    """
    link = links().filter(bug=bug).first()
    if link is None:
        return
    remote = None
    if plan_for(link).needs_gitea:
        remote = read_issue(client, link.issue_id)
    if remote and link.pushing:
        _finish_interrupted_push(client, link)
    plan = _change_our_side(link, fresh=remote is not None, done=done)
    if plan and remote:
        _change_their_side(client, plan, remote, done)


def _finish_interrupted_push(client: Client, link: IssueLink) -> None:
    """Find out whether a change of state that was cut off reached Gitea, and record it if so.

    The issue's state cannot tell whether it arrived, since someone may have changed it back. Its timeline can.
    """
    if client.state_changes(link.issue_id) > link.state_changes:
        _record_push(link, link.pushing)
    _note(link, pushing="")


def _change_their_side(client: Client, plan: Plan, remote: RemoteIssue, done: Callable[[str], None]) -> None:
    refusals = []
    writes = [
        (plan.status_step, _push),
        (plan.label_step, _label),
        (plan.assignee_step, _assign),
        (plan.comment_step, _comment),
    ]
    for step, write in writes:
        try:
            if step and write(client, plan, remote):
                done(step)
        except GiteaError as error:
            if error.stops_the_pass:
                raise
            refusals.append(GiteaError(error.cause, f"Could not {step}. {error}"))
    if refusals:
        raise refusals[0]


@transaction.atomic
def _change_our_side(seen: IssueLink, *, fresh: bool, done: Callable[[str], None]) -> Plan | None:
    """Decide and change the bug in one transaction, so that a pull never lands on top of someone's edit."""
    link = link_of(seen.bug)
    if link is None or link.pk != seen.pk or not link.is_synced:
        return None
    plan = plan_for(link)
    if plan.move == Move.PULL and fresh:
        step = plan.status_step
        pull(link, GITEA)
        done(step)
    elif plan.move == Move.AGREE:
        set_base(link, link.bug.status)
    else:
        # The base stands, but the record may not have it yet.
        set_base(link, link.base)
    if plan.labels is not None and not plan.label_step:
        _note(link, sent_labels=plan.labels)
    _follow_assignees(plan, fresh=fresh, done=done)
    return plan


def _follow_assignees(plan: Plan, *, fresh: bool, done: Callable[[str], None]) -> None:
    link, change = plan.link, plan.reassignment
    if change is None or change.add or change.remove:
        return
    if change.takes is not None:
        if not fresh:
            return
        edit_bug(link.bug, {"assignee": change.takes}, GITEA)
        done(plan.assignee_step)
    _note(link, seen_assignee=link.bug.assignee, seen_assignees=link.issue.assignees)


def _assign(client: Client, plan: Plan, remote: RemoteIssue) -> bool:
    link, change = plan.link, plan.reassignment
    if change is None or not (change.add or change.remove):
        return False
    remote, is_taken = reassign_issue(client, remote, change)
    store([remote])
    with transaction.atomic():
        _note(link, seen_assignee=link.bug.assignee, seen_assignees=Issue.objects.get(pk=remote.number).assignees)
        # Trying again would not help: the accounts do not match after all.
        if not is_taken:
            log_event(link.bug, SYNC, "found no account with access to the issue for", new=change.add)
    return is_taken


def _push(client: Client, plan: Plan, remote: RemoteIssue) -> bool:
    if plan.move != Move.PUSH:
        return False
    link, status = plan.link, plan.link.bug.status
    _note(link, pushing=status, state_changes=client.state_changes(remote.number))
    state = state_for(status)
    assert state, "only a status that Gitea has a word for is pushed"
    store([client.set_state(remote.number, state)])
    _record_push(link, status)
    return True


@transaction.atomic
def _record_push(seen: IssueLink, status: str) -> None:
    link = link_of(seen.bug)
    if link is None or link.pk != seen.pk:
        return
    set_base(link, status)
    verb = "reopened"
    if state_for(status) == "closed":
        verb = "closed"
    log_event(link.bug, SYNC, verb, new=f"issue #{link.issue_id}")


def _label(client: Client, plan: Plan, remote: RemoteIssue) -> bool:
    for label, name in remote.labels.items():
        if name in plan.remove:
            client.remove_label(remote.number, label)
    if plan.add:
        _add_labels(client, remote.number, plan.add)
    _note(plan.link, sent_labels=plan.labels)
    return True


def _add_labels(client: Client, number: int, names: list[str]) -> None:
    """Add labels to an issue, making those that the repository lacks.

    Gitea accepts a second label of the same name, so look before making one.
    """
    known = {name.casefold(): label for label, name in client.labels().items()}
    ids = []
    for name in names:
        if name in known:
            ids.append(known[name])
        elif not client.add_label_named(number, name):
            ids.append(client.create_label(name, LABEL_COLOURS[name]))
    if not ids:
        return
    present = client.add_labels(number, ids)
    if any(label not in present for label in ids):
        raise GiteaError(Cause.OTHER, "Gitea dropped a label without saying why.")


def _comment(client: Client, plan: Plan, remote: RemoteIssue) -> bool:
    assert plan.verdict
    bug, verdict = plan.link.bug, plan.verdict
    # An earlier attempt may have got through, though its answer did not.
    is_news = last_verdict(bug.key, client.comments(remote.number)) != verdict.verdict
    if is_news:
        client.add_comment(remote.number, _verdict_text(bug, verdict))
    _note(plan.link, sent_verdict=verdict.verdict)
    return is_news


def _verdict_text(bug: Bug, verdict: LatestVerdict) -> str:
    signoff, signature = verdict.signoff, None
    if signoff:
        signature = Signature(signoff.author, signoff.run_id is None, signoff.note, signoff.reason)
    url = absolute_url(bug.get_absolute_url())
    return verdict_comment(bug.key, bug.public_id, verdict.verdict, verdict.build, verdict.diff, url, signature)


def _note(link: IssueLink, **fields: object) -> None:
    """Update a link by its key, so that the update falls away if the bug was linked anew in the meantime."""
    IssueLink.objects.filter(pk=link.pk).update(**fields)
