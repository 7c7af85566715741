"""What ctest's JUnit XML leaves out: which tests are meant to fail, and, in ctest 3.25, which timed out."""

import re
from typing import Any
from xml.etree.ElementTree import Element

from pydantic import BaseModel, ValidationError

from scenarios.errors import InputError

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
        elif own.get("WILL_FAIL") and case.get("status") == "run":
            case.append(Element("skipped", message="It is marked WILL_FAIL, and it failed."))


def _ran_out(case: Element, limit: Any) -> bool:
    try:
        return 0 < float(limit) <= float(case.get("time", ""))
    except (TypeError, ValueError):
        return False
