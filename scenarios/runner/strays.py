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


def adopt_orphans(*, from_now_on: bool = True) -> bool:
    """Become the parent of whatever our programs leave behind, however it hides, or stop. Only Linux allows it."""
    if sys.platform != "linux":
        return False
    import ctypes

    return bool(ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, int(from_now_on), 0, 0, 0) == 0)


def _children() -> set[int]:
    """Return this process's children. With none, it costs one system call."""
    try:
        os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT)
    except ChildProcessError:
        return set()
    import psutil

    return {child.pid for child in psutil.Process().children()}


class Orphans:
    """The processes that our programs have left to us. Use it only once the programs themselves have been reaped.

    `crashes` names the signals of which some have crashed. A child that its own parent reaps never gets here.
    The children that we had before, such as the `tee` of a shell's `> >(tee log)`, are left alone.
    """

    def __init__(self) -> None:
        self.crashes: set[str] = set()
        self._earlier = _children()

    def are_left(self) -> bool:
        """Reap those that have ended, and say whether any still runs."""
        while orphans := _children() - self._earlier:
            statuses = [status for pid, status in (os.waitpid(each, os.WNOHANG) for each in orphans) if pid]
            if not statuses:
                return True
            deaths = {os.WTERMSIG(status) for status in statuses if os.WIFSIGNALED(status)}
            self.crashes.update(name for name in _CRASHES if getattr(signal, name) in deaths)
        return False

    def end(self) -> None:
        """Kill them with their descendants, and reap them."""
        for round_number in range(_ROUNDS):
            if not self.are_left():
                return
            import psutil

            earlier = (psutil.Process(pid).children(recursive=True) for pid in self._earlier)
            spared = self._earlier | {process.pid for family in earlier for process in family}
            for process in psutil.Process().children(recursive=True):
                if process.pid not in spared:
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
