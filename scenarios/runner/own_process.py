"""What a runner's processes ask of Linux for themselves. Elsewhere these do nothing."""

import ctypes
import signal
import sys

_PR_SET_PDEATHSIG, _PR_SET_DUMPABLE = 1, 4


def keep_private() -> None:
    """Keep other processes of this account from reading our memory, environment and open files."""
    _prctl(_PR_SET_DUMPABLE, 0)


def end_with_parent() -> None:
    """Have SIGTERM sent to this process when its parent ends, however that does."""
    _prctl(_PR_SET_PDEATHSIG, signal.SIGTERM)


def _prctl(option: int, value: int) -> None:
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(option, value, 0, 0, 0)
