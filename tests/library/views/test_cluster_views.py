"""The grid's order and conditions, the map, a resource's spread, and what ticked rows lead to."""

import html
import re

import pytest

from scenarios.library.models.scenarios import Scenario
from scenarios.library.snapshots import load_document
from scenarios.library.views.cluster_map import NAMED_TILES
from scenarios.readers.references import OF_WORKERS, retarget
from scenarios.readers.scenario_file import read_scenario
from tests.library.views.test_browsing import text_of, workers_in
from tests.support.html_forms import Form

# `mem` is what is free. Shares in use: cn1 0%, cn2 50%, cn3 87.5%, cn4 200%, gpu1 25%; gpu2 is silent.
RACKS = """\
slug: racks
resources:
  - {name: rack, valtype: string}
  - {name: ib, valtype: boolean}
  - {name: maxmem, valtype: numeric}
  - {name: mem, valtype: numeric, flags: [CONSUMABLE]}
workers:
  - {name: cn1, values: {rack: r10, ib: true, maxmem: 64 GB, mem: {value: 64 GB, used: 0}}}
  - {name: cn2, values: {rack: r10, ib: true, maxmem: 32 GB, mem: {value: 16 GB, used: 16 GB}}}
  - {name: cn3, values: {rack: r2, ib: false, maxmem: 16 GB, mem: {value: 2 GB, used: 14 GB}}}
  - {name: cn4, values: {rack: r2, maxmem: 4 GB, mem: {value: 0, used: 8 GB}}}
  - {name: gpu1, values: {rack: back room, maxmem: 512 GB, mem: {value: 384 GB, used: 128 GB}}}
  - {name: gpu2, values: {maxmem: 512 GB}}
"""
GRID = "/scenarios/racks/workers/"


@pytest.fixture
def racks(stored):
    return stored(RACKS)


def tiles_in(response):
    return {tile.name: tile for group in response.context["groups"] for tile in group.tiles}


def test_a_table_leads_with_the_scaled_figure_and_the_terminal_stays_exact(client, racks):
    assert "16.00 GB 17179869184 B" in text_of(client.get(GRID))
    assert "17179869184" not in text_of(client.get(GRID, {"units": "human"}))
    assert "value=17179869184.000000 (16.00 GB)" in text_of(client.get(GRID, {"form": "terminal"}))


@pytest.mark.parametrize(
    ("revision", "printed"), [("before-1800", "2147483648.00 15032385536.00"), ("after-1593", "total 2147483648.00")]
)
def test_a_past_builds_fault_is_not_tidied_away(client, racks, revision, printed):
    assert printed in text_of(client.get(GRID, {"revision": revision}))


@pytest.mark.parametrize(
    ("query", "names", "said"),
    [
        ("sort=mem.share&dir=desc", "cn4 cn3 cn2 gpu1 cn1 gpu2", "share of mem in use, highest first"),
        ("sort=mem.share", "cn1 gpu1 cn2 cn3 cn4 gpu2", "share of mem in use, lowest first"),
        ("sort=mem.used&dir=desc", "gpu1 cn2 cn3 cn4 cn1 gpu2", "mem used, highest first"),
        ("sort=mem&dir=desc", "gpu1 cn1 cn2 cn3 cn4 gpu2", "mem value, highest first"),
        ("sort=name&dir=desc", "gpu2 gpu1 cn4 cn3 cn2 cn1", "worker name, Z to A"),
    ],
)
def test_the_grid_says_which_figure_it_sorts_by(client, racks, query, names, said):
    response = client.get(f"{GRID}?{query}")
    assert workers_in(response) == names.split()
    assert f"Sorted by {said}" in text_of(response)


@pytest.mark.parametrize(
    ("search", "names"),
    [
        ("mem.used>80%", "cn3 cn4"),
        ("mem.used > 80 %", "cn3 cn4"),
        ("mem.share<=50", "cn1 cn2 gpu1"),
        ("mem.used>=16GB", "cn2 gpu1"),
        ("mem.used=0", "cn1"),
        ("maxmem>=64GB", "cn1 gpu1 gpu2"),
        ("maxmem >= 64 gb and mem<100GB", "cn1"),
        ("maxmem>=64GB, gpu", "gpu1 gpu2"),
        ("rack=R2", "cn3 cn4"),
        ('rack="back room"', "gpu1"),
        ("rack!=r2", "cn1 cn2 gpu1"),
        ("ib=false", "cn3"),
        ("no:mem", "gpu2"),
    ],
)
def test_the_grid_and_the_map_filter_by_value(client, racks, search, names):
    assert workers_in(client.get(GRID, {"q": search})) == names.split()
    assert sorted(tiles_in(client.get("/scenarios/racks/map/", {"q": search}))) == names.split()


@pytest.mark.parametrize(
    ("search", "message"),
    [
        ("mem.used>lots", "'mem.used>lots' is left out: 'lots' is not a number"),
        ("mem>", "something must follow the >"),
        ("maxmem>80%", "maxmem has no capacity"),
        ("maxmem.used>1", "maxmem is not consumable"),
        ("mem.free>1", "write mem.value, mem.used or mem.share"),
        ("rack>r2", "rack is a string, so it takes = or !="),
        ("maxmen>1", "did you mean 'maxmem'?"),
    ],
)
def test_a_mistaken_condition_is_explained(client, racks, search, message):
    assert message in text_of(client.get(GRID, {"q": search}))


@pytest.mark.parametrize("search", ['"', "mem>nan", "mem>1e999", "mem.share>inf", "mem>\0", "=", "mem>" + "9" * 5000])
def test_no_search_is_an_error(client, racks, search):
    assert client.get(GRID, {"q": search}).status_code == 200


def test_the_map_groups_by_rack_marks_findings_and_tells_silence_from_zero(client, racks):
    response = client.get("/scenarios/racks/map/")
    assert [group.label for group in response.context["groups"]] == ["back room", "r2", "r10", "not reported"]
    tiles = tiles_in(response)
    assert (tiles["cn1"].figure, tiles["cn1"].looks) == ("0%", "shade-0")
    assert (tiles["gpu2"].figure, tiles["gpu2"].looks) == ("not reported", "unreported")
    assert tiles["gpu1"].looks < tiles["cn2"].looks < tiles["cn3"].looks
    assert [name for name, tile in tiles.items() if "flagged" in tile.looks] == ["cn4"]
    assert 'title="cn4: 200%, 1 finding"' in response.text


@pytest.mark.parametrize("shade", ["mem.share", "mem.used", "maxmem", "rack", "ib"])
def test_each_band_of_the_key_leads_to_just_its_workers(client, racks, shade):
    response = client.get("/scenarios/racks/map/", {"shade": shade})
    for band in response.context["legend"].bands:
        shaded = [name for name, tile in tiles_in(response).items() if tile.looks.split()[0] == band.shade]
        assert len(shaded) == band.worker_count
        if shaded:
            assert sorted(workers_in(client.get(band.url))) == sorted(shaded)


def test_a_large_map_keeps_names_as_text_and_links_each_worker(client, stored):
    names = [f"n{number}" for number in range(NAMED_TILES)] + ['"><i>{0}', "../up"]
    workers = "".join(f"  - {{name: '{name}', values: {{os: '<b>&'}}}}\n" for name in names)
    stored(f"slug: s\nresources: [{{name: os, valtype: string}}]\nworkers:\n{workers}")
    page = client.get("/scenarios/s/map/?units=raw").text
    tiles = re.findall(r'<a class="hue-0" href="([^"]+)" title="([^"<]+)"', page)
    assert [html.unescape(title) for _, title in tiles] == [f"{name}: <b>&" for name in names]
    for name, (link, _) in zip(names[-3:], tiles[-3:], strict=True):
        assert client.get(html.unescape(link)).context["worker"].name == name


@pytest.mark.parametrize(
    ("scenario", "message"), [("", "No workers yet"), ("workers: [{name: a}]", "Nothing to shade")]
)
def test_an_empty_map_says_why(client, stored, scenario, message):
    stored(f"slug: s\nresources: []\n{scenario}")
    assert message in text_of(client.get("/scenarios/s/map/"))


def test_a_resource_shows_its_spread_and_no_total(client, racks):
    page = text_of(client.get("/scenarios/racks/resources/maxmem/"))
    assert "lowest 4.00 GB median 32.00 GB highest 512.00 GB" in page
    assert "4 GB 1 16 GB 1 32 GB 1 64 GB 1 512 GB 2" in page
    assert "1.11 TB" not in page


def test_mem_with_no_maxmem_has_no_capacity(client, stored):
    stored("slug: s\nresources: [{name: mem, valtype: numeric, flags: [CONSUMABLE]}]\nworkers: [{name: a}]")
    page = text_of(client.get("/scenarios/s/resources/mem/"))
    assert "Capacity none" in page
    assert "maxmem" not in page


def test_ticked_workers_are_compared_side_by_side(client, racks):
    response = client.get("/scenarios/racks/side-by-side/?worker=cn1&worker=cn2&worker=gone&differing=1")
    assert [row.definition.name for row in response.context["rows"]] == ["maxmem", "mem"]
    assert "2 of 4 resources differ" in text_of(response)
    assert "Not in this version: gone." in text_of(response)


@pytest.mark.parametrize(("query", "kept"), [("worker=cn1&worker=gpu2", "cn1, gpu2"), ("q=mem>80%25", "cn3, cn4")])
def test_trim_starts_from_what_was_ticked_or_found(client_as, racks, query, kept):
    assert client_as("editor").get(f"/scenarios/racks/clone/?{query}").context["form"].initial["workers"] == kept


@pytest.mark.parametrize(
    ("typed", "kept"),
    [
        ("cn1,cn2", "cn1 cn2"),
        ("cn[3-4],gpu[1-3]", "cn3 cn4 gpu1 gpu2"),
        ("cn[1, 3] gpu*,", "cn1 cn3 gpu1 gpu2"),
        ("cn[2]\r\ngpu1", "cn2 gpu1"),
    ],
)
def test_trim_takes_host_lists(client_as, racks, typed, kept):
    form = {"workers": typed, "resources": ["rack"], "slug": "cut", "seen": 1}
    assert client_as("editor").post("/scenarios/racks/clone/", form).status_code == 302
    cut = load_document(Scenario.objects.get(slug="cut").current_version())
    assert list(cut.cluster.workers_by_name) == kept.split()


def test_the_history_of_a_trim_shows_that_workers_are_left(editor, stored):
    stored("slug: s\nresources: []\nworkers: [{name: a}, {name: b}, {name: c}]")
    Form(editor.get("/scenarios/s/clone/"), "Trim this scenario itself").send({"workers": "b,c"})
    page = editor.get("/scenarios/s/history/").text
    assert "Both have 2 unchanged workers." in page
    assert re.search(r'class="after">workers:', page)


def test_an_overview_counts_no_cluster_where_there_are_only_steps(client, stored):
    stored("format: 2\nslug: s\nsteps: [kill 1]")
    page = client.get("/scenarios/s/").text
    assert ("kill 1" in page, "<strong>0</strong>" in page) == (True, False)


COLLIDING = """\
slug: s
resources: [{name: name, valtype: string}, {name: all, valtype: numeric}]
workers: [{name: all, values: {name: zebra, all: 1}}, {name: other, values: {name: aardvark}}]
checks: [{command: info worker all}, {command: info worker other}]
"""


def test_a_resource_called_name_sorts_apart_from_the_workers_names(client, stored):
    stored(COLLIDING)
    assert workers_in(client.get("/scenarios/s/workers/?sort=name")) == ["all", "other"]
    assert workers_in(client.get("/scenarios/s/workers/?sort=name.value")) == ["other", "all"]


def test_a_worker_called_all_has_a_before_and_after_of_its_own(client, stored):
    stored(f"bugs: [bug-1800]\n{COLLIDING}")
    link = re.search(r'href="([^"]+command=[^"]+)"', client.get("/scenarios/s/workers/all/").text)[1]
    page = text_of(client.get(html.unescape(link)))
    assert "zebra" in page
    assert "aardvark" not in page


def test_renaming_from_or_to_all_never_changes_what_a_check_means():
    document = read_scenario(COLLIDING)
    assert retarget(document, OF_WORKERS, "all", None) == (document, [])
    renamed, effects = retarget(document, OF_WORKERS, "other", "all")
    assert renamed == document
    assert "the check 'info worker other'" in effects[0]


@pytest.mark.parametrize(
    ("field", "typed", "message"),
    [
        ("value-mem", "lots", "'lots' is not a number, and mem is numeric"),
        ("value-slots", "2 GB", "'2 GB' is a size, but slots has no unit; write a plain figure, or set the resource's"),
    ],
)
def test_a_forms_error_keeps_a_names_case_and_speaks_no_yaml(client_as, stored, field, typed, message):
    stored("slug: s\nresources: [{name: mem, valtype: numeric}, {name: slots, valtype: numeric}]")
    response = client_as("editor").post("/scenarios/s/edit/worker/", {"name": "a", field: typed, "seen": 1})
    assert message in html.unescape(response.text)
