"""Reading the reports of one test run, whatever their formats, into one list of cases."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import IO, NamedTuple
from xml.etree.ElementTree import Element

from scenarios.errors import InputError
from scenarios.readers.unit_cases import Case, merged
from scenarios.readers.unit_reports.junit import junit_cases
from scenarios.readers.unit_reports.meson import meson_cases
from scenarios.readers.unit_reports.xml_tree import read_tree
from scenarios.text import check_size, read_stream

_JSON_LINES = re.compile(rb'(?:\xef\xbb\xbf)?\s*\{\s*"name"')


class Report(NamedTuple):
    """A file's name, as errors cite it, and its contents. `complete` adds to parsed XML what is known besides."""

    source: str
    data: bytes
    complete: Callable[[Element], None] | None = None


def read_reports(reports: Sequence[Report], secrets: Sequence[str] = ()) -> list[Case]:
    """Read each test once, with the worst of its results. The `secrets` are taken out of their texts."""
    return merged(_kept_apart(list(_all_cases(reports))), secrets)


def read_uploads(uploads: Sequence[IO[bytes]]) -> tuple[list[Case], str]:
    """Read uploaded reports. Returns their cases, and the files' names."""
    if not uploads:
        raise InputError("there is no file; choose the testlog.json or the JUnit XML that the tests wrote")
    cases = read_reports([Report(each.name, read_stream(each, each.name)) for each in uploads])
    return cases, ", ".join(dict.fromkeys(each.name for each in uploads))


def other_meson_log(name: str) -> str | None:
    """Name the other file of the pair that meson writes: testlog.json and testlog.junit.xml."""
    for own, other in ((".json", ".junit.xml"), (".junit.xml", ".json")):
        if name.endswith(own):
            return name.removesuffix(own) + other
    return None


def is_meson_log(data: bytes) -> bool:
    return bool(_JSON_LINES.match(data))


def _all_cases(reports: Sequence[Report]) -> Iterator[Case]:
    logs = [report for report in reports if is_meson_log(report.data)]
    documents = [report for report in reports if not is_meson_log(report.data)]
    for log in logs:
        twin = next((each for each in documents if each.source == other_meson_log(log.source)), None)
        if twin:
            documents.remove(twin)
        yield from _cases_of(log, twin)
    for document in documents:
        yield from _cases_of(document)


def _cases_of(report: Report, twin: Report | None = None) -> list[Case]:
    """Read one report. `twin` is the JUnit XML that meson wrote beside its JSON."""
    check_size(len(report.data), report.source)
    if is_meson_log(report.data):
        cases = meson_cases(report.data, report.source, read_tree(twin.data, twin.source) if twin else None)
    else:
        root = read_tree(report.data, report.source)
        if report.complete:
            report.complete(root)
        cases = junit_cases(root)
    if not cases:
        raise InputError("it has no test cases; the tests may not have run", source=report.source)
    return cases


def _kept_apart(cases: Sequence[Case]) -> Sequence[Case]:
    """Put meson's suites into the groups of those tests that nothing else tells apart.

    Other tests go without, so that they keep their history when they move to another suite.
    """
    suites = defaultdict(set)
    for case in cases:
        suites[case.group, case.name].add(case.suites)
    for case in cases:
        if case.suites and len(suites[case.group, case.name]) > 1:
            case.group = f"{case.suites} - {case.group}"
    return cases
