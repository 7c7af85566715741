"""The cases of a JUnit file. The counts in its attributes are often wrong, and its properties are never read."""

import re
from collections.abc import Iterator, Sequence
from typing import IO
from xml.etree.ElementTree import Element

from scenarios.errors import InputError
from scenarios.readers.junit.document import read_tree
from scenarios.readers.junit.functions import with_functions
from scenarios.readers.junit.tap import is_tap, tap_cases
from scenarios.readers.unit_cases import Case, State, merged, paragraphs
from scenarios.readers.unit_names import meson_program
from scenarios.text import read_stream

# ctest, Go and pytest-timeout report as a <failure> what meson reports as an <error>.
_TIME_OUT = re.compile(r"\ATimeout$|\AFailed: Timeout\b|^panic: test timed out", re.MULTILINE)
_NOT_RUN = ("notrun", "disabled", "skipped", "suppressed")


def read_junit(data: bytes, source: str) -> list[Case]:
    """Each test once, with the worst of its results."""
    root = read_tree(data, source)
    try:
        cases = merged(case for suite in root.iter() for case in _cases_in(suite))
    except InputError as error:
        raise InputError(error.reason, source=source) from None
    if not cases:
        raise InputError("it has no test cases; the tests may not have run", source=source)
    return cases


def read_uploads(uploads: Sequence[IO[bytes]]) -> tuple[list[Case], str]:
    """The cases of all of them, and their names."""
    if not uploads:
        raise InputError("there is no file; choose the JUnit XML that the tests wrote")
    cases = merged(case for each in uploads for case in read_junit(read_stream(each, each.name), each.name))
    return cases, ", ".join(dict.fromkeys(each.name for each in uploads))


def _cases_in(suite: Element) -> Iterator[Case]:
    """Those that stand in it directly, and not in a suite within it."""
    if suite.tag not in ("testsuites", "testsuite"):
        return
    name = suite.get("name", "")
    elements = suite.findall("testcase")
    cases = [_case(element, name) for element in elements]
    if is_tap(cases, name):
        yield from tap_cases(cases, name, *_output(suite))
        return

    _explain_parents(cases)
    for case, element in zip(cases, elements, strict=True):
        yield from with_functions(_by_last_part(case), *_output(element))
    state, text = _outcome(suite)
    if state.is_failure:  # Its set-up, say.
        yield Case("", name or "(suite)", state, paragraphs(text, *_output(suite)))


def _case(element: Element, suite: str) -> Case:
    name = element.get("name", "").strip()
    group = element.get("classname", suite).strip()
    if not (name or group):
        raise InputError("one of its test cases has no name")
    return Case(group, name or group, *_outcome(element))


def _by_last_part(case: Case) -> Case:
    """A test stays the same when meson's suites or its way to write them change. ctest repeats a name as its class."""
    if program := meson_program(f"{case.group}.{case.name}"):
        case.group, case.name = program
    elif case.group == case.name:
        case.group = ""
    return case


def _outcome(element: Element) -> tuple[State, str]:
    failures, errors = element.findall("failure"), element.findall("error")
    text = paragraphs(*map(_message, [*failures, *errors]))
    if failures and not _TIME_OUT.search(text):
        return State.FAILED, text
    if failures or errors:
        return State.ERROR, text
    if element.get("status") in ("fail", "failed"):
        return State.FAILED, ""
    skipped = element.find("skipped")
    if skipped is not None:
        return State.SKIPPED, _message(skipped)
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


def _explain_parents(cases: list[Case]) -> None:
    """Go fails `TestQueue` along with its subtest `TestQueue/empty`."""
    parents = {(case.group, case.name.rpartition("/")[0]) for case in cases if case.state.is_failure}
    for case in cases:
        case.is_explained = case.state.is_failure and (case.group, case.name) in parents
