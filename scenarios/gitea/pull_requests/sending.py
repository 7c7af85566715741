"""Telling Gitea what suites came to. Each sender says what it did, or "" if there was nothing to do."""

import secrets
from collections.abc import Callable
from typing import NamedTuple

from django.db.models import QuerySet
from django.utils import timezone

from scenarios.core.branches import line_for
from scenarios.gitea import kinds
from scenarios.gitea.client import Client, RemoteComment
from scenarios.gitea.errors import if_allowed
from scenarios.gitea.gate_status import send_gate
from scenarios.gitea.models.pull_requests import PullComment, SuiteReport
from scenarios.gitea.pull_requests import texts
from scenarios.gitea.pull_requests.comparing import SPEAKS, Comparison, compare
from scenarios.gitea.pull_requests.gaps import fill_gaps
from scenarios.gitea.pull_requests.reports import join_pull_request, reports
from scenarios.runs.history.graph import current_history, newest_of

_MOST_PULLS = 200
_LATEST_PULLS = 10
_LONGEST_DESCRIPTION = 250


class CommitStatus(NamedTuple):
    context: str
    state: str
    description: str
    url: str

    @property
    def noted(self) -> str:
        """As `SuiteReport.sent_status` keeps it."""
        return f"{self.state} {self.description} {self.url}"


def find_pull_requests(client: Client, *, is_thorough: bool) -> None:
    """A push names no pull request, and one is often opened only after its suite has run."""
    since = timezone.now() - kinds.KEPT_FOR
    recent = reports().filter(pr=0, is_own=False, suite__is_trial=False, suite__created__gt=since)
    pushed = [report for report in recent if line_for(report.suite.branch) is None]
    if not pushed:
        return
    with if_allowed():
        pulls = client.open_pulls(_MOST_PULLS if is_thorough else _LATEST_PULLS)
        by_head = {pull.head: pull for pull in reversed(pulls)}
        for report in pushed:
            if pull := by_head.get(report.suite.build.commit):
                join_pull_request(report, pull.number, pull.base[:200])


def _alike(report: SuiteReport) -> QuerySet[SuiteReport]:
    """A commit has one status for a variant, although a push and its pull request may each have sent a suite."""
    return _speaking().filter(suite__build=report.suite.build_id, suite__variant=report.suite.variant)


def unsent_status(report: SuiteReport) -> CommitStatus | None:
    """The status that its commit should have, unless it has it."""
    comparison = _most_telling(_alike(report))
    if comparison is None:
        return None
    context, description = texts.context_of(report.suite.variant), comparison.summary[:_LONGEST_DESCRIPTION]
    status = CommitStatus(context, comparison.state, description, texts.url_of(comparison))
    if _alike(report).filter(sent_status=status.noted).exists():
        return None
    return status


def send_status(client: Client, report: SuiteReport) -> str:
    status, commit = unsent_status(report), report.suite.build.commit
    if status is None:
        return ""
    with if_allowed():
        # Gitea answers a status for a commit that it lacks with a bare 500.
        if not client.commits_from(commit, 1):
            return ""
        # If the answer is lost, nobody knows which status stands.
        _alike(report).update(sent_status="")
        client.set_status(commit, *status)
        _alike(report).update(sent_status=status.noted)
        return f"set {status.context} to {status.state}"
    return ""


def send_comment(client: Client, report: SuiteReport) -> str:
    """Whichever suite cued it, the comment is about the pull request's latest commit."""
    of_pull = _speaking().filter(pr=report.pr)
    commits = list(dict.fromkeys(of_pull.order_by("pk").values_list("suite__build__commit", flat=True)))
    if not commits:
        return ""
    issue = client.issue(report.pr)
    if issue is None or not issue.is_pull_request:
        return ""
    commit = _latest_commit(client, report.pr, commits)
    of_commit = of_pull.filter(suite__build__commit=commit)
    variants = sorted(set(of_commit.values_list("suite__variant", flat=True)))
    comparisons = [_most_telling(of_commit.filter(suite__variant=variant)) for variant in variants]

    ours, _ = PullComment.objects.get_or_create(pr=report.pr, defaults={"marker": secrets.token_hex(16)})
    body = texts.comment_body(ours.marker, commit, list(filter(None, comparisons)))
    comment = _find_comment(client, ours)
    done = ""
    if comment is None:
        comment = client.post_comment(report.pr, body)
        done = f"commented on #{report.pr}"
    elif comment.body != body:
        client.edit_comment(comment.id, body)
        done = f"edited the comment on #{report.pr}"
    ours.author = comment.author
    ours.save(update_fields=["author"])
    return done


def _speaking() -> QuerySet[SuiteReport]:
    """What ran with changed files says nothing of its commit."""
    return SuiteReport.objects.filter(SPEAKS, suite__is_trial=False)


def _most_telling(alike: QuerySet[SuiteReport]) -> Comparison | None:
    """A suite before single runs; then a pull request's before a tracked branch's, and that before any other."""
    comparisons = filter(None, (compare(each.suite) for each in alike.select_related("suite")))

    def weight(comparison: Comparison) -> tuple[bool, bool, bool, bool, int]:
        report = comparison.report
        return comparison.has_roster, report.pr > 0, report.is_own, comparison.is_complete, report.pk

    return max(comparisons, key=weight, default=None)


def _latest_commit(client: Client, number: int, commits: list[str]) -> str:
    """Gitea knows the head, even after a force push back to an older commit. Failing that, the history tells."""
    if len(commits) > 1:
        with if_allowed():
            pull = client.pull(number)
            if pull and pull.head in commits:
                return pull.head
    return newest_of(commits, current_history())


def _find_comment(client: Client, ours: PullComment) -> RemoteComment | None:
    """Anyone can copy the marker, and our account may edit anyone's comment."""
    for comment in client.comments_with_authors(ours.pr):
        if comment.body.startswith(texts.marker_line(ours.marker)) and ours.author in (None, comment.author):
            return comment
    return None


SENDERS: dict[str, Callable[[Client, SuiteReport], str]] = {
    kinds.HISTORY.name: fill_gaps,
    kinds.STATUS.name: send_status,
    kinds.COMMENT.name: send_comment,
    kinds.GATE.name: send_gate,
}
