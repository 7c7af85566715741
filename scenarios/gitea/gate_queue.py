"""Noting that the answer for a tagged commit may have changed. What it is, is worked out when it is sent."""

from collections.abc import Mapping

from django.db.models import Min, Q
from django.utils import timezone

from scenarios.bugs.models import Bug
from scenarios.core import outbox
from scenarios.gitea import kinds
from scenarios.gitea.models.pull_requests import SuiteReport
from scenarios.runs.models.history import BuildAlias
from scenarios.runs.models.runs import Build

# The fields of a record that the policy reads.
_DECIDING_FIELDS = {"status", "severity", "tests", "scenarios"}


def announce(build: Build | None = None) -> None:
    """Queue this build if it is tagged, and the tagged ones that have had a suite lately, which people wait for."""
    tagged = BuildAlias.objects.filter(is_tag=True).values("build")
    concerned = Q(suite__created__gt=timezone.now() - kinds.KEPT_FOR)
    if build:
        concerned |= Q(suite__build=build)
    reports = SuiteReport.objects.filter(concerned, suite__build__in=tagged, suite__is_trial=False)
    # The item's key is a suite's, so a build's first one stands for it.
    firsts = reports.values("suite__build").annotate(first=Min("pk")).values_list("first", flat=True)
    outbox.queue(kinds.GATE, firsts)


def follow_records(changed: Mapping[Bug, set[str]]) -> None:
    if any(fields & _DECIDING_FIELDS for fields in changed.values()):
        announce()
