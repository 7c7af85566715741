"""Meson's testlog.json, which has a line for each test program with its true result. Its environment is never read."""

import io
from collections.abc import Iterator, Sequence
from xml.etree.ElementTree import Element

from pydantic import BaseModel, ValidationError

from scenarios.errors import InputError
from scenarios.readers.unit_cases import Case, State
from scenarios.readers.unit_names import MesonName, meson_name, project_in
from scenarios.readers.unit_reports.functions import is_tap
from scenarios.readers.unit_reports.junit import junit_cases
from scenarios.readers.unit_reports.programs import Output, with_functions
from scenarios.text import decode

_RESULTS = {
    "OK": (State.PASSED, ""),
    "FAIL": (State.FAILED, ""),
    "UNEXPECTEDPASS": (State.FAILED, "It is marked should_fail, and it passed."),
    "EXPECTEDFAIL": (State.SKIPPED, "It is marked should_fail, and it failed."),
    "SKIP": (State.SKIPPED, ""),
    "IGNORED": (State.SKIPPED, ""),
    "TIMEOUT": (State.ERROR, "It timed out."),
    "INTERRUPT": (State.ERROR, "It was interrupted."),
    "ERROR": (State.ERROR, ""),
}


class _Entry(BaseModel):
    name: str
    result: str
    returncode: int | None = None
    stdout: str | None = None
    stderr: str | None = None


def is_from_meson(root: Element) -> bool:
    """Tell meson's XML by its root. go-junit-report may write the same one, but it numbers its suites."""
    has_its_root = root.tag == "testsuites" and set(root.attrib) == {"tests", "errors", "failures"}
    return has_its_root and root.find("testsuite") is not None and root.find("testsuite[@id]") is None


def meson_cases(data: bytes, source: str, junit: Element | None = None) -> list[Case]:
    """Read each program and its functions. The `junit` of the same run only adds the tests that the log lacks."""
    entries = list(_entries(data, source))
    names = _names(entries, junit, source)
    cases = [case for entry, name in zip(entries, names, strict=True) for case in _cases_of(entry, name)]
    return cases if junit is None else _with_the_rest(cases, junit_cases(junit))


def _with_the_rest(cases: list[Case], in_xml: Sequence[Case]) -> list[Case]:
    """Add the tests that only the XML has. It includes GoogleTest's own report, and its names for tests are kept."""
    by_full_name = {f"{case.group}.{case.name}": case for case in in_xml}
    for case in cases:
        if twin := by_full_name.get(case.name):
            case.group, case.name, case.suites = twin.group, twin.name, twin.suites
    known = {(case.group, case.name) for case in cases}
    return cases + [case for case in in_xml if (case.group, case.name) not in known]


def _entries(data: bytes, source: str) -> Iterator[_Entry]:
    for number, line in enumerate(io.StringIO(decode(data, source), newline=None), 1):
        if not line.strip():
            continue
        try:
            yield _Entry.model_validate_json(line)
        except ValidationError:  # Its message would quote the line, with the environment in it.
            reason = "it is cut short, or is not meson's testlog.json; run the tests again"
            raise InputError(reason, source=source, line=number) from None


def _first_project(junit: Element, entries: Sequence[_Entry]) -> str:
    """Find the project's name in the XML, where a suite is called `project` or `project.label`."""
    name = next((suite.get("name", "") for suite in junit.iter("testsuite")), "")
    for entry in entries:
        name = name.partition(f".{entry.name}")[0]
    return name


def _names(entries: Sequence[_Entry], junit: Element | None, source: str) -> list[MesonName]:
    """Split each label. If all tests are in one suite or in none, meson 1.0 names the project only in its XML."""
    names = [meson_name(f"{project_in(entry.name)}.{entry.name}") for entry in entries]
    if all(names):
        return list(filter(None, names))
    if junit is None:
        raise InputError("it does not name its tests' project; send testlog.junit.xml with it", source=source)
    project = _first_project(junit, entries)
    return [MesonName(project, entry.name) for entry in entries]


def _cases_of(entry: _Entry, name: MesonName) -> list[Case]:
    state, text = _RESULTS.get(entry.result, (State.ERROR, f"Meson's result is {entry.result}."))
    out = entry.stdout or ""
    output = Output(out, entry.stderr or "", entry.returncode, is_tap(out), entry.result in ("TIMEOUT", "INTERRUPT"))
    program, *functions = with_functions(Case(name.project, name.program, state, text, suites=name.suites), output)
    for function in functions:
        if entry.result == "EXPECTEDFAIL" and function.state.is_failure:
            function.state = State.SKIPPED
    return [program, *functions]
