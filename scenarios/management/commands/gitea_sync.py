import time
from typing import Any

from django.core.management import CommandParser

from scenarios.bugs.editing import get_bug
from scenarios.bugs.models import Bug
from scenarios.errors import RefusedError
from scenarios.gitea import plan as gitea_plan
from scenarios.gitea.config import Config, require_config
from scenarios.gitea.connection import rename_notice
from scenarios.gitea.issues import links_back, posting
from scenarios.gitea.issues.opening import request_issue
from scenarios.gitea.lease import LEASE_SECONDS, Lease
from scenarios.gitea.models.issues import IssueLink, IssueRequest, Tracker
from scenarios.gitea.pull_requests.previews import waiting_steps
from scenarios.gitea.sync import run_pass
from scenarios.gitea.texts import suggested_title
from scenarios.management import base


class Command(base.Command):
    help = "Run one pass of the Gitea sync. This also lets `serve` sync by itself from then on."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--dry-run", action="store_true", help="read Gitea and show what a pass would do")
        parser.add_argument(
            "--create", nargs="+", action="extend", default=[], metavar="BUG", help="also open issues for these bugs"
        )
        parser.add_argument(
            "--link-back", action="store_true", help="also post a link back on each linked issue that has none"
        )

    def run(self, **options: Any) -> None:
        config, dry_run = require_config(), options["dry_run"]
        wanted = self._unlinked(list(dict.fromkeys(map(get_bug, options["create"]))))
        with Lease() as lease:
            self._wait_for(lease)
            before = Tracker.current()
            # Asking for one thing is no reason to send all that an admin has held back.
            keep_paused = before.is_paused and bool(options["create"] or options["link_back"])
            if not dry_run:
                self._request(config, lease, wanted, link_back=options["link_back"])
            report = run_pass(config, lease, by_hand=self.actor(), only_read=dry_run, keep_paused=keep_paused)
        if not dry_run:
            self._say_how_the_sync_stands(before)
        lines = report.done
        if dry_run and not report.error:
            lines = self._planned(wanted, link_back=options["link_back"])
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
        progress = "to do" if dry_run else "done"
        self.say(f"{len(lines)} {progress}, {len(report.failed)} failed, {len(conflicts)} in conflict.")
        if report.failed or (conflicts and not dry_run):
            self.fail("not everything is in step")

    def _request(self, config: Config, lease: Lease, wanted: list[Bug], *, link_back: bool) -> None:
        for bug in wanted:
            request_issue(bug, self.actor())
        if link_back:
            # Only an issue that has been read is known to lack one.
            run_pass(config, lease, only_read=True)
            links_back.queue_lacking()

    def _say_how_the_sync_stands(self, before: Tracker) -> None:
        now = Tracker.current()
        if now.is_paused:
            self.warn("The sync stays paused, and only opens issues. `gitea_sync` by itself ends the pause.")
        elif before.is_paused:
            self.warn("The sync was paused. This pass has ended the pause, so `serve` syncs by itself again.")
        elif now.accepted_at and not before.accepted_at:
            self.warn("This pass has accepted the dry run, so `serve` syncs by itself from now on.")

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

    def _planned(self, wanted: list[Bug], *, link_back: bool) -> list[tuple[str, str]]:
        titles = {bug.public_id: suggested_title(bug.public_id, bug.title) for bug in wanted}
        titles |= IssueRequest.objects.values_list("bug__public_id", "title")
        steps = [(bug_id, f"open an issue: {title}") for bug_id, title in titles.items()]
        for plan in gitea_plan.dry_run():
            steps += [(plan.link.bug.public_id, step) for step in plan.steps]
        posts = [each.post for each in posting.waiting(at_once=True)]
        if link_back:
            posts += links_back.lacking()
        steps += [(post.subject, post.step) for post in posts]
        steps += waiting_steps()
        return [(subject, f"would {step}") for subject, step in steps]
