"""`xceweb record`, from standard input."""

import shutil

import pytest

from scenarios.readers.attachments import read_scenario_file
from tests.support.programs import installed, repl


def record(checkout, commands, *arguments):
    ran = checkout.xceweb("record", "scenarios/new.yaml", *arguments, stdin=commands)
    assert ran.code == 0, ran.err
    return read_scenario_file(checkout.folder / "scenarios/new.yaml"), ran


@pytest.mark.parametrize(
    "commands",
    [
        b"count\nquiet\nsay a| b\n",
        b"\xef\xbb\xbfcount\r\n\r\n quiet \r\nsay a| b",
        b"count\rquiet\rsay a| b\rquit\r",
    ],
)
def test_each_output_is_written_as_an_expect_that_then_passes(checkout, commands):
    document, ran = record(checkout, commands, "--bug", "bug-7")
    assert (document.slug, document.bugs, ran.err) == ("new", ("bug-7",), "")
    steps = [(step.run, step.expect) for step in document.steps]
    assert steps == [("count", "count=1\n"), ("quiet", ""), ("say a| b", "a\n b\n")]
    assert checkout.run().code == 0


def test_the_command_that_it_suggests_carries_the_options_that_were_given(checkout):
    _, ran = record(checkout, b"count\n", "--exec", f"{repl()} --fast")
    assert ran.out.endswith(f"xceweb run scenarios/new.yaml --exec '{repl()} --fast'\n")


def test_masks_are_proposed_for_what_differs_the_second_time(checkout):
    document, ran = record(checkout, b"pid\nclock\ncount\n")
    assert [step.masks for step in document.steps] == [(r"as \d+",), (r"(?<=now=)\d{10}",), ()]
    assert ran.err.count("Proposed") == 2
    assert checkout.run().code == 0


@pytest.mark.parametrize(("answer", "outcome"), [("y", "killed\n"), ("", "spared\n")])
def test_a_question_is_recorded_with_its_answer(checkout, answer, outcome):
    asked, answered = record(checkout, f"ask\n{answer}\n".encode())[0].steps
    assert (asked.prompt, answered.run, answered.expect) == ("(y or n) ", answer, outcome)
    assert checkout.run().code == 0


def test_ignored_lines_are_not_recorded(checkout):
    checkout.configure(ignore=[r"^\[log\]"])
    document, _ = record(checkout, b"log\nsay a|~b\n")
    assert [step.expect for step in document.steps] == ["", "a\nb\n"]


def test_a_crash_is_recorded_as_a_step_to_survive_with_its_signature(checkout):
    document, ran = record(checkout, b"count\nassert\npid\n", "--bug", "bug-7")
    assert [(step.run, step.expect) for step in document.steps] == [("count", "count=1\n"), ("assert", None)]
    assert document.crashes == ("failed assertion (slots >= 0) in check_slots",)
    assert "leaves out 1 command" in ran.err
    assert "A crash needs no correction" in ran.out
    assert checkout.results()["new"]["bugs"] == {"bug-7": "failed"}


def test_an_exit_code_and_a_mistyped_command_are_pointed_out(checkout):
    document, ran = record(checkout, b"sumbit\ncode 3\n")
    assert document.exit_code == 3
    assert "'sumbit', printed an error" in ran.err
    assert "exited with code 3" in ran.err


@pytest.mark.parametrize(
    ("commands", "arguments", "said"),
    [
        (b"\n", [], "no command was given"),
        (b"count\nsay\ta\n", [], "standard input, line 2"),
        (b"say \xe9\n", [], "not UTF-8"),
        (b"count\n" * 10_001, [], "limit of 10,000"),
        (b"count\n", ["--exec", "{repl} --crash"], "SIGSEGV"),
    ],
    ids=["nothing", "tab", "latin-1", "too many", "crash"],
)
def test_what_cannot_be_recorded_exits_2_and_writes_no_file(checkout, commands, arguments, said):
    ran = checkout.xceweb("record", "new.yaml", *(each.format(repl=repl()) for each in arguments), stdin=commands)
    assert ran.code == 2
    assert said in ran.err
    assert not (checkout.folder / "new.yaml").exists()


def test_a_file_that_exists_is_not_overwritten(checkout):
    path = checkout.write("mine.yaml", "precious")
    assert checkout.xceweb("record", path, stdin=b"count\n").code == 2
    assert path.read_text() == "precious"


def test_with_a_bug_a_difference_between_plays_stays_strict_and_is_repeated(checkout):
    document, ran = record(checkout, b"pid\n", "--bug", "bug-7")
    assert (document.steps[0].masks, document.repeat) == ((), 10)
    assert "That may be the bug" in ran.err


def test_named_files_go_along_so_that_it_passes_in_another_folder(checkout, tmp_path, monkeypatch):
    checkout.write("jobs/busy.txt", "submit 1\n")
    checkout.write("my limits.conf", "slots=4\n")
    checkout.write("count", "A command's name is not a file.\n")
    commands = f"count\nargs\ncat {checkout.folder}/jobs/busy.txt\n".encode()
    document, _ = record(checkout, commands, "--", "--config", "my limits.conf")
    assert document.args == ("--config", "my limits.conf")
    assert [each.name for each in document.files] == ["my limits.conf", "jobs/busy.txt"]
    assert (document.steps[2].run, document.steps[2].expect) == ("cat jobs/busy.txt", "submit 1\n")

    elsewhere = tmp_path / "elsewhere"
    shutil.copytree(checkout.folder / "scenarios", elsewhere / "scenarios")
    shutil.copy(checkout.folder / "xceweb.toml", elsewhere)
    shutil.rmtree(checkout.folder)
    monkeypatch.chdir(elsewhere)
    assert checkout.run().code == 0


def test_another_scenarios_file_of_the_same_name_is_not_overwritten(checkout):
    theirs = checkout.write("scenarios/jobs.txt", "theirs\n")
    checkout.write("jobs.txt", "mine\n")
    document, _ = record(checkout, b"cat jobs.txt\n")
    assert (document.steps[0].run, document.steps[0].expect) == ("cat new/jobs.txt", "mine\n")
    assert theirs.read_text() == "theirs\n"
    assert checkout.run().code == 0


def test_a_file_outside_the_current_folder_is_not_copied(checkout, tmp_path):
    (tmp_path / "private.txt").write_text("private\n")
    (checkout.folder / "link.txt").symlink_to(tmp_path / "private.txt")
    document, _ = record(checkout, b"say ../private.txt link.txt\n")
    assert document.files == ()


def with_command(checkout, command):
    toml = checkout.folder / "xceweb.toml"
    toml.write_text(toml.read_text() + f'[programs.tool]\nexec = "{command}"\nkind = "command"\n')


def test_a_command_is_recorded_with_its_errors_and_exit_code(checkout):
    with_command(checkout, installed("sqlite3"))
    document, _ = record(checkout, b":memory: 'select 6 * 7'\n:memory: 'select * from jobs'\n", "--program", "tool")
    answered, refused = document.steps
    assert (document.program, answered.expect, answered.stderr, answered.exit_code) == ("tool", "42\n", None, None)
    assert (refused.expect, refused.exit_code) == ("", 1)
    assert "no such table: jobs" in refused.stderr
    assert checkout.run().code == 0


def test_a_command_whose_arguments_are_all_given_is_recorded_as_one_step(checkout):
    with_command(checkout, installed("sqlite3"))
    document, _ = record(checkout, b"", "--program", "tool", "--", ":memory:", "select 6 * 7")
    assert [(step.run, step.expect) for step in document.steps] == [("", "42\n")]
    assert checkout.run().code == 0


def test_a_recording_passes_with_the_clock_a_year_on_and_fails_on_a_real_figure(checkout):
    def report(slots, offset):
        checkout.write("report.sh", f"date -d '{offset}' '+start=%FT%T day %a %b %e %T %Y slots={slots}'\n")

    report(4, "now")
    with_command(checkout, "sh report.sh")
    record(checkout, b"all\n", "--program", "tool")
    report(4, "+1 year +40 days +5 hours")
    assert checkout.run().code == 0
    report(5, "+1 year +40 days +5 hours")
    assert checkout.run().code == 1


def test_a_name_that_run_would_pass_over_is_refused_before_anything_is_typed(checkout):
    ran = checkout.xceweb("record", "scenarios/leak", stdin=b"count\n")
    assert (ran.code, "end the name with .yaml" in ran.err) == (2, True)
    assert not (checkout.folder / "scenarios").exists()


def test_a_recording_of_a_bug_is_said_to_pass_until_it_is_corrected(checkout):
    _, ran = record(checkout, b"count\n", "--bug", "bug-7")
    assert "it passes even if this build has the bug. Correct" in ran.out
