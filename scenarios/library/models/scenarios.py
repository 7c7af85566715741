"""Scenarios, their saved states and their links to bugs."""

from django.db import models
from django.urls import reverse
from django.utils import timezone

from scenarios.bugs.models import Bug

# The note of a version that came with xceweb.
BUNDLED_NOTE = "Bundled"


class Scenario(models.Model):
    """A stored scenario, whose contents are in its versions.

    `title` and `links` repeat the current version, for lists and joins. One that `is_proposed` has only come with runs
    from outside the main line, and has no links yet. `sent_number` is the version that the main line last sent, from
    `sent_commit` of `sent_time`. `taken_number` is the last such that the current version has taken in. While the two
    differ, there is a conflict.
    """

    slug = models.SlugField(max_length=100, unique=True, allow_unicode=True)
    title = models.TextField(blank=True)
    archived = models.BooleanField(default=False)
    version_number = models.PositiveIntegerField(default=0)
    updated = models.DateTimeField(default=timezone.now)
    is_proposed = models.BooleanField(default=False)
    sent_commit = models.CharField(max_length=64, blank=True, default="")
    sent_time = models.BigIntegerField(default=0)
    sent_number = models.PositiveIntegerField(default=0)
    taken_number = models.PositiveIntegerField(default=0)
    bugs: "models.ManyToManyField[Bug, ScenarioLink]" = models.ManyToManyField(
        Bug, through="ScenarioLink", related_name="scenarios"
    )

    def __str__(self) -> str:
        return self.title or self.slug

    def get_absolute_url(self) -> str:
        return reverse("scenario", args=[self.slug])

    def current_version(self) -> "ScenarioVersion":
        return self.versions.get(number=self.version_number)

    @property
    def has_conflict(self) -> bool:
        return self.sent_number != self.taken_number


class ScenarioLink(models.Model):
    """A scenario's link to a bug.

    It may name a bug that has not been imported yet, and holds once a bug has that key.
    """

    scenario = models.ForeignKey(Scenario, models.CASCADE, related_name="links")
    bug = models.ForeignKey(Bug, models.DO_NOTHING, to_field="key", db_constraint=False, related_name="scenario_links")

    class Meta:
        constraints = [models.UniqueConstraint(name="one_link_a_bug", fields=["scenario", "bug"])]


class ScenarioVersion(models.Model):
    """One saved state. It never changes, so evidence can point to it. `script` has its steps, and how they are run.

    One that `is_aside` came with a run or from a file and has never been current, though it may have been
    `merged_into` one that has. `digest` covers all that it holds, and is blank until it is needed.
    """

    scenario = models.ForeignKey(Scenario, models.CASCADE, related_name="versions")
    number = models.PositiveIntegerField()
    title = models.TextField(blank=True)
    description = models.TextField(blank=True)
    bug_ids = models.JSONField(default=list)
    checks = models.JSONField(default=list)
    script = models.JSONField(default=dict)
    worker_count = models.PositiveIntegerField(default=0)
    value_count = models.PositiveIntegerField(default=0)
    finding_count = models.PositiveIntegerField(default=0)
    created = models.DateTimeField(default=timezone.now)
    author = models.CharField(max_length=150)
    via = models.CharField(max_length=20)
    note = models.TextField(blank=True)
    digest = models.CharField(max_length=64, blank=True, default="")
    is_aside = models.BooleanField(default=False)
    merged_into = models.PositiveIntegerField(default=0)

    class Meta:
        constraints = [models.UniqueConstraint(name="one_version_a_number", fields=["scenario", "number"])]
        indexes = [models.Index(name="version_digest", fields=["digest"])]

    @property
    def taken_at(self) -> int:
        """The number of the first current version that had what this one says; 0 if none has."""
        return self.merged_into if self.is_aside else self.number


class StoredFile(models.Model):
    """One of a scenario's `files`, compressed, and stored once however many versions name it."""

    digest = models.CharField(max_length=64, unique=True)
    size = models.PositiveIntegerField()
    data = models.BinaryField()


class RunSource(models.Model):
    """The scenario file of a run that did not pass, as its checkout had it. `path` starts at the work tree's top."""

    run = models.OneToOneField("Run", models.CASCADE, related_name="source")
    path = models.TextField()
    file = models.ForeignKey(StoredFile, models.PROTECT, related_name="+", db_index=False)


class SyncedFile(models.Model):
    """The version that a sync left in a folder's file, while that folder's checkout, if any, was at `commit`."""

    folder = models.CharField(max_length=64)
    scenario = models.ForeignKey(Scenario, models.CASCADE, related_name="+", db_index=False)
    number = models.PositiveIntegerField()
    commit = models.CharField(max_length=64, blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(name="one_synced_file_a_folder", fields=["folder", "scenario"])]
