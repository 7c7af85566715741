from xml.etree import ElementTree

import pytest

from scenarios.cluster import Check
from scenarios.verification.judge import diagnose, judge
from scenarios.verification.report import diagnosis_report, junit, verify_report
from tests.support.captures import GOOD, UNSCALED, by_format, scenario, worker

HOSTILE = "]]></failure>&<x>\x1bc\x0e\x9b\u202e\uffff"


def test_hostile_text_stays_text_in_junit_and_the_terminal():
    text = worker(f"resource maxmem: value={HOSTILE}", f"resource {HOSTILE}: total=1.00", HOSTILE, name=HOSTILE)
    result = judge(scenario(by_format(), Check(f"say {HOSTILE}", baseline=HOSTILE), bugs=[HOSTILE]), text)
    root = ElementTree.fromstring(junit(result, "sample", HOSTILE))
    assert "value=]]></failure>&<x>\\x1bc\\x0e" in root.find(".//failure").text
    assert root.find(".//x") is None
    assert all(line.isprintable() for line in verify_report(result) + diagnosis_report(diagnose(text)))


@pytest.mark.parametrize(
    ("checks", "text", "expect_fail", "failures"),
    [
        ([by_format()], GOOD, False, "0"),
        ([by_format()], UNSCALED, False, "1"),
        ([by_format()], "", False, "1"),
        ([], GOOD, False, "1"),
        ([by_format(known_open=True)], UNSCALED, False, "0"),
        ([by_format()], UNSCALED, True, "0"),
        ([by_format()], GOOD, True, "1"),
        ([by_format()], "", True, "1"),
    ],
)
def test_junit_holds_a_failure_exactly_when_the_run_does_not_succeed(checks, text, expect_fail, failures):
    result = judge(scenario(*checks, bugs=["bug-1800"]), text)
    assert ElementTree.fromstring(junit(result, "sample", "b1", expect_fail))[0].get("failures") == failures
