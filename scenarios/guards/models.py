"""Unit tests and their results, and the proofs of guards."""

from typing import Self

from django.db import models
from django.utils import timezone

from scenarios.bugs.models import TERM_LENGTH, Bug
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

    `sent` moves when the same results are sent again. One that was `withdrawn_by` someone counts no more. It
    `has_source` if it came from a checkout, which told the digests of the guarding tests.
    """

    build = models.ForeignKey(Build, models.PROTECT, related_name="unit_runs")
    suite = models.ForeignKey(Suite, models.PROTECT, null=True, related_name="unit_runs")
    states = models.ForeignKey(Packed, models.PROTECT, related_name="+", db_index=False)
    texts = models.ForeignKey(Packed, models.PROTECT, related_name="+", db_index=False)
    source = models.CharField(max_length=200)
    author = models.CharField(max_length=150)
    via = models.CharField(max_length=20)
    has_source = models.BooleanField(default=False)
    sent = models.DateTimeField(default=timezone.now)
    withdrawn_by = models.CharField(max_length=150, blank=True)
    withdrawn_for = models.TextField(blank=True)

    objects = UnitRunQuerySet.as_manager()


class GuardSource(models.Model):
    """The digest of a guarding test's source on the main line. `name` is a term of some bug's `tests`.

    `edited_in` is the key of the build that brought this digest. Nothing is known of the test on earlier builds.
    """

    name = models.CharField(max_length=TERM_LENGTH, unique=True)
    digest = models.CharField(max_length=64)
    edited_in = models.BigIntegerField(null=True)


class KeptProof(models.Model):
    """The latest answer of `xceweb prove` for a bug and variant. It has no `commit` if no fix was found.

    Its guards were taken as the commit `guards_from` has them.
    """

    bug = models.ForeignKey(Bug, models.CASCADE, related_name="proofs", db_index=False)
    variant = models.CharField(max_length=200, blank=True)
    verdict = models.CharField(max_length=10)
    reason = models.TextField(blank=True)
    commit = models.CharField(max_length=64, blank=True)
    parent = models.CharField(max_length=64, blank=True)
    guards_from = models.CharField(max_length=64, blank=True, default="")
    subject = models.CharField(max_length=200, blank=True)
    found_by = models.CharField(max_length=20, blank=True)
    author = models.CharField(max_length=150)
    created = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(name="one_proof_a_variant", fields=["bug", "variant"])]


class KeptGuardProof(models.Model):
    """How one guard fared in a proof. A scenario's `fingerprint`, or a test's `digest`, says if it is unchanged."""

    proof = models.ForeignKey(KeptProof, models.CASCADE, related_name="guards")
    kind = models.CharField(max_length=10)
    name = models.TextField()
    verdict = models.CharField(max_length=10)
    reason = models.TextField(blank=True)
    before = models.TextField(blank=True)
    after = models.TextField(blank=True)
    fingerprint = models.CharField(max_length=64, blank=True)
    digest = models.CharField(max_length=64, blank=True)


class PullRequestProofs(models.Model):
    """What `xceweb ci` found for a pull request: [bug, verdict, reason] for each fix, and the changed files."""

    commit = models.CharField(max_length=64)
    variant = models.CharField(max_length=200, blank=True)
    proofs = models.JSONField(default=list)
    files = models.JSONField(default=list)

    class Meta:
        constraints = [models.UniqueConstraint(name="one_report_a_variant", fields=["commit", "variant"])]


class GuardedBug(models.Model):
    """A bug with a guard that has run, and is not known to miss it. Only guards/evidence.py writes these rows."""

    bug = models.OneToOneField(Bug, models.CASCADE, primary_key=True, related_name="guarded")
