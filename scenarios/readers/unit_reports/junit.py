"""The cases of a JUnit file. Its counts never make a pass, and the values of its properties are never read."""

import re
from collections.abc import Iterator, Sequence
from xml.etree.ElementTree import Element

from scenarios.readers.unit_cases import Case, State, paragraphs
from scenarios.readers.unit_names import TAP_NUMBER, MesonName, meson_name
from scenarios.readers.unit_reports.ctest import MAY_HAVE_TIMED_OUT
from scenarios.readers.unit_reports.functions import has_plan, is_tap
from scenarios.readers.unit_reports.programs import Output, with_functions

NO_NAME = "(no name)"
# ctest, Go and pytest-timeout report as a <failure> what meson reports as an <error>.
_TIME_OUT = re.compile(rf"\ATimeout$|\A{MAY_HAVE_TIMED_OUT}|\AFailed: Timeout\b|^panic: test timed out", re.MULTILINE)
_TAP_EXIT = re.compile(r"test program exited with status code (-?\d{1,9})")
_NOT_RUN = ("notrun", "disabled", "skipped", "suppressed")


def junit_cases(root: Element) -> list[Case]:
    return [case for suite in root.iter() if suite.tag in ("testsuites", "testsuite") for case in _cases_in(suite)]


def _cases_in(suite: Element) -> Iterator[Case]:
    """Read the cases that stand in a suite directly, and any failure of the suite itself."""
    name = suite.get("name", "")
    elements = suite.findall("testcase")
    cases = [_case(element, name) for element in elements]
    if cases and all(case.group == name and TAP_NUMBER.match(case.name) for case in cases):
        yield from _tap_program(suite, cases)
        return

    state, text = _outcome(suite)
    if state.is_failure:
        yield Case("", name or "(suite)", state, paragraphs(text, *_output(suite)))
    elif _counts_a_missing_failure(suite, cases):
        yield Case("", name or "(suite)", State.ERROR, "It counts a failure outside its tests, as of its set-up.")

    if suite.find("properties/property[@name='go.version']") is not None:
        _mark_retries(cases)
    _explain_parents(cases)
    for case, element in zip(cases, elements, strict=True):
        yield from with_functions(_by_last_part(case), Output(*_output(element)))


def _case(element: Element, suite: str) -> Case:
    name = element.get("name", "").strip()
    group = element.get("classname", suite).strip()
    state, text = _outcome(element)
    if not name:  # A failed set-up under GoogleTest, or the test in which pytest was interrupted.
        text = text or "This test has no name, as when the run is interrupted."
        return Case(group or suite, NO_NAME, State.ERROR, text)
    if name == "TestMain" and not group:  # gotestsum's stand-in for a package that did not build or failed as a whole.
        return Case(suite, name, State.ERROR if state.is_failure else state, text)
    return Case(group, name, state, text)


def _by_last_part(case: Case) -> Case:
    """Name a test the same whichever way meson wrote its label. ctest repeats a name as its class."""
    if name := meson_name(f"{case.group}.{case.name}"):
        case.group, case.name, case.suites = name
    elif case.group == case.name:
        case.group = ""
    return case


def _outcome(element: Element) -> tuple[State, str]:
    failures, errors = element.findall("failure"), element.findall("error")
    if failures or errors:
        text = paragraphs(*map(_message, [*failures, *errors]))
        # A Go test that began and has no verdict of its own was running when another timed out or crashed.
        is_unfinished = text.startswith("=== RUN") and "--- FAIL" not in text
        return State.FAILED if failures and not (is_unfinished or _TIME_OUT.search(text)) else State.ERROR, text
    if element.get("status") in ("fail", "failed"):
        return State.FAILED, ""
    if retried := [*element.findall("flakyFailure"), *element.findall("flakyError")]:
        return State.FLAKY, paragraphs(*map(_message, retried))
    skipped = element.find("skipped")
    if skipped is not None:
        text = _message(skipped)
        # Of the tests that ctest did not run, only those with SKIP_RETURN_CODE or the like asked for it.
        could_not_run = element.get("status") == "notrun" and text and not text.startswith("SKIP_")
        return State.ERROR if could_not_run else State.SKIPPED, text
    if element.get("status") in _NOT_RUN or element.get("result") in _NOT_RUN:
        return State.SKIPPED, ""
    return State.PASSED, ""


def _message(element: Element) -> str:
    message, text = element.get("message", "").strip(), element.text or ""
    if message in text or message == "Failed":
        return text
    return paragraphs(message, text)


def _output(element: Element) -> tuple[str, str]:
    return element.findtext("system-out", ""), element.findtext("system-err", "")


def _counts_a_missing_failure(suite: Element, cases: Sequence[Case]) -> bool:
    if suite.find("testsuite") is not None or any(case.state.is_failure or case.state is State.FLAKY for case in cases):
        return False
    return any(suite.get(count, "").strip().lstrip("0").isdecimal() for count in ("errors", "failures"))


def _mark_retries(cases: Sequence[Case]) -> None:
    """Make a failure flaky if the same test then passed. Names are unique in a Go package, so a repeat is a retry."""
    last = {(case.group, case.name): case.state for case in cases}
    for case in cases:
        if case.state.is_failure and last[case.group, case.name] is State.PASSED:
            case.state = State.FLAKY


def _explain_parents(cases: Sequence[Case]) -> None:
    """Mark Go's `TestQueue` as explained where it fails along with its subtest `TestQueue/empty`."""
    parents = {(case.group, case.name.rpartition("/")[0]) for case in cases if case.state.is_failure}
    for case in cases:
        case.is_explained = case.state.is_failure and (case.group, case.name) in parents


def _tap_program(suite: Element, points: Sequence[Case]) -> list[Case]:
    """Read a TAP program. Meson makes a suite of it with numbered cases, and leaves out the program's own result."""
    label = suite.get("name", "")
    project, dot, rest = label.partition(".")
    name = meson_name(label) or (MesonName(project, rest) if dot else MesonName("", label))
    out, err = _output(suite)
    if not is_tap(out):
        out = _as_tap(points)
    exited = _TAP_EXIT.search(err)
    output = Output(out, err, int(exited[1]) if exited else None, is_tap=True, was_stopped=not has_plan(out))

    program = Case(name.project, name.program, State.PASSED, suites=name.suites)
    _, *functions = with_functions(Case(name.project, name.program, State.PASSED), output)
    if output.was_stopped:
        program.state, program.text = State.ERROR, "It printed no plan, so nothing shows that it reached its end."
    elif exited or any(function.state.is_failure for function in functions):
        program.state = State.ERROR
    elif all(function.state is State.SKIPPED for function in functions):
        program.state = State.SKIPPED
    return with_functions(program, output)


def _as_tap(points: Sequence[Case]) -> str:
    """Write the cases as TAP again, for a report that has left the program's output out."""
    lines = [f"1..{len(points)}"]
    for point in points:
        skip = " # SKIP" if point.state is State.SKIPPED else ""
        lines.append(f"{'not ok' if point.state.is_failure else 'ok'} {point.name}{skip}")
        lines += [f"# {line}" for line in point.text.splitlines()]
    return "\n".join(lines)
