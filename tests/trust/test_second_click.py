"""Every writing route, sent twice. A new route fails here until it has a recipe: see tests/support/writes.py."""

import inspect
import re
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.apps import apps
from django.db import connection, transaction
from django.urls import get_resolver

from scenarios.api import api
from scenarios.core.models.forms import Receipt
from tests.support.writes import RECIPES, STORES_NOTHING, load_recipes, sender

pytest_plugins = ["tests.support.writes"]
load_recipes()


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
    send = sender(route, write)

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
