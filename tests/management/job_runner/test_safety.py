"""With sqlite3 as the program, a typed line has a shell. This is all that it can do with it."""

import shutil
import subprocess
import uuid

import psutil
import pytest

from tests.support.git import Repository
from tests.support.runners import Farm, needs_bubblewrap
from tests.support.site import Site, wait_until

pytestmark = [
    pytest.mark.slow,
    needs_bubblewrap,
    pytest.mark.skipif(not all(map(shutil.which, ["sqlite3", "cc", "curl"])), reason="needs sqlite3, cc and curl"),
]
PROJECT = """
make = "env > build-environment && cc -g -fsanitize=address -o leaky leaky.c"
exec = "sqlite3"
prompt = "sqlite> "
env = {{ BUILD = "{{root}}" }}
sandbox_memory = 250
sandbox_paths = ["{tools}"]

[programs.leaky]
exec = "./leaky"
prompt = "> "
"""
LEAKY = r"""
#include <stdio.h>
#include <stdlib.h>
static void forget(void) { for (int i = 0; i < 10; i++) *(volatile char *)malloc(40) = 1; }
int main(void) {
    char line[80];
    while (printf("> "), fflush(stdout), fgets(line, sizeof line, stdin)) forget();
}
"""


@pytest.fixture(scope="module")
def farm(tmp_path_factory):
    folder = tmp_path_factory.mktemp("safety")
    (folder / "tools").mkdir()
    (folder / "tools/note").write_text("shared on purpose\n")
    clone = Repository.create(folder / "clone")
    (clone.path / "xceweb.toml").write_text(PROJECT.format(tools=folder / "tools"))
    (clone.path / "leaky.c").write_text(LEAKY)
    clone.commit()
    (clone.path / "untracked").write_text("private to the clone")
    with Site(folder / "site", RUNNERS_OWN="private to the environment") as site:
        farm = Farm(site, clone.path)
        (farm.home / "key").write_text("private to the home")
        farm.start_runner()
        yield farm


@pytest.fixture(scope="module")
def shell(farm):
    """Run a command in a console that stays open throughout, and so shows that no flood ends another's."""
    console = farm.console()
    return lambda command: farm.printed(console, f".shell {command}")


def test_it_reads_neither_the_token_nor_the_environment(farm, shell):
    def read(paths):
        """It is printed backwards, so that no remover of secrets can hide a leak from this test."""
        return shell(f"cat {paths} 2>&1 | strings | rev")[::-1]

    of_processes, of_the_build = read("/proc/[0-9]*/environ /proc/[0-9]*/cmdline"), read("$BUILD/build-environment")
    assert "TERM=dumb" in of_processes and "RUNNERS_OWN" not in of_processes
    assert "RUNNERS_OWN" in of_the_build
    assert farm.token not in of_processes + of_the_build


def test_it_reads_the_build_and_the_sandbox_paths_but_no_home_clone_or_database(farm, shell):
    hidden = [farm.home / "key", farm.clone / "untracked", farm.clone / ".git/config", farm.site.log]
    assert all(path.exists() for path in hidden)
    assert shell(f"cat {' '.join(map(str, hidden))}").count("No such file") == len(hidden)
    assert shell(f"cat {farm.clone.parent}/tools/note") == "shared on purpose"
    assert "forget" in shell("cat $BUILD/leaky.c")


@pytest.mark.parametrize("path", ["$BUILD/leaky", "$BUILD/new", "/usr/new", "/new", "/dev/new"])
def test_it_writes_neither_to_the_build_nor_to_the_system(shell, path):
    assert "Read-only file system" in shell(f"chmod 777 {path} 2>&1; touch {path}")


def test_it_sees_no_other_consoles_files(farm, shell):
    assert "mine" in shell("touch /tmp/mine && ls /tmp")
    assert "mine" not in farm.printed(farm.console(), ".shell ls /tmp")


def test_it_does_not_reach_the_server(farm, shell):
    fetch = f"curl --silent --show-error --noproxy 127.0.0.1 {farm.url}/healthz"
    assert subprocess.run(fetch.split(), capture_output=True).returncode == 0
    assert "curl: (7)" in shell(fetch)


def test_the_kernels_limit_on_processes_binds_even_under_a_runner_that_is_root(shell):
    assert shell("grep processes /proc/self/limits").split()[2:4] == ["1024", "1024"]
    assert "fork" in shell("prlimit --nproc=1 timeout 5 true").lower()


@pytest.mark.parametrize("way", ["end", "cancel"])
def test_no_process_outlives_its_console(farm, way):
    seconds = f"120.{uuid.uuid4().int % 10**9}"

    def sleepers():
        return [each for each in psutil.process_iter(["cmdline"]) if each.info["cmdline"] == ["sleep", seconds]]

    console = farm.console()
    farm.type(console, f".shell env -i setsid nohup sleep {seconds} >/dev/null 2>&1 </dev/null &")
    wait_until(sleepers, "the sleeper to start")
    farm.post(f"/jobs/{console}/{way}")
    wait_until(lambda: not sleepers(), "the sleeper to end", seconds=30)


@pytest.mark.parametrize(
    ("flood", "trouble"),
    [
        ("seq 300 | xargs -P 300 -I N sleep 25", "more than 256 processes"),
        ("(head -c 400M /dev/zero; sleep 25) | tail -n 1 > /dev/null", "more than 250 MB of memory"),
    ],
    ids=["processes", "memory"],
)
def test_a_flood_ends_only_its_own_console(farm, shell, flood, trouble):
    console = farm.console()
    [reply] = farm.type(console, f".shell {flood}")
    assert trouble in reply["trouble"]
    assert farm.ended(console)["state"] == "failed"
    assert shell("echo still here") == "still here"


def test_a_flood_of_output_ends_only_its_own_console(farm, shell):
    console = farm.console()
    [reply] = farm.type(console, ".shell yes | head -n 4000000")
    assert reply["ending"]["kind"] == "flooded"
    assert len(reply["exchange"]["lines"]) <= 2000
    farm.ended(console)
    assert shell("echo still here") == "still here"


def test_an_asan_build_reports_its_leaks_in_a_console_and_in_a_run(farm):
    console = farm.console(program="leaky")
    farm.type(console, "go")
    farm.post(f"/jobs/{console}/end")
    page = farm.api.get(farm.ended(console)["url"], headers={"Authorization": ""}).text
    assert "LeakSanitizer" in page
    assert '<strong>forget</strong> <span class="muted">leaky.c:4' in page

    farm.put_scenario("leaks", "format: 3\nslug: leaks\nprogram: leaky\nsteps: [go]\n")
    [run] = farm.do(kind="run", scenario="leaks")["runs"]
    result = farm.api.get(f"/runs/{run}").json()
    assert result["verdict"] == "failed"
    assert "forget" in result["crash"]["signature"]
