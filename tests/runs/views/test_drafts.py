import pytest

from scenarios.bugs.editing import create_bug
from scenarios.cluster import Check, Match, ValType, Value
from scenarios.library.models.scenarios import Scenario
from scenarios.library.snapshots import load_document
from scenarios.readers.scenario_file import read_scenario
from scenarios.runs.signoff_texts import captured_pair
from tests.support.captures import CLUSTER, GOOD, JOB, SLOTS, UNSCALED, ZERO_TYPE, judged, worker

ADDRESS = "/captures/new/?bug=bug-7"


@pytest.fixture(autouse=True)
def bug(db, actor):
    return create_bug(actor, title="Something is printed wrongly", public_id="bug-7")


@pytest.fixture
def save(editor):
    """Preview a capture, change the fields with the given labels, and save."""

    def submit(text, changes=None):
        form = editor.post(ADDRESS, {"text": text}).context["form"]
        fields = {field.name: (changes or {}).get(field.label, field.value()) for field in form}
        return editor.post(ADDRESS, {"text": text} | {name: value for name, value in fields.items() if value})

    return submit


def stored():
    return load_document(Scenario.objects.get().current_version())


def test_an_untouched_preview_saves_what_was_read_and_links_it(save, cli):
    assert save(GOOD).url == "/bugs/bug-7/"
    document = stored()
    assert (document.slug, document.bugs, document.cluster.workers) == ("bug-7", ("bug-7",), CLUSTER.workers[:1])
    assert read_scenario(cli("export_scenario", "bug-7").out) == document
    assert (judged(GOOD, "b1", "bug-7").verdict, judged(UNSCALED, "b2", "bug-7").verdict) == ("passed", "failed")


def test_a_destroyed_value_is_saved_as_answered_or_not_at_all(save):
    save(worker(ZERO_TYPE, "resource model: total=0.00 available=0.00"), {"type of pc13v": "X86_64"})
    assert stored().cluster.workers[0].values == {"type": Value("svalue", "X86_64")}


def test_types_names_values_and_checks_can_be_corrected(save):
    changes = {"Type of rev": "string", "Name of pc13v": "node1", "slots of pc13v": "32", "info job 7": False}
    save(worker("resource rev: value=1.10", SLOTS) + JOB, changes | {"Match of info worker pc13v": "format"})
    document = stored()
    assert document.cluster.definition("rev").valtype is ValType.STRING
    assert document.cluster.worker("node1").values == {"rev": Value("svalue", "1.10"), "slots": Value.of(32, 4)}
    assert document.checks == (Check("info worker node1", Match.FORMAT),)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"slots of pc13v": "many"}, "is not a number"),
        ({"Type of type": "numeric"}, "is not a number"),
        ({"Slug": "../x"}, "cannot be a slug"),
        ({"Masks": "("}, "is not a regular expression"),
    ],
)
def test_a_correction_that_cannot_be_used_is_shown_in_place_and_saves_nothing(save, changes, message):
    page = save(GOOD + JOB, changes | {"Title": "Kept as typed"})
    assert (page.status_code, message in page.text, "Kept as typed" in page.text) == (400, True, True)
    assert not Scenario.objects.exists()


def test_a_corrected_baseline_is_the_after_and_the_paste_the_before(save, bug):
    save(JOB, {"What it should print": "job 7: state=done\r\n"})
    pair = captured_pair(Scenario.objects.get(), bug)
    assert (pair.before[1], pair.after[1]) == ("job 7: state=running", "job 7: state=done")
    assert pair.run.expect_fail


def test_approving_a_fixed_builds_output_turns_the_first_paste_into_the_before(save, editor, bug):
    save(JOB)
    run = judged("(sim) info job 7\njob 7: state=done\n(sim) ", "fixed", "bug-7")
    editor.post(f"/runs/{run.pk}/baseline/?command=info job 7", {"baseline": "job 7: state=done\n"})
    pair = captured_pair(Scenario.objects.get(), bug)
    assert (pair.run.build.name, pair.before[1], pair.after[1]) == (
        "unrecorded",
        "job 7: state=running",
        "job 7: state=done",
    )


def test_workers_past_the_preview_are_saved_as_read(save):
    save("".join(worker(SLOTS, name=f"n{number}") for number in range(320)))
    assert stored().cluster.worker("n319").values == {"slots": Value.of(16, 4)}
    assert stored().checks == (Check("info worker all"),)


def test_a_pass_by_a_baseline_that_still_holds_the_bug_comes_with_a_warning(save, editor):
    save(JOB)
    assert "cannot tell the bug from its fix" in editor.get(judged(JOB, "b1", "bug-7").get_absolute_url()).text


def test_a_line_that_the_fix_removed_stands_in_the_before_column(stored, editor):
    fixed = "(sim) info queue all\nqueue a: open\n"
    stored(
        "{slug: bug-7, bugs: [bug-7], resources: [], checks: [{command: info queue all, baseline: 'queue a: open'}]}"
    )
    judged(f"{fixed}queue old: deleted\n(sim) ", "b0", "bug-7", expect_fail=True)
    page = editor.get(judged(f"{fixed}(sim) ", "b1", "bug-7").get_absolute_url()).text
    assert 'data-label="Before the fix"><del>queue old: deleted</del>' in page
    assert "cannot tell" not in page
