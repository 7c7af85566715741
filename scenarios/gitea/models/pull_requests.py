"""What Gitea has been told of each commit, and our comment on each pull request."""

from django.db import models
from django.utils import timezone

from scenarios.runs.models.runs import Build


class CommitReport(models.Model):
    """A commit that has had official results, last when it was `updated`. Its `pr` may have been found in Gitea.

    `sent` has the last status of each context, since Gitea adds a row for each that it is sent, even the same.
    """

    build = models.OneToOneField(Build, models.CASCADE, primary_key=True, related_name="report")
    pr = models.PositiveIntegerField(default=0, db_index=True)
    updated = models.DateTimeField(default=timezone.now, db_index=True)
    sent = models.JSONField(default=dict)


class PullComment(models.Model):
    """How to know our comment on a pull request.

    A token for issues may not ask whose it is. So the `marker` is one that nobody could know before it was first
    posted, and whoever posted it first is the `author`.
    """

    pr = models.PositiveIntegerField(primary_key=True)
    marker = models.CharField(max_length=32)
    author = models.BigIntegerField(null=True)
