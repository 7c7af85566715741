"""Builds, the runs that judged their output, and the sign-offs that people gave."""

import zlib
from functools import cached_property
from typing import Any, Self

from django.db import models
from django.db.models import Q
from django.urls import reverse
from django.utils import timezone

from scenarios.bugs.models import Bug
from scenarios.errors import RefusedError
from scenarios.library.models.scenarios import Scenario, ScenarioVersion
from scenarios.runs.models.shared_details import DetailsField, Judgement
from scenarios.verification.results import Result, Verdict

_VERDICTS = [verdict.value for verdict in Verdict]
SHOWS_A_FAILURE = Q(verdict=Verdict.FAILED) | Q(known_open=True)


class StoredDeclaration(models.Model):
    """A `git.declaration.Declaration` as JSON, stored once for all the commits that have it."""

    digest = models.CharField(max_length=64, unique=True)
    text = models.TextField()


class Build(models.Model):
    """A commit, or only a name, that has results.

    Git says which of two commits is later. Where either names no `commit`, it is the higher `position`.
    """

    name = models.CharField(max_length=200, unique=True)
    position = models.PositiveIntegerField(db_index=True)
    first_seen = models.DateTimeField(default=timezone.now)
    commit = models.CharField(max_length=64, blank=True, default="")
    declaration = models.ForeignKey(StoredDeclaration, models.PROTECT, null=True, related_name="+", db_index=False)

    class Meta:
        constraints = [models.UniqueConstraint(name="one_build_a_commit", fields=["commit"], condition=~Q(commit=""))]
        indexes = [models.Index(name="build_commit", fields=["commit"])]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("build", args=[self.pk])


class Suite(models.Model):
    """The runs of one build that were sent from one branch or pull request, for one variant.

    `pr` is 0 outside a pull request, and `base` the branch that one is for. `scenarios` are the slugs of all that its
    senders set out to run. `history/trials.py` decides whether it `is_trial`. `tip` is where its senders last saw the
    branch stand, and `tip_seen` when, in seconds since 1970.
    """

    build = models.ForeignKey(Build, models.PROTECT, related_name="suites", db_index=False)
    branch = models.CharField(max_length=200, blank=True)
    pr = models.PositiveIntegerField(default=0)
    base = models.CharField(max_length=200, blank=True)
    variant = models.CharField(max_length=200, blank=True)
    is_trial = models.BooleanField(default=False)
    merge_base = models.CharField(max_length=64, blank=True, default="")
    tip = models.CharField(max_length=64, blank=True, default="")
    tip_seen = models.FloatField(default=0)
    from_ci = models.BooleanField(default=False)
    scenarios = models.JSONField(default=list)
    build_failure = models.TextField(blank=True, default="")
    created = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(name="one_suite_a_way", fields=["build", "branch", "pr", "variant", "is_trial"])
        ]
        indexes = [
            models.Index(name="suite_branch", fields=["branch"]),
            models.Index(name="suite_pr", fields=["pr"]),
            models.Index(name="suite_from_ci", fields=["from_ci"], condition=Q(from_ci=True)),
        ]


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


class RunQuerySet(models.QuerySet["Run"]):
    def official(self) -> Self:
        """Keep the runs that say how their build stands: no trial, no "before", and none that is withdrawn."""
        return self.filter(withdrawn=False, expect_fail=False).exclude(suite__is_trial=True)


class Run(models.Model):
    """One capture, judged against one version of a scenario.

    `counts` marks the one run that stands for its scenario and build. `judged` moves when it is sent again. One that
    gave only its build's name has no `suite`. One that is `flaky` or `withdrawn` says nothing of any bug. One that did
    not plainly pass has a `brief`, as JSON.
    """

    scenario = models.ForeignKey(Scenario, models.PROTECT, related_name="runs")
    version = models.ForeignKey(ScenarioVersion, models.PROTECT, related_name="runs", db_index=False)
    build = models.ForeignKey(Build, models.PROTECT, related_name="runs", db_index=False)
    capture = models.ForeignKey(CaptureText, models.PROTECT, related_name="+", db_index=False)
    expect_fail = models.BooleanField(default=False)
    verdict = models.CharField(max_length=20)
    known_open = models.BooleanField(default=False)
    counts = models.BooleanField(default=False)
    author = models.CharField(max_length=150)
    via = models.CharField(max_length=20)
    created = models.DateTimeField(default=timezone.now)
    judged = models.DateTimeField(default=timezone.now)
    details = DetailsField()
    judgement = models.ForeignKey(Judgement, models.PROTECT, null=True, related_name="+", db_index=False)
    suite = models.ForeignKey(Suite, models.PROTECT, null=True, related_name="runs", db_index=False)
    flaky = models.BooleanField(default=False)
    withdrawn = models.BooleanField(default=False)
    brief = models.TextField(blank=True, default="")

    objects = RunQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                name="one_run_a_capture",
                fields=["version", "build", "capture", "expect_fail"],
                condition=Q(suite=None, withdrawn=False),
            ),
            models.UniqueConstraint(
                name="one_run_a_suite",
                fields=["suite", "version", "capture", "expect_fail"],
                condition=Q(withdrawn=False),
            ),
            models.CheckConstraint(name="run_verdict_known", condition=Q(verdict__in=_VERDICTS)),
        ]
        indexes = [
            # PostgreSQL stores a repeated key once, so this costs a run a sixth of what an index of two columns does.
            models.Index(name="run_of_build", fields=["build"]),
            models.Index(name="run_first_build", fields=["scenario", "build"]),
            # Without this, the gate reads every run of a scenario to learn that it has never passed.
            models.Index(name="run_pass", fields=["scenario"], condition=Q(verdict="passed")),
            # These two find a scenario's "before" among thousands of passes, and cost a pass nothing.
            models.Index(name="run_before", fields=["scenario", "judged"], condition=Q(expect_fail=True)),
            models.Index(name="run_failure", fields=["scenario", "created"], condition=SHOWS_A_FAILURE),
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
    """A person's verdict on one bug and one build.

    Rows are only added, and only `stale` and `pending` ever change. One with neither a run nor a `proof` is visual.
    `proof` says, a line for each, how the bug's guards fared on its build and before. `old_build` marks a failure that
    is known to come from before the fix, and so regresses nothing. One from another branch is `pending` until it takes
    effect on the main line.
    """

    bug = models.ForeignKey(Bug, models.PROTECT, related_name="signoffs")
    scenario = models.ForeignKey(Scenario, models.PROTECT, null=True, blank=True, related_name="signoffs")
    run = models.ForeignKey(Run, models.PROTECT, null=True, blank=True, related_name="signoffs")
    build = models.ForeignKey(Build, models.PROTECT, related_name="signoffs")
    verdict = models.CharField(max_length=20, choices=Decision)
    note = models.TextField(blank=True)
    reason = models.TextField(blank=True)
    proof = models.TextField(blank=True, default="")
    fingerprint = models.CharField(max_length=64, blank=True)
    stale = models.BooleanField(default=False)
    old_build = models.BooleanField(default=False)
    pending = models.BooleanField(default=False)
    author = models.CharField(max_length=150)
    created = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.CheckConstraint(name="signoff_verdict_known", condition=Q(verdict__in=Decision.values))]

    def save(self, *args: Any, **kwargs: Any) -> None:
        if not self._state.adding:
            raise RefusedError("a sign-off cannot be changed; add another")
        super().save(*args, **kwargs)

    @property
    def suite(self) -> Suite | None:
        return self.run.suite if self.run else None

    def delete(self, *args: Any, **kwargs: Any) -> Any:
        raise RefusedError("a sign-off cannot be deleted; add another")
