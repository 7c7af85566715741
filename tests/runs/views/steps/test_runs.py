"""A run of steps: its transcript, its before and after, and the bugs that are opened on it."""

import re

import pytest

from scenarios.bugs.editing import create_bug
from scenarios.bugs.models import Bug
from scenarios.cluster import Step
from scenarios.library.snapshots import get_scenario, load_document
from scenarios.runs.comparison import compare_fix
from tests.support.captures import GOOD, JOB, judged, sign
from tests.support.html_forms import Form
from tests.support.pastes import ASAN, ASAN_SIGNATURE, LEAK, SEGFAULT, echoed, leak, piped, script


@pytest.fixture(autouse=True)
def bug(stored, actor):
    bug = create_bug(actor, title="Slots leak", public_id="bug-7")
    stored(script(*LEAK, bugs=["bug-7"]))
    return bug


@pytest.fixture
def open_bug(editor):
    """Follows the review's first Open a bug. Returns the new bug and its scenario's document."""

    def follow(run):
        address = re.search(rf'href="(/runs/{run.pk}/bug/[^"]*)"', editor.get(run.get_absolute_url()).text)[1]
        answer = Form(editor.get(address), "Open the bug").send()
        assert answer.status_code == 302, answer.context["form"].errors
        bug = Bug.objects.latest("pk")
        return bug, load_document(get_scenario(bug.public_id).current_version())

    return follow


def sides(comparison):
    texts = [
        ["".join(span.text for span in side or ()).strip() for side in row[:2]]
        for row in comparison.rows
        if row.changed
    ]
    return [tuple(pair) for pair in texts]


def test_steps_that_agree_are_folded_and_a_difference_is_marked_by_its_word(editor):
    page = editor.get(judged(echoed(*leak("2.00")), "b1", "sample").get_absolute_url()).text
    assert re.findall(r'id="(step-\d)"[^>]* open>', page) == ["step-4"]
    assert "used=<del>0.00</del>" in page
    assert "used=<ins>2.00</ins>" in page


@pytest.mark.parametrize(("used", "said"), [("2.00", "unchanged since step 2"), ("0.00", "1 changed since step 2")])
def test_a_look_at_a_worker_has_a_table_that_says_what_changed(editor, used, said):
    page = editor.get(judged(echoed(*leak(used)), "b1", "sample").get_absolute_url()).text
    assert (page.count("<meter"), said in page) == (2, True)


def test_a_crash_stands_at_its_step_with_its_frames(editor):
    run = judged(echoed(*leak("2.00")[:2]) + f"kill 1\n{ASAN}", "b1", "sample")
    step = editor.get(run.get_absolute_url()).text.partition('id="step-3"')[2].partition('id="step-4"')[0]
    assert re.findall(r"<li><strong>(\w+)</strong>", step) == ["release_slots", "kill_job", "main"]


def test_before_and_after_is_the_failing_run_beside_what_is_expected_and_then_beside_the_passing_one(bug):
    version = get_scenario("sample").current_version()
    changed = [("resource slots: value=4.00 used=2.00", "resource slots: value=4.00 used=0.00")]
    assert compare_fix(version, bug) is None
    judged(echoed(*leak("2.00")), "broken", "sample")
    comparison = compare_fix(version, bug)
    assert (comparison.before, comparison.after, sides(comparison)) == ("build broken", "expected", changed)
    judged(echoed(*leak("0.00")), "mended", "sample")
    comparison = compare_fix(version, bug)
    assert (comparison.after, comparison.sentence, sides(comparison)) == (
        "build mended",
        "Step 4 of 4 differs.",
        changed,
    )


def test_the_before_and_after_of_bug_1593_pairs_each_line_with_its_own_resource(bundled):
    comparison = compare_fix(get_scenario("bug-1593").current_version(), Bug.objects.get(key="bug-1593"))
    names = [[re.findall(r"^resource (\S+):", text) for text in pair] for pair in sides(comparison) if all(pair)]
    assert [["licenses"], ["licenses"]] in names
    assert [(old, new) for old, new in names if old != new] == []


@pytest.mark.parametrize("paste", [echoed, piped])
def test_a_bug_opened_on_a_difference_gets_a_step_for_it_and_the_run_as_its_before(stored, open_bug, paste):
    stored(script(*LEAK, "step", bugs=["bug-7"]))
    bug, document = open_bug(judged(paste(*leak("2.00"), ["step"]), "b1", "sample"))
    assert document.steps[3] == Step("info worker n1", contains=("resource slots: value=4.00 used=0.00",))
    before = get_scenario(document.slug).runs.get()
    assert (before.build.name, before.expect_fail, before.result.bugs) == ("b1", True, {bug.public_id: "failed"})
    assert judged(paste(*leak("0.00"), ["step"]), "b2", document.slug).verdict == "passed"
    assert load_document(get_scenario("sample").current_version()).bugs == ("bug-7",)


def test_a_bug_opened_on_a_checks_difference_is_not_passed_by_a_capture_that_lacks_the_line(bundled, open_bug):
    swp = GOOD.replace("(sim)\n", "    resource swp: value=2048.000000 (2.00 {}) used=1024.000000 (1.00 GB)\n(sim) ")
    _, document = open_bug(judged(swp.format("KB"), "b1", "bug-1590"))
    assert judged(GOOD, "b2", document.slug).verdict != "passed"
    assert judged(swp.format("GB"), "b3", document.slug).verdict == "passed"


@pytest.mark.parametrize(
    ("right", "wrong", "also_wrong"),
    [(["t=1"], ["t=12"], ["t=9"]), (["job 1"], ["job 1", "job 1"], []), (["job 12"], ["job 12", "job 1"], [])],
    ids=["the right text starts the wrong one", "a line comes twice", "the extra line starts a right one"],
)
def test_the_new_bugs_step_passes_the_right_output_and_no_other(stored, open_bug, right, wrong, also_wrong):
    stored(script({"run": "look", "expect": "\n".join(right)}))
    _, document = open_bug(judged(echoed(("look", *wrong)), "b1", "sample"))
    verdicts = [judged(echoed(("look", *lines)), "b2", document.slug).verdict for lines in (right, wrong, also_wrong)]
    assert verdicts == ["passed", "failed", "failed"]


def test_a_bug_opened_on_a_crash_gets_a_crash_test_and_is_named_by_the_signature_from_then_on(open_bug):
    text = echoed(*leak("2.00")[:2]) + f"kill 1\n{ASAN}"
    bug, document = open_bug(judged(text, "b1", "sample"))
    assert document.steps == (Step("submit 1"), Step("info worker n1"), Step("kill 1"))
    assert document.crashes == (ASAN_SIGNATURE,)
    assert judged(text, "b2", "sample").result.bugs == {"bug-7": "not verified", bug.public_id: "failed"}


def test_the_crash_test_types_what_crashed_the_program_even_if_the_old_scenario_does_not(bundled, open_bug):
    _, document = open_bug(judged(f"{GOOD}(sim) drain pc13v\n{SEGFAULT}", "b1"))
    assert document.steps == (Step("info worker pc13v"), Step("drain pc13v"))


def test_where_the_before_passes_too_nothing_is_preselected_and_verifying_needs_a_reason(editor):
    judged(echoed(*leak("0.00")), "old", "sample", expect_fail=True)
    form = Form(editor.get(judged(echoed(*leak("0.00")), "new", "sample").get_absolute_url()), "Sign off on new")
    assert "verdict" not in form.fields
    assert "needs a reason" in form.send({"verdict": "verified"}).text
    assert form.send({"verdict": "verified", "reason": "Seen on the cluster."}).status_code == 302


def test_approving_a_baseline_warns_that_a_sign_off_turns_stale(bundled, editor):
    run = judged(GOOD + JOB, "b1")
    sign(run)
    page = editor.get(f"/runs/{run.pk}/baseline/?command=info+job+7")
    assert "stale" in page.text
    after = Form(page, "Approve").send(follow=True)
    assert "stale" in str(list(after.context["messages"]))
