"""Pastes of a session, and scenarios of steps to judge them by."""

import json

from scenarios.readers.scenario_file import read_scenario
from scenarios.verification.judge import judge

QUIT = 'quit\n$ echo "exit=$?"\nexit=0\n$ '
SEGFAULT = "Segmentation fault (core dumped)\n"
ASAN = """\
=================================================================
==4711==ERROR: AddressSanitizer: heap-use-after-free on address 0x602000000010 at pc 0x55d1 bp 0x7ffc sp 0x7ff0
READ of size 4 at 0x602000000010 thread T0
    #0 0x55d1c0 in release_slots /src/jobs.c:88
    #1 0x55d2f4 in kill_job /src/jobs.c:141
    #2 0x55d911 in main /src/sim.c:30
    #3 0x7f3a10 in __libc_start_main ../csu/libc-start.c:360

SUMMARY: AddressSanitizer: heap-use-after-free /src/jobs.c:88 in release_slots
"""
ASAN_SIGNATURE = "heap-use-after-free in release_slots < kill_job < main"


def script(*steps, **keys):
    return json.dumps({"format": 2, "slug": "sample", "steps": steps, **keys})


def of_steps(*steps, **keys):
    return read_scenario(script(*steps, **keys))


def echoed(*exchanges):
    """Each exchange is a command and then its lines. The last prompt stands, as it does on a terminal."""
    return "".join(f"(sim) {command}\n" + _text(lines) for command, *lines in exchanges) + "(sim) "


def piped(*exchanges):
    return "".join("(sim) " + _text(lines) for _, *lines in exchanges) + "(sim) "


def _text(lines):
    return "".join(f"{line}\n" for line in lines)


def verdict_of(step, *lines, **keys):
    """Of one step, `look`, which printed the lines."""
    return judge(of_steps({"run": "look", **step}, **keys), echoed(("look", *lines))).verdict


LEAK = [
    "submit 1",
    {"run": "info worker n1", "contains": ["used=2.00"]},
    "kill 1",
    {"run": "info worker n1", "expect": "worker n1:\n  resource slots: value=4.00 used=0.00\n"},
]


def leak(used):
    """What `LEAK` prints in a build in which so many slots are used after the kill."""

    def look(used):
        return "info worker n1", "worker n1:", f"  resource slots: value=4.00 used={used}"

    return [("submit 1", "job 1: started at 10:41"), look("2.00"), ("kill 1",), look(used)]
