"""Pastes from the Verify page on to a sign-off, an accepted output or a new bug."""

import html
import re
import subprocess
from pathlib import Path

import pytest
import yaml
from django.core.files.uploadedfile import SimpleUploadedFile

import scenarios
from scenarios.bugs.editing import create_bug
from scenarios.bugs.models import Bug
from scenarios.cluster import Step
from scenarios.errors import InputError
from scenarios.library.snapshots import get_scenario, load_document
from scenarios.readers.attachments import read_scenario_file
from scenarios.readers.capture.scenario import draft_scenario
from scenarios.readers.rules import Rules
from scenarios.readers.scenario_file import read_scenario
from scenarios.runs.pastes import judge_again, store_run
from scenarios.runs.signoff_texts import before_of
from scenarios.verification.judge import judge, judge_transcript
from tests.support.captures import SUMMED, judged, sign
from tests.support.html_forms import Form
from tests.support.pastes import LEAK, QUIT, SEGFAULT, echoed, leak, piped, script
from tests.support.programs import installed, repl
from tests.support.transcripts import played, typed

EXAMPLE = Path(scenarios.__file__).parent / "example" / "project" / "scenarios"


@pytest.fixture(autouse=True)
def bug(stored, actor):
    bug = create_bug(actor, title="Slots leak", public_id="bug-7")
    stored(script(*LEAK, bugs=["bug-7"]))
    return bug


def test_the_verify_page_lists_all_that_must_be_done(stored, editor):
    cluster = {"resources": [{"name": "slots", "valtype": "numeric"}]}
    stored(script("submit 1", {"run": "step", "expect": ""}, files=["a.replay"], args=["-r", "a b"], **cluster))
    page = html.unescape(editor.get("/scenarios/sample/verify/").text)
    assert 'submit 1\nstep\nquit\necho "exit=$?"\n' in page
    for wanted in ("the scenario's cluster", "<code>a.replay</code>", "<code>-r 'a b'</code>", 'echo "exit=$status"'):
        assert wanted in page


def test_the_verify_page_asks_for_no_paste_that_could_not_be_judged(stored, editor):
    stored(script("step", format=3, services=["controller"]))
    page = editor.get("/scenarios/sample/verify/").text
    assert ("A paste cannot show what its services do" in page, "<textarea" in page) == (True, False)


def test_a_crash_at_the_exit_is_not_signed_off_on_the_build_that_has_it(editor):
    session = echoed(*leak("0.00"))
    crashed = judged(f"{session}quit\n{SEGFAULT}", "b1", "sample")
    Form(editor.get(f"/runs/{crashed.pk}/bug/"), "Open the bug").send()
    opened = Bug.objects.latest("pk").public_id

    unseen = judged(session, "b1", opened)
    assert unseen.verdict == "not verified"
    with pytest.raises(InputError, match="needs a reason"):
        sign(unseen, bug=opened)
    assert judged(session + QUIT.replace("exit=0", "exit=139"), "b1", opened).verdict == "failed"
    assert sign(judged(session + QUIT, "b2", opened), bug=opened).bug.verification == "verified"


def test_a_run_names_the_bug_that_was_opened_on_its_crash(editor):
    run = judged(echoed(*leak("2.00")[:2]) + f"kill 1\n{SEGFAULT}", "b1", "sample")
    form = Form(editor.get(f"/runs/{run.pk}/bug/"), "Open the bug")
    form.send()
    opened = Bug.objects.latest("pk")
    assert f"Opened as {opened.public_id}" in editor.get(run.get_absolute_url()).text
    assert editor.post(f"/runs/{run.pk}/bug/", {"title": "Again"}).url == opened.get_absolute_url()
    assert Bug.objects.latest("pk") == opened


@pytest.mark.parametrize("text", [piped(*(("", f"job {n}: running") for n in range(5))), "(sim) " * 6, "(sim) \n" * 6])
def test_the_examples_crash_test_is_not_passed_by_other_commands_or_bare_prompts(text):
    document = read_scenario_file(EXAMPLE / "kill-a-pending-job.yaml")
    assert {judge(document, text + end).verdict for end in ("", "exit=0\n")} == {"not verified"}


def test_a_paste_that_is_cut_above_its_wrong_line_overrules_nothing(bundled, shared):
    whole = (shared / "transcripts" / "fixed.txt").read_text()
    swp = re.search(r"resource swp: .*", whole)
    wrong = whole.replace(swp[0], "resource swp: value=2048.00 used=0.00")
    failed, cut = judged(wrong, "b1"), judged(wrong[: swp.start()].rstrip(" "), "b1")
    failed.refresh_from_db()
    assert (failed.verdict, cut.verdict, failed.counts) == ("failed", "not verified", True)


def test_output_that_may_be_cut_is_not_offered_as_an_expectation(stored, editor, api):
    text = "(sim) show\nname=a\nflags=SHARED,C"
    stored(script("show"))
    run = judged(text, "b1", "sample")
    assert "Accept this output" not in editor.get(f"/scenarios/sample/steps/?run={run.pk}").text
    accepted = api.post("/api/v1/scenarios/sample/steps/1/accept", {"run": run.pk}, content_type="application/json")
    assert (accepted.status_code, "copy the next prompt" in accepted.text) == (409, True)

    stored("{slug: still, resources: []}")
    run = judged(text, "b1", "still")
    assert "Approve as baseline" not in editor.get(run.get_absolute_url()).text
    assert editor.get(f"/runs/{run.pk}/baseline/?command=show").status_code == 409


@pytest.mark.parametrize("banner", ["", f"{'starting ' * 100}\n" * 300], ids=["short", "too long to judge unasked"])
def test_masking_the_figures_that_show_the_bug_keeps_the_before_and_needs_a_reason(stored, editor, actor, banner):
    failed = judged(banner + echoed(*leak("2.00")), "b1", "sample")
    stored(script(*LEAK, bugs=["bug-7"], masks=[r"used=[\d.]+"]))
    again = judge_again(failed, actor)
    assert again.verdict == "passed"
    assert before_of(get_scenario("sample"))[0] == failed
    assert "cannot tell the bug from its fix" in editor.get(again.get_absolute_url()).text
    with pytest.raises(InputError, match="passes this scenario too"):
        sign(again, bug="bug-7")


def test_a_paste_is_read_by_the_projects_prompt_and_patterns(editor, api, actor):
    rules, version = Rules("xce> ", ignore=(r"^\[log\]",)), get_scenario("sample").current_version()
    transcript = played(typed("submit 1"))
    result, layout = judge_transcript(load_document(version), transcript), {"rules": rules.as_json()}
    store_run(version, result, transcript.text, transcript.layout | layout, "b1", actor, False)

    text = "xce> step\n[log] tick\nt=1\nxce> "
    Form(editor.post("/captures/new/", {"text": text}), "Save").send({"slug": "made"})
    assert load_document(get_scenario("made").current_version()).steps == (Step("step", "t=1\n"),)
    assert judged(text, "b2", "made").verdict == "passed"
    assert "<code>xce&gt;</code> prompts" in editor.get("/scenarios/made/steps/").text
    summed = SUMMED.replace("(sim) ", "xce> ")
    assert "This build has bug-1593." in editor.post("/diagnose/", {"text": summed}).text
    quirks = api.post("/api/v1/diagnose", summed, "text/plain").json()["quirks"]
    assert [quirk["presence"] for quirk in quirks if quirk["bug"] == "bug-1593"] == ["present"]

    editor.post("/scenarios/-/upload/", {"files": SimpleUploadedFile("uploaded.txt", text.encode())})
    api.put("/api/v1/scenarios/sent", text, "text/plain")
    for slug in ("uploaded", "sent"):
        assert load_document(get_scenario(slug).current_version()).steps == (Step("step", "t=1\n"),)


def test_a_scenario_from_a_paste_passes_tomorrow_and_still_judges_the_rest(editor):
    text = echoed(("submit 1", "job 1: queued at 2026-03-01 10:41:07 by pid 4711"), ("date", "2026-03-01"))
    Form(editor.post("/captures/new/", {"text": text}), "Save").send({"slug": "made"})
    tomorrow = text.replace("03-01 10:41:07", "03-02 09:00:00").replace("4711", "52")
    assert [judged(each, "b1", "made").verdict for each in (tomorrow, text.replace("1:", "2:"))] == ["passed", "failed"]


def test_an_enter_that_gets_an_answer_is_a_step():
    text = echoed(("step", "t=1"), ("", "t=2"), ("",), ("step", "t=3"))
    document = draft_scenario(text, "", "made").document
    assert document.steps == (Step("step", "t=1\n"), Step("", "t=2\n"), Step("step", "t=3\n"))
    assert judge(document, text).verdict == "passed"


@pytest.mark.parametrize("fault", ["", "overflow", "code 3", "segv", "assert"])
def test_the_documented_job_captures_reports_and_the_exit_code(tmp_path, fault):
    page = (Path(__file__).parents[3] / "docs" / "reference" / "ci.md").read_text()
    job = yaml.safe_load(re.search(r"# \.gitea/workflows/paste\.yaml\n(.*?)```", page, re.DOTALL)[1])
    capturing = next(step["run"] for step in job["jobs"]["paste"]["steps"] if "./sim" in step.get("run", ""))
    (tmp_path / "sim").symlink_to(repl("undefined"))
    capturing = capturing.replace(
        "info worker all\\n", f"say resource maxmem: value=2048.000000 (2.00 KB)\\n{fault}\\n"
    )
    subprocess.run([installed("bash"), "-eo", "pipefail", "-c", capturing], cwd=tmp_path, check=True)
    document = read_scenario("{slug: s, resources: [], checks: [{command: info worker all, match: format}]}")
    assert judge(document, (tmp_path / "capture.txt").read_text()).verdict == ("failed" if fault else "passed")


def test_a_crash_is_headed_by_the_programs_own_words(editor):
    page = editor.post("/diagnose/", {"text": "sim: sim.c:4: main: Assertion `used' failed.\n"}).text
    assert "sim: sim.c:4" in page and "Sim: sim.c:4" not in page
