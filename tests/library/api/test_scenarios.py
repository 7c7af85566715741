from tests.support.clusters import SAMPLE


def test_scenarios_are_listed_with_a_count(client, bundled):
    answer = client.get("/api/v1/scenarios?q=1800").json()
    assert answer["count"] == 1
    assert (answer["items"][0]["slug"], answer["items"][0]["bugs"]) == ("bug-1800", ["bug-1800"])


def test_a_scenario_is_put_and_read_back_with_exact_figures(api):
    text = SAMPLE.replace("cpus: 16", "cpus: 18446744073709551615").replace("r1m: 0.25", "r1m: .nan")
    assert [api.put("/api/v1/scenarios/mine", text, "text/plain").json()["outcome"] for _ in range(2)] == [
        "created",
        "unchanged",
    ]
    values = api.get("/api/v1/scenarios/mine/workers?limit=1").json()["items"][0]["values"]
    assert values["cpus"] == {"wire": "uvalue64", "value": "18446744073709551615", "used": None}
    assert values["r1m"]["value"] == "nan"
    detail = api.get("/api/v1/scenarios/mine").json()
    assert detail["shared"]["licenses"] == {"wire": "fvalue", "value": "10", "used": "3"}
    assert detail["resources"][2]["flags"] == ["BUILTIN"]
    assert "cpus: 18446744073709551615" in api.get("/api/v1/scenarios/mine/file").text


def test_show_gives_the_lines_with_their_fields(client, bundled):
    query = {"command": "info worker pc13v", "revision": "before-1800"}
    assert {
        "text": "  resource mem: value=20684476416.00 used=87960930222080.00",
        "worker": "pc13v",
        "resource": "mem",
        "fields": {"value": "20684476416.00", "used": "87960930222080.00"},
    } in client.get("/api/v1/scenarios/bug-1800/show", query).json()["lines"]


def test_errors_are_json_that_names_the_cause(api):
    refused = api.put("/api/v1/scenarios/mine", "slug: x\nresources: 3", "text/plain")
    assert (refused.status_code, refused.json()["detail"][:16]) == (400, "the body, line 2")
    assert api.get("/api/v1/scenarios/mine").status_code == 404
