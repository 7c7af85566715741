"""A scenario's forms act on what they showed, and lose nobody's change."""

import pytest

from scenarios.cluster import Document, Step, Unit
from scenarios.library.models.scenarios import Scenario
from scenarios.library.scenario_import import import_readings
from scenarios.library.snapshots import get_scenario, load_document
from scenarios.readers.formats import Reading
from tests.support.clusters import SAMPLE
from tests.support.html_forms import Form

EDIT = "/scenarios/sample/edit/"
CHECKS = ["info worker pc13v", "trace pc9v", "info resource cpus"]
NODES = "NodeName={} CPUTot=4 CPUAlloc=0 RealMemory=1000 State=IDLE\n"
BROWSER = {"Accept": "text/html,*/*"}


@pytest.fixture(autouse=True)
def sample(stored):
    text = SAMPLE + "".join(f"  - command: {command}\n" for command in CHECKS[1:])
    stored(text + 'title: Sample\ndescription: "First paragraph.\\n\\nSecond paragraph."\n')


@pytest.fixture
def other(client_as):
    """other(part, changes) is a colleague's edit, agreed to if that is asked for."""

    def edit(part, changes=None, button="Save"):
        answer = Form(client_as("editor", "colleague").get(EDIT + part), button).send(changes)
        if answer.status_code == 409:
            answer = Form(answer, button).send()
        assert answer.status_code == 302

    return edit


def current(slug="sample"):
    return load_document(get_scenario(slug).current_version())


def commands():
    return [check.command for check in current().checks]


def save_twice(form, changes):
    """Save, meet a conflict or a question, and save again as the form then stands. Returns the page between."""
    before = current()
    refused = form.send(changes)
    assert (refused.status_code, current()) == (409, before)
    assert Form(refused, "Save").send().status_code == 302
    return refused.text


def test_a_save_follows_its_check_when_an_earlier_one_was_removed(editor, other):
    form = Form(editor.get(f"{EDIT}check/?name=2"), "Save")
    other("check/?name=1", button="Remove this check")
    assert form.send({"command": "trace all"}).status_code == 302
    assert commands() == ["trace all", "info resource cpus"]


def test_a_check_that_was_both_moved_and_changed_is_the_one_that_comes_back(editor, other):
    form = Form(editor.get(f"{EDIT}check/?name=2"), "Save")
    other("check/?name=2", {"command": "trace all"})
    other("check/?name=1", button="Remove this check")
    save_twice(form, {"units": "raw"})
    assert [(each.command, each.units) for each in current().checks] == [("trace all", "raw"), (CHECKS[2], "both")]


@pytest.mark.parametrize("button", ["Remove this check", "Save"])
def test_a_check_that_is_gone_is_not_mistaken_for_the_next_however_often_one_tries(editor, other, button):
    answer = editor.get(f"{EDIT}check/?name=1")
    other("check/?name=1", button="Remove this check")
    for _ in range(2):
        answer = Form(answer, button).send({"units": "raw"})
        assert "It has been removed" in answer.text
    assert [(each.command, each.units) for each in current().checks] == [(each, "both") for each in CHECKS[1:]]


def test_an_old_overview_opens_the_check_that_it_showed(editor, other):
    assert "check/?name=2&amp;seen=1" in editor.get("/scenarios/sample/").text
    other("check/?name=1", button="Remove this check")
    page = editor.get(f"{EDIT}check/?name=2&seen=1")
    assert Form(page, "Save").fields["command"] == ["trace pc9v"]
    assert "check/?name=1&amp;seen=2" in page.text


def test_their_linked_bug_and_paragraph_stay(editor, other):
    form = Form(editor.get(EDIT), "Save")
    other("", {"bugs": "bug-1800, bug-2", "description": "First paragraph.\r\n\r\nSecond paragraph.\r\n\r\nTheirs."})
    save_twice(form, {"bugs": "bug-3", "description": "First paragraph.\r\n\r\nSecond paragraph. Mine."})
    assert current().bugs == ("bug-2", "bug-3")
    assert current().description == "First paragraph.\n\nSecond paragraph. Mine.\n\nTheirs."


def test_a_passage_that_both_rewrote_is_there_twice(editor, other):
    form = Form(editor.get(EDIT), "Save")
    other("", {"description": "Their paragraph.\r\n\r\nSecond paragraph."})
    assert "You both rewrote" in save_twice(form, {"description": "My paragraph.\r\n\r\nSecond paragraph."})
    assert "Their paragraph.\n=======\nMy paragraph." in current().description


def test_their_flag_stays(editor, other):
    form = Form(editor.get(f"{EDIT}resource/?name=cpus"), "Save")
    other("resource/?name=cpus", {"flags": ["BUILTIN", "LIMIT"]})
    save_twice(form, {"flags": ["EXTERNAL"]})
    assert current().cluster.definition("cpus").flag_names == ["EXTERNAL", "LIMIT"]


def test_a_typed_value_follows_its_renamed_resource(editor, other):
    form = Form(editor.get(f"{EDIT}worker/?name=pc13v"), "Save")
    other("resource/?name=cpus", {"name": "cores"})
    assert "cpus value is now called cores value" in save_twice(form, {"value-cpus": "64"})
    assert current().cluster.worker("pc13v").values["cores"].text == "64"


def test_a_value_of_a_removed_resource_is_shown_and_never_given_to_a_new_one(editor, other):
    form = Form(editor.get(f"{EDIT}worker/?name=pc13v"), "Save")
    other("resource/?name=scratch", button="Remove this resource")
    other("resource/", {"name": "gpus"})
    assert "you had typed “5 GB”" in save_twice(form, {"value-scratch": "5 GB"})
    assert "gpus" not in current().cluster.worker("pc13v").values


def test_an_edit_of_a_resource_follows_its_rename(editor, other):
    form = Form(editor.get(f"{EDIT}resource/?name=cpus"), "Save")
    other("resource/?name=cpus", {"name": "cores"})
    save_twice(form, {"desc": "Mine"})
    assert current().cluster.definition("cores").desc == "Mine"


def test_a_browser_gets_the_same_version_when_it_fetches_a_form_again(editor, other):
    address = editor.get(EDIT, headers=BROWSER).url
    other("", {"title": "Theirs"})
    page = editor.get(address, headers=BROWSER)
    assert "colleague has saved version 2 since" in page.text
    assert Form(page, "Save").send({"title": "Restored by Back"}).status_code == 409


def test_trim_tried_again_keeps_what_the_other_person_added(editor, other):
    form = Form(editor.get("/scenarios/sample/clone/"), "Trim this scenario itself")
    other("resource/", {"name": "gpus"})
    other("worker/", {"name": "gpu1"})
    refused = form.send({"resources": ["cpus"], "workers": "pc13v"})
    assert "now among what is kept: gpus and gpu1" in refused.text
    assert Form(refused, "Trim this scenario itself").send().status_code == 302
    assert list(current().cluster.definitions_by_name) == ["cpus", "gpus"]
    assert list(current().cluster.workers_by_name) == ["pc13v", "gpu1"]


def test_each_paste_with_no_slug_is_a_scenario_of_its_own(editor):
    for name in ("a1", "b1"):
        editor.post("/scenarios/-/upload/", {"text": NODES.format(name)})
    assert list(current("pasted-text").cluster.workers_by_name) == ["a1"]
    assert list(current("pasted-text-2").cluster.workers_by_name) == ["b1"]
    assert Scenario.objects.count() == 3


def test_new_slurm_output_replaces_the_cluster_alone_and_names_checks_left_without_a_subject(editor):
    page = editor.post("/scenarios/-/upload/", {"text": NODES.format("pc13v"), "slug": "sample"}, follow=True)
    assert (current().title, current().bugs, commands()) == ("Sample", ("bug-1800",), CHECKS)
    assert list(current().cluster.workers_by_name) == ["pc13v"]
    assert "does not have what these checks or steps name: &#x27;trace pc9v&#x27;" in page.text


def test_a_capture_of_steps_alone_replaces_the_steps_and_their_baselines_and_leaves_the_cluster(other, actor):
    other("check/", {"command": "info job 7", "baseline": "job 7: pending"})
    cluster, steps = current().cluster, (Step("info job 7", expect="job 7: running"),)
    import_readings([Reading(Document("sample", steps=steps), "capture.txt", is_whole=False)], actor)
    assert (current().cluster, current().steps, commands()) == (cluster, steps, CHECKS)


def test_checks_follow_a_renamed_worker_or_resource(other):
    other("worker/?name=pc9v", {"name": "arm1"})
    other("resource/?name=cpus", {"name": "cores"})
    assert commands() == ["info worker pc13v", "trace arm1", "info resource cores"]


@pytest.mark.parametrize(("part", "name", "check"), [("worker", "pc9v", CHECKS[1]), ("resource", "cpus", CHECKS[2])])
def test_a_removal_asks_first_and_takes_its_checks_along(editor, part, name, check):
    asked = Form(editor.get(f"{EDIT}{part}/?name={name}"), f"Remove this {part}").send()
    assert f"These checks are removed with it (1): &#x27;{check}&#x27;" in asked.text
    assert commands() == CHECKS
    Form(asked, f"Remove this {part}").send()
    assert commands() == [each for each in CHECKS if each != check]


def test_removing_a_worker_asks_even_if_nothing_names_it(editor, other):
    other("worker/", {"name": "spare"})
    asked = Form(editor.get(f"{EDIT}worker/?name=spare"), "Remove this worker").send()
    assert "The worker spare is removed" in asked.text
    assert "spare" in current().cluster.workers_by_name


def test_a_step_judged_by_the_cluster_follows_a_rename_and_any_other_is_named(editor, stored):
    steps = "steps:\n  - {run: info worker pc9v, match: values}\n  - {run: drain pc9v}\n  - {run: drain pc9v2}\n"
    stored("format: 2\n" + SAMPLE + steps)
    asked = save_twice(Form(editor.get(f"{EDIT}worker/?name=pc9v"), "Save"), {"name": "arm1"})
    assert "These still name pc9v, and need your edit (1): step 2" in asked
    assert [step.run for step in current().steps] == ["info worker arm1", "drain pc9v", "drain pc9v2"]


def test_changing_a_unit_says_first_what_the_figures_will_mean(editor):
    asked = save_twice(Form(editor.get(f"{EDIT}resource/?name=mem"), "Save"), {"unit": "megabytes"})
    assert "19.26 GB becomes 19.26 PB on pc13v" in asked


def test_renaming_mem_keeps_its_unit_and_its_bound_and_says_so(editor):
    asked = save_twice(Form(editor.get(f"{EDIT}resource/?name=mem"), "Save"), {"name": "ram"})
    assert "mem was in bytes by its name, so ram is given that unit" in asked
    ram = current().cluster.definition("ram")
    assert (ram.effective_unit, ram.capacity_name) == (Unit.BYTES, "maxmem")


def test_mem_stays_bounded_by_a_renamed_maxmem(other):
    other("resource/?name=maxmem", {"name": "ram_total"})
    assert current().cluster.definition("mem").capacity_name == "ram_total"
