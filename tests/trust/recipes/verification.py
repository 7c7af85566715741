from django.test import Client

from scenarios.cluster import Step
from scenarios.core.models.accounts import User
from scenarios.library.editing import save_details
from scenarios.library.snapshots import get_scenario
from scenarios.readers.transcript import Ending, EndingKind, Exchange, Transcript
from scenarios.runs.history.withdrawing import withdraw_run
from scenarios.runs.pastes import record_run
from scenarios.runs.running.editing import add_steps
from tests.support.populate import png
from tests.support.writes import ACTOR, Write, recipe, stores_nothing

stores_nothing("diagnose run-capture run-junit screenshot builds")
CAPTURE = "(sim) info worker pc13v\nresource cpus: value=16.000000\n(sim) info job 7\njob 7: running\n(sim) "


def run(build="build-1"):
    return record_run(get_scenario("sample"), CAPTURE, build, ACTOR)[0]


@recipe("verify")
def judge_a_capture():
    return Write("/scenarios/sample/verify/", {"build": "build-1"}, {"file": ("capture.txt", CAPTURE.encode())})


@recipe("run")
def sign_off():
    fields = {"bug": "bug-1800", "verdict": "failed"}
    return Write(run().get_absolute_url(), fields, {"screenshots": ("shot.png", png())})


@recipe("signoff-new")
def sign_off_by_eye():
    fields = {"build": "build-1", "verdict": "verified", "note": "Looks right."}
    return Write("/signoffs/new/?bug=bug-1800", fields, {"screenshots": ("shot.png", png())})


@recipe("run-again")
def judge_again():
    judged = run()
    save_details(get_scenario("sample").current_version(), "Edited", "", ["bug-1800"], ACTOR)
    return Write(f"/runs/{judged.pk}/again/")


@recipe("run-withdraw")
def withdraw():
    return Write(f"/runs/{run().pk}/withdraw/", {"why": "The runner's disk was full."})


@recipe("run-reinstate")
def reinstate():
    withdrawn = run()
    withdraw_run(withdrawn, "The runner's disk was full.", ACTOR)
    return Write(f"/runs/{withdrawn.pk}/reinstate/")


@recipe("run-baseline")
def approve():
    return Write(f"/runs/{run().pk}/baseline/?command=info+job+7", {"baseline": "job 7: running"})


@recipe("capture-new")
def scenario_from_a_capture():
    client = Client()
    client.force_login(User.objects.get(username="admin"))
    preview = client.post("/captures/new/", {"text": CAPTURE}).context["form"]
    return Write("/captures/new/", {"text": CAPTURE} | {each.name: each.value() for each in preview if each.value()})


@recipe("build")
def move():
    first, second = run("build-1").build, run("build-2").build
    return Write(second.get_absolute_url(), {"before": first.pk})


@recipe("POST /api/v1/scenarios/{slug}/runs")
def post_a_run():
    return Write("/api/v1/scenarios/sample/runs?build=build-1", CAPTURE)


@recipe("POST /api/v1/runs")
def keep_a_programs_run():
    typed = (Exchange("info job 7", ("job 7: running",), "(sim) "),)
    transcript = Transcript(Exchange("", (), "(sim) "), typed, None, Ending(EndingKind.EXITED, "0"))
    scenario = "format: 2\nslug: typed\nsteps:\n  - {run: info job 7, expect: 'job 7: running'}\n"
    body = {"scenario": scenario, "capture": transcript.text, "layout": transcript.layout}
    return Write("/api/v1/runs?build=build-1", body)


def with_a_step():
    add_steps(get_scenario("sample").current_version(), [Step("info job 7", "job 7: done\n")], None, ACTOR)
    return get_scenario("sample").version_number


@recipe("steps")
def add_a_step():
    return Write("/scenarios/sample/steps/", {"action": "add", "commands": "step", "seen": with_a_step()})


@recipe("steps")
def remove_a_step():
    return Write("/scenarios/sample/steps/", {"action": "remove", "step": 1, "seen": with_a_step()})


@recipe("edit-step")
def edit_a_step():
    return Write("/scenarios/sample/edit/step/?name=1", {"run": "info job 8", "seen": with_a_step()})


@recipe("edit-running")
def edit_how_it_is_run():
    return Write("/scenarios/sample/edit/running/", {"exit_code": 3, "seen": with_a_step()})


@recipe("run-bug")
def open_a_bug():
    with_a_step()
    return Write(f"/runs/{run().pk}/bug/?difference=0-0", {"title": "The job never ends"})
