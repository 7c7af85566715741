"""The test functions that a program names in its output: by cmocka's and GoogleTest's marks, or in TAP."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from scenarios.readers.unit_cases import Case, State, worst
from scenarios.readers.unit_reports.ctest import CUT_BY_CTEST

# A function's own output may lack its line end, so the mark need not start a line.
_MARK = re.compile(r"\[ {1,8}(RUN|OK|FAILED|SKIPPED|ERROR) {1,8}\] (.+)")
_NO_NAME = re.compile(r"(\S+: )?\d+ tests?\b|---|GROUP (SETUP|TEARDOWN)")
_AFTER_NAME = re.compile(r", where (GetParam\(\)|TypeParam) = | \(\d+ ms\)")
_STATES = {"OK": State.PASSED, "FAILED": State.FAILED, "SKIPPED": State.SKIPPED, "ERROR": State.ERROR}
_FIXTURE_FAILED = re.compile(r"\[  FAILED  \] (?:GROUP (?:SETUP|TEARDOWN)|\S+: SetUpTestSuite or TearDownTestSuite)")
_CMOCKA_MESSAGE = re.compile(r"^\[  ERROR   \] --- .*(?:\n(?!\[ {1,2}[A-Z]|Could not run).*|\n\[   LINE   \].*)*", re.M)

_POINT = re.compile(r"^(?P<failed>not )?ok\b *(?P<number>\d*)(?: - | |$)?(?P<rest>.*)(?:\n[# ].*)*", re.M)
_DIRECTIVE = re.compile(r"(?:^| )# (?:SKIP|TODO)\b ?(.*)", re.IGNORECASE)
_PLAN = re.compile(r"^1\.\.(\d{1,9})\b", re.M)
_BAIL_OUT = re.compile(r"^Bail out!.*", re.M)
_SETUP_FAILED = " Could not run test:"


class Functions(NamedTuple):
    """The test functions that a program's output names.

    Each has what it printed as its text. `trouble` says what went wrong outside of all of them.
    """

    ended: list[Case]
    unfinished: list[Case]
    trouble: str = ""


def marked_functions(out: str, err: str, group: str) -> Functions:
    """Read `[ RUN      ] name` and the mark that ends it, such as `[       OK ] name`."""
    if "] " not in out and "] " not in err:
        return Functions([], [])
    ended: dict[str, Case] = {}
    running: dict[str, Case] = {}
    printed: list[str] = []
    current = None
    for line in [*out.splitlines(), *err.splitlines(), "[ RUN ] ---"]:
        mark = _MARK.search(line)
        if mark is None:
            printed.append(line)
            continue
        if current:
            current.text = "\n".join([*printed, line[: mark.start()]])
        current, printed = None, []
        word, name = mark[1], _AFTER_NAME.split(mark[2])[0].strip()
        if not name or _NO_NAME.match(name) or _FIXTURE_FAILED.match(mark[0]):
            continue
        if word == "RUN":
            current = running[name] = Case(group, name, State.ERROR)
        elif name in running or word != "ERROR":  # cmocka also gives a whole group's name after ERROR.
            function = running.pop(name, None) or Case(group, name, State.PASSED)
            function.state = _STATES[word]
            known = ended.setdefault(name, function)
            if worst([known.state, function.state]) is not known.state:
                ended[name] = function
    _share_messages(list(ended.values()), err)
    trouble = "A group's set-up or tear-down failed." if _FIXTURE_FAILED.search(f"{out}\n{err}") else ""
    return Functions(list(ended.values()), [] if CUT_BY_CTEST in out else list(running.values()), trouble)


def _share_messages(functions: Sequence[Case], err: str) -> None:
    """Give each failure its message. cmocka prints them on the other stream without names, but in order."""
    silent = [function for function in functions if function.state.is_failure and not function.text.strip()]
    failed = [function for function in silent if function.state is State.FAILED]
    messages = _CMOCKA_MESSAGE.findall(err)
    for function in silent:
        function.text = err
    if len(messages) == len(failed):
        for function, message in zip(failed, messages, strict=True):
            function.text = message


def is_tap(out: str) -> bool:
    return bool(_POINT.match(out) or (has_plan(out) and _POINT.search(out)))


def has_plan(out: str) -> bool:
    return bool(_PLAN.search(out))


def tap_functions(out: str, group: str) -> Functions:
    """Read each `ok` and `not ok`. Names go without their numbers, which change whenever a test is added."""
    points = [_point(found, group, number) for number, found in enumerate(_POINT.finditer(out), 1)]
    planned = sum(map(int, _PLAN.findall(out)))  # Each of a cmocka program's groups has a plan of its own.
    trouble = ""
    if bail_out := _BAIL_OUT.search(out):
        trouble = bail_out[0]
    elif planned > len(points):
        trouble = f"The program ended after {len(points):,} of {planned:,} tests."
    return Functions(points, [], trouble)


def _point(found: re.Match[str], group: str, position: int) -> Case:
    name, state = found["rest"], State.FAILED if found["failed"] else State.PASSED
    if directive := _DIRECTIVE.search(name):
        # cmocka writes `not ok 3 # SKIP test_name`.
        name, state = name[: directive.start()] or directive[1], State.SKIPPED
    name, setup_failed, _ = name.partition(_SETUP_FAILED)
    if setup_failed:
        state = State.ERROR
    return Case(group, name.partition("#")[0].strip() or found["number"] or str(position), state, found[0])
