"""`xceweb repro`, in a pipe and in a real terminal."""

import html
import re
import shlex

import pytest

from scenarios.core.accounts import create_token
from tests.support.programs import installed, repl
from tests.support.site import wait_until
from tests.support.unit_tests import guarded
from tests.support.window import window

WRONG_COUNT = ("count", {"run": "count", "expect": "count=1"}, "count", "count")


def exit_code_of(shown):
    wait_until(lambda: shown.text() and shown.process.has_ended(), "repro to end")
    return shown.process.wait(0).detail


@pytest.mark.parametrize("name", ["bug-7", "BUG-7", "twice", "scenarios/twice.yaml"])
def test_without_a_terminal_it_prints_the_difference_and_keeps_nothing(checkout, name, tmp_path, monkeypatch):
    monkeypatch.setenv("XCEWEB_DATA_DIR", str(tmp_path / "data"))
    checkout.scenario("twice", *WRONG_COUNT, bugs=["bug-7"])
    ran = checkout.xceweb("repro", name)
    assert (ran.code, "- count=1" in ran.out, "+ count=2" in ran.out) == (1, True, True)
    assert not (tmp_path / "data").exists()


def test_it_builds_first_and_exits_0_if_the_bug_does_not_show(checkout):
    checkout.configure(make=f"cp {repl()} built", exec="./built")
    checkout.scenario("once", {"run": "count", "expect": "count=1"}, bugs=["bug-7"])
    ran = checkout.xceweb("repro", "bug-7")
    assert (ran.code, "bug-7 did not show" in ran.out) == (0, True)


def test_what_cannot_be_judged_is_not_called_absent(checkout):
    checkout.scenario("typo", "sumbit 1", {"run": "count", "expect": "count=1"}, bugs=["bug-7"])
    assert checkout.xceweb("repro", "bug-7").code == 2


def test_a_bug_with_no_scenario_here_says_where_to_get_one(checkout):
    checkout.scenario("other", "count")
    ran = checkout.xceweb("repro", "bug-7")
    assert (ran.code, "--server URL" in ran.err) == (2, True)


def test_the_developer_is_left_at_the_prompt_just_after_the_step_that_failed(checkout):
    checkout.scenario("twice", *WRONG_COUNT, bugs=["bug-7"])
    with window(checkout, "repro", "bug-7") as shown:
        shown.wait_for("(sim)")
        shown.process.send(b"count\r")
        shown.wait_for("count=3")
        shown.process.send(b"quit\r")
        assert exit_code_of(shown) == "1"


def test_a_step_that_crashes_is_left_to_be_typed(checkout):
    checkout.scenario("crash", "count", "segv", bugs=["bug-7"])
    with window(checkout, "repro", "bug-7") as shown:
        shown.wait_for("left for you to type: segv\n(sim)")
        shown.process.send(b"count\r")
        shown.wait_for("count=2")


@pytest.mark.parametrize(
    ("sanitizers", "step", "frame"), [("", "segv", "release_slots"), ("address", "stale", "use_after")]
)
def test_under_gdb_a_crash_stops_there(checkout, sanitizers, step, frame):
    installed("gdb")
    checkout.configure(exec=repl(sanitizers))
    checkout.scenario("crash", "count", step, "count", bugs=["bug-7"])
    with window(checkout, "repro", "bug-7", "--gdb") as shown:
        shown.wait_for("(gdb)")
        shown.process.send(b"shell printf '\\033[2J'\rbacktrace\r")
        wait_until(lambda: any(line.startswith("#") and frame in line for line in shown.text().splitlines()), "frames")
        shown.process.send(b"quit\r")
        assert exit_code_of(shown) == "1"


def with_a_command(checkout):
    toml = checkout.folder / "xceweb.toml"
    toml.write_text(toml.read_text() + f'[programs.tool]\nexec = "{repl()}"\nkind = "command"\n')


def test_a_command_that_crashes_stops_under_gdb_too(checkout):
    with_a_command(checkout)
    checkout.scenario("crash", "--crash", format=3, program="tool", bugs=["bug-7"])
    with window(checkout, "repro", "bug-7", "--gdb") as shown:
        shown.wait_for("Program received signal SIGSEGV")
        shown.wait_for("(gdb)")


def test_a_command_gets_a_prompt_for_its_arguments(checkout):
    toml = checkout.folder / "xceweb.toml"
    toml.write_text(toml.read_text() + '[programs.tool]\nexec = "expr"\nkind = "command"\n')
    checkout.scenario("sum", {"run": "1 + 1", "expect": "3"}, format=3, program="tool", bugs=["bug-7"])
    with window(checkout, "repro", "bug-7") as shown:
        shown.wait_for("tool>")
        shown.process.send(b"40 + 2\r")
        shown.wait_for("\n42\n")


def test_the_line_on_a_bugs_page_fetches_its_scenario_and_files_with_a_readers_token(
    checkout, live_server, settings, account, client_as, monkeypatch
):
    settings.PUBLIC_READ = False
    guarded()
    checkout.write("scenarios/jobs.txt", "job 1 lost\n")
    checkout.scenario("jobs", {"run": "cat jobs.txt", "expect": "job 1 done"}, bugs=["bug-7"], files=["jobs.txt"])
    monkeypatch.setenv("XCEWEB_TOKEN", create_token(account("editor"), "tests"))
    assert checkout.run("--server", live_server.url, "--build", "b1").code == 1
    for name in ("jobs.txt", "jobs.yaml"):
        (checkout.folder / "scenarios" / name).unlink()

    page = client_as("reader").get("/bugs/bug-7/", headers={"host": live_server.url.removeprefix("http://")}).text
    _, *arguments = shlex.split(html.unescape(re.search(r">(xceweb repro .*?)<", page)[1]))
    monkeypatch.delenv("XCEWEB_TOKEN")
    assert "make one on its Account page" in checkout.xceweb(*arguments).err
    monkeypatch.setenv("XCEWEB_TOKEN", create_token(account("reader"), "tests"))
    ran = checkout.xceweb(*arguments)
    assert (ran.code, "+ job 1 lost" in ran.out) == (1, True)
