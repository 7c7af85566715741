"""What people have told the gate, and what it has told Gitea. Its answer is never stored."""

from django.db import models
from django.db.models import Q
from django.utils import timezone

from scenarios.runs.models.runs import Build


class Waiver(models.Model):
    """Lets one `blocker`, by its id, through on one build. `subject` says what that was, for when it is gone."""

    build = models.ForeignKey(Build, models.PROTECT, related_name="waivers")
    blocker = models.CharField(max_length=12)
    subject = models.TextField()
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


class Retirement(models.Model):
    """That a scenario or test (its `type`) was taken off its bugs, kept for the next release's report."""

    type = models.CharField(max_length=10)
    name = models.TextField()
    replacement = models.TextField(blank=True)
    bug_ids = models.JSONField(default=list)
    reason = models.TextField()
    author = models.CharField(max_length=150)
    created = models.DateTimeField(default=timezone.now)


class Pruning(models.Model):
    """`prune` has dropped results of this build, so what is left must not be taken for all."""

    build = models.OneToOneField(Build, models.CASCADE, primary_key=True, related_name="pruning")
    created = models.DateTimeField(default=timezone.now)


class GateStatus(models.Model):
    """What Gitea was last told of a tagged build. It adds a row for each status that it is sent, even the same."""

    build = models.OneToOneField(Build, models.CASCADE, primary_key=True, related_name="gate_status")
    sent = models.TextField()
