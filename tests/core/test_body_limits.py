"""A body past the limits gets a short refusal."""

import json

import pytest

from scenarios.bugs.models import Bug
from scenarios.core import api as core_api
from scenarios.runs.models.runs import Build

COMMIT = "a" * 40


def post(client, path, body):
    return client.post(f"/api/v1{path}", json.dumps(body), "application/json")


def test_a_list_that_is_too_long_is_refused_before_its_items_are_looked_at(api):
    answer = post(api, "/inbox/read", {"items": [{}] * 300_000})
    assert answer.status_code == 400
    assert answer.json() == {"detail": "a list in the body has 300,000 items, and the limit is 100,000"}


def test_an_error_names_the_first_five_faults(api):
    answer = post(api, "/inbox/read", {"items": [{}] * 900})
    assert answer.status_code == 422
    assert [fault["loc"][-2:] for fault in answer.json()["detail"]] == [[number, "id"] for number in range(5)]


def test_many_short_lists_are_refused_too_and_commas_in_a_text_are_not_counted(api, monkeypatch):
    monkeypatch.setattr(core_api, "MAX_VALUES", 100)
    answer = post(api, "/bugs", {"title": "Lists", "tags": [[[]] * 10] * 10})
    assert (answer.status_code, "more values than the limit of 100" in answer.text) == (400, True)
    assert post(api, "/bugs", {"title": "Text", "sections": {"Fix": '\\",[{' * 200}}).status_code == 201
    assert Bug.objects.get().title == "Text"


@pytest.mark.parametrize("path", ["/suites", "/tests/cases"])
def test_a_commit_with_20000_tags_is_refused(api, path):
    answer = post(api, f"{path}?commit={COMMIT}", {"tags": [f"v{number}" for number in range(20_000)], "cases": []})
    assert (answer.status_code, "at most 100 items" in answer.text) == (422, True)
    assert len(answer.content) < 1000
    assert not Build.objects.exists()
