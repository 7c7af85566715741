"""Unit tests and their results, and what each bug's scenarios last said."""

from django.db import models
from django.utils import timezone

from scenarios.models.bugs import TERM_LENGTH, Bug
from scenarios.models.runs import Build, Run, Suite
from scenarios.models.scenarios import Scenario


class UnitTest(models.Model):
    """A test that some result has named. `group` is its program, module, class or package.

    Packed results refer to it by its key, so it is never deleted.
    """

    digest = models.CharField(max_length=32, unique=True)
    group = models.TextField(blank=True)
    name = models.TextField()

    def __str__(self) -> str:
        if self.group:
            return f"{self.group}::{self.name}"
        return self.name


class UnitTestName(models.Model):
    """One of the ways in which a record may name a test, as readers/unit_names.py spells it."""

    test = models.ForeignKey(UnitTest, models.CASCADE, related_name="names")
    name = models.CharField(max_length=TERM_LENGTH)

    class Meta:
        constraints = [models.UniqueConstraint(name="one_name_a_test", fields=["name", "test"])]


class Packed(models.Model):
    """The states of many tests, or the texts of their failures: compressed, and stored once for all runs alike."""

    digest = models.CharField(max_length=64, unique=True)
    data = models.BinaryField()


class UnitRun(models.Model):
    """One import of test results. One that gave only its build's name has no `suite`.

    `sent` moves when the same results are sent again. One that was `withdrawn_by` someone counts no more.
    """

    build = models.ForeignKey(Build, models.PROTECT, related_name="unit_runs")
    suite = models.ForeignKey(Suite, models.PROTECT, null=True, related_name="unit_runs")
    states = models.ForeignKey(Packed, models.PROTECT, related_name="+", db_index=False)
    texts = models.ForeignKey(Packed, models.PROTECT, related_name="+", db_index=False)
    source = models.CharField(max_length=200)
    author = models.CharField(max_length=150)
    via = models.CharField(max_length=20)
    sent = models.DateTimeField(default=timezone.now)
    withdrawn_by = models.CharField(max_length=150, blank=True)
    withdrawn_for = models.TextField(blank=True)


class LatestResult(models.Model):
    """What a scenario last said of a bug, on the main line or a build that names no commit.

    It is derived, and kept so that a bug's evidence needs no history. If it passes, `proof` is a run in which it
    failed, as it is today, on an earlier build.
    """

    bug = models.ForeignKey(Bug, models.CASCADE, related_name="latest_results", db_index=False)
    scenario = models.ForeignKey(Scenario, models.CASCADE, related_name="+", db_index=False)
    variant = models.CharField(max_length=200, blank=True)
    state = models.CharField(max_length=10)
    proof = models.ForeignKey(Run, models.SET_NULL, null=True, related_name="+")

    class Meta:
        constraints = [models.UniqueConstraint(name="one_result_a_variant", fields=["bug", "scenario", "variant"])]
