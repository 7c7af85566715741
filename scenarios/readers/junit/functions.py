"""The functions that cmocka and GoogleTest name in a program's output, where only the program is a test case."""

import re
from collections.abc import Sequence

from scenarios.readers.unit_cases import Case, State, paragraphs, without_colours, worst

# A function's own output may lack its line end, so the mark need not start a line.
_MARK = re.compile(r"\[ {1,8}(RUN|OK|FAILED|SKIPPED|ERROR) {1,8}\] (.+)")
_NO_NAME = re.compile(r"(\S+: )?\d+ tests?\b|---|GROUP (SETUP|TEARDOWN)")
_AFTER_NAME = re.compile(r", where (GetParam\(\)|TypeParam) = | \(\d+ ms\)")
_STATES = {"OK": State.PASSED, "FAILED": State.FAILED, "SKIPPED": State.SKIPPED, "ERROR": State.ERROR}
_CRASH = re.compile(r"ERROR: \w+Sanitizer|runtime error: |Assertion .{1,500} failed")
_CUT_BY_CTEST = "since it exceeds the threshold of"
_CMOCKA_MESSAGE = re.compile(r"^\[  ERROR   \] --- .*(?:\n(?!\[ {1,2}[A-Z]|Could not run).*|\n\[   LINE   \].*)*", re.M)


def with_functions(program: Case, out: str, err: str) -> list[Case]:
    """The program, and then its functions."""
    out, err = without_colours(out), without_colours(err)
    if program.state.is_failure:
        program.text = paragraphs(program.text, out, err)
    if "] " not in out and "] " not in err:
        return [program]

    group = f"{program.group}:{program.name}".removeprefix(":")
    functions, unfinished = _read_marks(f"{out}\n{err}", group)
    if unfinished and _CUT_BY_CTEST not in out:
        if program.state is State.PASSED:  # Meson 1.0 reports a program that timed out as if it had passed.
            program.state = State.ERROR
        for function in unfinished:
            _settle_unfinished(function, program, err)
            functions.append(function)
    _share_messages(functions, err)

    if {function.name for function in functions} == {program.name}:  # ctest ran just this function of its program.
        program.state = worst([program.state, *(function.state for function in functions)])
        return [program]
    failures = {function.state for function in functions if function.state.is_failure}
    # A program's time-out is not explained by a function that merely failed.
    if State.ERROR in failures or (failures and program.state is State.FAILED):
        program.is_explained = program.state.is_failure
    return [program, *functions]


def _read_marks(output: str, group: str) -> tuple[list[Case], list[Case]]:
    """The functions that ended, and those that began and did not. Each has what it printed as its text."""
    ended: dict[str, Case] = {}
    running: dict[str, Case] = {}
    printed: list[str] = []
    current = None
    for line in [*output.splitlines(), "[ RUN ] ---"]:
        mark = _MARK.search(line)
        if mark is None:
            printed.append(line)
            continue
        if current:
            current.text = "\n".join([*printed, line[: mark.start()]])
        current, printed = None, []
        word, name = mark[1], _AFTER_NAME.split(mark[2])[0].strip()
        if not name or _NO_NAME.match(name):
            continue
        if word == "RUN":
            current = running[name] = Case(group, name, State.ERROR)
        elif name in running or word != "ERROR":  # cmocka also gives a whole group's name after ERROR.
            function = running.pop(name, None) or Case(group, name, State.PASSED)
            function.state = _STATES[word]
            known = ended.setdefault(name, function)
            if worst([known.state, function.state]) is not known.state:
                ended[name] = function
    return list(ended.values()), list(running.values())


def _settle_unfinished(function: Case, program: Case, err: str) -> None:
    """Only a crash report says that the function itself went wrong. Without one, it may have been killed."""
    if program.state is State.FAILED and _CRASH.search(f"{function.text}\n{err}"):
        function.state = State.FAILED
    function.text = paragraphs("The program ended while this test was running.", err or function.text)


def _share_messages(functions: Sequence[Case], err: str) -> None:
    """cmocka says why on the other stream and names no function there, but it keeps their order."""
    silent = [function for function in functions if function.state.is_failure and not function.text.strip()]
    failed = [function for function in silent if function.state is State.FAILED]
    messages = _CMOCKA_MESSAGE.findall(err)
    for function in silent:
        function.text = err
    if len(messages) == len(failed):
        for function, message in zip(failed, messages, strict=True):
            function.text = message
