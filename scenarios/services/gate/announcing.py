"""Noting that the answer for a tagged commit may have changed. What it is, is worked out when it is sent."""

from django.db.models import Min, Q
from django.utils import timezone

from scenarios.models.history import BuildAlias
from scenarios.models.pulls import Delivery, SuiteReport
from scenarios.models.runs import Build
from scenarios.services import deliveries

# The fields of a record that the policy reads.
DECIDING_FIELDS = {"status", "severity", "tests", "scenarios"}


def announce(build: Build | None = None) -> None:
    """Queue this build if it is tagged, and the tagged ones that have had a suite lately, which people wait for."""
    tagged = BuildAlias.objects.filter(is_tag=True).values("build")
    concerned = Q(suite__created__gt=timezone.now() - deliveries.KEPT_FOR)
    if build:
        concerned |= Q(suite__build=build)
    reports = SuiteReport.objects.filter(concerned, suite__build__in=tagged, suite__is_dirty=False)
    # The outbox knows only suites, so a build's first one stands for it.
    firsts = reports.values("suite__build").annotate(first=Min("pk")).values_list("first", flat=True)
    deliveries.queue(firsts, Delivery.Channel.GATE)
