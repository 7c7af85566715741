"""What ctest's JUnit XML leaves out: long outputs, which tests are meant to fail, and, in 3.25, which timed out."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple
from xml.etree.ElementTree import Element

from pydantic import BaseModel, ValidationError

from scenarios.errors import InputError
from scenarios.text import quoted

CUT_BY_CTEST = "since it exceeds the threshold of"
LIST_COMMAND = "ctest --show-only=json-v1"
MAY_HAVE_TIMED_OUT = "It failed or timed out, and ctest's report does not say which."
_LISTING = re.compile(rb'(?:\xef\xbb\xbf)?\s*\{.*?"kind"\s*:\s*"ctestInfo"', re.DOTALL)
_LOG = re.compile(rb"(?:\xef\xbb\xbf)?\s*Start testing: ")
_LOGGED_TEST = re.compile(r"^\d+/\d+ Test: (.+)\n", re.MULTILINE)
_LOGGED_OUTPUT = re.compile(r"^Output:\n-+\n", re.MULTILINE)
# A test that is stopped at its limit of 1 s can be reported as having taken 0.9997 s.
_TIMER_SLACK_SECONDS = 0.05
_SHORTEST_LIMIT_SECONDS = 1
_TIMED_OUT = re.compile(r"^\s*\d+ - (.+) \(Timeout\)", re.MULTILINE)


class CtestRun(NamedTuple):
    """What ctest gives besides its report: `listings` of its tests, `logs` such as LastTest.log, and its output."""

    listings: Sequence[bytes] = ()
    logs: Sequence[bytes] = ()
    printed: str = ""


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


def is_ctest_listing(data: bytes) -> bool:
    return bool(_LISTING.match(data))


def is_ctest_log(data: bytes) -> bool:
    return bool(_LOG.match(data))


def build_folder_in(printed: str) -> list[str]:
    """Find the folder that ctest names at the start of each run."""
    return re.findall(r"^Test project (.+)", printed, re.MULTILINE)


def complete_ctest_report(root: Element, run: CtestRun, source: str) -> None:
    """Add to a report what it leaves out. It is refused if one of its passes may hide a failure."""
    properties, outputs = _properties_in(run.listings, source), _outputs_in(run.logs)
    timed_out = set(_TIMED_OUT.findall(run.printed))
    for case in root.findall("testcase"):
        name = case.get("name", "")
        own, output = properties.get(name, {}), case.find("system-out")
        if output is not None and CUT_BY_CTEST in (output.text or "") and name in outputs:
            output.text = outputs[name]
        if case.get("status") == "run":
            _refuse_if_unsure(case, source, is_listed=name in properties, is_logged=name in outputs)
            if own.get("WILL_FAIL"):
                case.append(Element("skipped", message="It is marked WILL_FAIL, and it failed."))
        for failure in case.findall("failure"):
            if name in timed_out or _ran_out(case, own.get("TIMEOUT")):
                failure.set("message", "Timeout")
            elif not (failure.get("message") or own.get("TIMEOUT") or build_folder_in(run.printed)):
                # Only what the run printed shows a limit that was set for all tests, as by --timeout.
                failure.set("message", MAY_HAVE_TIMED_OUT if _ran_out(case, _SHORTEST_LIMIT_SECONDS) else "")


def _refuse_if_unsure(case: Element, source: str, *, is_listed: bool, is_logged: bool) -> None:
    name = quoted(case.get("name", ""))
    if not is_listed:
        raise InputError(
            f"ctest's XML does not say whether {name} passed or is an expected failure; "
            f"run `{LIST_COMMAND} > tests.json` before the tests, and send tests.json with it",
            source=source,
        )
    if CUT_BY_CTEST in case.findtext("system-out", "") and not is_logged:
        raise InputError(
            f"ctest cut the output of {name}, which may end in a sanitizer's report; "
            "send that run's whole Testing/Temporary/LastTest.log with it, or raise --test-output-size-passed",
            source=source,
        )


def _properties_in(listings: Sequence[bytes], source: str) -> dict[str, dict[str, Any]]:
    """Return the properties of each listed test, by its name."""
    properties: dict[str, dict[str, Any]] = {}
    for listing in listings:
        try:
            tests = _Listing.model_validate_json(listing.decode("utf-8-sig", "replace")).tests
        except ValidationError:  # Its message would quote the listing, with the tests' environments in it.
            reason = f"its list of tests is cut short or damaged; run `{LIST_COMMAND}` again"
            raise InputError(reason, source=source) from None
        for test in tests:
            properties.setdefault(test.name, {}).update((each.name, each.value) for each in test.properties)
    return properties


def _outputs_in(logs: Sequence[bytes]) -> dict[str, str]:
    """Return the whole output of each logged test, by its name. One that the log breaks off in is left out."""
    outputs: dict[str, str] = {}
    for log in logs:
        _, *parts = _LOGGED_TEST.split("\n".join(map(str.rstrip, log.decode(errors="replace").splitlines())))
        for name, entry in zip(parts[::2], parts[1::2], strict=True):
            output, end, _ = entry.rpartition("<end of output>\n")
            if end and (start := _LOGGED_OUTPUT.search(output)):
                outputs[name] = outputs.get(name, "") + output[start.end() :]
    return outputs


def _ran_out(case: Element, limit: Any) -> bool:
    try:
        return 0 < float(limit) <= float(case.get("time", "")) + _TIMER_SLACK_SECONDS
    except (TypeError, ValueError):
        return False
