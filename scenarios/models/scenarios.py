"""Scenarios, their saved states and their links to bugs."""

from django.db import models
from django.urls import reverse
from django.utils import timezone

from scenarios.models.bugs import Bug


class Scenario(models.Model):
    """`title` and `links` repeat the current version, for lists and joins."""

    slug = models.SlugField(max_length=100, unique=True, allow_unicode=True)
    title = models.TextField(blank=True)
    archived = models.BooleanField(default=False)
    version_number = models.PositiveIntegerField(default=0)
    updated = models.DateTimeField(default=timezone.now)
    bugs: "models.ManyToManyField[Bug, ScenarioLink]" = models.ManyToManyField(
        Bug, through="ScenarioLink", related_name="scenarios"
    )

    def __str__(self) -> str:
        return self.title or self.slug

    def get_absolute_url(self) -> str:
        return reverse("scenario", args=[self.slug])

    def current_version(self) -> "ScenarioVersion":
        return self.versions.get(number=self.version_number)


class ScenarioLink(models.Model):
    """A scenario may name a bug that has not been imported yet: the link holds once a bug has that key."""

    scenario = models.ForeignKey(Scenario, models.CASCADE, related_name="links")
    bug = models.ForeignKey(Bug, models.DO_NOTHING, to_field="key", db_constraint=False, related_name="scenario_links")

    class Meta:
        constraints = [models.UniqueConstraint(name="one_link_a_bug", fields=["scenario", "bug"])]


class ScenarioVersion(models.Model):
    """One saved state. It never changes, so evidence can point to it. `script` has its steps, and how they are run."""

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

    class Meta:
        constraints = [models.UniqueConstraint(name="one_version_a_number", fields=["scenario", "number"])]


class StoredFile(models.Model):
    """One of a scenario's `files`, compressed, and stored once however many versions name it."""

    digest = models.CharField(max_length=64, unique=True)
    size = models.PositiveIntegerField()
    data = models.BinaryField()
