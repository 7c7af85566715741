"""From a blocked release to a green gate, with the real commands on the example's real builds."""

import json
import shutil
import subprocess

import pytest

from scenarios.example import write_example

pytestmark = pytest.mark.skipif(not all(map(shutil.which, ["cc", "make", "git"])), reason="cc, make or git is missing")


@pytest.fixture
def example(tmp_path, monkeypatch):
    folder = tmp_path / "example"
    write_example(folder)
    monkeypatch.chdir(folder)
    return folder


def build(ref):
    subprocess.run(["git", "checkout", ref], check=True, capture_output=True)
    subprocess.run(["make", "sim", "test"], capture_output=True)


def test_the_leak_blocks_a_release_and_its_fix_ships(example, bundled, cli, api):
    def send(ref):
        build(ref)
        cli("run", "--store")
        assert cli("import_tests", "results.xml").code == 0

    send("v0.3")
    assert cli("gate", "HEAD").code == 0

    send("leak")
    assert cli("import_bugs", "bugs").code == 0
    blocked = cli("gate", "HEAD")
    assert (blocked.code, blocked.out.splitlines()[-1]) == (1, "leak cannot ship. 1 other failure.")
    assert "test_kill_releases_slots" in blocked.out.partition("Blocks: other failures")[2]
    assert "leak-on-kill" in blocked.out.partition("Known failures")[2]

    send("main")
    assert cli("import_bugs", "bugs").code == 0
    green = cli("gate", "v0.4", "--markdown")
    assert (green.code, green.out.splitlines()[0]) == (0, "# `v0.4` can ship")
    assert "Compared with `v0.3`" in green.out
    assert "## Newly fixed\n\n- `example-2`" in green.out
    signed = api.post("/api/v1/builds/v0.4/signoffs", {}, "application/json").json()["items"]
    assert [(each["bug"], each["evidence"]) for each in signed] == [
        ("example-2", ["scenario leak-on-kill failed on leak and passes on v0.4"])
    ]


def test_a_ci_job_asks_the_server_and_needs_no_database_of_its_own(example, site, tmp_path):
    token = site.account()
    url = site.serve("--workers", 1)
    env = {name: value for name, value in site.env.items() if not name.startswith("XCEWEB_")}
    env |= {"XCEWEB_TOKEN": token, "XCEWEB_DATA_DIR": str(tmp_path / "runner")}

    def xceweb(*arguments):
        return subprocess.run([*site.command, *arguments, "--server", url], env=env, capture_output=True, text=True)

    build("leak")
    unknown = xceweb("gate", "HEAD")
    assert (unknown.returncode, "there is no build" in unknown.stderr) == (2, True)
    assert xceweb("import_tests", "results.xml").returncode == 0
    blocked = xceweb("gate", "HEAD", "--json")
    answer = json.loads(blocked.stdout)
    assert (blocked.returncode, answer["ship"], answer["url"].startswith(url)) == (1, False, True)
    assert not (tmp_path / "runner" / "xceweb.sqlite3").exists()

    site.kill(site.server)
    env["XCEWEB_RETRY_SECONDS"] = "0"
    assert xceweb("gate", "HEAD").returncode == 2
