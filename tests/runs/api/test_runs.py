import pytest
from django.test import Client

from scenarios.library.saving import set_archived
from scenarios.library.snapshots import get_scenario
from scenarios.runs.models.runs import Build, Run
from tests.support.captures import GOOD, UNSCALED

pytestmark = pytest.mark.usefixtures("bundled")


def post(client, body, query="build=b1", slug="bug-1800", content_type="text/plain"):
    return client.generic("POST", f"/api/v1/scenarios/{slug}/runs?{query}", body, content_type)


@pytest.mark.parametrize("content_type", ["text/plain", "application/x-www-form-urlencoded", "application/json"])
def test_the_answer_has_the_verdict_and_each_checks_result(api, content_type):
    answer = post(api, UNSCALED, content_type=content_type).json()
    assert (answer["passed"], answer["verdict"], answer["bugs"]) == (False, "failed", {"bug-1800": "failed"})
    assert [(check["command"], check["passed"], check["summary"]) for check in answer["checks"]] == [
        ("info worker all", False, "mem is unscaled: this is bug-1800")
    ]
    assert api.get(f"/api/v1/runs/{answer['id']}").json() == answer


def test_a_retry_gives_the_same_run(api):
    first, again = post(api, GOOD), post(api, GOOD)
    assert (first.status_code, again.status_code, first.json()["passed"]) == (201, 200, True)
    assert (again.json(), Run.objects.count()) == (first.json(), 1)


def test_an_old_build_succeeds_by_failing(api):
    answer = post(api, UNSCALED, "build=old&expect_fail=true").json()
    assert (answer["passed"], answer["succeeded"]) == (False, True)


def test_a_refused_call_names_its_cause_and_stores_nothing(api):
    assert post(Client(), GOOD).status_code == 401
    assert post(api, GOOD, slug="bug-18000").status_code == 404
    assert post(api, GOOD, "").status_code == 422
    assert "cannot name a build" in post(api, GOOD, "build=%0A").json()["detail"]
    assert "not UTF-8" in post(api, b"caf\xe9").json()["detail"]
    assert "--data-binary" in api.post("/api/v1/scenarios/bug-1800/runs?build=b", {"file": GOOD}).json()["detail"]
    set_archived(get_scenario("bug-1800"), True)
    assert post(api, GOOD).status_code == 409
    assert (Run.objects.count(), Build.objects.count()) == (0, 0)


def test_the_schema_describes_the_route(client):
    schema = client.get("/api/v1/openapi.json").json()
    assert "text/plain" in schema["paths"]["/api/v1/scenarios/{slug}/runs"]["post"]["requestBody"]["content"]
    assert {"passed", "succeeded", "checks"} <= set(schema["components"]["schemas"]["RunOut"]["required"])
