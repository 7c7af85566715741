"""Ending the processes that a program left outside its process group."""

import os
import sys
from collections.abc import Collection
from contextlib import suppress

SCENARIO_VARIABLE = "XCEWEB_SCENARIO_FILE"
# One stray may start another while the list of processes is being read.
_ROUNDS = 20
_PR_SET_CHILD_SUBREAPER = 36


def adopt_orphans() -> bool:
    """Become the parent of whatever our programs leave behind, however it hides. Only Linux allows it."""
    if sys.platform != "linux":
        return False
    import ctypes

    return bool(ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) == 0)


def end_children() -> None:
    """Kill all of this process's descendants. With none, which is usual, it costs one system call."""
    with suppress(ChildProcessError):
        for _ in range(_ROUNDS):
            os.waitpid(-1, os.WNOHANG)
            import psutil

            descendants = psutil.Process().children(recursive=True)
            for process in descendants:
                with suppress(psutil.Error):
                    process.kill()
            psutil.wait_procs(descendants, timeout=0.1)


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
