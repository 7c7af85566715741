"""What the statuses and comments that wait would say, for a dry run. Gitea is not asked."""

from scenarios.gitea import deliveries
from scenarios.gitea.models.pull_requests import Delivery, SuiteReport
from scenarios.gitea.pull_requests.reports import reports
from scenarios.gitea.pull_requests.sending import unsent_status


def waiting_steps() -> list[tuple[str, str]]:
    """Lines of (build, step), the newest suite first. Several suites may cue one status or comment."""
    lines: dict[object, tuple[str, str]] = {}
    # Reading history changes nothing in Gitea.
    for delivery in deliveries.waiting(at_once=True).exclude(channel=Delivery.Channel.HISTORY):
        report = reports().get(pk=delivery.report_id)
        name = f"build {report.suite.build}"
        if delivery.channel == Delivery.Channel.COMMENT:
            lines.setdefault(report.pr, (name, f"comment on pull request #{report.pr}"))
            continue
        step = _step(delivery, report)
        if step:
            lines[name, step] = name, step
    return list(lines.values())


def _step(delivery: Delivery, report: SuiteReport) -> str:
    if delivery.channel != Delivery.Channel.STATUS:
        return delivery.get_channel_display()
    status = unsent_status(report)
    if status is None:
        return ""
    return f"set {status.context} to {status.state}: {status.description}"
