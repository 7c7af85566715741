"""What a paste must show of its steps and of the program's end."""

import pytest

from scenarios.verification.judge import judge
from tests.support.pastes import QUIT, echoed, of_steps, piped

TYPED = [("submit 1", "job 1: queued"), ("kill 1", "job 1: killed")]
CRASH_TEST = of_steps("submit 1", "kill 1", bugs=["bug-7"])
JUDGED = of_steps({"run": "submit 1", "contains": ["queued"]}, "kill 1", bugs=["bug-7"])
ECHO = '$ echo "exit=$?"\n'


def test_a_crash_test_passes_only_with_the_exit_line_and_says_how_to_get_it():
    result = judge(CRASH_TEST, echoed(*TYPED) + "quit\n$ ")
    assert result.bugs == {"bug-7": "not verified"}
    assert 'after quit, type echo "exit=$?" (in fish, echo "exit=$status")' in result.summary
    assert judge(CRASH_TEST, echoed(*TYPED) + QUIT).bugs == {"bug-7": "passed"}
    assert judge(CRASH_TEST, echoed(*TYPED) + f"quit\n{ECHO}exit=0").bugs == {"bug-7": "passed"}


@pytest.mark.parametrize(
    ("end", "verdict"),
    [
        ("", "not verified"),
        ("exit=1\n", "passed"),
        ("exit=1", "not verified"),
        ("exit=0", "failed"),
        ("exit=2", "failed"),
    ],
)
def test_a_scenario_with_exit_needs_that_very_code(end, verdict):
    document = of_steps({"run": "submit 1", "contains": ["queued"]}, exit=1)
    assert judge(document, echoed(TYPED[0]) + f"quit\n{ECHO}{end}").verdict == verdict


@pytest.mark.parametrize(
    "text",
    [echoed(*TYPED) + f"quit\n{ECHO}exit=139\n", piped(*TYPED) + "exit=139\n", piped(*TYPED) + "saving...exit=139\n"],
)
@pytest.mark.parametrize("document", [CRASH_TEST, JUDGED])
def test_an_unexpected_code_fails_any_scenario(document, text):
    result = judge(document, text)
    assert (result.verdict, result.summary) == ("failed", "after the last step: it exited with code 139, not 0")


def test_a_scenario_that_only_judges_output_passes_without_the_end_and_says_so():
    assert judge(JUDGED, echoed(*TYPED)).summary == "its one expectation holds; the program's end was not seen"
    assert judge(JUDGED, echoed(*TYPED) + QUIT).summary == "its one expectation holds"


@pytest.mark.parametrize(
    "end",
    [
        "quit\nsaving state...Segmentation fault\n",
        "quit\nsaving state...Killed\n$ ",
        "quit\nterminate called after throwing an instance of 'std::bad_alloc'\n  what():  std::bad_alloc\nAborted\n",
        "Aborted\n",
        "quit\nzsh: abort      ./sim\n",
        "quit\n[1]    4711 segmentation fault  ./sim\n",
        "quit\nfish: Job 1, './sim' terminated by signal SIGABRT (Abort)\n",
        "quit\nmake: *** [Makefile:2: run] Killed\n",
        "quit\nmake[1]: *** [Makefile:2: run] Error 139\n",
        "quit\nrun.sh: line 3:  4711 Killed                  ./sim\n",
    ],
)
def test_a_notice_of_a_crash_after_the_last_step_fails_the_run(end):
    result = judge(JUDGED, echoed(*TYPED) + end)
    assert (result.verdict, result.crash.where) == ("failed", "after the last step")


def test_a_programs_own_farewell_is_no_notice():
    assert judge(JUDGED, echoed(*TYPED) + "quit\nKilled 3 jobs\n").verdict == "passed"
    assert judge(JUDGED, echoed(*TYPED) + f"quit\njob 1: Terminated\n{ECHO}exit=0\n").verdict == "passed"


@pytest.mark.parametrize("end", ["", "kill 1", "kill 1\n", "kill 1\njob 1: Killed\n", "kill 1\nexit=0\n", QUIT])
def test_an_unjudged_last_step_must_be_there_with_the_prompt_after_it(end):
    for document in (JUDGED, CRASH_TEST):
        result = judge(document, echoed(TYPED[0]) + end)
        assert (result.verdict, result.bugs) == ("not verified", {"bug-7": "not verified"})


@pytest.mark.parametrize("death", [f"Killed\n{ECHO}exit=137", "Killed", "Aborted", "zsh: abort      ./sim"])
def test_a_session_that_follows_a_death_does_not_hide_it(death):
    text = echoed(TYPED[0]) + f"kill 1\n{death}\nqa@lab:~$ ./sim\n(sim) {QUIT}"
    assert judge(CRASH_TEST, text).bugs == {"bug-7": "failed"}


def test_a_last_step_that_ends_the_program_is_closed_by_the_exit_line():
    document = of_steps({"run": "shutdown", "expect": "bye"}, exit=3)
    assert judge(document, f"(sim) shutdown\nbye\n{ECHO}exit=3\n$ ").verdict == "passed"
    assert judge(document, f"(sim) shutdown\nbye\nbye\n{ECHO}exit=3\n$ ").verdict == "failed"


@pytest.mark.parametrize("text", [piped(*TYPED), piped(("a", "1 job"), ("b", "2 jobs")), "(sim) " * 3, "(sim) \n" * 3])
def test_a_pipe_never_passes_a_crash_test(text):
    assert judge(CRASH_TEST, text + "exit=0\n").bugs == {"bug-7": "not verified"}


def test_a_pipe_passes_by_its_judged_output_and_not_by_silence():
    assert judge(JUDGED, piped(*TYPED) + "exit=0\n").summary == "its one expectation holds"
    silent = of_steps({"run": "submit 1", "expect": ""}, {"run": "kill 1", "expect": ""})
    assert "does not show which commands were typed" in judge(silent, "(sim) " * 3).summary


def test_commands_that_were_pasted_all_at_once_are_read_as_if_typed_in_turn():
    document = of_steps("submit 1", {"run": "step", "expect": ""}, {"run": "info job 1", "expect": "job 1: up"})
    text = (
        f'(sim) submit 1\nstep\ninfo job 1\nquit\necho "exit=$?"\nqueued\n(sim) (sim) job 1: up\n(sim) {ECHO}exit=0\n'
    )
    assert judge(document, text).summary == "all 2 expectations hold"
    assert judge(document, text.replace("up", "down")).verdict == "failed"


@pytest.mark.parametrize(
    ("step", "text", "advice"),
    [
        ({"expect": "a"}, "", "type every step in its order"),
        ({"expect": "a"}, "(sim) reset\n(sim) ", "type every step in its order"),
        ({"expect": "a"}, "(sim) look\na\n", "copy the next prompt too"),
        ({"expect": "a", "masks": ["."]}, echoed(("look", "a")), "narrow them"),
        ({"lacks": ["a"]}, echoed(("look",)), 'add `expect: ""`'),
        ({}, echoed(("look", "usage: look NAME")) + QUIT, "correct that step"),
    ],
)
def test_what_is_not_verified_says_what_to_do(step, text, advice):
    result = judge(of_steps({"run": "look", **step}), text)
    assert (result.verdict, advice in result.summary) == ("not verified", True), result.summary


@pytest.mark.parametrize("echo", ["$ echo $?", 'me@h:~$ echo "$?"', "me@h ~> echo $status"])
@pytest.mark.parametrize(("code", "verdict"), [(0, "passed"), (139, "failed")])
@pytest.mark.parametrize("document", [CRASH_TEST, JUDGED])
def test_a_bare_exit_code_counts_as_the_exit_line(document, echo, code, verdict):
    assert judge(document, echoed(*TYPED) + f"quit\n{echo}\n{code}\n$ ").verdict == verdict


@pytest.mark.parametrize("notice", [(), ("Speicherzugriffsfehler",)])
@pytest.mark.parametrize(
    "start", ["me@h:~/x$ sim", "[me@h x]$ make run", "(venv) me@h x % sim", "bash-5.2# sim", "$ build/sim", "% ./sim"]
)
def test_a_program_that_was_started_again_did_not_get_through_its_step(start, notice):
    result = judge(CRASH_TEST, echoed(TYPED[0], ("kill 1", *notice, start)) + QUIT)
    assert result.bugs == {"bug-7": "not verified"}
    assert "the shell is back during step 2" in result.summary


@pytest.mark.parametrize("line", ["# killed jobs", "disk 50% /scratch", "owner bob@n1: a > b", "$ 4.00 charged"])
def test_output_that_resembles_a_shells_prompt_is_output(line):
    assert judge(CRASH_TEST, echoed(TYPED[0], ("kill 1", line)) + QUIT).verdict == "passed"


def test_a_paste_with_another_prompt_is_told_which_one_was_sought():
    result = judge(JUDGED, (echoed(*TYPED) + QUIT).replace("(sim)", "q>"))
    assert (result.verdict, "lacks the prompt '(sim) '" in result.summary) == ("not verified", True)
