"""A paste, judged against steps."""

import textwrap

import pytest

from scenarios.readers.rules import Rules
from scenarios.verification.judge import judge
from tests.support.captures import BARE_MEM, MEM, TYPE
from tests.support.pastes import echoed, of_steps, piped, verdict_of

CLOCK = of_steps("submit 1", {"run": "step", "expect": "t=1"}, {"run": "step", "expect": "t=2"}, bugs=["bug-7"])


def clock(first="t=1", second="t=2"):
    return ("submit 1",), ("step", first), ("step", second)


def statuses(result):
    return [step.status for step in result.steps]


@pytest.mark.parametrize(
    ("expect", "lines", "verdict"),
    [
        ("a\nb", ["a", "b"], "passed"),
        ("a\nb", ["a"], "failed"),
        ("a\nb", ["a", "b", "c"], "failed"),
        ("a\nb", ["b", "a"], "failed"),
        ("a", ["ab"], "failed"),
        ("a\n...\nz", ["a", "z"], "passed"),
        ("a\n...\nz", ["a", "z", "m", "z"], "passed"),
        ("a\n...\nz", ["a", "z", "m"], "failed"),
        ("a\n...\na", ["a"], "failed"),
        ("...\nb\nc\n...", ["b", "x", "c"], "failed"),
        ("a", ["..."], "failed"),
        ("", [], "passed"),
        ("", ["a"], "failed"),
        ("a", [], "failed"),
    ],
)
def test_expect_is_the_whole_output_and_three_dots_stand_for_any_lines_or_none(expect, lines, verdict):
    assert verdict_of({"expect": expect}, *lines) == verdict


@pytest.mark.parametrize(
    ("step", "lines", "verdict"),
    [
        ({"contains": ["used=2", "n1"]}, ["worker n1", "slots used=2"], "passed"),
        ({"contains": ["used=2", "n2"]}, ["worker n1", "slots used=2"], "failed"),
        ({"contains": ["n1 slots"]}, ["worker n1", "slots used=2"], "failed"),
        ({"contains": ["look"]}, [], "failed"),
        ({"lacks": ["job 1"]}, ["no jobs"], "passed"),
        ({"lacks": ["job 1"]}, ["jobs:", "job 1 running"], "failed"),
        ({"lacks": ["job 1"]}, [], "not verified"),
        ({"expect": "a  b"}, ["   a b", ""], "passed"),
        ({"expect": "a  b", "spacing": "exact"}, ["a b"], "failed"),
        ({"expect": " a  b", "spacing": "exact"}, [" a  b"], "passed"),
        ({"expect": "a\nb", "order": "any"}, ["b", "a"], "passed"),
        ({"expect": "a\nb", "order": "any"}, ["b", "a", "a"], "failed"),
        ({"expect": "a\na\nb", "order": "any"}, ["b", "a"], "failed"),
        ({"expect": "id=1 up", "masks": [r"id=\d+"]}, ["id=22 up"], "passed"),
        ({"expect": "id=1 up", "masks": [r"id=\d+"]}, ["id=22 down"], "failed"),
        ({"contains": ["id=1"], "masks": [r"id=\d+"]}, ["nothing"], "failed"),
        ({"expect": "id=1", "masks": [".*"]}, ["anything"], "not verified"),
    ],
)
def test_each_key_of_a_step_judges_as_it_says(step, lines, verdict):
    assert verdict_of(step, *lines) == verdict


def test_a_steps_masks_and_match_hold_for_its_own_output_alone():
    masked = {"run": "look", "expect": "id=1 up", "masks": [r"\d"]}
    result = judge(of_steps(masked, {"run": "look", "expect": "id=1 up"}), echoed(*[("look", "id=2 up")] * 2))
    assert statuses(result) == ["passed", "failed"]
    view = {"run": "info worker n1", "match": "format"}
    result = judge(of_steps(view, view), echoed(("info worker n1", MEM), ("info worker n1", BARE_MEM)))
    assert statuses(result) == ["passed", "failed"]


@pytest.mark.parametrize("paste", [echoed, piped])
def test_a_repeated_command_has_an_expectation_for_each_time(paste):
    assert statuses(judge(CLOCK, paste(*clock()))) == ["not judged", "passed", "passed"]
    assert statuses(judge(CLOCK, paste(*clock("t=1", "t=1")))) == ["not judged", "passed", "failed"]
    assert judge(CLOCK, paste(*clock("t=2", "t=1"))).bugs == {"bug-7": "failed"}


def test_a_look_or_a_typing_mistake_between_the_steps_does_no_harm():
    submit, first, second = clock()
    text = echoed(submit, ("info job 1", "queued"), first, ("stpe", "unknown command 'stpe'"), second)
    assert judge(CLOCK, text).verdict == "passed"


def test_another_command_between_the_steps_is_named_and_nothing_after_it_is_judged():
    submit, first, _ = clock()
    result = judge(CLOCK, echoed(submit, first, ("reset",), ("step", "t=1")))
    assert result.bugs == {"bug-7": "not verified"}
    assert "the capture has 'reset' where step 3 is 'step'" in result.summary


def test_a_capture_that_lacks_the_set_up_is_not_verified():
    assert judge(CLOCK, echoed(*clock()[1:])).verdict == "not verified"


@pytest.mark.parametrize("exchanges", [clock()[1:], [("reset",), *clock()], [*clock(), ("step", "t=3")]])
def test_a_pipe_with_a_prompt_too_few_or_too_many_fails_nothing(exchanges):
    assert judge(CLOCK, piped(*exchanges)).verdict == "not verified"


def test_a_paste_of_two_sessions_speaks_for_neither():
    for first, second in ((clock(), clock("t=0")), (clock("t=0"), clock())):
        result = judge(CLOCK, echoed(*first) + "quit\n$ ./sim\n" + echoed(*second))
        assert (result.verdict, "more than one session" in result.summary) == ("not verified", True)


def test_output_that_runs_into_the_next_prompt_is_still_output():
    assert judge(CLOCK, "(sim) submit 1\n(sim) step\nt=1(sim) step\nt=2(sim) ").verdict == "passed"
    assert judge(of_steps({"run": "step", "expect": ""}), "(sim) step\nt=1(sim) ").verdict == "failed"


def test_a_step_that_presses_enter_is_judged_and_named():
    document = of_steps("step", {"run": "", "expect": "t=2"})
    assert judge(document, echoed(("step", "t=1"), ("", "t=2"))).verdict == "passed"
    assert judge(document, echoed(("step", "t=1"), ("", "t=1"))).summary.startswith("step 2, (Enter): ")


def test_wrapping_neither_hides_a_forbidden_text_nor_fails_an_expected_line():
    line = "job 1: " + "waits " * 11 + "slots leaked here"
    assert verdict_of({"lacks": ["slots leaked"]}, *textwrap.wrap(line, 80)) == "not verified"
    assert verdict_of({"expect": line}, *textwrap.wrap(line, 80)) == "not verified"


def test_a_command_that_was_wrapped_is_said_to_be():
    command = "submit 1 name=" + "x" * 90
    text = f"(sim) {command[:74]}\n{command[74:]}\n(sim) "
    assert "seems wrapped at 80 columns" in judge(of_steps(command), text).summary


def test_checks_are_judged_by_what_follows_the_steps():
    document = of_steps("info job 1", "kill 1", checks=[{"command": "info job 1", "baseline": "killed"}])
    typed = ("info job 1", "running"), ("kill 1",)
    assert judge(document, echoed(*typed, ("info job 1", "killed"))).verdict == "passed"
    assert judge(document, echoed(*typed, ("info job 1", "running"))).verdict == "failed"
    assert judge(document, echoed(*typed)).verdict == "not verified"


@pytest.mark.parametrize("answer", ["y\n", ""], ids=["echoed", "piped"])
def test_a_question_ends_an_output_in_a_paste_too(answer):
    document = of_steps({"run": "wipe", "prompt": "(y or n) ", "expect": "Sure?"}, {"run": "y", "expect": "gone: 3"})
    command = "wipe\n" if answer else ""
    assert judge(document, f"(sim) {command}Sure? (y or n) {answer}gone: 3\n(sim) ").verdict == "passed"


def test_the_prompts_text_inside_an_output_does_not_end_it():
    assert verdict_of({"expect": "type at the (sim) prompt\nend"}, "type at the (sim) prompt", "end") == "passed"


@pytest.mark.parametrize("paste", [echoed, piped])
def test_the_projects_prompt_is_the_one_that_is_looked_for(paste):
    assert judge(CLOCK, paste(*clock()).replace("(sim) ", "xce> "), rules=Rules("xce> ")).verdict == "passed"


def test_ignored_lines_are_dropped_for_a_scenario_or_a_project():
    step, lines = {"expect": "a\nb"}, ["a", "[gc] tick 1", "b"]
    assert verdict_of(step, *lines) == "failed"
    assert verdict_of(step, *lines, ignore=[r"^\[gc\]"]) == "passed"
    by_project = judge(of_steps({"run": "look", **step}), echoed(("look", *lines)), rules=Rules(ignore=(r"^\[gc\]",)))
    assert by_project.verdict == "passed"


@pytest.mark.parametrize("log", ["[gc] tick 1", "gc: tick 1"])
@pytest.mark.parametrize("paste", [echoed, piped])
def test_an_ignored_line_may_land_on_the_line_of_a_prompt(paste, log):
    document = of_steps({"run": "step", "expect": "t=1"}, {"run": "step", "expect": "t=2"}, ignore=[r"^\[?gc"])
    text = paste(("step", "t=1"), ("step", "t=2")).replace("(sim) ", f"(sim) {log}\n")
    assert judge(document, text).verdict == "passed"
    assert judge(document, text.replace("t=2", "t=1")).verdict == "failed"


@pytest.mark.parametrize("paste", [echoed, piped])
@pytest.mark.parametrize("error", ["Unknown command: submit", "usage: submit ID slots=N"])
def test_a_set_up_that_printed_an_error_is_not_verified_whatever_follows(paste, error):
    for second in ("t=2", "t=9"):
        result = judge(CLOCK, paste(("submit 1", error), *clock(second=second)[1:]))
        assert (result.verdict, result.bugs) == ("not verified", {"bug-7": "not verified"})
        assert f"set-up did not happen: step 1 printed '{error}'" in result.summary


def test_a_scenario_may_have_errors_of_its_own_and_a_judged_step_may_expect_one():
    steps = "submit 1", {"run": "step", "expect": "t=1"}
    assert (
        judge(of_steps(*steps, errors=["^denied"]), echoed(("submit 1", "denied"), ("step", "t=1"))).verdict
        == "not verified"
    )
    assert judge(of_steps(*steps, errors=[]), echoed(("submit 1", "usage: 5%"), ("step", "t=1"))).verdict == "passed"
    assert verdict_of({"contains": ["usage:"]}, "usage: look NAME") == "passed"


def test_a_step_speaks_for_the_bug_that_it_names():
    steps = [{"run": "step", "expect": "t=1", "bug": "bug-7"}, {"run": "step", "expect": "t=2", "bug": "BUG-8"}]
    result = judge(of_steps(*steps, bugs=["bug-7", "bug-8"]), echoed(*clock("t=1", "t=1")[1:]))
    assert result.bugs == {"bug-7": "passed", "bug-8": "failed"}


def test_a_line_that_a_known_bug_explains_fails_the_step_but_not_another_bug():
    document = of_steps({"run": "info worker n1", "expect": f"{TYPE}\n{MEM}"}, bugs=["bug-7"])
    result = judge(document, echoed(("info worker n1", TYPE, BARE_MEM)))
    assert (result.verdict, result.bugs, result.bugs_present) == ("failed", {"bug-7": "not verified"}, ["bug-1800"])


def test_a_known_open_step_spoils_no_run_and_excuses_no_other_step():
    document = of_steps({"run": "step", "expect": "t=1", "known_open": True}, {"run": "step", "expect": "t=2"})
    result = judge(document, echoed(*clock("t=0")[1:]))
    assert (result.verdict, result.known_open) == ("passed", True)
    assert judge(document, echoed(*clock("t=0", "t=0")[1:])).verdict == "failed"


def test_a_known_open_scenario_is_reported_and_says_when_it_starts_to_pass():
    document = of_steps({"run": "step", "expect": "t=1"}, bugs=["bug-7"], known_open=True)
    still_open = judge(document, echoed(("step", "t=0")))
    assert (still_open.verdict, still_open.bugs) == ("passed", {"bug-7": "failed"})
    assert still_open.summary.startswith("known open: step 1")
    assert "started to pass" in judge(document, echoed(("step", "t=1"))).summary
    assert judge(document, "hello\n").verdict == "not verified"


@pytest.mark.parametrize(
    ("step", "verdict"),
    [
        ({"lacks": ["used=3"]}, "not verified"),
        ({"expect": "..."}, "not verified"),
        ({"lacks": ["unknown command"]}, "failed"),
        ({"lacks": ["used=3"], "contains": ["unknown command"]}, "passed"),
        ({"expect": "unknown command: look"}, "passed"),
    ],
)
def test_a_command_that_was_not_understood_passes_only_where_that_is_expected(step, verdict):
    assert verdict_of(step, "unknown command: look") == verdict


@pytest.mark.parametrize(
    ("text", "line", "verdict"),
    [
        ("used=3", "used=30", "failed"),
        ("used=0", "used=0.50", "failed"),
        ("used=0.5", "used=0.501", "failed"),
        ("3 jobs", "13 jobs", "failed"),
        ("5 GB", "1.5 GB", "failed"),
        ("on n1", "started on n12", "failed"),
        ("used=3", "used=3.00", "passed"),
        ("used=0.5", "used=0.500", "passed"),
        ("job 1", "job 12 waits for job 1.", "passed"),
    ],
)
def test_a_required_figure_is_no_part_of_a_longer_one_but_a_forbidden_one_may_be(text, line, verdict):
    assert verdict_of({"contains": [text]}, line) == verdict
    assert verdict_of({"lacks": [text]}, line) == "failed"
