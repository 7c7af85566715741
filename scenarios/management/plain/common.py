"""What `run` and `record` share."""

import signal
import threading
from argparse import ArgumentParser
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NoReturn


def add_program_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--exec", metavar="CMD", help="the program and its arguments; no shell runs it")
    parser.add_argument("--prompt", metavar="TEXT", help="what it shows when it waits for a command; '(sim) ' if unset")
    parser.add_argument("--timeout", metavar="S", help="the seconds that a step may take; 30 if unset")


@contextmanager
def ending_tidily() -> Iterator[None]:
    """A cancelled CI job or a closed window unwinds as Ctrl-C does, so that no program is left running."""

    def leave(number: int, frame: object) -> NoReturn:
        raise SystemExit(128 + number)

    numbers = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
    if threading.current_thread() is not threading.main_thread():
        numbers = []
    # One that is ignored, as under nohup, stays so.
    before = {number: signal.signal(number, leave) for number in numbers if signal.getsignal(number) != signal.SIG_IGN}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
