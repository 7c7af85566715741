"""How to make a write on each route, for the test that sends every one twice.

A recipe is a function in any module of tests/trust/recipes/. It prepares what it needs and returns the `Write`:

    @recipe("bug-new")
    def new_bug():
        return Write("/bugs/new/", {"title": "The pager hangs"})

A page's route goes by its name, and an API operation as "POST /api/v1/bugs". The database starts with the scenario
`sample`, the bug `bug-1800`, and the admin who sends the write. A recipe's parameters are fixtures.

PYTEST_DONT_REWRITE
"""

import copy
import importlib
import json
import re
from dataclasses import dataclass, field
from pathlib import Path

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from scenarios.bugs.editing import create_bug
from scenarios.core.accounts import create_token
from scenarios.core.actor import Actor, Via
from scenarios.core.models.accounts import User
from tests.support.clusters import SAMPLE
from tests.support.site import PASSWORD, free_port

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


@pytest.fixture
def admin(stored, settings):
    # Most of the Gitea pages only leave work for the sync. A recipe that calls Gitea takes the `repository` fixture.
    settings.GITEA_URL = f"http://127.0.0.1:{free_port()}"
    settings.GITEA_REPO, settings.GITEA_TOKEN = "team/scheduler", "unused"
    create_bug(ACTOR, title="mem is unscaled", public_id="bug-1800", timestamp="2026-02-01", last_seen="2026-02-01")
    stored(SAMPLE)
    return User.objects.create_user("admin", password=PASSWORD, role="admin")


def form_sender(write):
    """Each click leaves with the cookies that the page had, as when the browser drops the first answer."""
    browser = Client()
    if write.signed_in:
        browser.force_login(User.objects.get(username="admin"))
    page = browser.get("/accounts/" if write.signed_in else "/accounts/login/")
    fields = {name: hidden(page, name) for name in ("csrfmiddlewaretoken", "form_key")} | write.data

    def send():
        click = Client(enforce_csrf_checks=True)
        click.cookies = copy.deepcopy(browser.cookies)
        files = {field: SimpleUploadedFile(*file) for field, file in write.files.items()}
        return click.post(write.path, fields | files)

    return send


def api_sender(write, method):
    token = create_token(User.objects.get(username="admin"), "tests")
    headers = {"Authorization": f"Bearer {token}", "Idempotency-Key": "job-1"}
    if isinstance(write.data, dict):
        body, content_type = json.dumps(write.data), "application/json"
    else:
        body, content_type = write.data, "text/plain"
    return lambda: Client().generic(method, write.path, body, content_type, headers=headers)


def sender(route, write):
    """A function that sends the write, and gives the answer."""
    if " " in route:
        return api_sender(write, route.split()[0])
    return form_sender(write)
