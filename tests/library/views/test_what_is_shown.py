"""Tabs that come and go, lists of hosts, and figures that are found as the grid shows them."""

import html
import re

import pytest

from scenarios.cluster.findings import Usage
from tests.library.views.test_browsing import workers_in
from tests.library.views.test_editing import current, submit

FARM = """\
slug: farm
resources:
  - {name: partitions, valtype: string}
  - {name: maxmem, valtype: numeric}
  - {name: mem, valtype: numeric, flags: [CONSUMABLE]}
  - {name: matlab, valtype: numeric, flags: [SHARED, CONSUMABLE]}
shared: {matlab: {value: 420, used: 213}}
workers:
  - {name: a1, values: {partitions: "main,debug", maxmem: 405399404544, mem: {value: 1 GB, used: 2 GB}}}
  - {name: a2, values: {partitions: main}}
  - {name: b1, values: {partitions: mainframe}}
"""
URL = "/scenarios/farm/"


@pytest.fixture(autouse=True)
def farm(stored):
    return stored(FARM)


def tabs(client, slug):
    nav = re.search(r'<nav class="tabs".*?</nav>', client.get(f"/scenarios/{slug}/").text, re.DOTALL)[0]
    return [label.strip() for label in re.findall(r"<a [^>]*>([^<]*)", nav)]


def test_a_scenario_has_only_the_tabs_that_it_has_something_for(client, stored, bundled):
    stored("format: 2\nslug: typed\nsteps: [{run: help}]")
    assert tabs(client, "typed") == ["Overview", "Steps"]
    assert tabs(client, "farm") == ["Overview", "Workers", "Map", "Resources"]
    assert {"Trace", "Before and after"} <= set(tabs(client, "bug-1590-logs"))
    assert "Trace" not in tabs(client, "bug-1800")
    assert 'id="revision"' in client.get("/scenarios/bug-1800/workers/").text
    assert 'id="revision"' not in client.get(f"{URL}workers/").text
    for hidden in ("trace", "compare", "steps", "history", "workers", "map", "resources"):
        assert client.get(f"/scenarios/typed/{hidden}/").status_code == 200


@pytest.mark.parametrize(
    ("search", "names"),
    [
        ("maxmem=377.56GB", ["a1"]),
        ("maxmem=377.56 GB", ["a1"]),
        ("maxmem=377.55GB", []),
        ("partitions=main", ["a1", "a2"]),
        ("partitions!=main", ["b1"]),
        ('partitions="main"', ["a2"]),
        ("a[2-3],b[1-2]", ["a2", "b1"]),
        ("a[2-3], b1", ["a2", "b1"]),
        ("a*", ["a1", "a2"]),
        ("main,debug", ["a1"]),
        ("matlab.used=213", ["a1", "a2", "b1"]),
    ],
)
def test_workers_are_found_by_what_the_grid_shows(client, search, names):
    assert workers_in(client.get(f"{URL}workers/", {"q": search})) == names


def test_a_list_adds_one_worker_for_each_name(editor):
    submit(editor, f"{URL}edit/worker/", {"name": "cn[3-4],gpu[1-3]"})
    assert list(current("farm").cluster.workers_by_name)[3:] == ["cn3", "cn4", "gpu1", "gpu2", "gpu3"]


def test_a_used_figure_typed_beside_an_emptied_value_is_refused(editor):
    response = submit(editor, f"{URL}edit/worker/?name=a1", {"value-mem": "", "used-mem": "3 GB"})
    assert "needs a value beside it" in response.text
    assert "mem" in current("farm").cluster.worker("a1").values


def test_a_trim_that_cuts_nothing_says_so(editor):
    everything = {"trim": "", "seen": 1, "resources": ["partitions", "maxmem", "mem", "matlab"]}
    assert "Nothing changed" in editor.post(f"{URL}clone/", everything, follow=True).text


def test_the_maps_shading_outlasts_a_visit_to_a_group(client):
    page = client.get(f"{URL}map/?shade=maxmem.value&group=partitions").text
    group = html.unescape(re.search(r'<a class="clip" href="([^"]*)"', page)[1])
    back = html.unescape(re.search(r'href="([^"]*)"[^>]*>Map<', client.get(group).text)[1])
    assert client.get(back).context["shading"].key == "maxmem.value"


@pytest.mark.parametrize("path", ["workers/?col=matlab", "workers/a2/"])
def test_a_worker_shows_the_pools_value_of_a_shared_resource(client, path):
    assert re.search(r"420.*in the pool", client.get(URL + path).text, re.DOTALL)


def test_a_figure_that_is_a_little_over_capacity_is_not_put_down_to_scaling():
    assert Usage(100.4, 100).excess_scalings == 0


def test_a_check_of_a_missing_worker_is_marked(editor):
    response = submit(editor, f"{URL}edit/check/", {"command": "info worker gone"}, follow=True)
    assert "does not have what these checks or steps name" in response.text


def test_a_string_cannot_be_a_capacity(editor):
    response = submit(editor, f"{URL}edit/resource/?name=mem", {"capacity": "partitions"})
    assert (response.status_code, "cannot be a capacity" in response.text) == (400, True)
