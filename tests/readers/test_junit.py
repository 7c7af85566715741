import pytest

from scenarios.errors import InputError
from scenarios.readers import unit_cases
from scenarios.readers.junit import read_junit
from scenarios.readers.unit_names import spelling_of, spellings_of
from tests.support.unit_tests import junit

REPORT = junit({"test_größe": "failed", "test_sorts": "passed"}, "one\ntwo")


def read(text):
    return read_junit(text.encode(), "report.xml")


def states(text):
    return {case.name: case.state for case in read(text)}


def test_the_report_of_meson_1_13_is_read(shared):
    cases = read_junit((shared / "test-results" / "meson-1.13.xml").read_bytes(), "meson.xml")
    assert sorted((case.name, case.state) for case in cases) == [
        ("test_crash", "failed"),
        *[("test_kill_releases_slots", "failed")] * 2,
        ("test_known", "passed"),
        ("test_queue", "failed"),
        *[("test_queue_sorts_by_priority", "passed")] * 2,
        ("test_queue_tap", "failed"),
        ("test_skipped", "skipped"),
        ("test_slow", "error"),
    ]


def test_suites_nest_counts_are_ignored_and_a_repeated_name_has_its_worst_result():
    report = """<testsuites tests="99" failures="0"><testsuite name="a"><testsuite name="b">
        <testcase name="twice"><failure/></testcase><testcase name="twice"/>
    </testsuite><testcase name="outer"/></testsuite></testsuites>"""
    assert states(report) == {"twice": "failed", "outer": "passed"}


def test_googletests_functions_are_read_from_a_programs_output():
    output = (
        "[ RUN      ] Queue.Sorts\n[       OK ] Queue.Sorts (0 ms)\n"
        "[ RUN      ] Sizes/Queue.Fits/0\nqueue.cc:9: Failure\n"
        "[  FAILED  ] Sizes/Queue.Fits/0, where GetParam() = 4 (1 ms)\n"
        "[  PASSED  ] 1 test.\n[  FAILED  ] 1 test, listed below:\n"
        "[  FAILED  ] Sizes/Queue.Fits/0, where GetParam() = 4"
    )
    cases = read(f'<testsuite><testcase name="q"><failure/><system-out>{output}</system-out></testcase></testsuite>')
    assert [(case.name, case.state) for case in cases] == [
        ("q", "failed"),
        ("Queue.Sorts", "passed"),
        ("Sizes/Queue.Fits/0", "failed"),
    ]
    assert cases[2].text == "queue.cc:9: Failure"


def test_a_go_test_that_fails_with_its_subtest_is_explained_by_it():
    cases = read(junit({"TestQueue/empty": "failed", "TestQueue": "failed"}))
    assert [case.is_explained for case in cases] == [False, True]


@pytest.mark.parametrize(
    ("group", "name", "written", "fits"),
    [
        ("sched", "test_queue", "scheduler - sched:test_queue", True),
        ("sched:test_queue", "test_kill", "1 - test_kill", True),
        ("sched:test_queue", "test_kill", "TEST_KILL()", True),
        ("sched:test_queue", "test_kill", "test_queue.c:test_kill", True),
        ("sched:test_queue", "test_kill", "test_other:test_kill", False),
        ("sched:test_queue", "test_kill", "kill", False),
        ("tests.test_queue", "test_size[1]", "tests/test_queue.py::test_size", True),
        ("tests.test_queue", "test_size[1]", "test_size[2]", False),
        ("example.org/sched/queue", "TestQueue/empty", "TestQueue", True),
        ("", "Sizes/Queue.Fits/0", "Queue.Fits", True),
    ],
)
def test_a_name_fits_as_people_write_it(group, name, written, fits):
    assert (spelling_of(written) in spellings_of(group, name)) is fits


@pytest.mark.parametrize(
    "saved",
    [
        REPORT.replace("\n", "\r\n").encode(),
        REPORT.encode("utf-8-sig"),
        REPORT.encode("utf-16"),
        f'\n\n<?xml version="1.0"?>\n{REPORT}\n\n'.encode(),
        f'\n<?xml version="1.0"?>{REPORT}'.encode("utf-8-sig"),
        f'<?xml version="1.0" encoding="ISO-8859-1"?>{REPORT}'.encode("latin-1"),
        REPORT.replace("<testsuite>", '<testsuite xmlns="urn:junit">').encode(),
    ],
    ids=["crlf", "bom", "utf-16", "blank lines", "bom and a blank line", "latin-1", "namespace"],
)
def test_a_report_reads_the_same_however_it_was_saved(saved):
    cases = read_junit(saved, "report.xml")
    assert [(case.name, case.text) for case in cases] == [("test_größe", "one\ntwo"), ("test_sorts", "")]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "is empty"),
        ("\ufeff \n", "is empty"),
        (REPORT[:-5], "cut short"),
        ("<testsuites/>", "no test cases"),
        ("<html><body>502</body></html>", "not JUnit XML.*<html>"),
        ('{"tests": []}', "not JUnit XML"),
        (REPORT + REPORT, "file of its own"),
        ('<!DOCTYPE t [<!ENTITY a "b">]><testsuite><testcase name="&a;"/></testsuite>', "declares XML entities"),
        ("<testsuite><testcase name='a & b'/></testsuite>", "damaged at column"),
        ('<?xml version="1.0" encoding="martian"?><testsuite/>', "encoding"),
        ("<testsuite><testcase/></testsuite>", "no name"),
        ("<testsuite>" * 33 + "</testsuite>" * 33, "limit of 32"),
    ],
    ids=lambda text: text[:20],
)
def test_bad_input_is_refused_with_its_file_and_cause(text, cause):
    with pytest.raises(InputError, match=f"report.xml.*{cause}"):
        read(text)


def test_more_tests_than_the_limit_are_refused(monkeypatch):
    monkeypatch.setattr(unit_cases, "MAX_CASES", 1)
    with pytest.raises(InputError, match="more tests than the limit"):
        read(REPORT)


def test_a_long_text_keeps_its_start_and_end_and_long_names_stay_apart():
    cases = read(junit({"x" * 300 + "1": "failed", "x" * 300 + "2": "failed"}, "start\n" + "noise\n" * 9000 + "end"))
    assert [len(case.name) <= 250 and len(case.text) <= 8000 for case in cases] == [True, True]
    assert (cases[0].text[:5], cases[0].text[-3:]) == ("start", "end")


@pytest.mark.parametrize(
    "printed",
    [
        "Inherited environment: HOME=/home/ci LOGIN=hunter2",
        ">>> MALLOC_PERTURB_=7 LOGIN=hunter2 ./queue",
        "HOME=/home/ci\nLOGIN=hunter2\nSHELL=/bin/sh",
        "HOME=/home/ci\nhttp_proxy=hunter2\nSHELL=/bin/sh",
        "environ({'LOGIN': 'hunter2'})",
        "curl failed with GITEA_TOKEN=hunter2 set",
    ],
)
def test_an_environment_in_a_failures_text_is_left_out(printed):
    (case,) = read(junit({"a": "failed"}, f"first\n{printed}\nexpected SLOTS=4"))
    assert "hunter2" not in case.text
    assert (case.text[:5], case.text[-16:]) == ("first", "expected SLOTS=4")


def test_figures_that_a_test_prints_are_no_environment():
    printed = "slots=4\nused=2\nfree=3"
    assert read(junit({"a": "failed"}, printed))[0].text == printed


def test_properties_are_not_read():
    properties = '<properties><property name="LOGIN" value="hunter2"/></properties>'
    cases = read(f'<testsuite>{properties}<testcase name="a">{properties}<failure/></testcase></testsuite>')
    assert "hunter2" not in repr(cases)
