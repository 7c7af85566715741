"""A scenario's cluster. Definitions and the pool are stored with each version; workers are shared between them."""

from django.db import models
from django.db.models import F, Q

from scenarios import cluster
from scenarios.library.models.scenarios import Scenario, ScenarioVersion


class Resource(models.Model):
    """A name that values hang on, whatever each version defines it to be.

    It has no scenario while it serves only workers that are being written ahead.
    """

    scenario = models.ForeignKey(
        Scenario, models.CASCADE, related_name="resources", db_index=False, null=True, blank=True
    )
    name = models.CharField(max_length=200)

    class Meta:
        constraints = [models.UniqueConstraint(name="one_resource_a_name", fields=["scenario", "name"])]


class ResourceDefinition(models.Model):
    version = models.ForeignKey(ScenarioVersion, models.CASCADE, related_name="definitions", db_index=False)
    resource = models.ForeignKey(Resource, models.CASCADE, related_name="+")
    position = models.PositiveIntegerField()
    valtype = models.CharField(max_length=10)
    flags = models.CharField(max_length=100, blank=True)
    desc = models.TextField(blank=True)
    interval = models.PositiveIntegerField(default=0)
    unit = models.CharField(max_length=10, blank=True)
    capacity = models.CharField(max_length=200, blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(name="one_definition_a_resource", fields=["version", "resource"]),
            models.CheckConstraint(name="valtype_known", condition=Q(valtype__in=[t.value for t in cluster.ValType])),
            models.CheckConstraint(name="unit_known", condition=Q(unit__in=["", *(u.value for u in cluster.Unit)])),
        ]


class WorkerQuerySet(models.QuerySet["Worker"]):
    def in_version(self, version: ScenarioVersion) -> "WorkerQuerySet":
        if version.is_aside:
            return self.filter(scenario_id=version.scenario_id, added=version.number)
        alive = Q(removed__isnull=True) | Q(removed__gt=version.number)
        return self.filter(alive, scenario_id=version.scenario_id, added__lte=version.number)


class Worker(models.Model):
    """A worker as it was from version `added` until just before `removed`. A change makes a new row.

    `digest` covers its name and values. `sort_name` puts node9 before node10. A row that a large import has written
    ahead has no scenario yet, and `staged` says since when: see library/staging.py. A version that is aside has
    rows of its own, which live in its number alone.
    """

    scenario = models.ForeignKey(Scenario, models.CASCADE, related_name="+", db_index=False, null=True, blank=True)
    name = models.CharField(max_length=200)
    sort_name = models.TextField()
    position = models.PositiveIntegerField()
    added = models.PositiveIntegerField()
    removed = models.PositiveIntegerField(null=True, blank=True)
    digest = models.CharField(max_length=32)
    value_count = models.PositiveIntegerField()
    finding_count = models.PositiveIntegerField()
    staged = models.DateTimeField(null=True, blank=True)

    objects = WorkerQuerySet.as_manager()

    class Meta:
        indexes = [models.Index(name="worker_order", fields=["scenario", "position"])]
        constraints = [
            models.UniqueConstraint(name="one_worker_row_a_version", fields=["scenario", "name", "added"]),
            models.UniqueConstraint(
                name="one_current_worker_a_name",
                fields=["scenario", "name"],
                condition=Q(removed__isnull=True),
            ),
            models.CheckConstraint(name="worker_removed_later", condition=Q(removed__gt=F("added"))),
        ]


class StoredValue(models.Model):
    """One value of a resource.

    It is canonical text, since neither engine has a column that holds both every uint64 and NaN.
    """

    resource = models.ForeignKey(Resource, models.CASCADE, related_name="+", db_index=False)
    wire = models.CharField(max_length=200)
    text = models.TextField(blank=True)
    used = models.TextField(blank=True)

    class Meta:
        abstract = True
        constraints = [
            models.CheckConstraint(
                name="%(class)s_boolean", condition=~Q(wire="bvalue") | Q(text__in=["true", "false"])
            )
        ]


class WorkerValue(StoredValue):
    worker = models.ForeignKey(Worker, models.CASCADE, related_name="values", db_index=False)
    sort_key = models.FloatField(null=True, blank=True)

    class Meta(StoredValue.Meta):
        constraints = [
            *StoredValue.Meta.constraints,
            models.UniqueConstraint(name="one_value_a_worker_resource", fields=["worker", "resource"]),
        ]


class SharedValue(StoredValue):
    version = models.ForeignKey(ScenarioVersion, models.CASCADE, related_name="pool", db_index=False)

    class Meta(StoredValue.Meta):
        constraints = [
            *StoredValue.Meta.constraints,
            models.UniqueConstraint(name="one_pool_value_a_resource", fields=["version", "resource"]),
        ]
