"""Whether each bug's verification still stands."""

from scenarios.models import Scenario


def refresh_scenario(scenario: Scenario) -> None:
    pass
