"""The console's page and API, with the test in the runner's place."""

import re

import pytest
from django.utils.html import strip_tags

from scenarios.cluster import Step
from scenarios.jobs.models import ConsoleLine, Job
from scenarios.library.models.scenarios import Scenario
from scenarios.library.stored_steps import load_steps
from scenarios.readers.rules import Rules
from scenarios.readers.transcript import Exchange
from scenarios.runner.proposals import fits
from scenarios.runner.replies import MOST_LINES, LineReply
from tests.support.job_queue import AFTER, BEFORE, PlayedRunner, printed

HTMX = {"HX-Request": "true"}


@pytest.fixture
def console(leak, start, runner, editor):
    """console(line, left, right) types a line into two builds, has them reply, and returns the page."""
    start(kind="console", bug="bug-7")
    job = runner.open_console()

    def turn(line, left, right=None):
        editor.post(f"/jobs/{job}/type/", {"line": line})
        replies = [each if isinstance(each, dict) else printed(line, *each) for each in (left, right or left)]
        runner.answer(job, ConsoleLine.objects.count() - 1, *replies)
        return editor.get(f"/jobs/{job}/").text

    turn.job = job
    return turn


def test_a_console_starts_with_its_scenarios_steps_typed(leak, start, runner):
    start(kind="console", scenario="leak", after_step=1)
    runner.open_console()
    assert [line["typed"]["run"] for line in runner.poll()["lines"]] == ["submit 1"]


def test_differences_are_marked_by_word_with_the_earlier_build_on_the_left(console):
    page = console("info job 1", ["job 1: state=running slots=2"], ["job 1: state=killed slots=2"])
    assert re.search(r"state=<del>running</del> slots=2.*state=<ins>killed</ins> slots=2", page, re.S)
    assert page.index(BEFORE[:7]) < page.index(AFTER[:7])


def test_a_workers_table_has_meters_and_does_not_tidy_a_fault_away(console):
    slots = "  resource slots: value=4.00 used=1.00"
    unscaled = "  resource mem: value=2147483648.00 used=0.00"
    scaled = "  resource mem: value=2147483648.000000 (2.00 GB) used=0.000000 (0 B)"
    page = console("info worker n1", ["worker n1:", slots, unscaled], ["worker n1:", slots, scaled])
    left, right = re.findall(r"<table.*?</table>", page, re.S)
    assert '<meter max="100" value="25"' in left
    assert "2147483648.00" in left and "GB" not in left
    assert "2.00 GB" in right


def test_a_shared_resource_has_a_meter(console):
    lines = ["resource licenses:", "  valtype=numeric", "  flags=SHARED,CONSUMABLE", "  value=10.00 used=3.00"]
    assert '<meter max="100" value="30"' in console("info resource licenses", lines)


def test_a_crash_shows_its_frames(console):
    report = [
        "==7==ERROR: AddressSanitizer: SEGV on unknown address 0x000000000014",
        "    #0 0x55 in release_resources /src/sim.c:93",
        "    #1 0x56 in kill_job /src/sim.c:107",
    ]
    died = printed("kill 1", *report, ending={"kind": "exited", "detail": "1"})
    frames = re.search(r'<ol class="frames".*?</ol>', console("kill 1", died, ["job 1 killed"]), re.S)[0]
    assert re.findall(r"<strong>(\w+)", frames) == ["release_resources", "kill_job"]


def test_a_service_that_dies_is_named(console):
    died = printed("drain", ending={"kind": "signalled", "detail": "SIGABRT"}, ended_service="controller")
    assert "The service controller died of SIGABRT." in console("drain", died)


def test_a_childs_crash_is_not_put_down_to_the_program(console):
    died = printed("quit", ending={"kind": "signalled", "detail": "SIGSEGV"}, lost_a_child=True)
    assert "A child process died of SIGSEGV." in console("quit", died)


def test_what_is_typed_and_printed_stays_text(console):
    hostile = '<img src=x onerror="alert(1)">'
    page = console(f"info worker {hostile}", [f"worker {hostile}:", f"  resource <img>: value={hostile}"], [hostile])
    assert "<img src=x" not in page and "<img>" not in page
    assert "&lt;img src=x" in page


@pytest.mark.parametrize("role", ["reader", "editor", "admin"])
@pytest.mark.parametrize("action", ["type", "end", "save"])
def test_only_its_owner_uses_a_console_and_others_watch(console, client_as, role, action):
    console("step", ["time 1"])
    other = client_as(role, "colleague")
    assert other.post(f"/jobs/{console.job}/{action}/", {"line": "kill 1", "keep": 1}).status_code == 403
    assert (ConsoleLine.objects.count(), Job.objects.count()) == (2, 1)
    page = other.get(f"/jobs/{console.job}/").text
    assert "time 1" in page and 'id="line"' not in page


def test_the_page_is_sent_only_what_it_lacks(console, editor):
    address = re.search(r'hx-get="(.*?)"', console("step", ["time 1"]))[1].replace("&amp;", "&")
    assert editor.get(address, headers=HTMX).status_code == 204
    console("step", ["time 2"])
    news = strip_tags(editor.get(address, headers=HTMX).text)
    assert "time 2" in news and "time 1" not in news


def test_pasted_lines_are_typed_one_by_one_and_a_control_character_is_refused(console, api, runner):
    path = f"/api/v1/jobs/{console.job}/lines"
    api.post(path, {"text": "submit\xa01\r\nstep\r\n"}, "application/json")
    assert [line["typed"]["run"] for line in runner.poll()["lines"]] == ["submit 1", "step"]
    assert api.post(path, {"text": "step\n\x03"}, "application/json").status_code == 400
    assert len(api.get(path).json()) == 3


def test_an_open_console_ends_with_its_runner_and_can_be_started_again(console, editor, api):
    console("submit 1", ["ok"])
    console("kill 1", printed("kill 1", ending={"kind": "signalled", "detail": "SIGSEGV"}), ["killed"])
    assert PlayedRunner(instance="second").poll()["start"] is None
    assert "The runner box stopped, and the programs ended" in editor.get(f"/jobs/{console.job}/").text
    assert editor.post(f"/jobs/{console.job}/type/", {"line": "step"}).status_code == 409

    again = Job.objects.get(pk=api.post(f"/api/v1/jobs/{console.job}/again").json()["id"])
    assert (again.before, again.ref) == (BEFORE, AFTER)
    assert [line.step.run for line in again.lines.filter(number__gt=0)] == ["submit 1"]


@pytest.mark.parametrize(("side", "slots", "right", "other"), [(-1, 0, AFTER, BEFORE), (0, 2, BEFORE, AFTER)])
def test_saving_expects_the_chosen_side_and_runs_the_other_as_the_before(console, api, side, slots, right, other):
    console("help", ["Commands: …"])
    console("sumbit", ["unknown command: sumbit"])
    console("date", ["now 2026-03-04 10:11:12, pid 77"])
    console("slots", ["used=2"], ["used=0"])
    console("quit", printed("quit", ending={"kind": "exited", "detail": "0"}))
    saved = api.post(f"/api/v1/jobs/{console.job}/scenario", {"side": side}, "application/json").json()

    scenario = Scenario.objects.get(slug="slots-leak")
    date, last = load_steps(scenario.current_version())
    assert last == Step("slots", f"used={slots}\n")
    assert fits(date, ["now 2027-01-01 00:00:59, pid 12345"], ())
    assert not fits(date, ["then 2026-03-04 10:11:12, pid 77"], ())
    assert [bug.public_id for bug in scenario.bugs.all()] == ["bug-7"]
    run = Job.objects.get(pk=saved["id"])
    assert (run.kind, run.slugs, run.ref, run.before) == ("run", ["slots-leak"], right, other)


def test_only_the_ticked_lines_and_masks_are_saved(console, editor):
    console("step", ["time 1"])
    console("date", ["now 10:11:12"])
    assert editor.post(f"/jobs/{console.job}/save/", {"title": "leak"}).status_code == 400
    editor.post(f"/jobs/{console.job}/save/", {"title": "leak", "keep": [2]})
    assert load_steps(Scenario.objects.get(slug="leak-2").current_version()) == (Step("date", "now 10:11:12\n"),)


@pytest.mark.parametrize(("last", "differs"), [("job 9 done", False), ("job 9 lost", True)])
def test_builds_are_compared_beyond_the_lines_that_are_kept(console, last, differs):
    def reply(*rest):
        whole = LineReply(exchange=Exchange("jobs", ("job",) * MOST_LINES + rest, "(sim) "))
        return whole.shortened(Rules(ignore=("^log",))).model_dump(mode="json")

    page = console("jobs", reply("log 1", "job 9 done"), reply("log 2", last))
    assert ("differs</span>" in page) is differs


def test_two_scenarios_of_one_bug_get_different_titles(console, editor):
    console("step", ["time 1"])
    for _ in range(2):
        editor.post(f"/jobs/{console.job}/save/", {"title": "Slots", "keep": [1]})
    assert {each.title for each in Scenario.objects.filter(slug__startswith="slots")} == {"Slots", "Slots (2)"}
