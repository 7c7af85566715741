"""What the edits of a scenario share: the version that they start from, the file's rules, and the answer."""

import json
from typing import Annotated, Any

from ninja import Field, Query, Schema

from scenarios.cluster import Document
from scenarios.core.api import PROBLEMS
from scenarios.errors import InputError
from scenarios.library.models.scenarios import Scenario, ScenarioVersion
from scenarios.library.saving import stale_warnings
from scenarios.library.snapshots import get_scenario, get_version
from scenarios.readers.scenario_file import FORMAT, read_scenario

SeenVersion = Annotated[
    int | None,
    Query(ge=1, description="The version that you read. If this part has changed since: 409, and no change."),
]


class EditOut(Schema):
    slug: str
    version: int = Field(description="The current one, which is no new one if nothing had changed.")
    notes: list[str]


EDITED: dict[Any, Any] = {200: EditOut, **PROBLEMS}


def version_of(slug: str, number: int | None) -> ScenarioVersion:
    return get_version(get_scenario(slug), number)


def edited(scenario: Scenario) -> EditOut:
    scenario.refresh_from_db()
    return EditOut(slug=scenario.slug, version=scenario.version_number, notes=stale_warnings(scenario))


def as_in_a_file(**keys: Any) -> Document:
    """Read these keys as a scenario of their own, so that a part is held to a file's rules and refused in the same
    words.
    """
    try:
        return read_scenario(json.dumps({"format": FORMAT, "slug": "part"} | keys))
    except InputError as error:
        raise InputError(error.reason) from None
