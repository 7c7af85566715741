"""Editing steps with the forms of the Steps tab, as a browser without JavaScript sends them."""

import io

import pytest

from scenarios.cluster import Step
from scenarios.library.snapshots import get_scenario, load_document
from scenarios.library.stored_steps import contents_of
from tests.support.captures import judged, sign
from tests.support.html_forms import Form
from tests.support.pastes import SEGFAULT, echoed, script

TAB = "/scenarios/sample/steps/"
LOOK = {"run": "info job 1", "expect": "job 1:\n...\nstate=done at 09:00\n", "masks": [r"\d\d:\d\d"]}
PRINTED = echoed(
    ("submit 1", "queued as id=41"), ("kill 1",), ("info job 1", "job 1:", "host=n1", "state=done at 10:41", "end")
)
HOSTILE = '"><img src=x onerror=alert(1)>'


@pytest.fixture(autouse=True)
def run(stored):
    stored(script("submit 1", "kill 1", LOOK))
    return judged(PRINTED, "b1", "sample")


@pytest.fixture
def press(editor):
    """press(button, **fields) on the tab as it is now."""
    return lambda button, **fields: Form(editor.get(TAB), button).send(fields)


@pytest.fixture
def point(editor):
    """point(action, step, **fields) at a line of a step's output."""
    return lambda action, step, **fields: Form(editor.get(TAB), f"Remove step {step}").send(
        {"action": action, **fields}
    )


def current():
    return load_document(get_scenario("sample").current_version())


def commands():
    return [step.run for step in current().steps]


def test_commands_are_added_at_the_end_or_before_a_step(press):
    assert press("Add", commands="step\r\n\r\n  info\xa0job 2 \r\n").url == f"{TAB}#step-4"
    press("Add", commands="reset", before="1")
    assert commands() == ["reset", "submit 1", "kill 1", "info job 1", "step", "info job 2"]


def test_a_pasted_capture_becomes_steps_that_expect_its_outputs_but_not_what_led_to_a_crash(press):
    press("Add", commands=f"(sim) step\nt=1\n(sim) pause\n(sim) step\nhalf a line\n{SEGFAULT}")
    assert current().steps[3:] == (Step("step", "t=1\n"), Step("pause", ""), Step("step"))


@pytest.mark.parametrize("text", ["step\tnow", "(sim) t=1\n(sim) t=2\n(sim) "])
def test_what_cannot_be_steps_is_refused_and_stays_in_the_box(press, text):
    refused = press("Add", commands=text)
    assert (refused.status_code, len(commands())) == (400, 3)
    assert Form(refused, "Add").fields["commands"] == [text.replace("\n", "\r\n")]


def test_steps_are_reordered_and_removed(press):
    press("Move step 3 up")
    press("Move step 1 down")
    assert commands() == ["info job 1", "submit 1", "kill 1"]
    press("Remove step 2")
    assert commands() == ["info job 1", "kill 1"]


def test_accepting_an_output_keeps_dots_and_masked_lines(press, editor):
    press("Accept this output of step 3")
    assert current().steps[2].expect == LOOK["expect"] + "end\n"
    assert editor.get(TAB).context["result"].verdict == "passed"


def test_a_crash_is_never_accepted(editor, point):
    judged(f"(sim) submit 1\nqueued\n{SEGFAULT}", "b2", "sample")
    assert "Accept this output" not in editor.get(TAB).text
    assert "a crash is never accepted" in point("accept", 1).text
    assert current().steps[0] == Step("submit 1")


def test_a_line_is_required_or_forbidden_but_never_both_and_can_be_dropped(point, press):
    point("require", 1, line="queued as id=41")
    assert current().steps[0] == Step("submit 1", contains=("queued as id=41",))
    point("forbid", 1, line="queued as id=41")
    assert current().steps[0] == Step("submit 1", lacks=("queued as id=41",))
    press("Drop: lacks queued as id=41")
    assert current().steps[0] == Step("submit 1")


def test_a_mask_made_of_a_selection_lets_that_part_differ_and_no_other(point, press):
    press("Accept this output of step 3")
    press("Accept this output of step 1")
    point("mask", 1, line="queued as id=41", text="41")
    assert judged(PRINTED.replace("id=41", "id=777"), "b2", "sample").verdict == "passed"
    assert judged(PRINTED.replace("queued", "denied"), "b3", "sample").verdict == "failed"


def test_a_button_with_no_line_chosen_says_what_to_do(point):
    assert "Click a line first" in point("require", 1).text


def test_every_key_of_a_step_survives_its_editor_and_can_be_changed(editor):
    address, before = "/scenarios/sample/edit/step/?name=3", current().steps[2]
    Form(editor.get(address), "Save").send({"timeout": "2.5", "lacks": "lost\r\n", "prompt": "(y or n) "})
    assert current().steps[2] == Step(
        before.run, before.expect, lacks=("lost",), masks=before.masks, timeout=2.5, prompt="(y or n) "
    )
    refused = Form(editor.get(address), "Save").send({"masks": "(", "contains": "kept as typed"})
    assert (refused.status_code, "kept as typed" in refused.text) == (400, True)


def test_how_it_is_run_is_edited(editor):
    changes = {"args": "--replay\r\na b.replay", "exit_code": "3", "ignore": "^gc", "own_errors": "on"}
    Form(editor.get("/scenarios/sample/edit/running/"), "Save").send(changes)
    document = current()
    assert (document.args, document.exit_code) == (("--replay", "a b.replay"), 3)
    assert (document.ignore, document.errors, len(document.steps)) == (("^gc",), (), 3)


def upload(data, name="busy.replay"):
    file = io.BytesIO(data)
    file.name = name
    return file


def test_a_file_is_stored_replaced_and_removed(press):
    press("Store the file", file=upload(b"first"))
    press("Store the file", file=upload(b"\xff\r\nsecond"))
    assert [contents_of(each, "sample") for each in current().files] == [b"\xff\r\nsecond"]
    assert press("Store the file", file=upload(b"x"), name="../out").status_code == 400
    press("Remove the file busy.replay")
    assert current().files == ()


def test_a_page_left_open_acts_on_the_step_that_it_showed_wherever_that_is_now(editor, press):
    left_open = Form(editor.get(TAB), "Remove step 2")
    press("Add", commands="reset\nstep", before="1")
    left_open.send()
    assert commands() == ["reset", "step", "submit 1", "info job 1"]


@pytest.mark.parametrize("button", ["Remove step 3", "Move step 3 up", "Accept this output of step 3"])
def test_a_step_that_a_colleague_removed_is_not_mistaken_for_another(client_as, press, button):
    left_open = Form(client_as("editor", "colleague").get(TAB), button)
    press("Remove step 3")
    press("Add", commands="step")
    before = current()
    refused = left_open.send()
    assert (refused.status_code, "Nothing was changed" in refused.text, current()) == (409, True, before)


def test_two_people_who_remove_one_of_two_like_steps_remove_only_one(client_as, press):
    press("Add", commands="step\nstep")
    left_open = Form(client_as("editor", "colleague").get(TAB), "Remove step 4")
    press("Remove step 4")
    left_open.send()
    assert commands().count("step") == 1


def test_two_people_can_each_require_a_line_of_one_step_but_not_remove_the_others_work(client_as, point):
    page = client_as("editor", "colleague").get(TAB)
    point("require", 1, line="queued")
    assert Form(page, "Remove step 1").send().status_code == 409
    Form(client_as("editor", "third").get(TAB), "Remove step 1").send({"action": "require", "line": "id=", "seen": "1"})
    assert current().steps[0].contains == ("queued", "id=")


def test_a_long_scenario_comes_in_pages_and_each_change_leads_back_to_its_step(stored, editor):
    stored(script(*(f"step {number}" for number in range(1, 120)), {"run": "look", "expect": "a"}))
    judged(echoed(*([f"step {number}"] for number in range(1, 120)), ("look", "b")), "b2", "sample")
    first = editor.get(TAB)
    assert (first.text.count('step-card"'), f'href="{TAB}?page=5#step-120"' in first.text) == (25, True)
    assert Form(first, "Move step 25 down").send().url == f"{TAB}?page=2#step-26"
    assert Form(editor.get(f"{TAB}?page=2"), "Move step 26 up").send().url == f"{TAB}#step-25"
    edited = Form(editor.get("/scenarios/sample/edit/step/?name=120"), "Save").send({"expect": "b"})
    assert edited.url == f"{TAB}?page=5#step-120"


def test_the_steps_are_shown_without_outputs_if_their_run_is_too_large_to_judge_anew(press, editor):
    long_output = ["queued behind another job"] * 10_000
    judged(echoed(("submit 1", *long_output), ("kill 1",), ("info job 1",)), "b2", "sample")
    press("Add", commands="reset")
    page = editor.get(TAB)
    assert (page.text.count('step-card"'), "queued behind" in page.text) == (4, False)


def test_a_reader_sees_the_steps_but_cannot_change_them(client_as):
    reader = client_as("reader")
    page = reader.get(TAB).text
    assert ("queued as id=41" in page, 'name="action"' in page) == (True, False)
    assert reader.post(TAB, {"action": "remove", "step": 1, "seen": 1}).status_code == 403


def test_a_change_that_turns_a_sign_off_stale_is_announced_before_and_after(stored, bundled, editor, press):
    stored(script("submit 1", "kill 1", {"run": "info job 1", "contains": ["done"]}, bugs=["bug-1800"]))
    sign(judged(PRINTED, "b2", "sample"), reason="b1 failed only by an expectation that was wrong")
    assert "bug-1800 is signed off on b2" in editor.get(TAB).text
    assert "stale" in str(list(editor.get(press("Remove step 2").url).context["messages"]))


def test_hostile_text_stays_text_on_every_page_of_steps(stored, editor, bundled):
    keys = {"expect": HOSTILE, "contains": [HOSTILE], "lacks": ["img"], "masks": ["<img y>"]}
    stored(script({"run": HOSTILE, **keys}, HOSTILE, args=[HOSTILE], crashes=[HOSTILE], bugs=["bug-1800"], slug="odd"))
    crash = f"==1==ERROR: AddressSanitizer: {HOSTILE}\n  #0 0x1 in <img> {HOSTILE}:1\n"
    run = judged(f"(sim) {HOSTILE}\n{HOSTILE}!\n(sim) {HOSTILE}\n{crash}", HOSTILE, "odd")
    of_run = [f"/runs/{run.pk}/{rest}" for rest in ("", "bug/", "bug/?difference=0-0")]
    of_scenario = [f"/scenarios/odd/{rest}" for rest in ("steps/", "edit/step/?name=1", "edit/running/", "compare/")]
    for address in of_run + of_scenario:
        # The one image is the logo.
        page = editor.get(address).text
        assert ("&lt;img" in page, page.count("<img")) == (True, 1), address
