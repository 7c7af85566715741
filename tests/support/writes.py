"""How to make a write on each route, for the test that sends every one twice.

A recipe is a function in any module of tests/trust/recipes/. It prepares what it needs and returns the `Write`:

    @recipe("bug-new")
    def new_bug():
        return Write("/bugs/new/", {"title": "The pager hangs"})

A page's route goes by its name, and an API operation as "POST /api/v1/bugs". The database starts with the scenario
`sample`, the bug `bug-1800`, and the admin who sends the write. A recipe's parameters are fixtures.
"""

import importlib
import re
from dataclasses import dataclass, field
from pathlib import Path

from scenarios.services.actor import Actor, Via

ACTOR = Actor("admin", Via.PAGE)
RECIPES = {}
STORES_NOTHING = set()


@dataclass
class Write:
    """`data` is a form's fields, or an API call's JSON or text. `files` has (name, bytes) by field."""

    path: str
    data: dict | str = field(default_factory=dict)
    files: dict = field(default_factory=dict)
    signed_in: bool = True


def recipe(route):
    def register(prepare):
        RECIPES[f"{route}: {prepare.__name__}"] = (route, prepare)
        return prepare

    return register


def stores_nothing(routes):
    """Names routes that answer a POST without changing anything."""
    STORES_NOTHING.update(routes.split())


def load_recipes():
    for module in sorted((Path(__file__).parents[1] / "trust" / "recipes").glob("*.py")):
        importlib.import_module(f"tests.trust.recipes.{module.stem}")


def hidden(response, name):
    """The value of the page's last hidden input of this name."""
    return re.findall(rf'name="{name}" value="([^"]*)"', response.text)[-1]
