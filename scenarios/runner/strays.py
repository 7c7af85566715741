"""The processes that a program leaves behind: ending them, and learning which of them crashed."""

import os
import signal
import sys
import time
from collections.abc import Collection
from contextlib import suppress

SCENARIO_VARIABLE = "XCEWEB_SCENARIO_FILE"
# One stray may start another while the list of processes is being read.
_ROUNDS = 20
# Any other signal is how a child is told to stop.
_CRASHES = ("SIGABRT", "SIGBUS", "SIGFPE", "SIGILL", "SIGSEGV", "SIGSYS", "SIGTRAP")
_PR_SET_CHILD_SUBREAPER = 36


def adopt_orphans() -> bool:
    """Become the parent of whatever our programs leave behind, however it hides. Only Linux allows it."""
    if sys.platform != "linux":
        return False
    import ctypes

    return bool(ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) == 0)


class Orphans:
    """The processes that our programs have left to us. Use it only once the programs themselves have been reaped.

    `crashes` names the signals of which some have crashed. A child that its own parent reaps never gets here.
    """

    def __init__(self) -> None:
        self.crashes: set[str] = set()

    def are_left(self) -> bool:
        """Reap those that have ended, and say whether any still runs. With none, it costs one system call."""
        with suppress(ChildProcessError):
            while True:
                pid, status = os.waitpid(-1, os.WNOHANG)
                if not pid:
                    return True
                if os.WIFSIGNALED(status):
                    self.crashes.update(name for name in _CRASHES if getattr(signal, name) == os.WTERMSIG(status))
        return False

    def end(self) -> None:
        """Kill all of this process's descendants, and reap them."""
        for round_number in range(_ROUNDS):
            if not self.are_left():
                return
            import psutil

            for process in psutil.Process().children(recursive=True):
                with suppress(psutil.Error):
                    process.kill()
            time.sleep(min(0.001 * 2**round_number, 0.1))


def end_strays(folder: str, sessions: Collection[int] = ()) -> None:
    """End the processes of these `sessions`, and those that inherited the name of a scenario's file under `folder`."""
    import psutil

    def is_ours(process: psutil.Process) -> bool:
        if os.getsid(process.pid) in sessions:
            return process.status() != psutil.STATUS_ZOMBIE
        return process.environ().get(SCENARIO_VARIABLE, "").startswith(folder + os.sep)

    for _ in range(_ROUNDS):
        found = False
        for pid in psutil.pids():
            with suppress(psutil.Error, OSError):
                process = psutil.Process(pid)
                if is_ours(process):
                    process.kill()
                    found = True
        if not found:
            return
