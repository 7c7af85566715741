"""What it would take to bring a bug and its issue in step, worked out from the database alone."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from django.db.models import Exists, OuterRef, QuerySet

from scenarios.bugs.models import Bug
from scenarios.bugs.statuses import state_for
from scenarios.core import outbox
from scenarios.core.models.outbox import OutboxItem
from scenarios.gitea import kinds
from scenarios.gitea.assignees import Reassignment
from scenarios.gitea.decision import Move, decide, label_changes, labels_for, status_for
from scenarios.gitea.issues.accounts import Accounts
from scenarios.gitea.issues.assignees import reassignment_for
from scenarios.gitea.models.issues import Issue, IssueLink, IssueRequest
from scenarios.runs.models.runs import Outcome
from scenarios.runs.signoff_texts import LatestVerdict, latest_verdict


@dataclass
class Plan:
    link: IssueLink
    move: Move = Move.NONE
    # Set when our labels changed since they were last sent.
    labels: list[str] | None = None
    add: list[str] = field(default_factory=list)
    remove: list[str] = field(default_factory=list)
    verdict: LatestVerdict | None = None
    # Set when either side's assignees changed since they were last compared.
    reassignment: Reassignment | None = None

    @property
    def pulled_status(self) -> str:
        return status_for(self.link.issue.state, self.link.issue.labels)

    @property
    def needs_gitea(self) -> bool:
        # A push that was cut short may or may not have arrived, and only Gitea knows which.
        if self.link.pushing and self.link.is_synced:
            return True
        return bool(self.steps)

    @property
    def is_done(self) -> bool:
        """Whether nothing is left that a pass could do. A conflict waits for a person."""
        record_lacks_base = self.link.is_synced and self.link.bug.gitea_synced_status != self.link.base
        link_is_behind = self.move == Move.AGREE or self.labels is not None or self.reassignment is not None
        return not (self.needs_gitea or link_is_behind or record_lacks_base)

    @property
    def status_step(self) -> str:
        bug, issue = self.link.bug, self.link.issue
        if self.move == Move.PUSH and issue.state == "open":
            return f"close #{issue.pk}, as the bug is {bug.status}"
        if self.move == Move.PUSH:
            return f"reopen #{issue.pk}, as the bug is {bug.status}"
        if self.move == Move.PULL and state_for(bug.status) == issue.state:
            return f"change the bug from {bug.status} to {self.pulled_status}, as a label of #{issue.pk} says"
        if self.move == Move.PULL:
            return f"change the bug from {bug.status} to {self.pulled_status}, as #{issue.pk} is {issue.state}"
        return ""

    @property
    def label_step(self) -> str:
        changes = [f"add {name}" for name in self.add] + [f"remove {name}" for name in self.remove]
        if not changes:
            return ""
        return f"label #{self.link.issue_id}: {', '.join(changes)}"

    @property
    def assignee_step(self) -> str:
        change, number = self.reassignment or Reassignment(), self.link.issue_id
        if change.takes is not None:
            return f"assign the bug to {change.takes or 'nobody'}, as #{number} is"
        if change.add and change.remove:
            return f"assign #{number} to {change.add} in place of {change.remove}"
        if change.add:
            return f"assign #{number} to {change.add}"
        if change.remove:
            return f"unassign {change.remove} from #{number}"
        return ""

    @property
    def comment_step(self) -> str:
        if not self.verdict:
            return ""
        return f"comment on #{self.link.issue_id}: {self.verdict.verdict} on build {self.verdict.build}"

    @property
    def steps(self) -> list[str]:
        return [step for step in (self.status_step, self.label_step, self.assignee_step, self.comment_step) if step]


def links() -> QuerySet[IssueLink]:
    return IssueLink.objects.select_related("bug", "issue").order_by("issue", "bug")


def move_for(link: IssueLink) -> Move:
    if not link.is_synced:
        return Move.NONE
    move = decide(link.bug.status, link.base, link.issue.state)
    if move == Move.CONFLICT and not link.base and state_for(link.status_when_linked) == link.issue.state:
        # The two agreed when they were linked, and the bug moved on before a pass could note that.
        return decide(link.bug.status, link.status_when_linked, link.issue.state)
    # An issue is often closed first, and labelled as invalid a moment later.
    was_taken_as_fixed = move == Move.NONE and link.base == link.bug.status == "fixed"
    if link.relabelled and was_taken_as_fixed and status_for(link.issue.state, link.issue.labels) != "fixed":
        return Move.PULL
    return move


def plan_for(link: IssueLink, *, judged: bool = True, accounts: Accounts | None = None) -> Plan:
    plan = Plan(link, move_for(link))
    # Nothing is written during a conflict: the link may be to the wrong issue.
    if not link.is_synced or plan.move == Move.CONFLICT:
        return plan
    wanted = labels_for(link.bug.severity, link.bug.verification)
    if wanted != link.sent_labels:
        plan.labels = wanted
        plan.add, plan.remove = label_changes(wanted, link.sent_labels, link.issue.labels)
    plan.reassignment = reassignment_for(link, accounts or Accounts())
    if judged:
        verdict = latest_verdict(link.bug)
        if verdict and verdict.verdict != link.sent_verdict:
            plan.verdict = verdict
    return plan


def plans_for(chosen: QuerySet[IssueLink]) -> list[Plan]:
    """Plan the sync of each of these links. Most bugs were never judged, and need no query of their own."""
    rows = chosen.annotate(has_runs=Exists(Outcome.objects.filter(bug=OuterRef("bug"))))
    accounts, plans = Accounts(), []
    for link in rows:
        judged = link.has_runs or link.bug.verification != "unverified"
        plans.append(plan_for(link, judged=judged, accounts=accounts))
    return plans


def dry_run() -> list[Plan]:
    """Plan what the next pass would do. New links that agree come last: they too may be to the wrong issue."""
    queued = links().filter(bug__in=outbox.waiting(kinds.RECONCILE).values("key"))
    plans = [plan for plan in plans_for(queued) if plan.link.is_synced and plan.move != Move.CONFLICT]
    return sorted(plans, key=lambda plan: not plan.steps)


def digest(plans: Iterable[Plan]) -> str:
    """Digest a dry run, so that what is accepted is what was seen."""
    return hashlib.sha256(repr([(plan.link.pk, plan.steps) for plan in plans]).encode()).hexdigest()


def conflicts() -> list[IssueLink]:
    in_step = {"open": ("open", "in-progress"), "closed": ("fixed", "wontfix", "duplicate")}
    suspects = links().filter(drives=True, issue__state__in=Issue.LIVE)
    for state, statuses in in_step.items():
        suspects = suspects.exclude(issue__state=state, bug__status__in=statuses)
    return [link for link in suspects if move_for(link) == Move.CONFLICT]


def broken_links() -> QuerySet[IssueLink]:
    return links().filter(issue__state__in=Issue.PROBLEMS)


def to_settle() -> list[IssueLink]:
    """The links that wait for a person."""
    return [*conflicts(), *broken_links()]


def with_steps(items: Sequence[OutboxItem]) -> list[tuple[OutboxItem, Bug, list[str]]]:
    """Return each of the outbox's items about bugs with its bug, and the steps that it comes to at present."""
    bugs = Bug.objects.in_bulk([item.key for item in items])
    steps = {(kinds.RECONCILE.name, plan.link.bug_id): plan.steps for plan in plans_for(links().filter(bug__in=bugs))}
    for request in IssueRequest.objects.filter(bug__in=bugs):
        steps[kinds.CREATE.name, request.pk] = [f"open an issue: {request.title}"]
    return [(item, bugs[item.key], steps.get((item.kind, item.key), [])) for item in items]
