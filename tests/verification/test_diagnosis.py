import pytest

from scenarios.verification.judge import diagnose
from scenarios.verification.report import diagnosis_summary
from tests.support.captures import BARE_MEM, GOOD, SLOTS, TYPE, ZERO_TYPE, worker
from tests.support.pastes import ASAN, SEGFAULT


def presence(text):
    return {quirk.bug: quirk.presence for quirk in diagnose(text).quirks}


@pytest.mark.parametrize(
    ("text", "bug", "expected"),
    [
        (ZERO_TYPE, "bug-1590", "present"),
        (TYPE, "bug-1590", "absent"),
        ("resource arch: total=0.00 available=0.00", "bug-1590", "undetermined"),
        ("resource cpus: total=0.00 available=0.00", "bug-1590", "undetermined"),
        ("resource cpus: total=24.00 available=24.00\n  valtype=numeric", "bug-1593", "present"),
        ("resource cpus: total=24.00 available=24.00", "bug-1593", "undetermined"),
        (BARE_MEM, "bug-1800", "present"),
        (GOOD + "resource swp: value=2048.00 used=512.00", "bug-1800", "present"),
        ("resource mem: value=20684476416.000000 used=0.000000", "bug-1800", "absent"),
        (SLOTS, "bug-1800", "undetermined"),
        ("resource mem: total=20684476416.00 available=20684476416.00", "bug-1800", "undetermined"),
        (f"resource maxmem: value=33182072832.00\n{BARE_MEM}", "bug-1800", "undetermined"),
        ("resval applied host=a resource=up value=true", "bug-1590-logs", "absent"),
        ("resval applied host=a resource=r1m value=0.250000", "bug-1590-logs", "undetermined"),
        (
            worker("resource up: value=true") + "resval applied host=pc13v resource=a value=b",
            "bug-1590-logs",
            "present",
        ),
    ],
)
def test_a_quirk_is_present_absent_or_undetermined_by_what_would_print_the_lines(text, bug, expected):
    assert presence(f"{text}\n")[bug] == expected


@pytest.mark.parametrize(
    ("name", "present", "findings"),
    [
        ("untyped.txt", {"bug-1590": ["type", "model"], "bug-1593": ["cpus"]}, 0),
        ("unscaled.txt", {"bug-1800": ["mem", "swp"]}, 1),
        ("fixed.txt", {}, 1),
        ("fixed-resources.txt", {}, 0),
    ],
)
def test_the_sample_captures_get_their_right_diagnoses(shared, name, present, findings):
    result = diagnose((shared / "transcripts" / name).read_bytes().decode())
    assert {quirk.bug: quirk.resources for quirk in result.quirks if quirk.bug and quirk.resources} == present
    assert not [row for row in result.checks[0].rows if row.state == "new"]
    assert ["exceeds maxmem" in finding.text for finding in result.findings] == [True] * findings


def test_a_finding_is_reported_beside_a_line_that_is_printed_rightly():
    (finding,) = diagnose(GOOD).findings
    assert (finding.worker, finding.resource) == ("pc13v", "mem")
    assert "used (80.00 TB) exceeds maxmem (30.90 GB)" in finding.text


def test_a_last_line_that_may_be_cut_shows_no_bug_and_is_said_to_be_unread():
    result = diagnose("resource type: value=X86_64\nresource mem: value=20684476416.00")
    assert (result.bugs_present, result.verdict) == ([], "not verified")
    assert "may be cut and was not read" in diagnosis_summary(result)


GO_PANIC = "panic: no slot\n\ngoroutine 1 [running]:\nmain.take()\n\t/src/main.go:7 +0x1d\n"
VALGRIND = "==7== Invalid read of size 4\n==7==    at 0x1091: take (sim.c:7)\n==7==  Address 0x0 is not stack'd\n"
UNDEFINED = "sim.c:7:5: runtime error: signed integer overflow\n"


@pytest.mark.parametrize("report", [ASAN, SEGFAULT, GO_PANIC, VALGRIND, UNDEFINED])
@pytest.mark.parametrize("times", [1, 2])
def test_a_crashs_lines_are_not_listed_as_not_checked_and_those_around_them_are(report, times):
    result = diagnose(f"(sim) step\nbefore\n{report.rstrip()}\nafter\n(sim) step\n#1 in the queue\n" * times)
    assert result.crash
    assert [line.text for line in result.not_checked] == ["before", "after", "#1 in the queue"] * times
