"""Running a command under bubblewrap, where it sees the system's folders and those that it is given, and no more.

Typing into a program is close to having a shell, so whatever runs in here is treated as hostile.
"""

import json
import os
import re
import shutil
import signal
import subprocess
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from scenarios.errors import InputError
from scenarios.text import MEGABYTE

_SYSTEM_FOLDERS = ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/libx32")
# Not all of /etc, where services keep their secrets.
_SYSTEM_FILES = ("alternatives", "group", "hosts", "ld.so.cache", "localtime", "nsswitch.conf", "passwd", "terminfo")
_NOBODY = 65534
# The pages of libraries are left out, since every process would count them again.
_HELD_KILOBYTES = re.compile(rb"^(?:RssAnon|RssShmem|VmSwap):\s+(\d+) kB", re.MULTILINE)
_SECONDS_BETWEEN_LOOKS = 0.5
_HOW_TO_GET_IT = (
    "Install bubblewrap 0.8 or later (`apt install bubblewrap`, or `micromamba install bubblewrap`), and allow user "
    "namespaces. With --no-sandbox the runner starts without it, and every editor can then do what this account can"
)


@dataclass(frozen=True)
class Limits:
    """What a sandboxed command may use.

    Memory is what is resident. AddressSanitizer reserves terabytes, so it cannot live with a limit on addresses.
    """

    memory_mb: int = 4096
    processes: int = 256
    files_mb: int = 512
    seconds: float = 4 * 3600

    @property
    def tasks(self) -> int:
        """Return the kernel's limit on processes and threads, which holds a flood back until it is noticed."""
        return 4 * self.processes


@dataclass(frozen=True)
class Sandbox:
    """The folders and limits of a bubblewrap sandbox.

    Each folder keeps its path. One that is `hidden` is empty even if it lies in a folder that can be read.
    """

    readable: tuple[Path, ...] = ()
    writable: tuple[Path, ...] = ()
    hidden: tuple[Path, ...] = ()
    limits: Limits = Limits()

    def command(self, words: Sequence[str], info_fd: int) -> list[str]:
        """Return the command that runs `words` as the sandbox's first process, with which all others end."""
        bwrap = shutil.which("bwrap")
        if bwrap is None:
            raise InputError(f"programs run under bubblewrap, and bwrap is not on PATH. {_HOW_TO_GET_IT}")
        room = str(self.limits.files_mb * MEGABYTE)
        command = [bwrap, "--unshare-all", "--unshare-user", "--disable-userns", "--hostname", "sandbox"]
        command += ["--die-with-parent", "--new-session", "--as-pid-1", "--info-fd", str(info_fd)]
        command += ["--proc", "/proc", "--dev", "/dev"]
        command += ["--size", room, "--tmpfs", "/dev/shm", "--size", room, "--tmpfs", "/tmp", *self._mounts()]
        command += ["--remount-ro", "/dev", "--remount-ro", "/", "--chdir", "/tmp", "--", *words]
        if os.geteuid() == 0:
            return [*self._as_nobody(bwrap), *command]
        return command

    def _as_nobody(self, bwrap: str) -> list[str]:
        """Return the start of a command that gives up root, whom no limit on processes binds.

        An outer bubblewrap first brings the folders within nobody's reach, since they may lie under /root.
        """
        installation = Path(bwrap).parents[1]
        command = [bwrap, "--die-with-parent", "--bind", "/proc", "/proc", "--dev", "/dev", "--dir", "/tmp"]
        command += self._mounts(also=[] if installation == Path("/") else [installation])
        command += ["--cap-drop", "ALL", "--cap-add", "CAP_SETUID", "--cap-add", "CAP_SETGID", "--"]
        return [*command, "setpriv", f"--reuid={_NOBODY}", f"--regid={_NOBODY}", "--clear-groups", "--inh-caps=-all"]

    def _mounts(self, also: Sequence[Path] = ()) -> list[str]:
        system = [Path(name) for name in _SYSTEM_FOLDERS] + [Path("/etc", name) for name in _SYSTEM_FILES]
        shown = dict.fromkeys([*system, *self.readable, *also], "--ro-bind-try")
        shown |= dict.fromkeys(self.writable, "--bind")
        covered = [path for path in self.hidden if path.is_dir() and any(map(path.is_relative_to, shown))]
        covered = [path for path in covered if path not in system]  # Some accounts have /bin for a home.
        options = []
        for path in sorted({*shown, *covered}):  # A folder comes before what lies in it.
            if path in covered:
                options += ["--tmpfs", str(path)]
            else:
                options += ["--dir", str(path.parent), shown[path], str(path), str(path)]
        for path in covered:
            options += ["--remount-ro", str(path)]
        return options


class Confined:
    """A command in a sandbox, with pipes to and from it. Once it passes a limit it is killed, and `breach` says why."""

    def __init__(self, sandbox: Sandbox, words: Sequence[str], environment: Mapping[str, str]) -> None:
        self.breach = ""
        self._limits = sandbox.limits
        self._first: int | None = None
        self._closing = threading.Event()
        reading, writing = os.pipe()
        with os.fdopen(reading, "rb") as info:
            try:
                self.process = subprocess.Popen(
                    sandbox.command(words, writing),
                    env=environment,
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.STDOUT,
                    pass_fds=[writing],
                    start_new_session=True,
                )
            finally:
                os.close(writing)
            # The outer bubblewrap keeps the pipe open, so its end cannot be waited for.
            text = b""
            while b"}" not in text and (more := info.read1()):
                text += more
        # Where bubblewrap has failed, its output says why.
        with suppress(ValueError, ProcessLookupError):
            self._pid = json.loads(text)["child-pid"]
            self._first = os.pidfd_open(self._pid)  # Unlike a pid, it can never come to mean another process.
        self._watcher = threading.Thread(target=self._watch, daemon=True)
        self._watcher.start()

    def _watch(self) -> None:
        deadline = time.monotonic() + self._limits.seconds
        while self._first is not None and not self._closing.wait(_SECONDS_BETWEEN_LOOKS):
            if breach := self._passed_limit(deadline):
                self.breach = breach
                self._kill()
                return

    def _passed_limit(self, deadline: float) -> str:
        limits = self._limits
        if time.monotonic() > deadline:
            return f"it ran for more than {limits.seconds / 3600:g} hours"
        sizes = _resident_sizes(self._pid)
        if len(sizes) > limits.processes:
            return f"it started more than {limits.processes} processes"
        if sum(sizes) > limits.memory_mb * MEGABYTE:
            return f"it used more than {limits.memory_mb:,} MB of memory"
        return ""

    def _kill(self) -> None:
        if self._first is not None:
            with suppress(ProcessLookupError):
                signal.pidfd_send_signal(self._first, signal.SIGKILL)

    def close(self) -> None:
        """End every process in the sandbox, and wait until they are gone."""
        self._closing.set()
        self._watcher.join()
        self._kill()
        self.process.wait()
        if self._first is not None:
            os.close(self._first)
            self._first = None


def _resident_sizes(first_pid: int) -> list[int]:
    """Return the bytes that each process of a sandbox holds. Its own /proc lists just those, however they hide."""
    sizes = []
    with suppress(OSError):
        proc = Path(f"/proc/{first_pid}/root/proc")
        # Until bubblewrap has changed its root, this is still the machine's /proc.
        if (proc / "1/ns/pid").readlink() != Path(f"/proc/{first_pid}/ns/pid").readlink():
            return []
        for name in filter(str.isdecimal, os.listdir(proc)):  # noqa: PTH208  # It runs often, and paths are slow.
            with suppress(OSError):
                sizes.append(1024 * sum(map(int, _HELD_KILOBYTES.findall((proc / name / "status").read_bytes()))))
    return sizes


def require_bubblewrap() -> None:
    """Start a sandbox, and say how to get bubblewrap if that fails."""
    confined = Confined(Sandbox(), ["true"], {"PATH": os.defpath})
    said, _ = confined.process.communicate()
    confined.close()
    if confined.process.returncode != 0:
        raise InputError(f"bubblewrap does not work here ({said.decode(errors='replace').strip()}). {_HOW_TO_GET_IT}")
