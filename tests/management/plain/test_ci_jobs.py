"""The very steps of the manual's workflows, under `bash -e`, with a runner's variables, on a detached clone."""

import os
import re
import subprocess
import sys
from pathlib import Path

import httpx
import yaml

from scenarios.example import write_example
from tests.support.git import Repository
from tests.support.programs import installed
from tests.support.site import ROOT, free_port, wait_until

PAGE = (ROOT / "docs" / "reference/ci.md").read_text()
GUIDE = (ROOT / "docs" / "guide/setting-up.md").read_text()
CI_JOB, PASTE_JOB = re.findall(r"```yaml\n(.*?)```", GUIDE + PAGE, re.DOTALL)
GATE_JOB = re.sub(r"run: xceweb ci .*", "run: " + re.search(r"`(xceweb gate .*?)`", PAGE)[1], CI_JOB)


class Runner:
    def __init__(self, folder, origin, url, token):
        self.folder = folder
        self.origin = origin
        self.contexts = {"vars.XCEWEB_URL": url, "secrets.XCEWEB_TOKEN": token}
        self.jobs = 0

    def variables_of(self, part):
        return {
            name: re.sub(r"\$\{\{ (\S+) }}", lambda match: self.contexts[match[1]], str(value))
            for name, value in part.get("env", {}).items()
        }

    def start(self, workflow, commit, ref, **variables):
        """Runs every step but the last, which is left running. Returns that and its log."""
        self.jobs += 1
        clone = Repository.create(self.folder / f"job-{self.jobs}")
        [job] = yaml.safe_load(workflow)["jobs"].values()
        checkout, *steps, last = job["steps"]
        assert checkout["uses"] == "actions/checkout@v4"
        clone.git("remote", "add", "origin", self.origin.path.as_uri())
        is_whole = checkout.get("with") == {"fetch-depth": 0}
        clone.git("fetch", "--no-tags", "origin", *([] if is_whole else ["--depth=1", commit]))
        clone.git("checkout", "--detach", commit)
        variables |= {"GITHUB_SHA": commit, "GITHUB_REF": ref, "GITHUB_REF_NAME": ref.split("/", 2)[2]}
        variables["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        variables |= self.variables_of(job)
        for step in steps:
            subprocess.run(["bash", "-ec", step["run"]], cwd=clone.path, env=variables, check=True)
        variables |= self.variables_of(last)
        log = self.folder / f"job-{self.jobs}.log"
        with log.open("w") as output:
            command = ["bash", "-ec", last["run"]]
            return subprocess.Popen(command, cwd=clone.path, env=variables, stdout=output, stderr=output), log


def ended(step, log):
    return step.wait(timeout=120), log.read_text()


def test_the_documented_jobs_outlast_a_refused_connection_and_show_what_xceweb_says(site, tmp_path):
    for program in ("cc", "make", "curl", "jq"):
        installed(program)
    write_example(tmp_path / "origin")
    origin = Repository(tmp_path / "origin")
    old, leak, fixed = origin.git("rev-parse", "v0.1^{}", "leak^{}", "v0.4^{}").split()
    origin.git("branch", "release", leak)
    site.install()
    token, port = site.account("ci", "bot"), free_port()
    url = f"http://127.0.0.1:{port}"
    runner = Runner(tmp_path, origin, url, token)

    def run_at(address):
        number = address.rstrip("/").rpartition("/")[2]
        headers = {"Authorization": f"Bearer {token}"}
        run = httpx.get(f"{url}/api/v1/runs/{number}", headers=headers, trust_env=False).json()
        return run["commit"], run["branch"], run["pr"]

    push = runner.start(CI_JOB, fixed, "refs/heads/main")
    wait_until(lambda: "trying again" in push[1].read_text(), "a refused connection")
    assert "passed       leak-on-kill" in push[1].read_text(), "the verdict does not wait for the server"
    paste = runner.start(PASTE_JOB, leak, "refs/heads/try/a&b")
    wait_until(lambda: "curl: (7)" in paste[1].read_text(), "a refused connection")
    site.serve(port=port)

    code, log = ended(*push)
    assert (code, "not kept" in log) == (0, False), log
    assert run_at(re.search(r"Review leak-on-kill \(passed\): (\S+)", log)[1]) == (fixed, "main", None)
    assert "Bug records: 2 created" in log
    assert re.search(rf"^Build {fixed[:7]}: {url}/builds/", log, re.MULTILINE)
    _, log = ended(*paste)
    assert run_at(re.search(rf"{url}/runs/\d+", log)[0]) == (leak, "try/a&b", None)

    origin.git("switch", "--create", "slots", leak)
    origin.git("checkout", fixed, "--", "sim.c")
    fix = origin.commit("Fix example-2 on the release branch")
    pull = runner.start(CI_JOB, fix, "refs/pull/7/head", GITHUB_HEAD_REF="slots", GITHUB_BASE_REF="release")
    runner.contexts["secrets.XCEWEB_TOKEN"] = site.account("guest", "reader")
    refused = [runner.start(job, old, "refs/heads/main") for job in (CI_JOB, PASTE_JOB)]

    code, log = ended(*pull)
    assert (code, "proven example-2" in log) == (0, True), log
    assert run_at(re.search(r"Review leak-on-kill \(passed\): (\S+)", log)[1]) == (fix, "slots", 7)
    for job in refused:
        code, log = ended(*job)
        assert (code != 0, "This needs the editor role." in log) == (True, True), log


def test_the_documented_gate_blocks_a_tag_with_a_leak_and_passes_its_fix(site, tmp_path):
    for program in ("cc", "make"):
        installed(program)
    write_example(tmp_path / "origin")
    origin = Repository(tmp_path / "origin")
    leak, fixed = origin.git("rev-parse", "leak^{}", "v0.4^{}").split()
    token = site.account("ci", "bot")
    runner = Runner(tmp_path, origin, site.serve("--workers", 1), token)

    for job in (CI_JOB, GATE_JOB):
        code, log = ended(*runner.start(job, leak, "refs/tags/v0.4-rc1"))
        assert (code, "v0.4-rc1 cannot ship" in log, "test_kill_releases_slots" in log) == (1, True, True), log
    for job in (CI_JOB, GATE_JOB):
        code, log = ended(*runner.start(job, fixed, "refs/tags/v0.4"))
        assert (code, log.splitlines()[-1]) == (0, "v0.4 can ship. Nothing blocks it."), log
