"""The pull request that takes a scenario to the main line."""

from django.db import models

from scenarios.library.models.scenarios import Scenario


class ScenarioPull(models.Model):
    """A scenario's latest pull request. `version` is the number of the scenario's version that it holds."""

    class State(models.TextChoices):
        OPEN = "open"
        MERGED = "merged"
        CLOSED = "closed"

    scenario = models.OneToOneField(Scenario, models.CASCADE, primary_key=True, related_name="pull")
    number = models.PositiveIntegerField()
    branch = models.TextField()
    version = models.PositiveIntegerField()
    state = models.CharField(max_length=10, choices=State, default=State.OPEN)
