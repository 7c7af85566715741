import re

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from scenarios.cluster import Value
from scenarios.library.models.scenarios import Scenario
from scenarios.library.snapshots import get_scenario, load_document
from scenarios.readers.scenario_file import read_scenario
from tests.support.clusters import SAMPLE

WORKER = "/scenarios/sample/edit/worker/?name=pc13v"
TYPE = "/scenarios/sample/edit/resource/?name=type"


@pytest.fixture(autouse=True)
def sample(stored):
    return stored(SAMPLE)


def current(slug="sample"):
    return load_document(get_scenario(slug).current_version())


def form_data(response):
    """What a browser would send back untouched."""
    data = {field.name: field.value() for field in response.context["form"] if field.value() not in (None, False)}
    return data | {"seen": re.search(r'name="seen" value="(\d+)"', response.text)[1]}


def submit(client, path, changes, **options):
    return client.post(path, form_data(client.get(path)) | changes, **options)


def test_a_size_is_accepted_as_typed_and_untouched_values_keep_every_digit(editor, stored):
    odd = SAMPLE.replace("r1m: 0.25", "r1m: 0.1234567890123456").replace("cpus: 16", "cpus: 18446744073709551615")
    stored(odd.replace("type: X86_64", 'type: " two\\nlines "'))
    before = current().cluster.worker("pc13v").values
    assert submit(editor, WORKER, {"value-mem": "19.26 GB"}).status_code == 302
    assert current().cluster.worker("pc13v").values == before | {
        "mem": Value("fvalue", "20680267530", "87960930222080")
    }


@pytest.mark.parametrize("part", ["", "worker/?name=pc13v", "resource/?name=scratch", "pool/", "check/?name=1"])
def test_saving_an_untouched_form_makes_no_version(editor, part):
    assert "Nothing had changed" in submit(editor, f"/scenarios/sample/edit/{part}", {}, follow=True).text


def test_an_emptied_value_is_not_reported_rather_than_zero(editor):
    submit(editor, WORKER, {"value-slots": ""})
    assert "slots" not in current().cluster.worker("pc13v").values


def test_an_error_stands_at_its_input_and_what_was_typed_is_kept(editor):
    response = submit(editor, WORKER, {"used-slots": "lots", "value-type": "kept"})
    assert response.status_code == 400
    assert list(response.context["form"].errors) == ["used-slots"]
    assert 'value="kept"' in response.text
    assert current() == read_scenario(SAMPLE)


def test_the_preview_prints_the_typed_values_and_stores_nothing(editor):
    response = submit(editor, WORKER, {"value-maxmem": "1.5 TB"}, headers={"HX-Request": "true"})
    assert "resource maxmem: value=1649267441664.000000 (1.50 TB)" in response.text
    assert current() == read_scenario(SAMPLE)


def test_a_worker_is_repeated_over_a_range(editor):
    submit(editor, "/scenarios/sample/edit/worker/?copy=pc9v", {"name": "node[001-128]"})
    workers = current().cluster.workers
    assert (len(workers), workers[2].name, workers[-1].name) == (130, "node001", "node128")
    assert workers[-1].values == workers[1].values


def test_a_name_that_is_taken_is_refused(editor):
    assert "already a worker called pc9v" in submit(editor, WORKER, {"name": "pc9v"}).text
    assert "already a resource called cpus" in submit(editor, TYPE, {"name": "cpus"}).text


def test_changing_a_valtype_says_first_what_it_would_invalidate(editor):
    response = submit(editor, TYPE, {"valtype": "numeric"})
    warning = str(response.context["warning"])
    assert warning == "These values are not numeric, and are removed (2): 'X86_64' on pc13v and 'AARCH64' on pc9v."
    assert current() == read_scenario(SAMPLE)
    submit(editor, TYPE, {"valtype": "numeric", "agreed": warning})
    assert current().cluster.definition("type").valtype == "numeric"
    assert "type" not in current().cluster.worker("pc9v").values


@pytest.mark.parametrize(
    ("name", "change", "effect"),
    [
        ("cpus", {"valtype": "string"}, "read again as string (2)"),
        ("slots", {"flags": []}, "lose their used figure (1): pc13v"),
        ("scratch", {"flags": ["CONSUMABLE"]}, "are removed (1): the pool"),
        ("cpus", {"remove": ""}, "are removed (2): pc13v and pc9v"),
    ],
)
def test_every_loss_is_announced_before_it_happens(editor, name, change, effect):
    assert effect in submit(editor, f"/scenarios/sample/edit/resource/?name={name}", change).text
    assert current() == read_scenario(SAMPLE)


def test_a_second_editor_is_told_and_then_both_changes_stand(editor, client_as):
    opened = form_data(editor.get(WORKER))
    submit(client_as("editor", "second-editor"), WORKER, {"value-cpus": "32"})
    response = editor.post(WORKER, opened | {"value-type": "mine"})
    assert response.status_code == 409
    assert "second-editor saved version 2" in response.text
    assert "cpus value is now “32”" in response.text
    editor.post(WORKER, form_data(response))
    values = current().cluster.worker("pc13v").values
    assert (values["cpus"].text, values["type"].text) == ("32", "mine")


def test_what_was_typed_survives_the_removal_of_its_worker(editor):
    opened = form_data(editor.get(WORKER))
    submit(editor, WORKER, {"remove": ""})
    response = editor.post(WORKER, opened | {"value-type": "mine"})
    assert (response.status_code, 'value="mine"' in response.text) == (409, True)
    assert [worker.name for worker in current().cluster.workers] == ["pc9v"]


def test_checks_and_links_are_edited(editor):
    submit(editor, "/scenarios/sample/edit/check/", {"command": "info job 7", "baseline": "a\r\nb", "masks": r"\d+"})
    submit(editor, "/scenarios/sample/edit/check/?name=1", {"remove": ""})
    submit(editor, "/scenarios/sample/edit/", {"bugs": "bug-1, bug-2"})
    (check,) = current().checks
    assert (check.command, check.baseline, check.masks) == ("info job 7", "a\nb", (r"\d+",))
    assert current().bugs == ("bug-1", "bug-2")


def test_a_past_version_can_be_viewed_compared_and_restored(editor):
    submit(editor, WORKER, {"value-cpus": "32"})
    assert "cpus: value=16.000000" in editor.get("/scenarios/sample/workers/pc13v/?version=1&form=terminal").text
    history = editor.get("/scenarios/sample/history/?from=1&to=2").text
    assert "<del>16</del>" in history
    assert "<ins>32</ins>" in history
    editor.post("/scenarios/sample/restore/", {"number": 1, "seen": 2})
    assert current() == read_scenario(SAMPLE)
    assert get_scenario("sample").version_number == 3


def test_a_clone_is_cut_down_and_leaves_the_original_alone(editor):
    submit(editor, "/scenarios/sample/clone/", {"slug": "small", "workers": "*9v", "resources": ["cpus"]})
    small = current("small")
    assert [(worker.name, list(worker.values)) for worker in small.cluster.workers] == [("pc9v", ["cpus"])]
    assert (small.checks, small.cluster.shared, small.bugs) == ((), {}, ("bug-1800",))
    assert current() == read_scenario(SAMPLE)


def test_a_pattern_that_matches_nothing_is_refused(editor):
    assert "No worker matches" in submit(editor, "/scenarios/sample/clone/", {"workers": "gpu*", "trim": ""}).text


def test_archiving_hides_a_scenario_but_keeps_its_pages(editor):
    editor.post("/scenarios/sample/archive/")
    assert "/scenarios/sample/" not in editor.get("/scenarios/").text + editor.get("/").text
    assert "/scenarios/sample/" in editor.get("/scenarios/?archived=1").text
    assert "is archived" in editor.get("/scenarios/sample/workers/").text


def test_a_download_uploads_as_the_same_scenario(editor):
    file = SimpleUploadedFile("sample.yaml", editor.get("/scenarios/sample/download/").content)
    assert editor.post("/scenarios/-/upload/", {"files": file, "slug": "twin"}).url == "/scenarios/twin/"
    assert current("twin").cluster == current().cluster


def test_an_upload_in_no_known_format_stores_nothing_and_keeps_the_text(editor):
    response = editor.post("/scenarios/-/upload/", {"text": "some prose"})
    assert (response.status_code, Scenario.objects.count()) == (400, 1)
    assert "no known format" in response.text
    assert "some prose" in response.text
