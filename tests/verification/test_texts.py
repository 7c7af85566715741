"""Expected text against long or awkward output, and accepting that output."""

from fnmatch import fnmatchcase

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scenarios.cluster import Order, Step
from scenarios.readers.capture.scenario import draft_scenario
from scenarios.readers.capture.steps import as_expect
from scenarios.readers.transcript import Ending, EndingKind, Exchange, Transcript
from scenarios.verification import masking
from scenarios.verification.judge import judge, judge_transcript
from scenarios.verification.pairing import pair_in_order
from scenarios.verification.step_changes import forbidding
from scenarios.verification.texts import accepted_text
from tests.support.pastes import echoed, of_steps, verdict_of


def accepted(expect, lines, **keys):
    return accepted_text(Step("look", expect, **keys), list(enumerate(lines, 1)), ())


@pytest.mark.parametrize("line", ["...", "  ...", r"\...", r"\\..."])
def test_a_printed_line_of_three_dots_is_escaped_and_matches_only_itself(line):
    drafted = draft_scenario(echoed(("look", "a", line)), "", "made").document.steps[0].expect
    for expect in (as_expect(["a", line]), accepted("a\nb\n", ["a", line]), drafted):
        assert verdict_of({"expect": expect}, "a", line) == "passed"
        assert verdict_of({"expect": expect}, "a", "anything") == "failed"
        assert verdict_of({"expect": expect}, "a", "\\" + line.strip()) == "failed"


def test_lacks_sees_ignored_lines():
    step, ignore = {"lacks": ["dispatch job=2"]}, ["^dispatch "]
    assert verdict_of(step, "t=1", "dispatch job=2", ignore=ignore) == "failed"
    assert verdict_of(step, "t=1", "dispatch job=1", ignore=ignore) == "passed"


def test_forbidding_a_wrong_line_of_a_whole_expect_lets_the_right_one_pass():
    step = forbidding(Step("look", "worker n1:\n  used=2\nend\n"), "used=2")
    keys = {"expect": step.expect, "lacks": step.lacks}
    assert verdict_of(keys, "worker n1:", "  used=0", "end") == "passed"
    assert verdict_of(keys, "worker n1:", "  used=2", "end") == "failed"


def test_one_wrong_line_after_a_passage_deep_in_a_long_output_is_the_only_difference():
    lines = [*(f"job {n}: queued" for n in range(10_000)), "total: 10000"]
    expect = "".join(f"{line}\n" for line in ["...", *lines[7000:7020], "...", "total: 9999"])
    (check,) = judge(of_steps({"run": "look", "expect": expect}), echoed(("look", *lines))).checks
    assert [(row.expected, row.observed) for row in check.mismatches] == [("total: 9999", "total: 10000")]
    assert accepted(expect, lines) == expect.replace("9999", "10000")


def test_a_line_added_and_one_changed_far_apart_are_two_differences():
    wanted = [f"job {n}" for n in range(5000)]
    printed = [*wanted[:9], "new", *wanted[9:4990], "changed", *wanted[4991:]]
    assert [pair[:2] for pair in pair_in_order(wanted, printed) if not pair.agrees] == [(None, 9), (4990, 4991)]


def test_in_any_order_each_wrong_line_stands_against_its_own():
    expect = "".join(f"job j{n}: state=running\n" for n in range(300))
    lines = [f"job j{n}: state=pending" for n in reversed(range(300))]
    assert accepted(expect, lines, order=Order.ANY) == expect.replace("running", "pending")


@settings(max_examples=150)
@given(st.lists(st.sampled_from("ab"), max_size=7), st.lists(st.sampled_from(["a", "b", None]), max_size=6))
def test_the_lines_all_agree_exactly_when_the_output_fits_the_wildcards(printed, wanted):
    pattern = "".join(line or "*" for line in wanted)
    pairs = pair_in_order(wanted, printed)
    assert all(pair.agrees for pair in pairs) == fnmatchcase("".join(printed), pattern)
    assert [pair.wanted for pair in pairs if pair.wanted is not None] == list(range(len(wanted)))


@settings(max_examples=150)
@given(st.lists(st.booleans(), min_size=1, max_size=30), st.sets(st.integers(0, 29)), st.sampled_from(["exact", "any"]))
def test_accepting_changes_only_the_lines_that_differ_and_the_result_passes(shown, changed, order):
    def line(n, state, time):
        return f"job j{n}x{n}: {state} since {time}"

    def expect(states):
        lines = [line(n, states[n], "09:00") if is_shown else "..." for n, is_shown in enumerate(shown)]
        return "".join(f"{each}\n" for each in lines)

    states = ["down" if n in changed else "up" for n in range(len(shown))]
    printed = [line(n, state, "09:00" if state == "down" else "10:41") for n, state in enumerate(states)]
    keys = {"masks": (r"\d\d:\d\d",), "order": Order(order)}
    mended = accepted(expect(["up"] * len(shown)), printed, **keys)
    assert mended == expect(states)
    assert verdict_of({"expect": mended, **keys}, *printed) == "passed"


def test_the_masks_budget_grows_with_the_output(monkeypatch):
    monkeypatch.setattr(masking, "MASK_SECONDS", 0.02)
    masks = [r"\d\d:\d\d:\d\d", r"id=\d+", r"pid \d+", r"0x[0-9a-f]+"]
    lines = [f"10:41:07 id={n} pid {n} at 0x{n:x}" for n in range(10_000)]
    assert verdict_of({"expect": "...\n09:00:00 id=1 pid 1 at 0x1", "masks": masks}, *lines) == "passed"


def test_a_mask_that_runs_out_of_time_costs_only_its_own_run_the_verdict(monkeypatch):
    monkeypatch.setattr(masking, "MASK_SECONDS", 0.05)
    document = of_steps({"run": "look", "expect": "b", "masks": ["(a|aa)+$"]}, bugs=["bug-7"])
    typed = (Exchange("look", ("a" * 80 + "!",), "(sim) "),)
    transcript = Transcript(Exchange("", (), "(sim) "), typed, Exchange("quit", ()), Ending(EndingKind.EXITED, "0"))
    result = judge_transcript(document, transcript)
    assert (result.bugs, result.summary.endswith("make it simpler")) == ({"bug-7": "not verified"}, True)


def test_expected_text_with_a_secret_matches_output_from_which_it_was_removed():
    assert verdict_of({"expect": "db password=hunter2"}, "db password=[secret]") == "passed"


@pytest.mark.parametrize("end", ["flags=SHARED,C", "flags=SHARED,CONSUMABLE\n"])
def test_a_draft_expects_nothing_of_output_that_may_be_cut(end):
    steps = draft_scenario(f"(sim) step\nt=1\n(sim) show 1\nname=a\n{end}", "", "made")
    assert steps.document.steps == (Step("step", "t=1\n"), Step("show 1"))
    assert "Copy the next prompt too" in steps.guesses[""][0]
    pool = "(sim) info resource all\nresource a: valtype=numeric flags=SHARED\nresource b: valtype=numeric\n  "
    assert list(draft_scenario(pool + end, "", "made").document.cluster.definitions_by_name) == ["a"]
