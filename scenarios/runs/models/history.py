"""Commits, the builds' places on the tracked branches, and how each bug stands there."""

from django.db import models
from django.utils import timezone

from scenarios.bugs.models import Bug
from scenarios.library.models.scenarios import Scenario
from scenarios.runs.models.runs import Build, Run, Suite


class HistoryMark(models.Model):
    """The one row that says whether the history has changed. Whoever changes commits or suites gives it a new token."""

    token = models.CharField(max_length=32)


class Commit(models.Model):
    """A commit of the project.

    `parents` are ids with spaces between. It is None for a commit that is only known by its id.
    """

    sha = models.CharField(max_length=64, unique=True)
    parents = models.TextField(null=True)  # noqa: DJ001
    time = models.BigIntegerField(default=0)
    subject = models.CharField(max_length=200, blank=True)


class BuildAlias(models.Model):
    """A tag or a typed name of a build that is a commit."""

    build = models.ForeignKey(Build, models.CASCADE, related_name="aliases")
    name = models.CharField(max_length=200, unique=True)
    is_tag = models.BooleanField(default=False)


class Shard(models.Model):
    """A part of a suite that has arrived, `number` of `count`."""

    suite = models.ForeignKey(Suite, models.CASCADE, related_name="shards", db_index=False)
    number = models.PositiveIntegerField()
    count = models.PositiveIntegerField()

    class Meta:
        constraints = [models.UniqueConstraint(name="one_shard_a_number", fields=["suite", "number", "count"])]


class Withdrawal(models.Model):
    run = models.OneToOneField(Run, models.CASCADE, related_name="withdrawal")
    reason = models.TextField()
    author = models.CharField(max_length=150)
    created = models.DateTimeField(default=timezone.now)


class Place(models.Model):
    """A build's `git.lines.Placement` on a tracked `line`. It is derived, and kept for pages to sort by."""

    line = models.CharField(max_length=200)
    build = models.ForeignKey(Build, models.CASCADE, related_name="places")
    rank = models.PositiveIntegerField()
    segment = models.PositiveIntegerField()

    class Meta:
        constraints = [models.UniqueConstraint(name="one_place_a_line", fields=["line", "build"])]
        indexes = [models.Index(name="place_order", fields=["line", "rank"])]


class BranchState(models.Model):
    """What a scenario has said of a bug on a line, ever `since` a run. `before` is the last run to say otherwise.

    It is derived, and kept so that no page need read a history. `is_ordered` is false if a gap lies between the two.
    """

    bug = models.ForeignKey(Bug, models.CASCADE, related_name="branch_states", db_index=False)
    line = models.CharField(max_length=200)
    variant = models.CharField(max_length=200, blank=True)
    scenario = models.ForeignKey(Scenario, models.CASCADE, related_name="+", db_index=False)
    verdict = models.CharField(max_length=20)
    since = models.ForeignKey(Run, models.CASCADE, related_name="+")
    before = models.ForeignKey(Run, models.CASCADE, null=True, related_name="+")
    is_ordered = models.BooleanField(default=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(name="one_state_a_line", fields=["bug", "line", "variant", "scenario"]),
        ]


class Regression(models.Model):
    """How a verified bug has failed since. It is derived, as `BranchState` is.

    It came back on `build`, after `last_good`, and passes again since `mended`. With no `build`, all that is known is
    the failure `unordered`, of which nobody can tell whether it is later than the sign-off.
    """

    bug = models.OneToOneField(Bug, models.CASCADE, related_name="regression")
    build = models.ForeignKey(Build, models.CASCADE, null=True, related_name="+")
    run = models.ForeignKey(Run, models.CASCADE, null=True, related_name="+")
    last_good = models.ForeignKey(Build, models.CASCADE, null=True, related_name="+")
    mended = models.ForeignKey(Run, models.CASCADE, null=True, related_name="+")
    unordered = models.ForeignKey(Run, models.CASCADE, null=True, related_name="+")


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


class Pruning(models.Model):
    """A note that `prune` has dropped runs of this build.

    `runs` has what its answer needs of them, or None before 2.0.0.
    """

    build = models.OneToOneField(Build, models.CASCADE, primary_key=True, related_name="pruning")
    runs = models.BinaryField(null=True)
    created = models.DateTimeField(default=timezone.now)
