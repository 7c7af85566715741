"""Building a project and running its unit tests: shell commands with a time limit, which leave no process behind."""

import os
import select
import signal
import subprocess
import time
import uuid
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from scenarios.readers.redaction import is_secret_name, redact, secret_values
from scenarios.runner.project import Project

# Every process of a command inherits this, so that one that has left its process group can still be found.
_MARKER = "STARTED_BY_XCEWEB"
# In a git hook these are set, and would turn a build's own git commands to the hook's repository.
_GIT_REDIRECTIONS = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX", "GIT_COMMON_DIR")
_MOST_LINES = 20_000
_LONGEST_LINE = 4096
_SECONDS_BETWEEN_LOOKS = 0.1

OnLine = Callable[[str], None]


class Outcome(NamedTuple):
    """How a command ended. `code` is None if it was ended at its time limit. `log` is without secrets."""

    code: int | None
    log: str = ""
    limit: float = 0

    @property
    def succeeded(self) -> bool:
        return self.code == 0

    @property
    def ending(self) -> str:
        return f"no end within {self.limit:g} s" if self.code is None else f"exit {self.code}"

    def tail(self, lines: int = 15) -> str:
        return "\n".join(self.log.splitlines()[-lines:])


def telling_line(log: str) -> str:
    """Return the first error in a build's log, or else its last line."""
    lines = [line for line in log.splitlines() if line.strip()] or [""]
    return next((line for line in lines if "error:" in line.lower() or "undefined reference" in line), lines[-1])


def run_shell(command: str, project: Project, on_line: OnLine | None = None) -> Outcome:
    """Run a command in the project's folder, and hand each line of its output to `on_line` as it comes."""
    marker, secrets = uuid.uuid4().hex, secret_values(os.environ)
    log: deque[str] = deque(maxlen=_MOST_LINES)
    with subprocess.Popen(
        ["sh", "-c", command],
        cwd=project.folder,
        env=_environment(project.folder) | {_MARKER: marker},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        start_new_session=True,
    ) as shell:
        try:
            for line in _lines(shell, time.monotonic() + project.make_timeout):
                log.append(redact(line.decode(errors="replace").rstrip("\r"), secrets))
                if on_line:
                    on_line(log[-1])
            code = shell.poll()
        finally:
            _end_all(shell.pid, marker)
    return Outcome(code, "\n".join(log), project.make_timeout)


# `run_shell`, or something that does the same in a sandbox.
Shell = Callable[[str, Project, OnLine | None], Outcome]


def make(project: Project, on_line: OnLine | None = None, shell: Shell = run_shell) -> Outcome:
    """Run the project's `make` command. A project without one has nothing to build."""
    if not project.make:
        return Outcome(0)
    return shell(project.make, project, on_line)


def _environment(folder: Path) -> dict[str, str]:
    """Return our environment, less our own settings and whatever looks secret."""
    kept = {
        name: value
        for name, value in os.environ.items()
        if not (name.startswith("XCEWEB_") or name in _GIT_REDIRECTIONS or is_secret_name(name))
    }
    return kept | {"PWD": str(folder)}


def _lines(shell: subprocess.Popen[bytes], deadline: float) -> Iterator[bytes]:
    """Yield its output until it ends or the deadline passes. A daemon that holds the pipe open is not waited for."""
    assert shell.stdout
    pending = b""
    while time.monotonic() < deadline:
        has_ended = shell.poll() is not None
        if select.select([shell.stdout], [], [], 0 if has_ended else _SECONDS_BETWEEN_LOOKS)[0]:
            data = os.read(shell.stdout.fileno(), 1 << 20)
            if not data:
                with suppress(subprocess.TimeoutExpired):
                    shell.wait(deadline - time.monotonic())
                break
            *whole, pending = (pending + data).split(b"\n")
            yield from (line[:_LONGEST_LINE] for line in whole)
            pending = pending[:_LONGEST_LINE]
        if has_ended:
            break
    if pending:
        yield pending


def _end_all(group: int, marker: str) -> None:
    """Kill the command's process group, and each process that inherited its marker, as ninja's and meson's do."""
    import psutil

    with suppress(ProcessLookupError, PermissionError):
        os.killpg(group, signal.SIGKILL)
    killed: set[int] = set()
    while True:  # One may start another while the list is being read.
        before = len(killed)
        for pid in set(psutil.pids()) - killed:
            with suppress(psutil.Error, OSError):
                if (process := psutil.Process(pid)).environ().get(_MARKER) == marker:
                    process.kill()
                    killed.add(pid)
        if len(killed) == before:
            return
