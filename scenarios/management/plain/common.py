"""What the commands that start programs share."""

import re
import signal
import threading
from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NoReturn

from scenarios.runner.suite import SuiteScenario

_MOST_SHARDS = 1000


def add_program_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--exec", metavar="CMD", help="the program and its arguments; no shell runs it")
    parser.add_argument("--prompt", metavar="TEXT", help="what it shows when it waits for a command; '(sim) ' if unset")
    parser.add_argument("--timeout", metavar="S", help="the seconds that a step may take; 30 if unset")


def add_shard_argument(parser: ArgumentParser) -> None:
    parser.add_argument("--shard", type=_shard, default=(1, 1), metavar="I/N", help="run only part I of N equal parts")


def _shard(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"([0-9]{1,4})/([0-9]{1,4})", text.strip())
    if not (match and 0 < int(match[1]) <= int(match[2]) <= _MOST_SHARDS):
        raise ArgumentTypeError(f"give I/N, such as 2/4, with I from 1 to N, and N up to {_MOST_SHARDS:,}")
    return int(match[1]), int(match[2])


def of_shard(entries: Sequence[SuiteScenario], shard: int, shards: int) -> list[SuiteScenario]:
    """Deal the scenarios out by slug, so that every machine comes to the same parts."""
    own = set(sorted(entry.document.slug for entry in entries)[shard - 1 :: shards])
    return [entry for entry in entries if entry.document.slug in own]


@contextmanager
def ending_tidily() -> Iterator[None]:
    """Make a cancelled CI job or a closed window unwind as Ctrl-C does, so that no program is left running."""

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
