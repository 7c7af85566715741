"""What ctest's JUnit XML leaves out: long outputs, which tests are meant to fail, and, in 3.25, which timed out."""

import re
from typing import Any
from xml.etree.ElementTree import Element

from pydantic import BaseModel, ValidationError

from scenarios.errors import InputError

CUT_BY_CTEST = "since it exceeds the threshold of"
_LOGGED_TEST = re.compile(r"^\d+/\d+ Test: (.+)\n", re.MULTILINE)
_LOGGED_OUTPUT = re.compile(r"^Output:\n-+\n", re.MULTILINE)
# A test that is stopped at its limit of 1 s can be reported as having taken 0.9997 s.
_TIMER_SLACK_SECONDS = 0.05
_TIMED_OUT = re.compile(r"^\s*\d+ - (.+) \(Timeout\)", re.MULTILINE)


class _Property(BaseModel):
    name: str
    value: Any


class _Test(BaseModel):
    name: str
    properties: list[_Property] = []


class _Listing(BaseModel):
    tests: list[_Test]


def is_from_ctest(root: Element) -> bool:
    first = root.find("testcase")
    return first is not None and first.get("status") is not None and first.get("classname") == first.get("name")


def build_folder_in(printed: str) -> list[str]:
    """Find the folder that ctest names at the start of each run."""
    return re.findall(r"^Test project (.+)", printed, re.MULTILINE)


def complete_ctest_report(root: Element, listing: bytes, printed: str) -> None:
    """Add to the report what `ctest --show-only=json-v1` lists, and the time-outs that the run `printed`."""
    try:
        tests = _Listing.model_validate_json(listing).tests if listing else []
    except ValidationError:
        raise InputError("`ctest --show-only=json-v1` does not list the tests") from None
    properties = {test.name: {each.name: each.value for each in test.properties} for test in tests}
    timed_out = set(_TIMED_OUT.findall(printed))
    for case in root.findall("testcase"):
        own = properties.get(case.get("name", ""), {})
        if case.get("name") in timed_out or _ran_out(case, own.get("TIMEOUT")):
            for failure in case.findall("failure"):
                failure.set("message", "Timeout")
        if own.get("WILL_FAIL") and case.get("status") == "run":
            case.append(Element("skipped", message="It is marked WILL_FAIL, and it failed."))


def cut_outputs(root: Element) -> dict[str, Element]:
    """Find the outputs that ctest has shortened, by their tests' names. It keeps 1 KB of a test that passed."""
    outputs = {case.get("name", ""): case.find("system-out") for case in root.findall("testcase")}
    return {name: out for name, out in outputs.items() if out is not None and CUT_BY_CTEST in (out.text or "")}


def restore_outputs(outputs: dict[str, Element], log: str) -> None:
    """Replace shortened outputs with the whole ones in LastTest.log, which may end in a sanitizer's report."""
    _, *parts = _LOGGED_TEST.split(log)
    for name, entry in zip(parts[::2], parts[1::2], strict=True):
        start = _LOGGED_OUTPUT.search(entry)
        if start and name in outputs:
            outputs[name].text = entry[start.end() :].rsplit("<end of output>\n", 1)[0]


def _ran_out(case: Element, limit: Any) -> bool:
    try:
        return 0 < float(limit) <= float(case.get("time", "")) + _TIMER_SLACK_SECONDS
    except (TypeError, ValueError):
        return False
