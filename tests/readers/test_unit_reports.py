import json

import pytest

from scenarios.errors import InputError
from scenarios.readers import unit_cases
from scenarios.readers.unit_names import spelling_of, spellings_of
from scenarios.readers.unit_reports import Report, read_reports
from scenarios.readers.unit_reports.junit import junit_cases
from scenarios.readers.unit_reports.xml_tree import read_tree
from tests.support.unit_tests import junit

REPORT = junit({"test_größe": "failed", "test_sorts": "passed"}, "one\ntwo")


def read(text):
    return read_reports([Report("report.xml", text if isinstance(text, bytes) else text.encode())])


def meson_log(*entries):
    """Each entry is a name, a result, and what else its line has."""
    return "".join(json.dumps({"name": name, "result": result, **more}) + "\n" for name, result, more in entries)


def cases_in_xml(path):
    """What the XML says by itself, before the files that complete it."""
    return unit_cases.merged(junit_cases(read_tree(path.read_bytes(), path.name)))


def failures(cases):
    """The failures that count, which are those that no other explains."""
    return {(case.group, case.name): case.state for case in cases if case.state.is_failure and not case.is_explained}


def states(text):
    return {case.name: case.state for case in read(text)}


def test_the_report_of_meson_1_13_is_read(shared):
    cases = cases_in_xml(shared / "test-results" / "meson-1.13.xml")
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
    cases = read(saved)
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
        ('{"name": "a", "result": "OK", "env": {"LOGIN": "hun', "cut short"),
        ("<testsuite " + " ".join(f'a{n}=""' for n in range(101)) + "/>", "more attributes than the limit"),
        ('<!DOCTYPE t [<!ENTITY a "b">]><testsuite><testcase name="&a;"/></testsuite>', "declares XML entities"),
        ("<testsuite><testcase name='a & b'/></testsuite>", "damaged at column"),
        ('<?xml version="1.0" encoding="martian"?><testsuite/>', "encoding"),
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
        "{'password': 'hunter2'}",
        "postgres://u:hunter2@db",
        "Authorization: token hunter2",
        "GITEA_TOKEN: hunter2",
    ],
)
def test_an_environment_or_a_secret_in_a_failures_text_is_left_out(printed):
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


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("ctest-not-built.xml", {("", "test_does_not_compile"): "error"}),
        ("gtest-failed-setup.xml", {("Slots", "(no name)"): "error"}),
        ("cmocka-two-groups.xml", {}),
        (
            "meson-odd.xml",
            {
                ("sched", "should_fail_but_passes"): "failed",
                ("sched", "hangs"): "error",
                ("sched", "teardown_hangs"): "error",
                ("sched", "known_and_leak"): "failed",
                ("sched:known_and_leak", "test_known"): "failed",
                ("sched:known_and_leak", "test_leaks"): "failed",
                ("sched", "ubsan_report"): "failed",
                ("sched:ubsan_report", "test_ub"): "failed",
                ("sched", "tap_bails"): "error",
                ("sched", "tap_segv"): "error",
                ("sched", "tap_hangs"): "error",
            },
        ),
    ],
)
def test_every_failure_in_a_tools_odd_report_is_found(shared, name, expected):
    assert failures(cases_in_xml(shared / "test-results" / name)) == expected


@pytest.mark.parametrize("name", ["meson-1.13.xml", "meson-odd.xml", "ctest-not-built.xml"])
def test_xml_that_may_show_an_expected_failure_as_a_pass_is_refused_by_itself(shared, name):
    with pytest.raises(InputError, match=r"expected failure.*send \w+\.json"):
        read((shared / "test-results" / name).read_bytes())


def test_a_test_that_passed_when_it_was_retried_is_flaky(shared):
    assert states((shared / "test-results" / "gotestsum-rerun.xml").read_bytes()) == {"TestFlaky": "flaky"}
    (case,) = read('<testsuite><testcase name="a"><flakyFailure message="1 != 2"/></testcase></testsuite>')
    assert (case.state, case.text) == ("flaky", "1 != 2")


def test_each_group_that_cmocka_appends_is_read_and_one_whose_set_up_failed_is_an_error():
    group = '<testsuites>\n<testsuite name="{}" errors="{}">{}</testsuite>\n</testsuites>\n'
    report = group.format("first", 0, '<testcase name="test_ok"/>') + group.format("second", 1, "")
    assert states(report) == {"test_ok": "passed", "second": "error"}


def test_go_packages_that_do_not_build_and_tests_that_never_ended_are_an_error_each():
    suite = '<testsuite name="{}"><testcase classname="{}" name="{}"><failure message="Failed">{}</failure></testcase>'
    suites = [
        ("sched/a", "", "TestMain", "FAIL sched/a [build failed]"),
        ("sched/b", "", "TestMain", "FAIL sched/b [build failed]"),
        ("sched/c", "sched/c", "TestWaits", "=== RUN   TestWaits\n=== PAUSE TestWaits\n=== CONT  TestWaits\n"),
        ("sched/d", "sched/d", "TestWrong", "=== RUN   TestWrong\n--- FAIL: TestWrong (0.00s)\n"),
    ]
    report = "".join(suite.format(*each) + "</testsuite>" for each in suites)
    assert failures(read(f"<testsuites>{report}</testsuites>")) == {
        ("sched/a", "TestMain"): "error",
        ("sched/b", "TestMain"): "error",
        ("sched/c", "TestWaits"): "error",
        ("sched/d", "TestWrong"): "failed",
    }


@pytest.mark.parametrize("label", ["xce:{} / {}", "{} - xce:{}"])
def test_only_tests_that_share_a_name_are_told_apart_by_their_suites(label):
    entries = [("unit", "test_init", "OK"), ("slow", "test_init", "FAIL"), ("unit", "test_other", "OK")]
    cases = read(meson_log(*[(label.format(suite, name), result, {}) for suite, name, result in entries]))
    assert [(case.group, case.state) for case in cases] == [
        ("unit - xce", "passed"),
        ("slow - xce", "failed"),
        ("xce", "passed"),
    ]
    for written in ("test_init", "xce:test_init", label.format("unit", "test_init")):
        assert spelling_of(written) in spellings_of(cases[0].group, cases[0].name)


@pytest.mark.parametrize(
    ("result", "more", "is_explained"),
    [
        ("FAIL", {"returncode": 1}, True),
        ("FAIL", {"returncode": -11}, False),
        ("TIMEOUT", {"returncode": -15}, False),
        ("FAIL", {"returncode": 1, "stderr": "[  FAILED  ] GROUP TEARDOWN"}, False),
        ("FAIL", {"returncode": 1, "stderr": "==7==ERROR: LeakSanitizer: detected memory leaks"}, False),
    ],
)
def test_a_failed_function_explains_its_program_only_if_nothing_else_went_wrong(result, more, is_explained):
    printed = "[ RUN      ] test_known\n[  FAILED  ] test_known\n"
    program, function = read(meson_log(("sched:queue", result, {"stdout": printed, **more})))
    assert (program.state.is_failure, program.is_explained, function.state) == (True, is_explained, "failed")


def test_a_sanitizers_report_fails_a_test_that_passed():
    report = "queue.c:12:73: runtime error: signed integer overflow: 2147483647 + 1 cannot be represented in type 'int'"
    (case,) = read(f'<testsuite><testcase name="a"><system-err>{report}</system-err></testcase></testsuite>')
    assert (case.state, case.text) == ("failed", report)


def test_a_result_that_meson_may_add_one_day_is_no_pass():
    assert states(meson_log(("sched:queue", "POSTPONED", {}))) == {"queue": "error"}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_an_element_with_very_many_attributes_is_refused_before_it_is_parsed(encoding):
    crowded = "<testsuite " + " ".join(f'a{n}=""' for n in range(1000)) + " <"
    with pytest.raises(InputError, match="more attributes"):
        read(crowded.encode(encoding))


def test_too_many_attributes_in_all_are_refused_before_parsing_and_a_tests_output_has_none(monkeypatch):
    monkeypatch.setattr("scenarios.readers.unit_reports.xml_tree.MAX_ALL_ATTRIBUTES", 50)
    assert states(junit({"a": "failed"}, 'slots="4" ' * 100)) == {"a": "failed"}
    with pytest.raises(InputError, match="limit of 50"):
        read("<testsuite>" + '<property a="" b=""/>' * 26 + " <")


def test_an_assertion_that_a_passing_test_provokes_is_no_failure():
    printed = "queue: queue.c:12: pop: Assertion `count > 0' failed."
    assert states(meson_log(("sched:queue", "OK", {"stderr": printed}))) == {"queue": "passed"}


def test_mesons_log_is_read_whatever_the_order_of_its_keys():
    assert states('{"is_fail": false, "name": "sched:queue", "result": "EXPECTEDFAIL"}\n') == {"queue": "skipped"}
