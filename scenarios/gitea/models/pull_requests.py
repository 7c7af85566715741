"""What each suite is compared with, and the news of it that is still to be sent."""

from django.db import models
from django.utils import timezone

from scenarios.runs.models.runs import Suite


class SuiteReport(models.Model):
    """The event that a commit's suite has results. It keeps the `base`, so that no page need search the history.

    `branch` is the one that it is compared with, and `fork` the last commit of that branch which the suite's contains.
    One that `is_own` ran on that very branch. `pr` may have been found in Gitea, since a push names none.
    """

    suite = models.OneToOneField(Suite, models.CASCADE, primary_key=True, related_name="report")
    pr = models.PositiveIntegerField(default=0, db_index=True)
    pr_base = models.CharField(max_length=200, blank=True)
    branch = models.CharField(max_length=200, blank=True)
    is_own = models.BooleanField(default=False)
    fork = models.CharField(max_length=64, blank=True)
    base = models.ForeignKey(Suite, models.SET_NULL, null=True, related_name="+")
    # Gitea adds a row for each status that it is sent, even for the same one.
    sent_status = models.TextField(blank=True)


class Delivery(models.Model):
    """One thing to do about a report, or an inbox's entry to mail. What it says is worked out when its turn comes."""

    class Channel(models.TextChoices):
        HISTORY = "history", "read the commits before it"
        STATUS = "status", "set its commit status"
        COMMENT = "comment", "comment on its pull request"
        GATE = "gate", "say whether its tag can ship"
        MAIL = "mail", "mail it"

    report = models.ForeignKey(SuiteReport, models.CASCADE, null=True, related_name="deliveries", db_index=False)
    entry = models.OneToOneField("InboxEntry", models.CASCADE, null=True, related_name="delivery")
    channel = models.CharField(max_length=16, choices=Channel)
    # New each time that it is queued, so that news which comes while it is being sent is not dropped with it.
    ticket = models.CharField(max_length=32)
    queued_at = models.DateTimeField(default=timezone.now)
    due_at = models.DateTimeField(default=timezone.now, db_index=True)
    attempts = models.PositiveIntegerField(default=0)
    error = models.TextField(blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(name="one_delivery_a_channel", fields=["report", "channel"])]


class PullComment(models.Model):
    """How to know our comment on a pull request.

    A token for issues may not ask whose it is. So the `marker` is one that nobody could know before it was first
    posted, and whoever posted it first is the `author`.
    """

    pr = models.PositiveIntegerField(primary_key=True)
    marker = models.CharField(max_length=32)
    author = models.BigIntegerField(null=True)
