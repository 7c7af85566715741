"""Builds, the runs that judged their output, and the sign-offs that people gave."""

import zlib
from functools import cached_property
from typing import Any

from django.db import models
from django.db.models import Q
from django.urls import reverse
from django.utils import timezone

from scenarios.errors import RefusedError
from scenarios.models.bugs import Bug
from scenarios.models.scenarios import Scenario, ScenarioVersion
from scenarios.verification.results import Result, Verdict

_VERDICTS = [verdict.value for verdict in Verdict]


class Build(models.Model):
    """A higher `position` is a later build."""

    name = models.CharField(max_length=200, unique=True)
    position = models.PositiveIntegerField(db_index=True)
    first_seen = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("build", args=[self.pk])


class CaptureText(models.Model):
    """The very text that was judged, compressed, and stored once however many runs judged it.

    `layout` has what the text cannot show: the project's rules, where each output ends, and how the program did.
    """

    digest = models.CharField(max_length=64, unique=True)
    data = models.BinaryField()
    layout = models.JSONField(default=dict)

    @property
    def text(self) -> str:
        return zlib.decompress(self.data).decode()


class Run(models.Model):
    """`counts` marks the one run that stands for its scenario and build. `judged` moves when it is sent again."""

    scenario = models.ForeignKey(Scenario, models.PROTECT, related_name="runs")
    version = models.ForeignKey(ScenarioVersion, models.PROTECT, related_name="runs", db_index=False)
    build = models.ForeignKey(Build, models.PROTECT, related_name="runs")
    capture = models.ForeignKey(CaptureText, models.PROTECT, related_name="+", db_index=False)
    expect_fail = models.BooleanField(default=False)
    verdict = models.CharField(max_length=20)
    known_open = models.BooleanField(default=False)
    counts = models.BooleanField(default=False)
    author = models.CharField(max_length=150)
    via = models.CharField(max_length=20)
    created = models.DateTimeField(default=timezone.now)
    judged = models.DateTimeField(default=timezone.now)
    details = models.JSONField()

    class Meta:
        constraints = [
            models.UniqueConstraint(name="one_run_a_capture", fields=["version", "build", "capture", "expect_fail"]),
            models.CheckConstraint(name="run_verdict_known", condition=Q(verdict__in=_VERDICTS)),
        ]

    def get_absolute_url(self) -> str:
        return reverse("run", args=[self.pk])

    @cached_property
    def result(self) -> Result:
        return Result.model_validate(self.details)


class Outcome(models.Model):
    """What a run made of one bug, and the fingerprint of what it judged the bug by."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="outcomes", db_index=False)
    bug = models.ForeignKey(Bug, models.CASCADE, related_name="outcomes")
    verdict = models.CharField(max_length=20)
    fingerprint = models.CharField(max_length=64)

    class Meta:
        constraints = [
            models.UniqueConstraint(name="one_outcome_a_bug", fields=["run", "bug"]),
            models.CheckConstraint(name="outcome_verdict_known", condition=Q(verdict__in=_VERDICTS)),
        ]


class KnownCrash(models.Model):
    """A signature that a bug showed before its fix, by which it is recognised in any other run."""

    bug = models.ForeignKey(Bug, models.CASCADE, related_name="crashes")
    signature = models.CharField(max_length=500)

    class Meta:
        constraints = [models.UniqueConstraint(name="one_crash_a_bug", fields=["signature", "bug"])]


class Decision(models.TextChoices):
    VERIFIED = "verified"
    FAILED = "failed"


class SignOff(models.Model):
    """Append-only. One with no run is visual. Only `stale` ever changes, as its scenario does.

    `old_build` marks a failure that is known to come from before the fix, and so regresses nothing.
    """

    bug = models.ForeignKey(Bug, models.PROTECT, related_name="signoffs")
    scenario = models.ForeignKey(Scenario, models.PROTECT, null=True, blank=True, related_name="signoffs")
    run = models.ForeignKey(Run, models.PROTECT, null=True, blank=True, related_name="signoffs")
    build = models.ForeignKey(Build, models.PROTECT, related_name="signoffs")
    verdict = models.CharField(max_length=20, choices=Decision)
    note = models.TextField(blank=True)
    reason = models.TextField(blank=True)
    fingerprint = models.CharField(max_length=64, blank=True)
    stale = models.BooleanField(default=False)
    old_build = models.BooleanField(default=False)
    author = models.CharField(max_length=150)
    created = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.CheckConstraint(name="signoff_verdict_known", condition=Q(verdict__in=Decision.values))]

    def save(self, *args: Any, **kwargs: Any) -> None:
        if not self._state.adding:
            raise RefusedError("a sign-off cannot be changed; add another")
        super().save(*args, **kwargs)

    def delete(self, *args: Any, **kwargs: Any) -> Any:
        raise RefusedError("a sign-off cannot be deleted; add another")


class Screenshot(models.Model):
    signoff = models.ForeignKey(SignOff, models.CASCADE, related_name="screenshots")
    name = models.CharField(max_length=200)
    content_type = models.CharField(max_length=20)
    data = models.BinaryField()

    def get_absolute_url(self) -> str:
        return reverse("screenshot", args=[self.pk])
