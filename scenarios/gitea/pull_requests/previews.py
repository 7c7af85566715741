"""What the statuses and comments that wait would say, for a dry run. Gitea is not asked."""

from scenarios.core import outbox
from scenarios.gitea import kinds
from scenarios.gitea.pull_requests.reports import reports
from scenarios.gitea.pull_requests.sending import unsent_statuses


def waiting_steps() -> list[tuple[str, str]]:
    """Return lines of (build, step), the newest build first. Several commits may cue one comment."""
    lines, commented = [], set()
    # Reading history changes nothing in Gitea.
    for item in outbox.waiting(kinds.STATUS, kinds.COMMENT).order_by("-key", "pk"):
        report = reports().get(pk=item.key)
        name = f"build {report.build}"
        if item.kind == kinds.STATUS.name:
            lines += [
                (name, f"set {each.context} to {each.state}: {each.description}") for each in unsent_statuses(report)
            ]
        elif report.pr not in commented:
            commented.add(report.pr)
            lines.append((name, f"comment on pull request #{report.pr}"))
    return lines
