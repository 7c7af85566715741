"""Keeping each suite's report in step with the runs and commits that arrive, and queueing what is to be sent."""

from collections.abc import Iterable
from typing import Any

from django.db import transaction
from django.db.models import F, QuerySet

from scenarios.core import outbox
from scenarios.gitea import kinds
from scenarios.gitea.gate_queue import announce
from scenarios.gitea.models.pull_requests import SuiteReport
from scenarios.gitea.pull_requests.bases import find_base, fork_of, line_to_compare_with
from scenarios.runs.history.graph import History, current_history, lock_history
from scenarios.runs.models.history import Place
from scenarios.runs.models.runs import Suite

# How many of the latest suites look for a better base when something arrives late.
_RECENT = 500


def reports() -> QuerySet[SuiteReport]:
    return SuiteReport.objects.select_related("suite__build").defer("suite__scenarios", "sent_status")


def note_runs(build: Any) -> None:
    for suite in build.suites.all():
        _note(suite)


def _note(suite: Suite | None) -> None:
    """Call this in the transaction that stored or withdrew runs of a suite, or told its scenarios."""
    if suite is None or not suite.build.commit:
        return
    history = current_history()
    report, is_new = SuiteReport.objects.get_or_create(suite=suite, defaults={"pr": suite.pr, "pr_base": suite.base})
    _find_again(report, history)
    if suite.is_trial:
        return
    if is_new:
        outbox.queue(kinds.HISTORY, [report.pk])

    # A run can make the commit's other suites flaky, and so it concerns whatever is compared with those too.
    siblings = Suite.objects.filter(build=suite.build_id, variant=suite.variant)
    concerned = {each.pk: each for each in reports().filter(suite__in=siblings)}
    for dependant in reports().filter(base__in=siblings).order_by("-pk")[:_RECENT]:
        _find_again(dependant, history)
        concerned[dependant.pk] = dependant
    _announce([*concerned.values(), *_with_better_bases(history, suite)])
    announce(suite.build)


@transaction.atomic
def note_commits() -> None:
    """Call this when gaps in the history have been filled."""
    lock_history()
    _announce(_with_better_bases(current_history(), None))
    announce()


@transaction.atomic
def join_pull_request(report: SuiteReport, number: int, base: str) -> None:
    """A suite that was sent for a push turns out to be that of a pull request's head."""
    lock_history()
    report.pr, report.pr_base = number, base
    report.save(update_fields=["pr", "pr_base"])
    _find_again(report, current_history())
    outbox.queue(kinds.HISTORY, [report.pk])
    _announce([report])


def _with_better_bases(history: History, arrived: Suite | None) -> list[SuiteReport]:
    """Search again for the recent reports whose merge base has moved, or for which the new suite may be the base."""
    ranks = {}
    if arrived:
        ranks = dict(Place.objects.filter(build=arrived.build_id).values_list("line", "rank"))

    def may_have_one(report: SuiteReport) -> bool:
        line = line_to_compare_with(report)
        if arrived and line not in ranks:
            return False
        fork = fork_of(report, history)
        if fork != report.fork:
            return True
        if not (arrived and fork and arrived.variant == report.suite.variant):
            return False
        return ranks[line] <= history.line(line).placements[fork].rank

    if arrived and not ranks:
        # It lies on no tracked line, so only a pull request that is stacked on its branch can be compared with it.
        stacked = reports().filter(pr_base=arrived.branch).exclude(pr_base="").order_by("-pk")[:_RECENT]
        return [report for report in stacked if _find_again(report, history)]
    # A tracked branch's build that is compared with its very parent can do no better.
    unsettled = reports().exclude(is_own=True, base__build__commit=F("fork")).order_by("-pk")[:_RECENT]
    return [report for report in unsettled if may_have_one(report) and _find_again(report, history)]


def _find_again(report: SuiteReport, history: History) -> bool:
    """Returns whether anything has changed."""
    fields = ["branch", "is_own", "fork", "base_id"]
    before = [getattr(report, name) for name in fields]
    find_base(report, history)
    has_changed = before != [getattr(report, name) for name in fields]
    if has_changed:
        report.save(update_fields=fields)
    return has_changed


def _announce(changed: Iterable[SuiteReport]) -> None:
    # What ran with changed files says nothing of its commit.
    clean = [report for report in changed if not report.suite.is_trial]
    outbox.queue(kinds.STATUS, [report.pk for report in clean])
    outbox.queue(kinds.COMMENT, [report.pk for report in clean if report.pr])
