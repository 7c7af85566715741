"""A run's result, stored once however many runs came to it. On most commits, most scenarios say what they said."""

from typing import Any

from django.db import models
from django.db.models.query_utils import DeferredAttribute


class Judgement(models.Model):
    """A result as `details`, and its `differences` as `verification.difference_index` lists them."""

    digest = models.CharField(max_length=64, unique=True)
    details = models.JSONField()
    differences = models.JSONField(null=True)


class _OwnOrShared(DeferredAttribute):
    def __get__(self, run: Any, cls: Any = None) -> Any:
        own = super().__get__(run, cls)
        return run.judgement.details if run is not None and run.judgement_id else own

    def __set__(self, run: Any, value: Any) -> None:
        run.__dict__[self.field.attname] = value


class DetailsField(models.JSONField):
    """Reads as the run's `judgement` where it has one. Its own column holds the results of release 1.0.0."""

    descriptor_class = _OwnOrShared

    def pre_save(self, model_instance: Any, add: bool) -> Any:
        return {} if model_instance.judgement_id else super().pre_save(model_instance, add)
