import time
from typing import Any

from django.core.management import CommandParser

from scenarios.errors import RefusedError
from scenarios.gitea.config import require_config
from scenarios.gitea.connection import rename_notice
from scenarios.gitea.texts import suggested_title
from scenarios.management import base
from scenarios.models import Bug
from scenarios.models.gitea import IssueLink, OutboxEntry, Tracker
from scenarios.services import gitea_plan
from scenarios.services.bugs import get_bug
from scenarios.services.gitea_issues import request_issue
from scenarios.services.gitea_lease import LEASE_SECONDS, Lease
from scenarios.services.gitea_sync import run_pass


class Command(base.Command):
    help = "Run one pass of the Gitea sync. This also lets `serve` sync by itself from then on."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--dry-run", action="store_true", help="read Gitea and show what a pass would do")
        parser.add_argument(
            "--create", nargs="+", action="extend", default=[], metavar="BUG", help="also open issues for these bugs"
        )

    def run(self, **options: Any) -> None:
        config, dry_run = require_config(), options["dry_run"]
        wanted = self._unlinked(list(dict.fromkeys(map(get_bug, options["create"]))))
        with Lease() as lease:
            self._wait_for(lease)
            for bug in [] if dry_run else wanted:
                request_issue(bug, self.actor())
            report = run_pass(config, lease, by_hand=self.actor(), only_read=dry_run)
        lines = self._planned(wanted) if dry_run and not report.error else report.done
        for bug_id, step in lines:
            self.say(f"{bug_id}: {step}")
        for bug_id, message in report.failed:
            self.warn(f"{bug_id}: {message}")
        if report.error:
            self.fail(report.error)
        if notice := rename_notice(config.repository, Tracker.current().repository_name):
            self.warn(notice)
        for link in gitea_plan.broken_links():
            self.warn(f"{link.bug.public_id}: {link.issue.problem}; unlink it on the bug's page")
        conflicts = gitea_plan.conflicts()
        for link in conflicts:
            sides = f"the bug is {link.bug.status} but #{link.issue_id} is {link.issue.state}"
            self.say(f"{link.bug.public_id}: conflict: {sides}; settle it on the Gitea page")
        self.say(
            f"{len(lines)} {'to do' if dry_run else 'done'}, {len(report.failed)} failed, {len(conflicts)} in conflict."
        )
        if report.failed or (conflicts and not dry_run):
            self.fail("not everything is in step")

    def _unlinked(self, bugs: list[Bug]) -> list[Bug]:
        linked = dict(IssueLink.objects.filter(bug__in=bugs).values_list("bug", "issue"))
        for bug in bugs:
            if bug.pk in linked:
                self.warn(f"{bug.public_id}: already linked to #{linked[bug.pk]}")
        return [bug for bug in bugs if bug.pk not in linked]

    def _wait_for(self, lease: Lease) -> None:
        if lease.take():
            return
        self.warn("Waiting for another process to finish its pass.")
        deadline = time.monotonic() + 4 * LEASE_SECONDS
        while not lease.take():
            if time.monotonic() > deadline:
                raise RefusedError("another process is still syncing; try again later")
            time.sleep(0.2)

    def _planned(self, wanted: list[Bug]) -> list[tuple[str, str]]:
        titles = {bug.public_id: suggested_title(bug.public_id, bug.title) for bug in wanted}
        titles |= OutboxEntry.objects.filter(kind=OutboxEntry.Kind.CREATE).values_list("bug__public_id", "title")
        return [(bug_id, f"would open an issue: {title}") for bug_id, title in titles.items()] + [
            (plan.link.bug.public_id, f"would {step}") for plan in gitea_plan.dry_run() for step in plan.steps
        ]
