"""What people have told the gate. Its answer is never stored."""

from collections.abc import Collection

from django.db import models
from django.db.models import Q
from django.utils import timezone

from scenarios.runs.models.runs import Build


class Waiver(models.Model):
    """Lets one `blocker`, by its id, through on one build. `subject` says what that was, for when it is gone.

    `crashes` has the identities of those that the blocker had. Releases before 2.0.0 did not note them.
    """

    build = models.ForeignKey(Build, models.PROTECT, related_name="waivers")
    blocker = models.CharField(max_length=12)
    subject = models.TextField()
    crashes = models.JSONField(null=True)
    reason = models.TextField()
    author = models.CharField(max_length=150)
    created = models.DateTimeField(default=timezone.now)
    withdrawn_by = models.CharField(max_length=150, blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                name="one_waiver_a_blocker", fields=["build", "blocker"], condition=Q(withdrawn_by="")
            )
        ]

    def covers(self, crashes: Collection[str]) -> bool:
        return self.crashes is None or set(crashes) <= set(self.crashes)


class Retirement(models.Model):
    """A note that a scenario or test (its `type`) was taken off its bugs, kept for the next release's report."""

    type = models.CharField(max_length=10)
    name = models.TextField()
    replacement = models.TextField(blank=True)
    bug_ids = models.JSONField(default=list)
    reason = models.TextField()
    author = models.CharField(max_length=150)
    created = models.DateTimeField(default=timezone.now)
