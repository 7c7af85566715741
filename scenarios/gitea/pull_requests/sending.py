"""Telling Gitea each commit's answer. Each sender says what it did, or "" if there was nothing to do."""

import secrets
from collections.abc import Callable
from typing import NamedTuple

from django.utils import timezone

from scenarios.core import outbox
from scenarios.core.addresses import absolute_url
from scenarios.gate.answer import gate_of
from scenarios.gate.findings import name_of_variant
from scenarios.gitea import kinds
from scenarios.gitea.client import Client, RemoteComment
from scenarios.gitea.errors import if_allowed
from scenarios.gitea.models.pull_requests import CommitReport, PullComment
from scenarios.gitea.pull_requests import texts
from scenarios.gitea.pull_requests.gaps import fill_gaps
from scenarios.gitea.pull_requests.reports import idle_pull_reports, join_pull_request, reports, wake_up
from scenarios.runs.history.graph import current_history, newest_of

_MOST_PULLS = 200
_LATEST_PULLS = 10
_LONGEST_DESCRIPTION = 250
_RELEASE_CONTEXT = "xceweb/gate"


class CommitStatus(NamedTuple):
    context: str
    state: str
    description: str
    url: str

    @property
    def noted(self) -> str:
        """Return the status as `CommitReport.sent` keeps it."""
        return f"{self.state} {self.description} {self.url}"


def find_pull_requests(client: Client, *, is_thorough: bool) -> None:
    """Join pushed commits to their pull requests. A push names none, and one is often opened only afterwards."""
    recent = reports().filter(pr=0, updated__gt=timezone.now() - kinds.KEPT_FOR, build__places=None)
    pushed = list(recent.filter(build__suites__branch__gt="", build__suites__is_trial=False).defer("sent").distinct())
    if not pushed:
        return
    with if_allowed():
        pulls = client.open_pulls(_MOST_PULLS if is_thorough else _LATEST_PULLS)
        by_head = {pull.head: pull for pull in reversed(pulls)}
        for report in pushed:
            if pull := by_head.get(report.build.commit):
                join_pull_request(report, pull.number, pull.base[:200])


def wake_open_pull_requests(client: Client) -> None:
    """Send idle pull requests' statuses along with any others, since one that is open can still be merged."""
    if outbox.waiting(kinds.STATUS).exists() and idle_pull_reports().exists():
        with if_allowed():
            wake_up([pull.head for pull in client.open_pulls(_MOST_PULLS)])


def unsent_statuses(report: CommitReport) -> list[CommitStatus]:
    """Return the statuses that a commit should have and lacks: one for each variant, and one more for a release.

    Successes come last, so that the commit is never all green in between.
    """
    gate = gate_of(report.build)
    # Gitea cannot delete a status, so one that is owed no more repeats the whole answer.
    answers = dict.fromkeys(report.sent, (gate.state, gate.summary))
    answers |= {
        f"xceweb/{name_of_variant(variant)}": gate.for_variant(variant) for variant in gate.variant_keys or [""]
    }
    if gate.is_release:
        answers[_RELEASE_CONTEXT] = gate.state, gate.summary
    url = absolute_url(gate.url)
    statuses = [CommitStatus(name, state, text[:_LONGEST_DESCRIPTION], url) for name, (state, text) in answers.items()]
    unsent = [status for status in statuses if report.sent.get(status.context) != status.noted]
    return sorted(unsent, key=lambda status: (status.state == "success", status.context))


def send_statuses(client: Client, report: CommitReport) -> str:
    statuses, commit = unsent_statuses(report), report.build.commit
    with if_allowed():
        # Gitea answers a status for a commit that it lacks with a bare 500.
        if not (statuses and client.commits_from(commit, 1)):
            return ""
        for status in statuses:
            _note_sent(report, status.context, "")  # If the answer is lost, nobody knows which status stands.
            client.set_status(commit, *status)
            _note_sent(report, status.context, status.noted)
        return ", ".join(f"set {status.context} to {status.state}" for status in statuses)
    return ""


def _note_sent(report: CommitReport, context: str, noted: str) -> None:
    report.sent[context] = noted
    report.save(update_fields=["sent"])


def send_comment(client: Client, report: CommitReport) -> str:
    """Post or edit the comment, which is about the pull request's latest commit, whichever cued it."""
    builds = {each.build.commit: each.build for each in reports().filter(pr=report.pr).order_by("pk")}
    issue = client.issue(report.pr)
    if issue is None or not issue.is_pull_request:
        return ""
    gate = gate_of(builds[_latest_commit(client, report.pr, list(builds))])
    ours, _ = PullComment.objects.get_or_create(pr=report.pr, defaults={"marker": secrets.token_hex(16)})
    body = texts.comment_body(ours.marker, gate)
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


def _latest_commit(client: Client, number: int, commits: list[str]) -> str:
    """Pick a pull request's latest commit.

    Gitea knows the head, even after a force push back to an older commit. Failing that, the history tells.
    """
    if len(commits) > 1:
        with if_allowed():
            pull = client.pull(number)
            if pull and pull.head in commits:
                return pull.head
    return newest_of(commits, current_history())


def _find_comment(client: Client, ours: PullComment) -> RemoteComment | None:
    """Find our comment on a pull request, by its marker and its author.

    Anyone can copy the marker, and our account may edit anyone's comment.
    """
    for comment in client.comments_with_authors(ours.pr):
        if comment.body.startswith(texts.marker_line(ours.marker)) and ours.author in (None, comment.author):
            return comment
    return None


SENDERS: dict[str, Callable[[Client, CommitReport], str]] = {
    kinds.HISTORY.name: fill_gaps,
    kinds.STATUS.name: send_statuses,
    kinds.COMMENT.name: send_comment,
}
