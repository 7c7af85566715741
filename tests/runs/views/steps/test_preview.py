"""From a paste or a record's Reproduction, through the preview, to steps."""

import pytest

from scenarios.bugs.editing import create_bug
from scenarios.cluster import Step
from scenarios.library.models.scenarios import Scenario
from scenarios.library.snapshots import load_document
from tests.support.captures import BARE_MEM, SLOTS, ZERO_TYPE, judged, worker
from tests.support.html_forms import Form
from tests.support.pastes import ASAN, ASAN_SIGNATURE, echoed, leak, piped

ADDRESS = "/captures/new/?bug=bug-7"
SAVE = "Save and link to bug-7"
REPRODUCTION = """\
Start the simulator, then:

```
$ ./sim
(sim) submit 1
(sim) kill 1
```

Now the slots are still taken:

    (sim) info slots
    used=2
"""


@pytest.fixture(autouse=True)
def bug(db, actor):
    return create_bug(actor, title="Slots leak", public_id="bug-7", sections={"Reproduction": REPRODUCTION})


@pytest.fixture
def preview(editor):
    return lambda text: editor.post(ADDRESS, {"text": text})


def save(page, changes=None):
    """`changes` are by a field's name or label."""
    names = {field.label: field.name for field in page.context["form"]}
    answer = Form(page, SAVE).send({names.get(key, key): value for key, value in (changes or {}).items()})
    assert answer.status_code == 302, answer.context["form"].errors
    return load_document(Scenario.objects.get().current_version())


def verdicts(*texts):
    return [judged(text, f"b{number}", "bug-7").verdict for number, text in enumerate(texts)]


def test_a_sequence_is_saved_in_order_and_one_correction_tells_the_bug_from_its_fix(preview):
    document = save(preview(echoed(*leak("2.00"))), {"c3-baseline": "\r\n".join(leak("0.00")[3][1:])})
    assert [step.run for step in document.steps] == ["submit 1", "info worker n1", "kill 1", "info worker n1"]
    assert Scenario.objects.get().runs.get().verdict == "failed"
    assert verdicts(echoed(*leak("2.00")), echoed(*leak("0.00"))) == ["failed", "passed"]


def test_a_long_sequence_is_saved_whole(preview):
    text = echoed(*(("step", f"t={number}") for number in range(500)))
    assert save(preview(text)).steps == tuple(Step("step", f"t={number}\n") for number in range(500))


def test_a_capture_from_a_pipe_is_asked_for_its_commands_until_they_fit(preview):
    asked = preview(piped(("", "t=1"), ("",), ("", "t=2")))
    again = Form(asked, "Preview the scenario").send({"commands": "step"})
    assert "4 prompts do not fit 1 command" in again.text
    page = Form(again, "Preview the scenario").send({"commands": "step\r\npause\r\nstep\r\nquit"})
    assert save(page).steps == (Step("step", "t=1\n"), Step("pause", ""), Step("step", "t=2\n"))


def test_a_corrected_value_is_judged_even_where_any_figures_would_have_done(preview):
    save(preview(worker(ZERO_TYPE, SLOTS)), {"type of pc13v": "X86_64"})
    right, wrong = (worker(f"resource type: value={text}", SLOTS) for text in ("X86_64", "ARM"))
    assert verdicts(right, wrong) == ["passed", "failed"]


@pytest.mark.parametrize(
    ("wrong", "right"),
    [
        (worker(SLOTS, "resource ghost: value=true"), worker(SLOTS)),
        (worker(SLOTS).replace("[ok]", "[down]"), worker(SLOTS)),
        (worker("resource slots: value=16.00"), worker(SLOTS)),
    ],
    ids=["a line that should be absent", "a wrong heading", "a missing used="],
)
def test_a_correction_of_a_views_text_is_judged(preview, wrong, right):
    save(preview(wrong), {"What it should print": right.partition("\n")[2].removesuffix("(sim)\n")})
    assert verdicts(wrong, right) == ["failed", "passed"]


def test_a_capture_that_shows_a_known_bug_fails_the_scenario_made_of_it(preview):
    save(preview(worker(BARE_MEM)), {"shows_bug": []})
    assert Scenario.objects.get().runs.get().result.bugs_present == ["bug-1800"]


def test_a_capture_of_a_crash_becomes_a_crash_test(preview):
    document = save(preview(f"(sim) submit 1\nqueued\n(sim) kill 1\n{ASAN}"))
    assert (document.steps, document.crashes) == ((Step("submit 1"), Step("kill 1")), (ASAN_SIGNATURE,))


def test_a_records_reproduction_becomes_steps_that_expect_only_what_it_quotes(editor, bug):
    assert "Steps from the Reproduction" in editor.get(bug.get_absolute_url()).text
    document = save(editor.get(f"{ADDRESS}&from=reproduction"), {"c2-baseline": "used=0"})
    assert document.steps == (Step("submit 1"), Step("kill 1"), Step("info slots", "used=0\n"))
    assert Scenario.objects.get().runs.get().result.bugs == {"bug-7": "failed"}


def test_a_reproduction_that_is_saved_uncorrected_is_known_to_show_the_bug(editor, bug):
    save(editor.get(f"{ADDRESS}&from=reproduction"))
    assert Scenario.objects.get().runs.get().expect_fail
