"""Real sanitizers and valgrind: no report is missed, wherever it was meant to go."""

import os
import signal
import tempfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scenarios.cluster import Document, Step
from scenarios.readers.rules import Rules
from scenarios.runner.launch import Launch
from scenarios.runner.plays import play_and_judge
from scenarios.runner.stage import Stage
from tests.support.programs import installed, repl

FIRST = Step("count", "count=1\n")
USE_AFTER_FREE = "heap-use-after-free in use_after_free < obey < main"


def judged(words, *steps, rules=None, **keys):
    document = Document("test", steps=tuple(Step(step) if isinstance(step, str) else step for step in steps), **keys)
    with Stage(Launch(tuple(words), rules or Rules())) as stage:
        return play_and_judge(stage, document, {}, retry=False)[1]


def signatures(result):
    return [crash.signature for crash in result.crashes]


@pytest.mark.parametrize("options", ["", "log_path={folder}/asan", "log_path={folder}/asan,exitcode=0,print_summary=0"])
def test_the_report_of_a_child_that_nobody_waits_for_fails_the_run(monkeypatch, tmp_path, options):
    monkeypatch.setenv("ASAN_OPTIONS", options.format(folder=tmp_path))
    result = judged([repl("address")], FIRST, "orphan")
    assert (result.verdict, signatures(result)) == ("failed", [USE_AFTER_FREE])
    assert list(tmp_path.iterdir()) == []


def test_the_callers_other_options_hold(monkeypatch):
    monkeypatch.setenv("ASAN_OPTIONS", "detect_leaks=0")
    assert judged([repl("address")], "leak", FIRST).verdict == "passed"


def test_a_report_of_undefined_behaviour_does_not_hide_a_later_one(monkeypatch, tmp_path):
    monkeypatch.setenv("UBSAN_OPTIONS", f"log_path={tmp_path}/ubsan")
    result = judged([repl("address,undefined")], "overflow", "stale")
    assert signatures(result) == ["signed integer overflow in overflow < obey < main", USE_AFTER_FREE]


def test_a_large_leak_does_not_hide_a_small_one():
    result = judged([repl("address")], "leak", "drip")
    assert signatures(result) == [f"memory leak in {name} < obey < main" for name in ("lose_memory", "lose_a_little")]


@pytest.mark.parametrize(
    ("skipped", "frames"),
    [
        (("write_through",), "xce_check < {} < obey"),
        (("write_through", "xce_ch.*"), "{} < obey < main"),
    ],
)
def test_a_signature_leaves_out_the_frames_that_only_report(skipped, frames):
    for what in ("queue", "worker"):
        result = judged([repl("address")], f"check {what}", rules=Rules(skip_frames=skipped))
        assert signatures(result) == ["SEGV in " + frames.format(f"check_{what}")]


def test_a_signature_that_was_stored_with_those_frames_still_names_its_bug():
    stored = {"bugs": ("bug-1",), "crashes": ("SEGV in write_through < xce_die < xce_fatal",)}
    result = judged([repl("address")], "check queue", rules=Rules(skip_frames=("write_through",)), **stored)
    assert result.crash.bugs == ["bug-1"]


def test_a_sanitizer_that_cannot_work_leaves_the_run_not_verified_and_is_quoted():
    result = judged([installed("strace"), "-o", os.devnull, repl("address")], FIRST)
    assert (result.verdict, result.crash) == ("not verified", None)
    assert "does not work under ptrace" in result.summary


@pytest.mark.slow
@pytest.mark.parametrize(
    ("options", "command", "found"),
    [
        ([], "quiet", []),
        ([], "stale", ["Invalid write in use_after_free < obey < main"]),
        (["-q", "--log-file=/dev/null"], "orphan", ["Invalid write in use_after_free < obey < main"]),
        ([], "leak", ["memory leak in lose_memory < obey < main"]),
    ],
)
def test_valgrinds_errors_fail_the_run_and_its_remarks_are_no_output(monkeypatch, tmp_path, options, command, found):
    (tmp_path / "a space").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "a space"))
    result = judged([installed("valgrind"), *options, repl()], FIRST, Step(command, ""))
    assert (result.verdict, signatures(result)) == ("failed" if found else "passed", found)


def test_a_valgrind_that_gives_up_leaves_the_run_not_verified():
    result = judged([installed("valgrind"), "--no-such-option", repl()], FIRST)
    assert result.verdict == "not verified"
    assert "--no-such-option" in result.summary


def test_a_scripts_own_runtime_error_is_output():
    line = "prolog.lua:12: runtime error: nil value"
    assert judged([repl()], Step(f"say {line}", line)).verdict == "passed"


HARMLESS = st.lists(st.sampled_from(["count", "quiet", "say (sim) |x", "print (sim) x", "say all is well"]), max_size=3)
FATAL = st.sampled_from([signal.SIGSEGV, signal.SIGABRT, signal.SIGKILL, signal.SIGTERM, signal.SIGPIPE, signal.SIGINT])
DEATHS = st.builds("{} {:d}".format, st.sampled_from(["raise", "doom"]), FATAL) | st.builds(
    "{} {}".format, st.sampled_from(["die", "code"]), st.integers(1, 255)
)


@settings(max_examples=40, deadline=None, derandomize=True)
@given(HARMLESS, DEATHS, HARMLESS, st.booleans(), st.booleans())
def test_no_program_that_dies_passes(before, death, after, is_judged, through_a_shell):
    words = ["sh", "-c", f"{repl()}; exit $?"] if through_a_shell else [repl()]
    first = [FIRST] * is_judged
    assert judged(words, *first, *before, "quiet", *after).verdict == "passed"
    assert judged(words, *first, *before, death, *after).verdict == "failed"
