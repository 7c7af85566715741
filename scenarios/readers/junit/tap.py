"""A program that speaks TAP, of which meson makes a suite with numbered cases, and no case for the program itself."""

import re
from collections.abc import Sequence

from scenarios.readers.unit_cases import Case, State, paragraphs, worst
from scenarios.readers.unit_names import TAP_NUMBER, meson_program

_POINT = re.compile(r"^(?:not )?ok (\d+)\b.*(?:\n[# ].*)*", re.MULTILINE)
_DIRECTIVE = re.compile(r" # (?:SKIP|TODO)\b ?(.*)", re.IGNORECASE)
_PLAN = re.compile(r"^1\.\.(\d{1,9})\b", re.MULTILINE)
_BAD_EXIT = re.compile(r"test program exited with status code|ERROR: \w+Sanitizer")
_SETUP_FAILED = " Could not run test:"


def is_tap(cases: Sequence[Case], suite: str) -> bool:
    return bool(cases) and all(case.group == suite and TAP_NUMBER.match(case.name) for case in cases)


def tap_cases(cases: Sequence[Case], suite: str, out: str, err: str) -> list[Case]:
    """The program, and then its cases without their numbers, which change whenever a test is added."""
    project, dot, name = suite.partition(".")
    if not dot:
        project = ""
    project, name = meson_program(suite) or (project, name or suite)
    points: dict[str, list[str]] = {}
    for point in _POINT.finditer(out):
        points.setdefault(point[1], []).append(point[0])
    for case in cases:
        # Each of a cmocka program's groups counts from 1 again.
        own = points.get(case.name.split()[0])
        _rename(case, own.pop(0) if own else "")
        case.group = f"{project}:{name}".removeprefix(":")

    program = Case(project, name, worst(case.state for case in cases), paragraphs(out, err))
    program.is_explained = program.state.is_failure
    if not program.is_explained and any(case.state is State.PASSED for case in cases):
        program.state = State.PASSED
    planned = sum(map(int, _PLAN.findall(out)))
    if planned > len(cases):
        program.state, program.is_explained = State.ERROR, False
        program.text = paragraphs(f"The program ended after {len(cases):,} of {planned:,} tests.", program.text)
    elif not program.is_explained and _BAD_EXIT.search(err):
        program.state = State.FAILED
    return [program, *cases]


def _rename(case: Case, point: str) -> None:
    """`point` is its line of TAP, with the diagnostics that follow."""
    name = TAP_NUMBER.sub("", case.name, count=1)
    if directive := _DIRECTIVE.search(point.partition("\n")[0]):
        # cmocka writes `not ok 3 # SKIP test_name`, which meson takes for a failure without a name.
        case.state, name = State.SKIPPED, name or directive[1].strip()
    name, setup_failed, _ = name.partition(_SETUP_FAILED)
    if setup_failed:
        case.state = State.ERROR
    case.name, case.text = name or case.name, paragraphs(case.text, point)
