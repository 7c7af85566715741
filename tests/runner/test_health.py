"""Every way in which a real program can go wrong fails the run, and names the step."""

import shlex
import tracemalloc

import pytest

from scenarios.cluster import Document, Step
from scenarios.runner.launch import Kind, Launch
from scenarios.runner.stage import Stage
from scenarios.text import MAX_FILE_BYTES
from scenarios.verification.judge import judge_transcript
from tests.support.programs import repl

FIRST = Step("count", "count=1\n")


def judged(*steps, sanitizers="", quit="", **keys):
    document = Document("test", steps=tuple(Step(step) if isinstance(step, str) else step for step in steps), **keys)
    with Stage(Launch((repl(sanitizers),), quit=quit)) as stage:
        return judge_transcript(document, stage.play(document))


@pytest.mark.parametrize(
    ("sanitizers", "command", "signature"),
    [
        ("address", "segv", "SEGV in write_through < release_slots < obey"),
        ("address", "stale", "heap-use-after-free in use_after_free < obey < main"),
        ("undefined", "overflow", "signed integer overflow in overflow < obey < main"),
        ("thread", "race", "data race in contest"),
        ("", "assert", "failed assertion (slots >= 0) in check_slots"),
        ("", "segv", ""),
    ],
)
def test_a_crash_fails_the_run_at_its_step_with_its_signature(sanitizers, command, signature):
    result = judged(FIRST, command, Step("count", "count=2\n"), sanitizers=sanitizers)
    assert result.verdict == "failed"
    assert (result.crash.step, result.crash.signature) == (2, signature)
    assert [step.status for step in result.steps] == ["passed", "crashed", "not reached"]


def test_a_leak_that_is_reported_after_the_last_step_fails_the_run():
    result = judged("leak", FIRST, sanitizers="address")
    assert result.verdict == "failed"
    assert result.crash.where == "after the last step"
    assert result.crash.signature == "memory leak in lose_memory < obey < main"


@pytest.mark.parametrize("sanitizers", ["", "address"])
def test_a_healthy_program_passes_a_crash_test_which_says_that_it_is_one(sanitizers):
    result = judged("count", "quiet", sanitizers=sanitizers)
    assert result.verdict == "passed"
    assert "crash test" in result.summary


def test_a_crash_before_the_first_prompt_fails_the_run():
    result = judged(FIRST, args=("--crash",))
    assert (result.verdict, result.crash.kind, result.crash.where) == ("failed", "SIGSEGV", "before its first prompt")


def test_an_exit_before_the_last_step_fails_even_with_code_0():
    result = judged(FIRST, "die 0", "count")
    assert (result.verdict, result.crash.kind, result.crash.step) == ("failed", "early exit", 2)


@pytest.mark.parametrize(("code", "expected", "verdict"), [(3, 0, "failed"), (3, 3, "passed"), (0, 3, "failed")])
def test_the_exit_code_must_be_the_scenarios(code, expected, verdict):
    assert judged(FIRST, f"code {code}", exit_code=expected).verdict == verdict


def test_the_last_step_may_end_the_program():
    assert judged(FIRST, "quit").verdict == "passed"


def test_a_hang_times_out_at_its_step():
    result = judged(FIRST, Step("hang", timeout=0.1), "count")
    assert (result.verdict, result.crash.kind, result.crash.step) == ("failed", "time-out", 2)


def test_a_question_that_no_step_expects_is_named_in_the_time_out():
    assert "Kill every job? (y or n)" in judged(Step("ask", timeout=1)).summary


def test_a_program_that_outstays_the_end_of_input_is_ended_by_its_quit_line():
    assert judged("linger", FIRST, quit="quit").verdict == "passed"


def test_a_flood_of_short_lines_ends_the_program():
    result = judged(FIRST, Step("flood", timeout=600), "count")
    assert (result.verdict, result.crash.kind, result.crash.step) == ("failed", "flood", 2)


def test_a_flood_with_no_line_end_ends_the_program_within_bounded_memory():
    repl()
    tracemalloc.start()
    try:
        result = judged(FIRST, Step("flood on one line", timeout=600), "count")
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert (result.verdict, result.crash.kind, result.crash.step) == ("failed", "flood", 2)
    assert peak < 1.5 * MAX_FILE_BYTES


def behind_a_script(shell, last_words):
    """A start script that goes on after its program, and so exits with 0."""
    return (shell, "-c", f"{repl()}; sh -c {shlex.quote(last_words)}; echo cleaned up")


@pytest.mark.parametrize("shell", ["bash", "dash"])
@pytest.mark.parametrize(
    ("last_words", "kind"),
    [("printf saving...; kill -SEGV $$", "SIGSEGV"), ("kill -ABRT $$", "SIGABRT"), ("echo Killed 3 jobs", None)],
)
def test_a_start_script_hides_no_crash_at_the_end(shell, last_words, kind):
    document = Document("test", steps=(FIRST,))
    with Stage(Launch(behind_a_script(shell, last_words))) as stage:
        result = judge_transcript(document, stage.play(document))
    assert (result.verdict, result.crash and result.crash.kind) == ("failed" if kind else "passed", kind)


@pytest.mark.parametrize("shell", ["bash", "dash"])
@pytest.mark.parametrize(("stderr", "verdict"), [(None, "failed"), ("...", "passed")])
def test_a_script_hides_no_crash_of_a_command_unless_the_step_expects_its_complaint(shell, stderr, verdict):
    document = Document("test", steps=(Step("go", "done\n", stderr=stderr),))
    with Stage(Launch((shell, "-c", "sh -c 'kill -SEGV $$'; echo done"), kind=Kind.COMMAND)) as stage:
        assert judge_transcript(document, stage.play(document)).verdict == verdict
