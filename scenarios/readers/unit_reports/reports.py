"""Reading the reports of one test run, whatever their formats, into one list of cases."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import IO, NamedTuple

from scenarios.errors import InputError
from scenarios.readers.unit_cases import Case, merged
from scenarios.readers.unit_reports.ctest import (
    CtestRun,
    complete_ctest_report,
    is_ctest_listing,
    is_ctest_log,
    is_from_ctest,
)
from scenarios.readers.unit_reports.junit import junit_cases
from scenarios.readers.unit_reports.meson import is_from_meson, meson_cases
from scenarios.readers.unit_reports.xml_tree import read_tree
from scenarios.text import check_size, read_stream

_JSON_LINES = re.compile(rb'(?:\xef\xbb\xbf)?\s*\{(?:\s*"name"|.*?"result"\s*:)')


class Report(NamedTuple):
    """A file's name, as errors cite it, and its contents. For ctest's XML, `look_around` finds the rest of its run."""

    source: str
    data: bytes
    look_around: Callable[[], CtestRun] = CtestRun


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


def _all_cases(files: Sequence[Report]) -> Iterator[Case]:
    """Read each report together with the files that complete it."""
    meson_logs, ctest_listings, ctest_logs, documents = [], [], [], []
    for file in files:
        check_size(len(file.data), file.source)
        if is_meson_log(file.data):
            meson_logs.append(file)
        elif is_ctest_listing(file.data):
            ctest_listings.append(file.data)
        elif is_ctest_log(file.data):
            ctest_logs.append(file.data)
        else:
            documents.append(file)
    if files and not (meson_logs or documents):
        raise InputError("it has no results; send what `ctest --output-junit` wrote with it", source=files[0].source)

    for log in meson_logs:
        twin = next((each for each in documents if each.source == other_meson_log(log.source)), None)
        if twin:
            documents.remove(twin)
        cases = meson_cases(log.data, log.source, read_tree(twin.data, twin.source) if twin else None)
        yield from _not_empty(cases, log)
    for document in documents:
        yield from _not_empty(_xml_cases(document, CtestRun(ctest_listings, ctest_logs)), document)


def _xml_cases(report: Report, sent: CtestRun) -> list[Case]:
    """Read a JUnit file that has no testlog.json beside it. `sent` are the other files of ctest's that came with it."""
    root = read_tree(report.data, report.source)
    if is_from_meson(root):
        raise InputError(
            "meson's XML shows an expected failure as a pass; send testlog.json with it",
            source=report.source,
        )
    if is_from_ctest(root):
        found = report.look_around()
        run = CtestRun(sent.listings or found.listings, sent.logs or found.logs, found.printed)
        complete_ctest_report(root, run, report.source)
    return junit_cases(root)


def _not_empty(cases: list[Case], report: Report) -> list[Case]:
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
