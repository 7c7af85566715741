"""No process and no folder is left behind."""

import os
import signal
import subprocess
import sys
import tempfile

import psutil
import pytest

from tests.support.programs import is_running, signers
from tests.support.site import wait_until


@pytest.fixture
def signed(tmp_path):
    path = tmp_path / "signed"
    yield path
    for pid in filter(is_running, signers(path)):
        os.kill(pid, signal.SIGKILL)


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    folder = tmp_path / "scratch"
    folder.mkdir()
    monkeypatch.setenv("TMPDIR", str(folder))
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    return folder


def everyone(signed):
    return [f"{way} {signed}" for way in ("sign", "fork", "daemon", "hide")]


@pytest.mark.parametrize("last", ["count", "segv", {"run": "hang", "timeout": 0.1}])
def test_nothing_is_left_however_the_program_ends(checkout, signed, scratch, last):
    checkout.scenario("one", *everyone(signed), last)
    checkout.run()
    plays = 3 if last == "segv" else 1
    assert [is_running(pid) for pid in signers(signed)] == [False] * 4 * plays
    assert list(scratch.iterdir()) == []


def test_one_scenarios_daemon_is_gone_before_the_next_starts(checkout, signed):
    checkout.scenario("a", f"daemon {signed}", {"run": f"alive {signed}", "expect": "yes"})
    checkout.scenario("b", {"run": f"alive {signed}", "expect": "no"})
    assert checkout.run("--jobs", 1).code == 0


def test_record_leaves_nothing_either(checkout, signed):
    assert checkout.xceweb("record", "new.yaml", stdin=f"fork {signed}\ndaemon {signed}\n".encode()).code == 0
    wait_until(lambda: [is_running(pid) for pid in signers(signed)] == [False] * 4, "the strays to end")


@pytest.mark.parametrize(("number", "code"), [(signal.SIGINT, 130), (signal.SIGTERM, 143), (signal.SIGKILL, -9)])
def test_nothing_is_left_when_xceweb_itself_is_stopped(checkout, signed, scratch, number, code):
    for slug in "abc":
        checkout.scenario(slug, *everyone(signed), {"run": "hang", "timeout": 600})
    command = [sys.executable, "-m", "xceweb", "run", "--jobs", "2"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, start_new_session=True) as process:
        try:
            wait_until(lambda: len(signers(signed)) == 8, "both programs to hang")
            workers = [child.pid for child in psutil.Process(process.pid).children()]
        finally:
            os.killpg(process.pid, number)
        # The workers hold the pipe too, so this also waits for them.
        assert process.communicate(timeout=90)[1] == ""
    assert process.returncode == code
    assert [is_running(pid) for pid in signers(signed)] == [False] * 8
    assert list(scratch.iterdir()) == []
    wait_until(lambda: not any(map(is_running, workers)), "the workers to end")
