"""Each output lands under its own step, whatever the program prints."""

import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scenarios.cluster import Document, Step
from scenarios.readers.rules import Rules
from scenarios.readers.transcript import Ending, EndingKind
from scenarios.runner.launch import Launch
from scenarios.runner.output import Output
from scenarios.runner.stage import Stage
from tests.support.programs import installed, repl

CLEAN_EXIT = Ending(EndingKind.EXITED, "0")


def play(*steps, words=None, quit="", **rules):
    document = Document("test", steps=tuple(Step(step) if isinstance(step, str) else step for step in steps))
    with Stage(Launch(words or (repl(),), Rules(**rules), quit)) as stage:
        return stage.play(document)


def outputs(transcript):
    return [list(exchange.lines) for exchange in transcript.typed]


def test_a_program_that_never_flushes_is_heard_step_by_step():
    transcript = play("count", "quiet", "say a|b", "", "count")
    assert transcript.start.lines == ("a test's REPL",)
    assert outputs(transcript) == [["count=1"], [], ["a", "b"], [], ["count=2"]]
    assert transcript.ending == CLEAN_EXIT


def test_what_was_printed_just_before_a_crash_is_kept():
    transcript = play("count", "segv", "count")
    assert outputs(transcript) == [["count=1"], ["last words"]]
    assert transcript.ending == Ending(EndingKind.SIGNALLED, "SIGSEGV")


@pytest.mark.parametrize(
    ("said", "lines"),
    [
        ("type at (sim) ~to go on", ["type at (sim) to go on"]),
        ("a|(sim) b|c", ["a", "(sim) b", "c"]),
        ("a|(sim) |~c", ["a", "(sim) ", "c"]),
        ("a|(sim) ~is the prompt", ["a", "(sim) is the prompt"]),
    ],
)
def test_the_prompts_text_inside_an_output_does_not_end_it(said, lines):
    assert outputs(play(f"say {said}", "count")) == [lines, ["count=1"]]


@pytest.mark.parametrize("length", [4100, 1_500_000])
def test_a_prompt_is_seen_at_the_end_of_a_line_of_any_length(length):
    assert outputs(play(Step(f"wide {length}", timeout=10), "count")) == [["é" * length], ["count=1"]]


@pytest.mark.parametrize("length", [993, 4088, 6000])
def test_a_long_line_reaches_fgets_whole(length):
    assert outputs(play(f"length {'x' * length}", "count")) == [[str(length)], ["count=1"]]


def test_colours_backspaces_and_bytes_that_are_no_text_become_what_a_terminal_shows():
    assert outputs(play("bytes", "say größe ✓")) == [[r"a\x00b\xff red 99%"], ["größe ✓"]]


def test_a_question_ends_an_output_and_the_next_step_answers_it():
    transcript = play(Step("ask", prompt="(y or n) "), "y", "count")
    assert outputs(transcript) == [["Kill every job?"], ["killed"], ["count=1"]]
    assert transcript.typed[0].prompt == "(y or n) "


def test_a_thread_that_logs_at_any_time_moves_no_output_to_another_step():
    steps = ["log", *["count", "say a|~b"] * 5, Step("ask", prompt="(y or n) "), "n"]
    transcript = play(*steps, ignore=(r"^\[log\]",))
    kept = [[line for line in lines if not line.startswith("[log]")] for lines in outputs(transcript)]
    counted = [lines for number in range(1, 6) for lines in ([f"count={number}"], ["a", "b"])]
    assert kept == [[], *counted, ["Kill every job?"], ["spared"]]
    assert "[log] tick" in transcript.text


@given(st.lists(st.integers(0, 70), max_size=8))
def test_an_output_ends_at_the_same_place_however_it_is_cut_into_pieces(cuts):
    data = b"one\n(sim) two\n[log] a\nthree\n(sim) [log] b\n[log] about (sim) \n"
    output = Output("show", Rules(ignore=(r"^\[log\]",)))
    for cut in [*sorted(cuts), len(data)]:
        output.data += data[len(output.data) : cut]
        end = output.end()
    assert output.exchange(end).lines == ("one", "(sim) two", "[log] a", "three", "[log] b", "[log] about (sim)")


def test_the_sqlite3_shell_is_driven_through_its_line_editor():
    long_text = "y" * 6000
    transcript = play(
        "create table jobs (id, state);",
        Step("insert into jobs", prompt="...> "),
        "values (1, 'sqlite> '), (2, 'done');",
        "select * from jobs;",
        f"select length('{long_text}');",
        words=(installed("sqlite3"), "-init", "/dev/null"),
        prompt="sqlite> ",
        quit=".quit",
    )
    assert outputs(transcript) == [[], [], [], ["1|sqlite> ", "2|done"], ["6000"]]
    assert transcript.ending == CLEAN_EXIT


def test_gdb_is_driven_through_its_questions():
    transcript = play(
        "print 6 * 7",
        "break release_slots",
        Step("delete", prompt="(y or n) "),
        "y",
        "info breakpoints",
        words=(installed("gdb"), "-q", "-nx", repl()),
        prompt="(gdb) ",
    )
    value, breakpoint_set, *rest = outputs(transcript)
    assert value == ["$1 = 42"]
    assert breakpoint_set[0].startswith("Breakpoint 1 at ")
    assert rest == [["Delete all breakpoints?"], [], ["No breakpoints or watchpoints."]]
    assert transcript.ending == CLEAN_EXIT


def test_a_program_that_reads_keys_without_echoing_them_loses_no_line():
    program = (
        "import sys, tty; tty.setcbreak(0)\n"
        "while print('(sim) ', end='', flush=True) or (line := sys.stdin.readline()) != 'quit\\n':\n"
        "    print('you said', line.strip())"
    )
    transcript = play("hello", "", words=(sys.executable, "-I", "-S", "-c", program), quit="quit")
    assert outputs(transcript) == [["you said hello"], ["you said "]]


@pytest.mark.parametrize("logs", [[], ["log"]])
def test_a_prompt_after_a_line_with_no_end_ends_the_output(logs):
    transcript = play(*logs, "print count=3", "count", ignore=(r"^\[log\]",))
    kept = [[line for line in lines if not line.startswith("[log]")] for lines in outputs(transcript)]
    assert kept[-2:] == [["count=3"], ["count=1"]]
