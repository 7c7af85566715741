"""A crash in a paste, and which bugs answer for it."""

import pytest

from scenarios.verification.judge import diagnose, judge
from tests.support.pastes import ASAN, ASAN_SIGNATURE, QUIT, SEGFAULT, echoed, of_steps, piped

TYPED = [("submit 1", "job 1: queued"), ("kill 1", "job 1: killed"), ("info job 1", "job 1: gone")]
STEPS = [
    "submit 1",
    {"run": "kill 1", "contains": ["killed"], "bug": "bug-7"},
    {"run": "info job 1", "contains": ["gone"], "bug": "bug-8"},
]
BUGS = ["bug-7", "bug-8"]
REPORTS = {
    "SIGSEGV": SEGFAULT,
    "heap-use-after-free": ASAN,
    "memory leak": "==9==ERROR: LeakSanitizer: detected memory leaks\n",
    "signed integer overflow": "jobs.c:12:5: runtime error: signed integer overflow: 2147483647 + 1\n",
    "data race": "WARNING: ThreadSanitizer: data race (pid=9)\n",
    "failed assertion (n > 0)": "sim: jobs.c:12: kill_job: Assertion `n > 0' failed.\n",
    "panic: no such job": "panic: no such job\n\ngoroutine 1 [running]:\nmain.kill()\n\t/src/main.go:9 +0x1d\n",
}


def crashing_at(number, report=ASAN, paste=echoed):
    before = paste(*TYPED[: number - 1])
    return before + (f"{TYPED[number - 1][0]}\n" if paste is echoed else "") + report


@pytest.mark.parametrize("kind", REPORTS)
def test_each_report_fails_a_paste_at_its_step_and_the_later_steps_are_not_reached(kind):
    text = crashing_at(2, REPORTS[kind])
    result = judge(of_steps(*STEPS), text)
    assert (result.verdict, result.crash.kind, diagnose(text).crash.kind) == ("failed", kind, kind)
    assert result.summary.startswith("at step 2, 'kill 1'")
    assert [step.status for step in result.steps] == ["not judged", "crashed", "not reached"]


@pytest.mark.parametrize("kind", REPORTS)
@pytest.mark.parametrize("ending", ["quit\n", "", "\n"])
@pytest.mark.parametrize("paste", [echoed, piped])
def test_a_report_after_the_last_step_fails_the_run_and_no_bug(paste, ending, kind):
    result = judge(of_steps(*STEPS, bugs=BUGS), paste(*TYPED) + (ending if paste is echoed else "") + REPORTS[kind])
    assert (result.verdict, result.crash.where) == ("failed", "after the last step")
    assert result.bugs == {"bug-7": "not verified", "bug-8": "not verified"}


@pytest.mark.parametrize(
    ("step", "failed"), [(1, []), (2, ["bug-7"]), (3, ["bug-8"])], ids=["set-up", "first bug's", "second bug's"]
)
def test_a_new_crash_fails_only_the_bug_that_its_step_is_judged_for(step, failed):
    result = judge(of_steps(*STEPS, bugs=BUGS), crashing_at(step))
    assert result.bugs == dict.fromkeys(BUGS, "not verified") | dict.fromkeys(failed, "failed")


def test_a_crash_in_a_pipe_fails_the_run_but_is_laid_to_no_step():
    result = judge(of_steps(*STEPS, bugs=BUGS), crashing_at(2, paste=piped))
    assert (result.verdict, result.bugs) == ("failed", dict.fromkeys(BUGS, "not verified"))


def test_a_scenario_with_no_expectation_is_a_crash_test_and_says_so():
    document = of_steps("submit 1", "kill 1", bugs=["bug-7"])
    healthy = judge(document, echoed(*TYPED[:2]) + QUIT)
    assert (healthy.bugs, "crash test" in healthy.summary) == ({"bug-7": "passed"}, True)
    assert judge(document, crashing_at(1, SEGFAULT)).bugs == {"bug-7": "failed"}


@pytest.mark.parametrize("text", ["", "hello\n", "(sim) submit 1\n(sim) ", "(sim) submit 1\n(sim) kill 1\n"])
def test_a_crash_test_does_not_pass_until_the_program_has_got_through_its_last_step(text):
    assert judge(of_steps("submit 1", "kill 1", bugs=["bug-7"]), text).bugs == {"bug-7": "not verified"}


def test_a_known_signature_fails_its_own_bug_in_place_of_the_steps():
    known = {ASAN_SIGNATURE: ["bug-9"]}
    result = judge(of_steps(*STEPS, bugs=BUGS), crashing_at(2), crashes=known)
    assert result.bugs == dict.fromkeys(BUGS, "not verified") | {"bug-9": "failed"}
    assert diagnose(ASAN, crashes=known).summary.endswith("this is bug-9")


def test_a_signature_is_the_same_at_other_addresses_and_lines():
    moved = ASAN.replace("0x55d", "0x77e").replace(":88", ":90").replace("4711", "12")
    assert diagnose(moved).crash.signature == ASAN_SIGNATURE


def test_a_crash_with_no_frames_names_no_bug():
    result = judge(of_steps(*STEPS, bugs=BUGS), crashing_at(1, SEGFAULT), crashes={"": ["bug-9"], "SIGSEGV": ["bug-9"]})
    assert (result.crash.signature, result.bugs) == ("", dict.fromkeys(BUGS, "not verified"))


def test_a_known_open_scenario_may_crash_but_a_known_open_step_may_not():
    result = judge(of_steps(*STEPS, known_open=True), crashing_at(2))
    assert (result.verdict, result.summary.startswith("known open: at step 2")) == ("passed", True)
    assert judge(of_steps("submit 1", {**STEPS[1], "known_open": True}), crashing_at(2)).verdict == "failed"


def test_no_pattern_of_ignore_hides_a_crash():
    assert judge(of_steps(*STEPS, ignore=["^==", "^ +#"]), echoed(*TYPED) + "quit\n" + ASAN).verdict == "failed"


@pytest.mark.parametrize("line", ["job 1: Segmentation fault", "panic: 0 jobs", "Aborted", "last error: core dumped"])
def test_output_that_merely_speaks_of_a_crash_is_none(line):
    assert judge(of_steps("info job 1"), echoed(("info job 1", line)) + QUIT).verdict == "passed"
