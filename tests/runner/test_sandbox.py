"""What bubblewrap is told to show and to cap. tests/management/job_runner/ tries the same through a console."""

import os
import shutil
import time
from pathlib import Path

import pytest

from scenarios.cluster import Document, Step
from scenarios.errors import InputError
from scenarios.runner.confined import play
from scenarios.runner.launch import Kind, Launch
from scenarios.runner.sandbox import Confined, Limits, Sandbox, require_bubblewrap
from tests.support.programs import compiled

pytestmark = pytest.mark.skipif(not shutil.which("bwrap"), reason="bubblewrap is not installed")


def shell(script, sandbox):
    confined = Confined(sandbox, ["sh", "-c", script], {"PATH": os.defpath})
    try:
        return confined.process.stdout.read().decode(), confined.breach
    finally:
        confined.close()


def test_a_hidden_folder_is_empty_even_inside_one_that_can_be_read(tmp_path):
    for name in ("tools", "tools/home", "tools/home/build"):
        (tmp_path / name).mkdir(0o755)
        (tmp_path / name / "note").write_text(f"in {name}\n")
    tools = tmp_path / "tools"
    sandbox = Sandbox(readable=(tools, tools / "home/build"), hidden=(tools / "home",))
    printed, _ = shell(f"find {tools} -name note | sort | xargs cat; touch {tools}/home/new", sandbox)
    *notes, refusal = printed.splitlines()
    assert notes == ["in tools/home/build", "in tools"]
    assert "Read-only file system" in refusal


def test_it_never_runs_as_root_and_can_make_no_namespace_to_mount_in():
    printed, _ = shell("id -u; unshare --user true 2>/dev/null || echo refused", Sandbox())
    assert printed.split() == [str(os.geteuid() or 65534), "refused"]


def test_its_files_are_capped():
    printed, _ = shell("head -c 3000000 /dev/zero > /tmp/big; wc -c < /tmp/big", Sandbox(limits=Limits(files_mb=1)))
    assert "No space left" in printed
    assert int(printed.split()[-1]) <= 2**20


def test_its_time_is_capped():
    started = time.monotonic()
    _, breach = shell("sleep 60", Sandbox(limits=Limits(seconds=0.1)))
    assert breach.startswith("it ran for more than")
    assert time.monotonic() - started < 50


def test_without_bubblewrap_the_error_says_how_to_get_it(monkeypatch, tmp_path):
    require_bubblewrap()
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(InputError, match=r"not on PATH.*apt install bubblewrap.*--no-sandbox"):
        require_bubblewrap()


def test_a_bubblewrap_that_fails_is_quoted(monkeypatch, tmp_path):
    broken = Path(tmp_path, "bwrap")
    broken.write_text("#!/bin/sh\necho 'No permissions to create a new namespace'; exit 1\n")
    broken.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(InputError, match=r"does not work here \(No permissions.*--no-sandbox"):
        require_bubblewrap()


@pytest.mark.parametrize("kind", ["memfd", "sysv"])
def test_shared_memory_is_capped_even_where_it_is_not_mapped(kind):
    program = Path(compiled("hoarder"))
    sandbox = Sandbox(readable=(program,), limits=Limits(memory_mb=80))
    launch = Launch((str(program),), kind=Kind.COMMAND)
    with pytest.raises(InputError, match="it held more than 80 MB of shared memory"):
        play(sandbox, launch, Document("hoard", steps=(Step(kind),)), retry=False)
