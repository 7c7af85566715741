"""A team's work on the example repository, which fills the tables that `populate` leaves empty."""

import subprocess

import httpx

from tests.support.site import signed_in

WAIVER = "Only the nightly queue kills jobs."


def _api(url, token):
    return httpx.Client(base_url=f"{url}/api/v1", headers={"Authorization": f"Bearer {token}"}, trust_env=False)


def _send_the_examples_history(site):
    example = site.folder / "example"
    site.ok("example", example)

    def run(*command, exits=(0,)):
        result = subprocess.run(command, cwd=example, env=site.env, capture_output=True, text=True)
        assert result.returncode in exits, result.stdout + result.stderr

    run(*site.command, "sync_bugs", "bugs")
    for tag in ("crash", "v0.3", "leak", "v0.4"):
        run("git", "checkout", tag)
        run("make", "sim", "test", exits=(0, 2))
        run(*site.command, "run", "--store", exits=(0, 1))
        run(*site.command, "import_tests", "results.xml")
    ends = ["--good", "v0.3", "--bad", "leak"]
    run(*site.command, "bisect", "scenarios/leak-on-kill.yaml", *ends, "--make", "make", "--store")
    # Last, since it writes the other scenarios into the folder, and those are not for this program.
    run(*site.command, "sync_scenarios", "scenarios")


def add_team_work(site, token):
    """Commits, runs of steps, unit tests, a bisection, a waiver, a duplicate and an inbox entry."""
    _send_the_examples_history(site)
    url = site.serve()
    with _api(url, token) as editor, _api(url, site.account("colleague")) as colleague:
        blocker = editor.get("/builds/leak/gate").json()["blockers"][0]["id"]
        editor.post("/builds/leak/waivers", json={"blocker": blocker, "reason": WAIVER}).raise_for_status()
        editor.post("/builds/v0.4/signoffs", json={"bugs": ["example-2"]}).raise_for_status()
        again = editor.post("/bugs", json={"title": "A killed job keeps its slots"}).json()["id"]
        editor.patch(f"/bugs/{again}", json={"duplicate_of": "example-2"}).raise_for_status()
        colleague.post("/bugs/example-2/comments", json={"text": "@editor, is this in v0.4?"}).raise_for_status()


def assert_team_work_is_whole(url):
    client = signed_in(url)
    bug = client.get("/api/v1/bugs/example-2").json()
    assert (bug["verification"], bug["evidence"], len(bug["duplicates"])) == ("verified", "proven", 1)
    page = client.get("/bugs/example-2/?timeline=all").text
    assert "is this in v0.4?" in page
    assert "Free a job&#x27;s slots where it finishes" in page  # The bisection's answer.
    assert WAIVER in client.get("/api/v1/builds/leak/gate.md").text
    assert "## Newly fixed\n\n- `example-2`" in client.get("/api/v1/builds/v0.4/gate.md").text
    assert "test_kill_pending_job" in client.get("/api/v1/builds/crash/tests?state=failed").text
    (run,) = client.get("/api/v1/runs?scenario=kill-a-pending-job&build=crash").json()["items"]
    assert "SIGSEGV" in client.get(f"/runs/{run['id']}/").text
    assert "example-2" in client.get("/inbox/").text
