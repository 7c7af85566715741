from dataclasses import replace

from scenarios.cluster import Step
from scenarios.git.provenance import Provenance
from scenarios.library.editing import save_details
from scenarios.library.saving import set_archived
from scenarios.library.snapshots import get_scenario, load_document
from scenarios.runs.history.withdrawing import withdraw_run
from scenarios.runs.running.editing import add_steps, save_file
from scenarios.runs.running.sent_versions import versions_for
from tests.support.writes import ACTOR, STORES_NOTHING, Write, recipe
from tests.trust.recipes.verification import CAPTURE, run, with_a_step

STORES_NOTHING.add("POST /api/v1/diagnose")
AT = "/api/v1/scenarios/sample"


def current():
    return get_scenario("sample").current_version()


def retitle():
    save_details(current(), "Edited", "", ["bug-1800"], ACTOR)


@recipe("POST /api/v1/scenarios")
def new_scenario():
    return Write("/api/v1/scenarios", {"slug": "fresh"})


@recipe("PATCH /api/v1/scenarios/{slug}")
def details():
    return Write(AT, {"title": "Edited"})


@recipe("PUT /api/v1/scenarios/{slug}/workers/{name}")
def add_a_worker():
    return Write(f"{AT}/workers/node1", {"values": {"cpus": 4}})


@recipe("DELETE /api/v1/scenarios/{slug}/workers/{name}")
def remove_a_worker():
    return Write(f"{AT}/workers/pc9v?confirm=true")


@recipe("PUT /api/v1/scenarios/{slug}/resources/{name}")
def add_a_resource():
    return Write(f"{AT}/resources/gpus", {"valtype": "numeric"})


@recipe("DELETE /api/v1/scenarios/{slug}/resources/{name}")
def remove_a_resource():
    return Write(f"{AT}/resources/odd?confirm=true")


@recipe("PUT /api/v1/scenarios/{slug}/shared")
def pool():
    return Write(f"{AT}/shared", {"values": {"licenses": 20}})


@recipe("POST /api/v1/scenarios/{slug}/checks")
def add_a_check():
    return Write(f"{AT}/checks", {"command": "trace all"})


@recipe("PUT /api/v1/scenarios/{slug}/checks/{number}")
def edit_a_check():
    return Write(f"{AT}/checks/1", {"command": "trace all"})


@recipe("DELETE /api/v1/scenarios/{slug}/checks/{number}")
def remove_a_check():
    return Write(f"{AT}/checks/1")


@recipe("POST /api/v1/scenarios/{slug}/steps")
def add_a_step():
    return Write(f"{AT}/steps", {"steps": [{"run": "step"}]})


@recipe("PUT /api/v1/scenarios/{slug}/steps/{number}")
def edit_a_step():
    return Write(f"{AT}/steps/1?seen={with_a_step()}", {"run": "info job 8"})


@recipe("DELETE /api/v1/scenarios/{slug}/steps/{number}")
def remove_a_step():
    return Write(f"{AT}/steps/1?seen={with_a_step()}")


@recipe("POST /api/v1/scenarios/{slug}/steps/{number}/move")
def move_a_step():
    add_steps(current(), [Step("help"), Step("step")], None, ACTOR)
    return Write(f"{AT}/steps/1/move", {"direction": "down"})


@recipe("POST /api/v1/scenarios/{slug}/steps/{number}/accept")
def accept_an_output():
    with_a_step()
    return Write(f"{AT}/steps/1/accept", {"run": run().pk})


@recipe("PATCH /api/v1/scenarios/{slug}/running")
def edit_how_it_is_run():
    return Write(f"{AT}/running", {"exit": 3})


@recipe("PUT /api/v1/scenarios/{slug}/files/{name}")
def store_a_file():
    return Write(f"{AT}/files/a.replay", "submit\n")


@recipe("DELETE /api/v1/scenarios/{slug}/files/{name}")
def remove_a_file():
    save_file(current(), "a.replay", b"submit\n", ACTOR)
    return Write(f"{AT}/files/a.replay")


@recipe("POST /api/v1/scenarios/{slug}/restore")
def restore():
    retitle()
    return Write(f"{AT}/restore", {"version": 1})


@recipe("POST /api/v1/scenarios/{slug}/conflict")
def settle():
    seen = current()
    retitle()
    versions_for([replace(load_document(seen), title="From the file")], Provenance("7"), ACTOR)
    return Write(f"{AT}/conflict", {"side": "file", "seen": 2, "sent": 3})


@recipe("PUT /api/v1/scenarios/{slug}/archive")
def archive():
    return Write(f"{AT}/archive")


@recipe("DELETE /api/v1/scenarios/{slug}/archive")
def bring_back():
    set_archived(get_scenario("sample"), archived=True)
    return Write(f"{AT}/archive")


@recipe("POST /api/v1/scenarios/{slug}/clone")
def clone():
    return Write(f"{AT}/clone", {"slug": "copy"})


@recipe("POST /api/v1/scenarios/{slug}/trim")
def trim():
    return Write(f"{AT}/trim", {"resources": ["cpus"]})


@recipe("POST /api/v1/captures")
def scenario_from_a_capture():
    return Write("/api/v1/captures", {"capture": CAPTURE, "slug": "seen", "bug": "bug-1800", "shows_bug": True})


@recipe("POST /api/v1/bugs/{id}/signoffs")
def sign_off():
    return Write("/api/v1/bugs/bug-1800/signoffs", {"verdict": "failed", "run": run().pk})


@recipe("POST /api/v1/runs/{number}/again")
def judge_again():
    judged = run()
    retitle()
    return Write(f"/api/v1/runs/{judged.pk}/again")


@recipe("DELETE /api/v1/runs/{number}/withdrawal")
def reinstate():
    withdrawn = run()
    withdraw_run(withdrawn, "The runner's disk was full.", ACTOR)
    return Write(f"/api/v1/runs/{withdrawn.pk}/withdrawal")


@recipe("POST /api/v1/runs/{number}/baseline")
def approve():
    return Write(f"/api/v1/runs/{run().pk}/baseline", {"command": "info job 7"})


@recipe("POST /api/v1/runs/{number}/bug")
def open_a_bug():
    with_a_step()
    return Write(f"/api/v1/runs/{run().pk}/bug", {"difference": "0-0"})


@recipe("POST /api/v1/builds/{name}/move")
def move_a_build():
    run("build-1")
    run("build-2")
    return Write("/api/v1/builds/build-2/move", {"before": "build-1"})


@recipe("POST /api/v1/bugs/{id}/signoffs")
def sign_off_by_eye():
    return Write("/api/v1/bugs/bug-1800/signoffs", {"verdict": "verified", "build": "build-1"})
