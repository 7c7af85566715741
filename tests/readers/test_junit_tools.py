"""Real test runners write a report, and it is read."""

import os
import shutil
import subprocess
import sys

import pytest

from scenarios.errors import InputError
from scenarios.readers.junit import read_junit
from scenarios.readers.unit_names import spelling_of, spellings_of

SECRET = "hunter2-of-the-runner"
MESON_BUILD = """
project('sched', 'c')
cmocka = dependency('cmocka')
queue = executable('queue', 'queue.c', dependencies: cmocka)
other = executable('other', 'other.c', dependencies: cmocka)
test('test_queue', queue, suite: 'scheduler')
test('test_queue_tap', queue, suite: 'scheduler', protocol: 'tap', env: ['CMOCKA_MESSAGE_OUTPUT=TAP'])
test('test_dies', other, args: ['die'])
test('test_slow', other, args: ['sleep'], timeout: 3)
test('test_not_here', other, args: ['skip'])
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
PYTEST = """
import os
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


@pytest.fixture(scope="module")
def meson_logs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("meson")
    tools = all(map(shutil.which, ["meson", "ninja", "cc", "pkg-config"]))
    if not tools or run(folder, "pkg-config", "cmocka").returncode:
        pytest.skip("meson, ninja, cc, pkg-config or cmocka is missing")
    (folder / "meson.build").write_text(MESON_BUILD)
    (folder / "queue.c").write_text(CMOCKA + QUEUE)
    (folder / "other.c").write_text(CMOCKA + OTHER)
    for command in (["meson", "setup", "build"], ["ninja", "-C", "build"]):
        done = run(folder, *command)
        assert done.returncode == 0, done.stdout
    run(folder, "meson", "test", "-C", "build")
    return folder / "build" / "meson-logs"


@pytest.fixture(scope="module")
def from_meson(meson_logs):
    return read_junit((meson_logs / "testlog.junit.xml").read_bytes(), "testlog.junit.xml")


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


@pytest.mark.parametrize("name", ["testlog.txt", "testlog.json"])
def test_mesons_other_logs_are_refused_without_quoting_them(meson_logs, name):
    with pytest.raises(InputError, match=r"not JUnit XML.*testlog\.junit\.xml") as refusal:
        read_junit((meson_logs / name).read_bytes(), name)
    assert SECRET not in str(refusal.value)


def test_a_report_that_is_cut_anywhere_is_refused(meson_logs):
    whole = (meson_logs / "testlog.junit.xml").read_bytes().rstrip()
    for length in range(1, len(whole), 7):
        with pytest.raises(InputError, match="cut short"):
            read_junit(whole[:length], "cut.xml")


def test_pytests_report_is_read_and_the_environment_is_left_out(tmp_path):
    (tmp_path / "test_queue.py").write_text(PYTEST)
    run(tmp_path, sys.executable, "-m", "pytest", "--junitxml=report.xml", "--color=yes")
    report = (tmp_path / "report.xml").read_bytes()
    cases = read_junit(report, "report.xml")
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


@pytest.mark.skipif(not shutil.which("ctest"), reason="ctest is missing")
def test_ctests_report_is_read(tmp_path):
    (tmp_path / "CTestTestfile.cmake").write_text("""
        add_test(passes true)
        add_test(fails sh -c "echo 2 != 0; exit 1")
        add_test(disabled true)
        set_tests_properties(disabled PROPERTIES DISABLED TRUE)
    """)
    run(tmp_path, "ctest", "--output-junit", "report.xml")
    cases = read_junit((tmp_path / "report.xml").read_bytes(), "report.xml")
    expected = {"passes": "passed", "fails": "failed", "disabled": "skipped"}
    assert {case.name: case.state for case in cases} == expected
    assert "2 != 0" in fitting(cases, "fails")[0].text
