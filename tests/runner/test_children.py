"""A child's crash in a build with no sanitizer, which nothing reports."""

import signal
import subprocess

import pytest

from scenarios.readers.transcript import CLEAN_EXIT, Ending, EndingKind, Exchange, Transcript
from tests.support.programs import repl

COUNT = {"run": "count", "expect": "count=1"}


@pytest.mark.parametrize(
    ("command", "death"), [("child", signal.SIGSEGV), ("child", signal.SIGABRT), ("grandchild", signal.SIGSEGV)]
)
def test_the_crash_of_a_child_that_nobody_waits_for_fails_the_run_and_no_other(checkout, command, death):
    checkout.scenario("a", f"{command} {death.value}", COUNT)
    checkout.scenario("b", COUNT)
    results = checkout.results("--jobs", "1")
    assert (results["a"]["verdict"], results["b"]["verdict"]) == ("failed", "passed")
    assert results["a"]["crash"]["message"] == f"a child process was killed by {death.name}"


def test_the_crash_of_a_commands_child_fails_the_run(checkout):
    checkout.configure(programs={"cli": {"exec": repl(), "kind": "command"}})
    checkout.scenario("a", {"run": "", "stdin": f"child {signal.SIGSEGV.value}\n", "exit": 0}, program="cli")
    assert checkout.results()["a"]["crash"]["kind"] == "SIGSEGV"


def test_repro_shows_it_too(checkout):
    checkout.scenario("a", f"child {signal.SIGSEGV.value}", bugs=["bug-7"])
    assert checkout.xceweb("repro", "bug-7").code == 1


def test_record_shows_it_too_and_leaves_alone_a_child_that_its_shell_started(checkout):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as earlier:
        ran = checkout.xceweb("record", "new.yaml", stdin=f"child {signal.SIGSEGV.value}\ncount\n".encode())
        assert earlier.poll() is None
    assert "a child process was killed by SIGSEGV. The scenario fails until" in ran.err
    assert "repeat" not in (checkout.folder / "new.yaml").read_text()


@pytest.mark.parametrize("step", [f"child {signal.SIGKILL.value}", "child 0", f"job {signal.SIGSEGV.value}"])
def test_a_child_that_is_stopped_or_exits_or_is_waited_for_fails_nothing(checkout, step):
    checkout.scenario("a", step, COUNT)
    assert checkout.run().code == 0


def test_the_crash_reaches_the_server():
    crashed = (Ending(EndingKind.SIGNALLED, "SIGSEGV"),)
    transcript = Transcript(Exchange("", (), "(sim) "), (), Exchange("", ()), CLEAN_EXIT, orphans=crashed)
    assert Transcript.from_layout(transcript.text, transcript.layout).orphans == crashed
