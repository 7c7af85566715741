"""Ending the processes that a program left outside its process group."""

import os
from contextlib import suppress

SCENARIO_VARIABLE = "XCEWEB_SCENARIO_FILE"
_ROUNDS = 20


def end_strays(folder: str, session: int | None = None) -> None:
    """They are known by their `session`, or by having inherited the name of a scenario's file under `folder`."""
    import psutil

    def is_ours(process: psutil.Process) -> bool:
        if session is not None and os.getsid(process.pid) == session:
            return process.status() != psutil.STATUS_ZOMBIE
        return process.environ().get(SCENARIO_VARIABLE, "").startswith(folder + os.sep)

    # One of them may start another while the list is being read.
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
