"""A result as text: a diff, a terminal report and JUnit XML."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import TypeVar
from xml.etree import ElementTree

from scenarios.text import printable
from scenarios.verification.completeness import END_NOT_SEEN
from scenarios.verification.results import CheckResult, Crash, Presence, Result, Row, State, Verdict
from scenarios.verification.scorecard import LAST_LINE_UNREAD

_Source = TypeVar("_Source")


def _note_with_place(row: Row) -> str:
    place = []
    if row.line:
        place.append(f"line {row.line}")
    if row.worker:
        place.append(f"worker {row.worker}")
    if not place:
        return row.note
    return f"{', '.join(place)}: {row.note}"


def diff_text(rows: Iterable[Row]) -> str:
    """Write rows for a `diff` code block: `-` is expected, `+` is what the build printed."""
    lines = []
    for row in rows:
        lines.append(f"@@ {_note_with_place(row)} @@")
        for sign, text in (("-", row.expected), ("+", row.observed)):
            lines += [f"{sign} {line}" for line in text.split("\n") if text]
    return "\n".join(printable(line, keep="\t") for line in lines)


def check_diff(check: CheckResult, limit: int = 20) -> str:
    """Write a check's differences as a diff, with those that count against it first."""
    rows = sorted(check.mismatches, key=lambda row: (not row.counts, row.state is State.MISSING))[:limit]
    more = check.differences + check.missing - len(rows)
    if more:
        return f"{diff_text(rows)}\n@@ and {more:,} more @@"
    return diff_text(rows)


def _notes(result: Result) -> Iterator[str]:
    for doubt in result.findings[:10]:
        yield f"finding: {' '.join(filter(None, (doubt.worker, doubt.resource)))}: {doubt.text}"
    for line in result.not_checked[:10]:
        yield f"not checked: line {line.line}: {line.text}"
    if result.not_checked_count > 10:
        yield f"not checked: {result.not_checked_count - 10:,} more lines"


def _indented(text: str) -> list[str]:
    return [f"    {line}" for line in text.split("\n") if line]


def by_crash(met: Iterable[tuple[Crash, _Source]]) -> list[tuple[Crash, list[_Source]]]:
    """Group the runs or scenarios by the crash that they met."""
    groups: dict[str, tuple[Crash, list[_Source]]] = {}
    for crash, source in met:
        _, sources = groups.setdefault(crash.identity, (crash, []))
        sources.append(source)
    return list(groups.values())


def crash_lines(crash: Crash, most_frames: int = 8) -> list[str]:
    frames = [f"  in {frame.function} {frame.place}".rstrip() for frame in crash.frames[:most_frames]]
    return [crash.message, *frames]


def verify_report(result: Result) -> list[str]:
    lines = []
    if not result.checks:
        lines.append("The scenario has no checks, so nothing can pass.")
    for check in result.checks:
        verdict = check.verdict.upper()
        if check.known_open:
            verdict += " (known open)"
        lines.append(f"{verdict}  {check.label} [{check.match}]: {check.summary}")
        lines += _indented(check_diff(check))
    for crash in result.crashes:
        if crash.frames or crash is not result.crash:
            lines += _indented("\n".join(crash_lines(crash)))
    if result.summary.endswith(END_NOT_SEEN):
        lines.append(f"note: {END_NOT_SEEN}")
    lines += [*_notes(result), "", *(f"{bug}: {verdict}" for bug, verdict in result.bugs.items())]
    return [printable(line, keep="\t") for line in lines]


def diagnosis_report(result: Result) -> list[str]:
    check = result.checks[0]
    lines = []
    for quirk in result.quirks:
        line = f"{quirk.presence:<12}  {quirk.bug or '(no bug)':<13}  {quirk.name}"
        if quirk.presence is Presence.PRESENT:
            line += f" ({', '.join(quirk.resources)})"
        lines.append(line)
    lines += ["", *_indented(check_diff(check)), *_notes(result)]
    for crash in result.crashes:
        lines += crash_lines(crash)
    lines.append(diagnosis_summary(result))
    return [printable(line, keep="\t") for line in lines]


def diagnosis_summary(result: Result) -> str:
    if result.crash:
        summary = f"This build crashed: {result.crash.summary}."
        if result.bugs_present:
            summary += f" It also has {', '.join(result.bugs_present)}."
        return summary
    if result.bugs_present:
        return f"This build has {', '.join(result.bugs_present)}."
    if result.checks[0].summary == LAST_LINE_UNREAD:
        return f"No known bug shows so far, but {LAST_LINE_UNREAD}."
    if not result.checks[0].checked:
        return f"Nothing to diagnose: {result.checks[0].summary}."
    if any(row.state is State.NEW for row in result.checks[0].rows):
        return "No known bug shows, but there is a new difference."
    return "No known bug shows in this capture."


def junit(result: Result, scenario: str, build: str, expect_fail: bool = False) -> bytes:
    """Write a run as JUnit XML, with a test case for each check.

    It holds a failure exactly when the command exits with 1.
    """
    return junit_document([junit_suite(result, scenario, build, expect_fail)])


def junit_suite(result: Result, scenario: str, build: str, expect_fail: bool = False) -> ElementTree.Element:
    suite = ElementTree.Element("testsuite", name=printable(scenario))
    properties = ElementTree.SubElement(suite, "properties")
    ElementTree.SubElement(properties, "property", name="build", value=printable(build))

    def add_case(name: str, outcome: str, message: str, kind: str, detail: str = "") -> None:
        element = ElementTree.SubElement(suite, "testcase", classname=printable(scenario), name=printable(name))
        if outcome:
            ElementTree.SubElement(element, outcome, message=printable(message), type=kind).text = detail

    seen: Counter[str] = Counter()
    for check in result.checks:
        seen[check.label] += 1
        name = check.label
        if seen[check.label] > 1:
            name += f" ({seen[check.label]})"
        detail = check_diff(check)
        if result.crash and check.match == "health":
            detail = "\n".join(line for crash in result.crashes for line in crash.report or crash_lines(crash))
        add_case(name, _outcome(check, result, expect_fail), check.summary, check.verdict, detail)

    if not result.succeeds(expect_fail) and suite.find("testcase/failure") is None:
        failed = [bug for bug, verdict in result.bugs.items() if verdict is Verdict.FAILED]
        if expect_fail:
            reason = "the build was expected to fail, and did not"
        elif failed:
            reason = f"{', '.join(failed)} failed"
        else:
            reason = "the scenario has no checks"
        add_case("run", "failure", reason, result.verdict)

    counted = {"tests": "testcase", "failures": "testcase/failure", "skipped": "testcase/skipped"}
    for key, path in counted.items():
        suite.set(key, str(len(suite.findall(path))))
    suite.set("errors", "0")
    return suite


def _outcome(check: CheckResult, result: Result, expect_fail: bool) -> str:
    if check.passed:
        return ""
    not_reached = result.crash is not None and check.verdict is Verdict.NOT_VERIFIED
    if check.excused or not_reached or expect_fail or result.verdict is Verdict.PASSED:
        return "skipped"
    return "failure"


def junit_document(suites: Iterable[ElementTree.Element]) -> bytes:
    root = ElementTree.Element("testsuites")
    root.extend(suites)
    ElementTree.indent(root)
    document: bytes = ElementTree.tostring(root, encoding="utf-8", xml_declaration=True)
    return document
