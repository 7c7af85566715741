"""What each suite is compared with, and our comment on each pull request."""

from django.db import models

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


class PullComment(models.Model):
    """How to know our comment on a pull request.

    A token for issues may not ask whose it is. So the `marker` is one that nobody could know before it was first
    posted, and whoever posted it first is the `author`.
    """

    pr = models.PositiveIntegerField(primary_key=True)
    marker = models.CharField(max_length=32)
    author = models.BigIntegerField(null=True)
