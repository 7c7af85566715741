"""The answers of `xceweb bisect`."""

from django.db import models
from django.utils import timezone

from scenarios.bugs.models import Bug


class Bisection(models.Model):
    """A bisection's answer: `commit` is the first between `good` and `bad` on which a scenario fails, which need not be
    a stored one.

    It is no build and has no runs, so it says nothing of any branch.
    """

    bug = models.ForeignKey(Bug, models.CASCADE, related_name="bisections", db_index=False)
    scenario = models.CharField(max_length=200)
    commit = models.CharField(max_length=64)
    subject = models.CharField(max_length=200, blank=True)
    good = models.CharField(max_length=64)
    bad = models.CharField(max_length=64)
    author = models.CharField(max_length=150)
    created = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["-pk"]
        constraints = [models.UniqueConstraint(name="one_bisection_a_commit", fields=["bug", "scenario", "commit"])]
