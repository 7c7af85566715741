"""Every writing route, sent twice. A new route fails here until it has a recipe: see tests/support/writes.py."""

import copy
import inspect
import json
import re
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.apps import apps
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection, transaction
from django.test import Client
from django.urls import get_resolver

from scenarios.api import api
from scenarios.models import User
from scenarios.models.forms import Receipt
from scenarios.services.accounts import create_token
from scenarios.services.bugs import create_bug
from tests.support.clusters import SAMPLE
from tests.support.site import PASSWORD, free_port
from tests.support.writes import ACTOR, RECIPES, STORES_NOTHING, hidden, load_recipes

load_recipes()


@pytest.fixture
def admin(stored, settings):
    # Most of the Gitea pages only leave work for the sync. A recipe that calls Gitea takes the `repository` fixture.
    settings.GITEA_URL = f"http://127.0.0.1:{free_port()}"
    settings.GITEA_REPO, settings.GITEA_TOKEN = "team/scheduler", "unused"
    create_bug(ACTOR, title="mem is unscaled", public_id="bug-1800", timestamp="2026-02-01", last_seen="2026-02-01")
    stored(SAMPLE)
    return User.objects.create_user("admin", password=PASSWORD, role="admin")


def pages(patterns, prefix="/"):
    """(name, a path) for each route that takes forms."""
    for pattern in patterns:
        route = prefix + str(pattern.pattern)
        if hasattr(pattern, "url_patterns"):
            yield from pages(pattern.url_patterns, route)
        elif not getattr(pattern.callback, "csrf_exempt", False):
            yield pattern.name, re.sub(r"<[^>]+>", lambda part: "1" if "int:" in part[0] else "bug-1800", route)


def test_every_route_has_a_recipe_or_takes_no_write(admin, client):
    client.force_login(admin)
    covered = {route for route, _ in RECIPES.values()} | STORES_NOTHING
    routes = dict(pages(get_resolver().url_patterns))
    missing = [name for name, path in routes.items() if name not in covered and client.post(path).status_code != 405]
    operations = set()
    for path, methods in api.get_openapi_schema()["paths"].items():
        operations |= {f"{method.upper()} {path}" for method in methods if method != "get"}
    assert missing + sorted(operations - covered) == []
    assert covered - set(routes) - operations == set()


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


def rows():
    models = [model for model in apps.get_models() if model is not Receipt and model._meta.managed]
    return {model.__name__: list(model._base_manager.order_by("pk").values_list()) for model in models}


def row_counts():
    return {table: len(found) for table, found in rows().items()}


def what_is_seen(response):
    cookies = {name: cookie.value for name, cookie in response.cookies.items()}
    return response.status_code, response.get("Location"), response.content, cookies


def at_once(send):
    start = threading.Barrier(2)

    def click():
        start.wait()
        try:
            return send()
        finally:
            connection.close()

    with ThreadPoolExecutor(2) as pool:
        return [each.result() for each in [pool.submit(click), pool.submit(click)]]


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("name", RECIPES)
def test_a_write_sent_twice_has_one_effect_and_one_answer(admin, name, request):
    route, prepare = RECIPES[name]
    write = prepare(*map(request.getfixturevalue, inspect.signature(prepare).parameters))
    send = api_sender(write, route.split()[0]) if " " in route else form_sender(write)

    with transaction.atomic():
        before = rows()
        first = send()
        assert first.status_code < 400, first.text
        after_one, counts_after_one = rows(), row_counts()
        assert after_one != before, "the recipe changes nothing"
        assert what_is_seen(send()) == what_is_seen(first)
        assert rows() == after_one
        transaction.set_rollback(True)

    one, other = at_once(send)
    assert one.status_code == first.status_code
    assert what_is_seen(one) == what_is_seen(other)
    assert sorted("Idempotent-Replayed" in each for each in (one, other)) == [False, True]
    assert row_counts() == counts_after_one
