"""Captures as people really make them: cut, wrapped, corrected, piped, or ended by a crash."""

import re
import textwrap
from pathlib import Path
from xml.etree import ElementTree

import pytest

import scenarios
from scenarios.cluster import Check, Step
from scenarios.errors import InputError
from scenarios.readers.capture.scenario import read_capture_scenario
from scenarios.readers.capture.steps import CommandsNeededError
from scenarios.readers.scenario_file import read_scenario
from scenarios.verification.judge import diagnose, judge
from scenarios.verification.report import junit
from tests.support.captures import GOOD, MAXMEM, MEM, TYPE, by_format, scenario, worker
from tests.support.pastes import ASAN, SEGFAULT

SWP = "resource swp: value=4096.000000 (4.00 GB) used=1024.000000 (1.00 GB)"
POOL = """\
(sim) info resource cpus
resource cpus: desc="Cores" valtype=numeric flags=[BUILTIN] interval=0
    (host-based, see `info worker <name>`)
(sim) info resource all
resource licenses: desc="Seats" valtype=numeric flags=[SHARED, CONSUMABLE] interval=30
    value=12.00 used=5.00
(sim)
"""
BASELINE = scenario(Check("info job 7", baseline="job 7: state=running\n"), bugs=["bug-7"])


def bundled(slug):
    return read_scenario((Path(scenarios.__file__).parent / "fixtures" / f"{slug}.yaml").read_text())


def cut_after(text, end):
    return text[: text.index(end) + len(end)]


@pytest.fixture(params=["our own", "the samples"])
def fixed(request):
    """What a build with all three fixes prints, by the bug that it shows to be fixed."""
    workers, resources = worker(TYPE, MAXMEM, MEM, SWP).removesuffix("\n") + " quit\n", POOL
    if request.param == "the samples":
        folder = request.getfixturevalue("shared") / "transcripts"
        workers, resources = (folder / "fixed.txt").read_text(), (folder / "fixed-resources.txt").read_text()
    return {"bug-1800": workers, "bug-1590": workers, "bug-1593": resources}


def without_quit(text):
    return re.sub(r".*quit\n", "", text)


@pytest.mark.parametrize(("bug", "end"), [("bug-1800", "used=8"), ("bug-1590", "value=X"), ("bug-1593", "resource l")])
def test_a_capture_that_is_cut_inside_a_line_is_not_verified_and_says_what_to_copy(fixed, bug, end):
    result = judge(bundled(bug), cut_after(fixed[bug], end))
    assert (result.verdict, result.bugs) == ("not verified", {bug: "not verified"})
    assert "copy the next prompt too" in result.summary


@pytest.mark.parametrize("line_end", ["", "\n"])
def test_nothing_passes_without_the_last_prompt_however_whole_the_last_line_looks(fixed, line_end):
    assert judge(bundled("bug-1800"), cut_after(fixed["bug-1800"], "(80.00 TB)") + line_end).verdict == "not verified"
    assert judge(BASELINE, "(sim) info job 7\njob 7: state=running" + line_end).verdict == "not verified"


def test_a_paste_that_is_cut_above_its_wrong_line_is_not_verified(fixed):
    half_fixed = re.sub(r"resource swp: [^\r\n]*", "resource swp: value=2048.00 used=512.00", fixed["bug-1800"])
    assert judge(bundled("bug-1800"), half_fixed).verdict == "failed"
    above = half_fixed[: half_fixed.rindex("\n", 0, half_fixed.index("resource swp")) + 1]
    result = judge(bundled("bug-1800"), above)
    assert (result.bugs, "copy the next prompt too" in result.summary) == ({"bug-1800": "not verified"}, True)


def test_a_consumable_with_no_used_does_not_pass_where_a_prompt_follows_either():
    text = worker("resource swp: value=2048.000000 (2.00 GB)") + "(sim) "
    assert judge(bundled("bug-1800"), text).verdict != "passed"


@pytest.mark.parametrize("has_quit", [True, False])
@pytest.mark.parametrize(("report", "name"), [(SEGFAULT, "Segmentation fault"), (ASAN, "heap-use-after-free")])
def test_a_crash_after_a_good_capture_fails_it_by_name(fixed, report, name, has_quit):
    text = (fixed["bug-1800"] if has_quit else without_quit(fixed["bug-1800"])) + report
    for result in (judge(bundled("bug-1800"), text), diagnose(text)):
        assert (result.verdict, name in result.summary) == ("failed", True)


def test_another_tools_resource_line_does_not_exercise_bug_1590():
    result = judge(bundled("bug-1590"), "Terraform will perform:\nresource aws_instance: value=tainted\n")
    assert result.bugs == {"bug-1590": "not verified"}


@pytest.mark.parametrize(
    ("bug", "more"),
    [
        ("bug-1590", "(sim) info resource type\nresource type: total=0.00 available=0.00\n"),
        ("bug-1800", "(sim) info resource scratch\nresource scratch: value=4398046511104.00 used=1099511627776.00\n"),
    ],
)
def test_a_bug_that_the_capture_shows_anywhere_cannot_pass(fixed, bug, more):
    result = judge(bundled(bug), without_quit(fixed[bug]) + more + "(sim) ")
    assert (result.verdict, result.bugs, bug in result.bugs_present) == ("failed", {bug: "failed"}, True)


def test_a_command_that_is_repeated_passes_the_capture_that_it_was_imported_from():
    text = "(sim) step\nt=1\n(sim) step\nt=2\n(sim) "
    document, _ = read_capture_scenario(text, "", "clock")
    assert judge(document, text).verdict == "passed"
    assert judge(document, text.replace("t=2", "t=1")).verdict == "failed"


def test_two_sessions_are_not_imported_as_the_first_alone():
    with pytest.raises(InputError, match="more than one session"):
        read_capture_scenario("(sim) step\nt=1\n(sim) quit\n(sim) step\nt=2\n", "", "clock")


def test_silent_and_repeated_commands_are_kept_as_steps_in_order():
    text = "(sim) submit 1\n(sim) info job 1\nqueued\n(sim) step\n(sim) step\n(sim) info job 1\nrunning\n(sim) "
    assert read_capture_scenario(text, "", "made")[0].steps == (
        Step("submit 1", ""),
        Step("info job 1", "queued\n"),
        Step("step", ""),
        Step("step", ""),
        Step("info job 1", "running\n"),
    )


@pytest.mark.parametrize("end", ["value=20684", "value=20684476416.00", "(19.2", "used=87960930222080.0"])
def test_a_good_capture_that_is_cut_inside_a_number_is_not_verified(fixed, end):
    assert judge(bundled("bug-1800"), cut_after(fixed["bug-1800"], end)).bugs == {"bug-1800": "not verified"}


def test_a_baseline_that_is_cut_before_its_last_line_is_not_verified_but_one_that_lacks_it_fails():
    document = scenario(Check("info job 7", baseline="job 7: state=running\nhost=n1\n"))
    assert judge(document, "(sim) info job 7\njob 7: state=running\n").verdict == "not verified"
    assert judge(document, "(sim) info job 7\njob 7: state=running\n(sim) ").verdict == "failed"


def at_the_margin(line):
    return [line[start : start + 80] for start in range(0, len(line), 80)]


def between_words(line):
    return textwrap.wrap(line, 80)


@pytest.mark.parametrize("wrap", [at_the_margin, between_words])
@pytest.mark.parametrize("bug", ["bug-1800", "bug-1590", "bug-1593"])
def test_a_good_capture_wrapped_at_80_columns_passes_or_is_said_to_be_wrapped(fixed, bug, wrap):
    result = judge(bundled(bug), "".join(f"{part}\n" for line in fixed[bug].splitlines() for part in wrap(line)))
    assert result.verdict == "passed" or (result.verdict == "not verified" and "wrapped" in result.summary)


def test_an_unrelated_difference_fails_the_run_but_not_bug_1590(fixed):
    text = re.sub(
        r"resource swp: .*", "resource swp: value=2048.000000 (2.00 KB) used=0.000000 (0.00 B)", fixed["bug-1590"]
    )
    result = judge(bundled("bug-1590"), text)
    assert (result.verdict, result.bugs["bug-1590"] != "failed") == ("failed", True)


@pytest.mark.parametrize(
    "text",
    [
        "(sim) info jbo\b\b\x1b[Kob 7\njob 7: state=running\n(sim) ",
        "(sim) info job 7\nloading 10%\r\x1b[Kjob 7: state=running\n(sim) ",
        'Script started on 2026-01-05 10:00:00+00:00 [TERM="xterm"]\n(sim) info job 7\r\njob 7: state=running\r\n'
        '(sim) \nScript done on 2026-01-05 10:00:09+00:00 [COMMAND_EXIT_CODE="0"]\n',
        "(sim) job 7: state=running\n(sim) ",
    ],
    ids=["a correction", "a progress line", "script(1)", "a pipe"],
)
def test_a_baseline_is_judged_by_what_the_terminal_showed(text):
    assert judge(BASELINE, text).bugs == {"bug-7": "passed"}
    assert judge(BASELINE, text.replace("running", "stalled")).bugs == {"bug-7": "failed"}


def test_importing_a_capture_from_a_pipe_asks_for_its_commands():
    text = "(sim) job 7: state=running\n(sim) "
    with pytest.raises(CommandsNeededError, match="give the commands that were sent"):
        read_capture_scenario(text, "", "job")
    document, _ = read_capture_scenario(text, "", "job", ["info job 7", "quit"])
    assert document.steps == (Step("info job 7", "job 7: state=running\n"),)


def test_two_checks_of_one_command_have_a_junit_name_each():
    result = judge(scenario(by_format("info worker pc13v"), Check("info worker pc13v")), GOOD)
    names = [case.get("name") for case in ElementTree.fromstring(junit(result, "s", "b")).iter("testcase")]
    assert (len(names), len(set(names))) == (2, 2)


def test_diagnosis_finds_a_bug_and_a_crash_by_their_lines_deep_in_a_long_log():
    log = "tick: nothing to schedule\n" * 20_000
    result = diagnose(f"{log}resource mem: value=20684476416.00 used=4096.00\n{log}{ASAN}{log}")
    assert (result.bugs_present, result.checks[0].mismatches[0].line) == (["bug-1800"], 20_001)
    assert result.crash.line == 40_002
    assert result.not_checked_count >= 60_000
