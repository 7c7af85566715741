"""A job's page offers a sign-off only when its runs have earned one."""

import html
import re

import pytest

from tests.jobs.conftest import LEAK
from tests.support.captures import judged
from tests.support.job_queue import AFTER, BEFORE, BUILDS, play, printed

pytestmark = pytest.mark.usefixtures("leak")
SIGN_OFF = "Sign off as verified"


@pytest.fixture
def run_both(stored, start, runner, editor):
    """Run bug-7's two scenarios, of which the second prints this line. Returns the job's address."""
    stored(LEAK.replace("slug: leak", "slug: other"))

    def run(last_line):
        job = start(kind="run", bug="bug-7")
        runner.poll()
        runner.report(job, state="done", plays=[play(), play(last_line, scenario=1)])
        return f"/jobs/{job}/"

    return run


@pytest.mark.parametrize("last_line", ["nothing", "unknown command: step"])
def test_a_bug_does_not_pass_while_one_of_its_scenarios_does_not(run_both, editor, last_line):
    page = editor.get(run_both(last_line)).text
    assert "bug-7 does not pass" in page
    assert "bug-7 passes" not in page and SIGN_OFF not in page


def test_scenarios_that_were_never_seen_to_fail_earn_no_sign_off_in_one_click(run_both, editor):
    page = editor.get(run_both("job 1 started")).text
    assert "sign off with a reason" in page and SIGN_OFF not in page


def test_a_bug_that_passes_all_its_scenarios_is_signed_off_once(run_both, editor):
    judged("(sim) submit 1\nok\n(sim) step\nnothing\n(sim) ", "old", "leak")
    address = run_both("job 1 started")
    page = editor.get(address).text
    assert page.count(SIGN_OFF) == 1
    action = re.search(r'action="(/runs/\d+/)"', page)[1]
    assert editor.post(action, {"bug": "bug-7", "verdict": "verified"}).status_code == 302
    assert SIGN_OFF not in editor.get(address).text


@pytest.mark.parametrize(("side", "is_offered"), [(1, True), (0, False)])
def test_a_scenario_that_expects_the_earlier_build_earns_no_sign_off(start, runner, api, editor, side, is_offered):
    start(kind="console", bug="bug-7", after_step=2)
    console = runner.open_console()
    lines = {BEFORE: "nothing", AFTER: "job 1 started"}
    runner.answer(console, 1, *[printed("submit 1", "ok")] * 2)
    runner.answer(console, 2, *(printed("step", line) for line in lines.values()))
    job = api.post(f"/api/v1/jobs/{console}/scenario", {"side": side}, "application/json").json()["id"]
    runner.poll()
    right = list(lines)[side]
    plays = [play(line, commit=commit, is_before=commit != right) for commit, line in lines.items()]
    assert runner.report(job, state="done", plays=plays).json() == {"taken": True}
    page = editor.get(f"/jobs/{job}/").text
    assert (SIGN_OFF in page, "no fix to sign off" in page) == (is_offered, not is_offered)


def test_a_scenario_that_was_copied_from_a_single_build_earns_no_sign_off(start, runner, api, editor):
    start(kind="console", bug="bug-7", after_step=2)
    console = runner.open_console(BUILDS[1:])
    runner.answer(console, 1, printed("submit 1", "ok"))
    runner.answer(console, 2, printed("step", "the bug"))
    job = api.post(f"/api/v1/jobs/{console}/scenario", {}, "application/json").json()["id"]
    runner.poll()
    runner.report(job, state="done", plays=[play("the bug")])
    page = editor.get(f"/jobs/{job}/").text
    assert "run it beside an earlier build" in page
    assert "bug-7 passes" not in page and SIGN_OFF not in page


def test_a_job_that_has_ended_leads_to_a_form_that_is_filled_in(start, runner, editor):
    job = start(kind="run", bug="bug-7", ref="#12")
    runner.poll()
    runner.report(job, state="failed", note="It does not build")
    link = re.search(r'href="(/jobs/new/\?.*?)"', editor.get(f"/jobs/{job}/").text)[1]
    form = editor.get(html.unescape(link)).context["form"]
    assert form.initial == {"kind": "run", "bug": "bug-7", "scenario": "leak", "ref": "#12"}
