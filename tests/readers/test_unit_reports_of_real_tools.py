"""Real test runners write a report, and it is read."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from scenarios.errors import InputError
from scenarios.readers.unit_names import spelling_of, spellings_of
from scenarios.readers.unit_reports import Report, read_reports
from scenarios.readers.unit_reports.junit import junit_cases
from scenarios.readers.unit_reports.xml_tree import read_tree
from scenarios.runner.unit_results import read_report_files
from tests.support.programs import installed

pytestmark = pytest.mark.slow

# Debian's is 1.0, and the one among the development dependencies is current.
MESONS = {"debian": ["/usr/bin/meson"], "current": [sys.executable, "-m", "mesonbuild.mesonmain"]}
SECRET = "hunter2-of-the-runner"
MESON_BUILD = """
project('sched', 'c', 'cpp')
cmocka = dependency('cmocka')
queue = executable('queue', 'queue.c', dependencies: cmocka)
other = executable('other', 'other.c', dependencies: cmocka)
test('test_queue', queue, suite: 'scheduler')
test('test_queue_tap', queue, suite: 'scheduler', protocol: 'tap', env: ['CMOCKA_MESSAGE_OUTPUT=TAP'])
test('test_dies', other, args: ['die'])
test('test_slow', other, args: ['sleep'], timeout: 3)
test('test_not_here', other, args: ['skip'])
test('test_expected', queue, should_fail: true)
sh = find_program('sh')
test('plain_hangs', sh, args: ['-c', 'sleep 600'], timeout: 1)
test('tap_hangs', sh, args: ['-c', 'echo 1..1; echo ok 1 - a; sleep 600'], protocol: 'tap', timeout: 1)
test('tap_bails', sh, args: ['-c', 'echo ok 1 - a; echo Bail out! no database'], protocol: 'tap')
test('tap_fails', sh, args: ['-c', 'echo 1..1; echo not ok 1 - b; exit 1'], protocol: 'tap')
test('test_init', sh, args: ['-c', 'true'], suite: 'unit')
test('test_init', sh, args: ['-c', 'false'], suite: 'slow')
asan = ['-fsanitize=address']
leaky = executable('leaky', 'leaky.cc', dependencies: dependency('gtest', main: true), link_args: asan)
test('test_leaky', leaky, protocol: 'gtest')
ubsan = ['-fsanitize=undefined']
overflow = executable('overflow', 'overflow.c', c_args: ubsan, link_args: ubsan)
test('test_overflow', overflow, env: ['UBSAN_OPTIONS=halt_on_error=0'])
"""
CMOCKA = "".join(f"#include <{name}.h>\n" for name in ("stdarg", "stddef", "setjmp", "stdint", "unistd", "cmocka"))
QUEUE = """
static void test_kill_releases_slots(void **state) { assert_int_equal(2, 0); }
static void test_sorts(void **state) { }
static void test_needs_gpu(void **state) { skip(); }
static void test_counts(void **state) { assert_int_equal(7, 9); }
int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_kill_releases_slots), cmocka_unit_test(test_sorts),
        cmocka_unit_test(test_needs_gpu), cmocka_unit_test(test_counts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
"""
OTHER = """
static void test_before(void **state) { }
static void test_exits(void **state) { _exit(3); }
static void test_hangs(void **state) { sleep(600); }
static void test_never_reached(void **state) { }
int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_before), cmocka_unit_test(test_exits), cmocka_unit_test(test_never_reached),
    };
    const struct CMUnitTest slow[] = {cmocka_unit_test(test_hangs)};
    if (argv[1][1] == 'k') return 77;
    if (argv[1][1] == 'l') return cmocka_run_group_tests(slow, NULL, NULL);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
"""
LEAKY = """
#include <gtest/gtest.h>
TEST(Queue, Sorts) { }
TEST(Queue, Leaks) { for (int i = 0; i < 9; i++) new int[i + 1]; }
TEST(Queue, DISABLED_Later) { }
"""
OVERFLOW = "int main(int argc, char **argv) { volatile int most = 2147483647; most += argc; return 0; }"
PYTEST = """
import os
import re
import pytest

@pytest.fixture
def broken():
    raise OSError("no cluster")

@pytest.mark.parametrize("size", [1, "a,b"])
def test_size(size):
    assert size == 1, "<b>队列</b>"

class TestQueue:
    def test_sorts(self):
        pass

def test_setup(broken):
    pass

@pytest.mark.skip(reason="no GPU")
def test_gpu():
    pass

@pytest.mark.xfail
def test_known():
    assert False

def test_environment():
    raise ValueError(os.environ)
"""


def run(folder, *command):
    environment = {"PATH": os.environ["PATH"], "RUNNER_LOGIN": SECRET, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)


def fitting(cases, written):
    return [case for case in cases if spelling_of(written) in spellings_of(case.group, case.name)]


def states(cases, written):
    return [case.state for case in fitting(cases, written)]


@pytest.fixture(scope="module", params=MESONS)
def meson_logs(request, tmp_path_factory):
    folder, meson = tmp_path_factory.mktemp("meson"), MESONS[request.param]
    for program in (meson[0], "ninja", "c++", "pkg-config"):
        installed(program)
    if run(folder, "pkg-config", "cmocka", "gtest").returncode:
        pytest.skip("cmocka or GoogleTest is missing")
    sources = {"queue.c": CMOCKA + QUEUE, "other.c": CMOCKA + OTHER, "leaky.cc": LEAKY, "overflow.c": OVERFLOW}
    for name, text in {"meson.build": MESON_BUILD, **sources}.items():
        (folder / name).write_text(text)
    for command in ([*meson, "setup", "build"], ["ninja", "-C", "build"]):
        done = run(folder, *command)
        assert done.returncode == 0, done.stdout
    run(folder, *meson, "test", "-C", "build", "--num-processes", "4")
    return folder / "build" / "meson-logs"


@pytest.fixture(scope="module")
def from_meson(meson_logs):
    return read_report_files([meson_logs / "testlog.junit.xml"])


@pytest.mark.parametrize("program", ["test_queue", "test_queue_tap"])
def test_cmockas_functions_are_read_with_and_without_tap_each_with_its_own_failure(from_meson, program):
    functions = {case.name: case for case in from_meson if case.group == f"sched:{program}"}
    assert {name: case.state for name, case in functions.items()} == {
        "test_kill_releases_slots": "failed",
        "test_sorts": "passed",
        "test_needs_gpu": "skipped",
        "test_counts": "failed",
    }
    kill, counts = functions["test_kill_releases_slots"].text, functions["test_counts"].text
    assert ("2 != 0" in kill, "7 != " in kill, "7 != " in counts) == (True, False, True)
    (whole,) = fitting(from_meson, f"scheduler - sched:{program}")
    assert (whole.state, whole.is_explained) == ("failed", True)


def test_mesons_time_out_and_skip_have_not_passed(from_meson):
    found = [states(from_meson, name) for name in ("test_slow", "test_hangs", "test_not_here")]
    assert found == [["error"], ["error"], ["skipped"]]


def test_a_program_that_dies_passes_only_the_functions_that_it_finished(from_meson):
    found = [states(from_meson, name) for name in ("test_dies", "test_before", "test_exits", "test_never_reached")]
    assert found == [["failed"], ["passed"], ["error"], []]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("test_expected", ["skipped"]),
        ("test_expected:test_counts", ["skipped"]),
        ("plain_hangs", ["error"]),
        ("tap_hangs", ["error"]),
        ("tap_bails", ["error"]),
        ("tap_fails", ["failed"]),
        ("test_init", ["failed", "passed"]),
        ("test_leaky", ["failed"]),
        ("Queue.Sorts", ["passed"]),
        ("Queue.DISABLED_Later", ["skipped"]),
        ("test_overflow", ["failed"]),
    ],
)
def test_what_only_mesons_json_or_a_programs_output_shows_is_no_pass(from_meson, name, expected):
    assert sorted(states(from_meson, name)) == expected


def test_either_of_mesons_logs_gives_the_same_tests_and_neither_gives_the_environment(meson_logs, from_meson):
    assert read_report_files([meson_logs / "testlog.json"]) == from_meson
    assert (SECRET in (meson_logs / "testlog.json").read_text(), SECRET in repr(from_meson)) == (True, False)


def test_tests_are_named_as_in_the_xml_alone_so_that_they_keep_their_history(meson_logs, from_meson):
    alone = junit_cases(read_tree((meson_logs / "testlog.junit.xml").read_bytes(), "the XML"))
    alone = [(case.group, case.name) for case in alone if case.name != "test_init"]
    together = [(case.group, case.name) for case in from_meson if case.name != "test_init"]
    assert {*together} ^ {*alone} == {("sched", "test_leaky")}


def test_mesons_xml_is_refused_without_its_json(meson_logs, tmp_path):
    with pytest.raises(InputError, match=r"expected failure.*testlog\.json"):
        read_report_files([Path(shutil.copy(meson_logs / "testlog.junit.xml", tmp_path))])


@pytest.mark.parametrize("meson", MESONS.values(), ids=MESONS)
def test_a_project_without_suites_has_its_name_under_either_meson(tmp_path, meson):
    (tmp_path / "meson.build").write_text("project('sched')\ntest('plain', find_program('true'))")
    run(tmp_path, installed(meson[0]), *meson[1:], "setup", "build")
    run(tmp_path, *meson, "test", "-C", "build")
    log = tmp_path / "build" / "meson-logs" / "testlog.json"
    (case,) = read_report_files([log])
    assert (case.group, case.name, case.state) == ("sched", "plain", "passed")

    log.with_name("testlog.junit.xml").unlink()
    if meson == MESONS["debian"]:
        with pytest.raises(InputError, match=r"project; send testlog\.junit\.xml with it"):
            read_report_files([log])
    else:
        assert read_report_files([log]) == [case]


def test_mesons_text_log_is_refused_without_quoting_it(meson_logs):
    with pytest.raises(InputError, match=r"not JUnit XML.*testlog\.json") as refusal:
        read_report_files([meson_logs / "testlog.txt"])
    assert SECRET not in str(refusal.value)


def test_a_report_that_is_cut_anywhere_is_refused(meson_logs):
    whole = (meson_logs / "testlog.junit.xml").read_bytes().rstrip()
    for length in range(1, len(whole), 37):
        with pytest.raises(InputError, match="cut short"):
            read_reports([Report("cut.xml", whole[:length])])


def test_pytests_report_is_read_and_the_environment_is_left_out(tmp_path):
    (tmp_path / "test_queue.py").write_text(PYTEST)
    run(tmp_path, sys.executable, "-m", "pytest", "--junitxml=report.xml", "--color=yes")
    report = (tmp_path / "report.xml").read_bytes()
    cases = read_report_files([tmp_path / "report.xml"])
    assert {case.name: case.state for case in cases} == {
        "test_size[1]": "passed",
        "test_size[a,b]": "failed",
        "test_sorts": "passed",
        "test_setup": "error",
        "test_gpu": "skipped",
        "test_known": "skipped",
        "test_environment": "failed",
    }
    assert states(cases, "test_size") == ["passed", "failed"]
    assert states(cases, "test_queue.py::TestQueue::test_sorts") == ["passed"]
    assert "<b>队列</b>" in fitting(cases, "test_size[a,b]")[0].text
    assert SECRET.encode() in report
    assert [case.name for case in cases if SECRET in case.text or "[0m" in case.text] == []


def test_an_interrupted_pytest_has_an_error(tmp_path):
    (tmp_path / "test_queue.py").write_text("def test_a(): pass\ndef test_b(): raise KeyboardInterrupt")
    run(tmp_path, sys.executable, "-m", "pytest", "--junitxml=report.xml")
    assert [case.state for case in read_report_files([tmp_path / "report.xml"])] == ["passed", "error"]


def test_ctests_report_is_read_with_what_it_leaves_out(tmp_path):
    (tmp_path / "CTestTestfile.cmake").write_text("""
        add_test(passes true)
        add_test(fails sh -c "echo 2 != 0; exit 1")
        add_test(disabled true)
        set_tests_properties(disabled PROPERTIES DISABLED TRUE)
        add_test(skips sh -c "exit 77")
        set_tests_properties(skips PROPERTIES SKIP_RETURN_CODE 77)
        add_test(expected false)
        set_tests_properties(expected PROPERTIES WILL_FAIL TRUE)
        add_test(not_built ./absent)
        add_test(over_its_limit sleep 600)
        set_tests_properties(over_its_limit PROPERTIES TIMEOUT 1)
        add_test(over_the_runs_limit sleep 600)
    """)
    ran = run(tmp_path, installed("ctest"), "-j", "2", "--timeout", "3", "--output-junit", "report.xml")
    cases = read_report_files([tmp_path / "report.xml"], ran.stdout)
    assert {case.name: case.state for case in cases} == {
        "passes": "passed",
        "fails": "failed",
        "disabled": "skipped",
        "skips": "skipped",
        "expected": "skipped",
        "not_built": "error",
        "over_its_limit": "error",
        "over_the_runs_limit": "error",
    }
    assert "2 != 0" in fitting(cases, "fails")[0].text
    later = read_report_files([tmp_path / "report.xml"])
    assert [states(later, name) for name in ("over_its_limit", "over_the_runs_limit")] == [["error"], ["error"]]

    report = tmp_path / "report.xml"
    a_little_early, count = re.subn(r'(classname="over_its_limit" time=")[\d.]+', r"\g<1>0.999751", report.read_text())
    report.write_text(a_little_early)
    assert (count, states(read_report_files([report]), "over_its_limit")) == (1, ["error"])


def test_what_ctest_cut_from_a_passed_tests_output_is_read_from_its_log(tmp_path):
    (tmp_path / "CTestTestfile.cmake").write_text("""
        add_test(overflows sh -c "seq 600; echo 'queue.c:3:5: runtime error: signed integer overflow' >&2")
        add_test("talks a lot" sh -c "seq 600; echo '[ RUN      ] test_late'; echo '[       OK ] test_late'")
    """)
    run(tmp_path, installed("ctest"), "--output-junit", "report.xml")
    report, log = tmp_path / "report.xml", tmp_path / "Testing/Temporary/LastTest.log"
    assert "runtime error" not in report.read_text() and "test_late" not in report.read_text()
    logged = log.read_bytes()

    cases = read_report_files([report])
    assert {case.name: case.state for case in cases} == {
        "overflows": "failed",
        "talks a lot": "passed",
        "test_late": "passed",
    }
    assert log.read_bytes() == logged

    an_hour_later = report.stat().st_mtime + 3600
    os.utime(log, (an_hour_later, an_hour_later))
    with pytest.raises(InputError, match=r"cut the output of 'overflows'.*LastTest\.log"):
        read_report_files([report])
