"""Judging a test program, and the functions within it, by its result and by all that it printed."""

import re
import signal
from typing import NamedTuple

from scenarios.readers.crashes import CrashReport, find_crash
from scenarios.readers.unit_cases import Case, State, paragraphs, without_colours, worst
from scenarios.readers.unit_reports.functions import Functions, marked_functions, tap_functions

_ASSERTION = re.compile(r"Assertion .{1,500} failed")
_FROM_A_CHECKER = re.compile(r"\w+Sanitizer: |valgrind: |Go's race|(?:\S+:\d+|<unknown>): (?!.*Assertion)")
_CRASH_CODES = {-signal.SIGSEGV, -signal.SIGABRT, -signal.SIGFPE, -signal.SIGILL}
# A program that counts its failures in its exit code stays below the codes of shells and signals.
_ORDINARY_CODES = range(126)


class Output(NamedTuple):
    """What a program printed, and how it ended where the report tells. One that timed out `was_stopped`."""

    out: str
    err: str
    code: int | None = None
    is_tap: bool = False
    was_stopped: bool = False


def with_functions(program: Case, output: Output) -> list[Case]:
    """Return the program and then its functions. Whatever the output shows to be wrong overrules a pass."""
    out, err = without_colours(output.out), without_colours(output.err)
    group = f"{program.group}:{program.name}".removeprefix(":")
    found = tap_functions(out, group) if output.is_tap else marked_functions(out, err, group)
    functions = [*found.ended, *found.unfinished]
    has_report = _fail_by_reports(program, found, out, err)
    has_crashed = has_report or output.code in _CRASH_CODES or bool(_ASSERTION.search(f"{out}\n{err}"))

    for function in found.unfinished:
        if has_crashed and program.state is State.FAILED:  # Otherwise it may have been killed from outside.
            function.state = State.FAILED
        function.text = paragraphs("The program ended while this test was running.", err or function.text)
    if found.trouble or (found.unfinished and program.state is State.PASSED):
        program.state = State.ERROR

    failures = [function.state for function in functions if function.state.is_failure]
    is_orderly = not (has_report or found.trouble or found.unfinished or output.was_stopped)
    if failures and is_orderly and (output.code or 0) in _ORDINARY_CODES and program.state.is_failure:
        if output.is_tap:  # Meson 1.0 calls it an error if a TAP program's exit code counts its failures.
            program.state = worst(failures)
        program.is_explained = program.state is State.FAILED or State.ERROR in failures
    if program.state.is_failure:
        program.text = paragraphs(program.text, found.trouble, out, err)

    if {function.name for function in functions} == {program.name}:  # ctest ran just this function of its program.
        program.state, program.is_explained = worst([program.state, *(each.state for each in functions)]), False
        return [program]
    for function in functions:
        function.suites = program.suites
    return [program, *functions]


def _fail_by_reports(program: Case, found: Functions, out: str, err: str) -> bool:
    """Fail the program if a sanitizer reported, and each function that it reported in. Returns whether one did."""
    reports = _reports_in(f"{out}\n{err}")
    if not reports:
        return False
    if not program.state.is_failure:
        program.state = State.FAILED
    # GoogleTest's `Queue.Sorts` is `Queue_Sorts_Test::TestBody` in a stack.
    in_stacks = {frame.function.partition("_Test::")[0] for report in reports for frame in report.frames}
    for function in found.ended:
        is_reported = function.name.replace(".", "_") in in_stacks or _reports_in(function.text)
        if is_reported and not function.state.is_failure:
            function.state, function.text = State.FAILED, paragraphs(function.text, err) or out
    return True


def _reports_in(text: str) -> list[CrashReport]:
    """Find the reports of sanitizers and valgrind. A failed assertion is none: a passing test may provoke one."""
    found = find_crash(text.splitlines(), from_shell=False)
    return [found] if found and _FROM_A_CHECKER.match(found.message) else []
