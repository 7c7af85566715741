import pytest

from scenarios.cluster import Check
from scenarios.errors import InputError
from scenarios.readers.capture.scenario import draft_scenario
from scenarios.verification import masking
from scenarios.verification.judge import judge
from tests.support.captures import GOOD, JOB, scenario

APPROVED = "job 7: state=running\nstarted=09:00:00 host=pc13v\n"
TIME = r"\d\d:\d\d:\d\d"


def check(text, approved=APPROVED, masks=(TIME,)):
    return judge(scenario(Check("info job 7", baseline=approved, masks=masks), bugs=["bug-7"]), text).checks[0]


@pytest.mark.parametrize(
    "text",
    [
        JOB,
        GOOD + JOB.replace("\n", "\r\n\r\n"),
        JOB.replace("(sim) info job 7\n", ""),
        "(sim) info job 7\njob 7:   state=running\n\tstarted=23:59:59 host=pc13v\n(sim) ",
        "".join(f"[12:00:01] {line}\n" for line in JOB.splitlines()),
    ],
)
def test_output_that_differs_only_in_spacing_and_masked_parts_passes(text):
    assert check(text).bugs == {"bug-7": "passed"}


def test_without_its_mask_the_time_is_a_difference():
    assert check(JOB, masks=()).verdict == "failed"


def test_changed_added_and_lost_lines_are_each_shown():
    rows = check("(sim) info job 7\nb\nX\nd\ne\n", "a\nb\nc\nd\n").mismatches
    assert [(row.expected, row.observed) for row in rows] == [("a", ""), ("c", "X"), ("", "e")]


def test_a_line_added_to_a_long_output_is_one_difference():
    lines = [f"line {n}\n" for n in range(5000)]
    assert check("(sim) info job 7\n" + "".join([*lines[:9], "new\n", *lines[9:]]), "".join(lines)).differences == 1


def test_a_missing_command_or_output_or_an_all_hiding_mask_is_not_verified():
    assert check(GOOD).summary == "the capture has no 'info job 7' command; type it, and copy its output"
    assert check("something else\n").verdict == "not verified"
    assert check("(sim) info job 7\n").verdict == "not verified"
    assert check(JOB, masks=(".*",)).verdict == "not verified"


def test_a_mask_that_backtracks_without_end_is_stopped(monkeypatch):
    monkeypatch.setattr(masking, "MASK_SECONDS", 0.05)
    with pytest.raises(InputError, match="takes too long"):
        check("(sim) info job 7\n" + "a" * 80 + "!\n(sim) ", masks=(r"(a|aa)+$",))


@pytest.mark.parametrize(
    ("mask", "reason"),
    [
        ("(", "not a regular expression"),
        ("((a{999}){999}){999}", "repeats too often"),
        ("a{4000000000}", "repeats too often"),
        ("(" * 40 + "a" + ")+" * 40, "repeats too often"),
        ("(?x)(a{999}) {999}", "verbose flag"),
        ("a" * 301, "longer than the limit"),
    ],
)
def test_a_mask_that_cannot_be_compiled_safely_is_refused(mask, reason):
    with pytest.raises(InputError, match=reason):
        check(JOB, masks=(mask,))


@pytest.mark.parametrize(
    ("first", "later"),
    [
        ("12:00:01 ", "12:00:02 "),
        ("2026-09-11T07:55:00.123Z [INFO] ", "2026-09-11T07:55:01Z [DEBUG] "),
        ("Sep 30 23:59:59 node7 xce[411]: ", "Oct  1 00:00:00 node7 xce[411]: "),
        ("[    9.5] ", "[   10.25] "),
        ("scheduler-1  | ", "scheduler-1  | "),
    ],
)
def test_only_a_prefix_like_the_commands_own_is_left_out(first, later):
    text = f"{first}(sim) info job 7\n{later}[0] task a\n{later}state | RUNNING\n{later}(sim) "
    assert check(text, "[0] task a\nstate | RUNNING\n", ()).verdict == "passed"
    assert check(text, "task a\nRUNNING\n", ()).differences == 2


def test_a_baseline_made_from_a_timestamped_capture_keeps_all_that_was_printed():
    text = "12:00:01 (sim) info job 7\n12:00:01 [RUNNING] job 7\n12:00:01 (sim) "
    document = draft_scenario(text, "", "job").document
    assert document.checks[0].baseline == "[RUNNING] job 7\n"
    assert judge(document, text.replace("12:00:01", "13:14:15")).verdict == "passed"
    assert judge(document, text.replace("RUNNING", "FAILED")).verdict == "failed"
