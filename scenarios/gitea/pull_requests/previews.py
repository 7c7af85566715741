"""What the statuses and comments that wait would say, for a dry run. Gitea is not asked."""

from scenarios.core import outbox
from scenarios.gitea import kinds
from scenarios.gitea.models.pull_requests import SuiteReport
from scenarios.gitea.pull_requests.reports import reports
from scenarios.gitea.pull_requests.sending import unsent_status


def waiting_steps() -> list[tuple[str, str]]:
    """Lines of (build, step), the newest suite first. Several suites may cue one status or comment."""
    lines: dict[object, tuple[str, str]] = {}
    # Reading history changes nothing in Gitea.
    for item in outbox.waiting(kinds.STATUS, kinds.COMMENT, kinds.GATE).order_by("-key", "pk"):
        report = reports().get(pk=item.key)
        name = f"build {report.suite.build}"
        if item.kind == kinds.COMMENT.name:
            lines.setdefault(report.pr, (name, f"comment on pull request #{report.pr}"))
            continue
        step = _step(item.kind, report)
        if step:
            lines[name, step] = name, step
    return list(lines.values())


def _step(kind: str, report: SuiteReport) -> str:
    if kind != kinds.STATUS.name:
        return kinds.LABELS[kind]
    status = unsent_status(report)
    if status is None:
        return ""
    return f"set {status.context} to {status.state}: {status.description}"
