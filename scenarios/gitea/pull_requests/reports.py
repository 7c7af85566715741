"""Noting whose answer may have changed. What the answer is, is worked out when it is sent."""

from collections.abc import Collection, Iterable, Mapping, Sequence

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from scenarios.bugs.models import Bug
from scenarios.core import outbox
from scenarios.gate.ancestry import EarlierBuilds
from scenarios.gate.bases import official_suites
from scenarios.gitea import kinds
from scenarios.gitea.models.pull_requests import CommitReport
from scenarios.runs.history.graph import current_history
from scenarios.runs.models.history import BuildAlias
from scenarios.runs.models.runs import Build

# The fields of a record that the policy reads.
_DECIDING_FIELDS = {"status", "severity", "tests", "scenarios"}
# How many of the latest commits follow a base that reports late, and how many follow the bugs.
_FOLLOW_THEIR_BASES, _FOLLOW_THE_BUGS = 500, 100


def reports() -> QuerySet[CommitReport]:
    return CommitReport.objects.select_related("build")


def note_results(build: Build) -> None:
    """Queue a commit whose results have changed, and the later ones that may be compared with it."""
    if not build.commit:
        return
    report, is_new = CommitReport.objects.get_or_create(build=build)
    report.pr = official_suites(build).exclude(pr=0).values_list("pr", flat=True).last() or report.pr
    report.updated = timezone.now()
    report.save(update_fields=["pr", "updated"])
    if is_new or report.pr:
        outbox.queue(kinds.HISTORY, [report.pk])
    _queue([report, *_later_than([build.commit])])


def note_places(builds: Collection[int] | None) -> None:
    """Queue the commits whose bases may have moved with these builds, or with None with any."""
    if builds is None:
        announce()
    elif builds:
        _queue(_later_than(list(Build.objects.filter(pk__in=builds).values_list("commit", flat=True))))


def _later_than(commits: Collection[str]) -> list[CommitReport]:
    awaited = reports().filter(_is_recent() | Q(pr__gt=0)).order_by("-updated")[:_FOLLOW_THEIR_BASES]
    history = current_history()
    return [report for report in awaited if EarlierBuilds(report.build, history).has_any(commits)]


def announce(build: Build | None = None) -> None:
    """Queue one build, or the tagged and the latest ones of the last week, so that old releases never turn red."""
    if build:
        _queue(CommitReport.objects.filter(build=build))
        return
    recent = CommitReport.objects.filter(_is_recent()).order_by("-updated")
    tagged = recent.filter(build__in=BuildAlias.objects.filter(is_tag=True).values("build"))
    _queue([*recent[:_FOLLOW_THE_BUGS], *tagged])


def follow_records(changed: Mapping[Bug, set[str]]) -> None:
    if any(fields & _DECIDING_FIELDS for fields in changed.values()):
        announce()


def follow_bugs(bugs: Sequence[Bug]) -> None:
    if bugs:
        announce()


def follow_archiving(scenario: object) -> None:
    announce()


@transaction.atomic
def join_pull_request(report: CommitReport, number: int, base: str) -> None:
    """Note that a commit which was sent for a push is a pull request's head."""
    report.pr = number
    report.save(update_fields=["pr"])
    official_suites(report.build).filter(base="").update(base=base)
    outbox.queue(kinds.HISTORY, [report.pk])
    _queue([report])


def idle_pull_reports() -> QuerySet[CommitReport]:
    """Return the pull requests' commits that follow the bugs no more, since they have had no results for a week."""
    return CommitReport.objects.filter(pr__gt=0).exclude(_is_recent())


@transaction.atomic
def wake_up(heads: Collection[str]) -> None:
    """Queue these commits of open pull requests if they are idle, and let them follow the bugs for another week."""
    idle = list(idle_pull_reports().filter(build__commit__in=heads))
    CommitReport.objects.filter(pk__in=[report.pk for report in idle]).update(updated=timezone.now())
    _queue(idle)


def _is_recent() -> Q:
    return Q(updated__gt=timezone.now() - kinds.KEPT_FOR)


def _queue(changed: Iterable[CommitReport]) -> None:
    pulls = {report.pk: report.pr for report in changed}
    outbox.queue(kinds.STATUS, pulls)
    outbox.queue(kinds.COMMENT, [key for key, pr in pulls.items() if pr])
