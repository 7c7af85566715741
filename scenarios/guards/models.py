"""Unit tests and their results."""

from typing import Self

from django.db import models
from django.utils import timezone

from scenarios.bugs.models import TERM_LENGTH
from scenarios.runs.models.runs import Build, Suite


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


class UnitRunQuerySet(models.QuerySet["UnitRun"]):
    def official(self) -> Self:
        """Keep the imports that say how their build stands: no trial, and none that is withdrawn."""
        return self.filter(withdrawn_by="").exclude(suite__is_trial=True)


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

    objects = UnitRunQuerySet.as_manager()
