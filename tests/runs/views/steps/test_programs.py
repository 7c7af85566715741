"""Commands, services and several crashes, on a run's page and in the editor."""

import re

import pytest

from scenarios.bugs.editing import create_bug
from scenarios.bugs.models import Bug
from scenarios.cluster import Step
from scenarios.library.snapshots import get_scenario, load_document
from scenarios.runs.pastes import store_run
from scenarios.runs.running.before_after import compare_runs
from scenarios.verification.judge import judge_transcript
from tests.support.html_forms import Form
from tests.support.pastes import ASAN, ASAN_SIGNATURE, script
from tests.support.transcripts import command, controller, exited, log, played

DRAIN = {"run": "drain n9", "stdin": "y\n", "stderr": "no such worker\n", "exit": 2, "logs": ["refused"], "within": 5}
KEYS = {"format": 3, "program": "cli", "services": ["controller"], "variants": ["asan"]}


def current(slug="sample"):
    return load_document(get_scenario(slug).current_version())


@pytest.fixture
def keep(stored, actor):
    stored(script(DRAIN, **KEYS))

    def store(*exchanges):
        version, transcript = get_scenario("sample").current_version(), played(*exchanges, others=(controller(),))
        result = judge_transcript(current(), transcript)
        return store_run(version, result, transcript.text, transcript.layout, "b1", actor, False)[0]

    return store


@pytest.fixture
def run(keep):
    return keep(command("drain n9", stderr=["no such host"], ending=exited(3), asides=[log("request refused")]))


def test_a_transcript_shows_the_program_the_standard_error_the_exit_code_and_the_folded_log(run, editor):
    page = editor.get(run.get_absolute_url()).text
    for wanted in (">cli</span>", '<div class="line wrong">no such host</div>', "It exited with code 3."):
        assert wanted in page
    assert re.search(r"<details>\s*<summary[^>]*>1 log line</summary>.*request refused", page, re.DOTALL)


def test_accepting_takes_the_standard_error_and_the_exit_code(run, editor):
    Form(editor.get("/scenarios/sample/steps/"), "Accept this output of step 1").send()
    keys = {"stdin": "y\n", "stderr": "no such host\n", "exit_code": 3, "logs": ("refused",), "within": 5}
    assert current().steps == (Step("drain n9", "", **keys),)


def test_the_editors_keep_and_change_the_keys_of_programs(stored, editor, api):
    stored(script({**DRAIN, "run": "  drain n9", "program": "admin"}, **KEYS, repeat=3))
    before = current()
    Form(editor.get("/scenarios/sample/edit/step/?name=1"), "Save").send()
    Form(editor.get("/scenarios/sample/edit/running/"), "Save").send()
    assert current() == before

    Form(editor.get("/scenarios/sample/edit/step/?name=1"), "Save").send({"exit_code": "0", "logs": "a\r\nb"})
    Form(editor.get("/scenarios/sample/edit/running/"), "Save").send({"services": "API\r\ncontroller"})
    api.patch("/api/v1/scenarios/sample/running", {"repeat": 9}, content_type="application/json")
    (step,) = current().steps
    assert (step.exit_code, step.logs, current().services, current().repeat) == (
        0,
        ("a", "b"),
        ("api", "controller"),
        9,
    )
    api.put("/api/v1/scenarios/sample/steps/1", DRAIN, content_type="application/json")
    assert (current().steps[0].stderr, current().steps[0].exit_code) == ("no such worker\n", 2)


@pytest.mark.parametrize(("row", "key", "value"), [(0, "exit_code", 2), (1, "stderr", "no such worker\n")])
def test_a_bug_can_be_opened_on_an_exit_code_or_on_standard_error(run, editor, row, key, value):
    Form(editor.get(f"/runs/{run.pk}/bug/?difference=0-{row}"), "Open the bug").send()
    assert getattr(current(Bug.objects.get().public_id).steps[0], key) == value


def test_each_of_a_runs_crashes_gets_a_bug_of_its_own(keep, editor):
    second = ASAN.replace("release_slots", "free_name")
    run = keep(command("drain n9", stderr=(ASAN + second).splitlines(), ending=exited(1)))
    for address in reversed(re.findall(r'href="(/runs/\d+/bug/[^"]*)"', editor.get(run.get_absolute_url()).text)):
        Form(editor.get(address), "Open the bug").send()
    bugs = Bug.objects.order_by("pk")
    signatures = [(ASAN_SIGNATURE.replace("release_slots", "free_name"),), (ASAN_SIGNATURE,)]
    assert [current(bug.public_id).crashes for bug in bugs] == signatures
    assert re.findall(r"Opened as (\S+)", editor.get(run.get_absolute_url()).text) == [
        bug.public_id for bug in bugs[::-1]
    ]


def test_before_and_after_compare_the_standard_error_and_the_exit_code(run, actor):
    comparison = compare_runs(run.scenario, create_bug(actor, title="Drain", public_id="bug-7"))
    sides = [["".join(span.text for span in side or ()).strip() for side in row[:2]] for row in comparison.rows]
    assert sides == [["cli$ drain n9"] * 2, ["no such host", "no such worker"], ["exit: 3", "exit: 2"]]
