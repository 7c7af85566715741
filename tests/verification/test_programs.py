"""Judging commands, services and repeats."""

from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scenarios.errors import RefusedError
from scenarios.readers.capture.steps import as_expect
from scenarios.readers.rules import USUAL_RULES, Rules
from scenarios.readers.scenario_file import read_scenario
from scenarios.readers.transcript import Aside, Channel, Ending, EndingKind, Exchange, Plays, ProgramEnd
from scenarios.runner.updating import accepted_expects, update_file
from scenarios.verification.fingerprint import scenario_fingerprint
from scenarios.verification.judge import judge, judge_transcript, step_holds
from tests.support.pastes import ASAN, ASAN_SIGNATURE, QUIT, echoed, of_steps
from tests.support.transcripts import command, controller, exited, log, played, signalled, typed

REFUSED = {"run": "drain n9", "stderr": "no such worker: n9", "exit": 2}
LOOK = {"run": "look", "expect": "up"}
GAVE_UP = (
    "==71==LeakSanitizer has encountered a fatal error.",
    "==71==HINT: LeakSanitizer does not work under ptrace (strace, gdb, etc)",
)


def scenario(*steps, **keys):
    return of_steps(*steps, format=3, bugs=["bug-7"], **keys)


def of_cli(*steps, **keys):
    return scenario(*steps, program="cli", **keys)


def leak(size, function):
    return (
        f"Direct leak of {size} byte(s) in 1 object(s) allocated from:",
        f"    #0 0x55d1c0 in {function} /src/jobs.c:8",
        "    #1 0x55d911 in main /src/sim.c:30",
        "",
    )


@pytest.mark.parametrize(
    ("step", "seen", "summary"),
    [
        (REFUSED, {"stderr": ["no such worker: n9"], "ending": exited(2)}, "its one expectation holds"),
        (REFUSED, {"stderr": ["no such worker: n9"]}, "exited with code 0, not 2"),
        (REFUSED, {"stderr": ["no such worker: n8"], "ending": exited(2)}, "a line of standard error differs"),
        (REFUSED, {"ending": exited(2)}, "a line of standard error is missing"),
        ({"stderr": ""}, {"stderr": ["warning"]}, "a line of standard error is not expected"),
        ({"stderr": ""}, {"stderr": ["[log] connecting"]}, "its one expectation holds"),
        ({"expect": ""}, {"stderr": ["warning"]}, "its one expectation holds"),
        ({"expect": ""}, {"ending": exited(1)}, "exited with code 1, not 0"),
        ({"contains": ["n9"]}, {"stderr": ["n9"]}, "no line has 'n9'"),
        ({}, {"ending": exited(1)}, "exited with code 1, not 0"),
        ({"exit": 0}, {}, "its one expectation holds"),
    ],
)
def test_a_command_is_judged_by_its_output_its_standard_error_and_its_exit_code(step, seen, summary):
    document = of_cli({"run": "drain n9", **step}, ignore=[r"^\[log\]"])
    result = judge_transcript(document, played(command("drain n9", **seen)))
    assert result.summary.removeprefix("step 1, drain n9: ") == summary
    assert result.bugs == {"bug-7": "passed" if "holds" in summary else "failed"}


@pytest.mark.parametrize("ending", [signalled("SIGSEGV"), Ending(EndingKind.TIMED_OUT, "3")])
def test_a_command_that_dies_fails_at_its_step_whatever_follows(ending):
    result = judge_transcript(of_cli(LOOK, LOOK), played(command("look", "up", ending=ending), command("look", "up")))
    assert (result.verdict, [step.status for step in result.steps]) == ("failed", ["crashed", "not reached"])


def test_a_set_up_command_that_prints_its_usage_holds_nothing_against_the_build():
    transcript = played(command("drian", stderr=["usage: cli"], ending=exited(2)), command("look", "down"))
    assert judge_transcript(of_cli("drian", LOOK), transcript).bugs == {"bug-7": "not verified"}


@pytest.mark.parametrize(("came_at", "verdict"), [(0, "passed"), (1, "passed"), (2, "failed")])
def test_a_log_line_must_have_come_by_the_end_of_the_step(came_at, verdict):
    document = of_cli("a", {"run": "b", "logs": ["drain host=n1"]}, "c", services=["controller"])
    steps = [command(run, asides=[log("12:00 drain host=n1")] * (n == came_at)) for n, run in enumerate("abc")]
    assert judge_transcript(document, played(*steps, others=(controller(),))).verdict == verdict


def test_only_an_ignored_line_of_a_repl_is_a_log_line():
    step = {"run": "step", "logs": ["dispatch"]}
    transcript = played(typed("step", "[log] dispatch"))
    assert judge_transcript(scenario(step, ignore=[r"^\[log\]"]), transcript).steps[0].logs == [(2, "[log] dispatch")]
    assert judge(scenario(step, ignore=[r"^\[log\]"]), transcript.text).verdict == "passed"
    assert judge_transcript(scenario(step), transcript).verdict == "failed"


@pytest.mark.parametrize("seen", [{"asides": [log("lost job 2")]}, {"stderr": ["[log] lost job 2"]}])
def test_lacks_sees_every_log_line(seen):
    document = of_cli({"run": "look", "lacks": ["lost job"]}, ignore=[r"^\[log\]"])
    assert judge_transcript(document, played(command("look", "up", **seen))).verdict == "failed"


@pytest.mark.parametrize(
    ("end", "said"),
    [
        (controller(signalled("SIGTERM")), "its one expectation holds"),
        (controller(exited(143)), "its one expectation holds"),
        (controller(exited(1)), "the service controller exited with code 1, not 0"),
        (controller(signalled("SIGSEGV")), "the service controller was killed by SIGSEGV"),
        (controller(was_asked=False), "the service controller exited with code 0 before it was asked to"),
        (controller(signalled("SIGTERM"), was_asked=False), "the service controller was killed by SIGTERM"),
        (controller(Ending(EndingKind.TIMED_OUT, "5")), "it was still running 5 s after it was asked to end"),
        (controller(Ending(EndingKind.NOT_READY, "5"), was_asked=False), "no line matched its `ready` within 5 s"),
    ],
)
def test_a_service_must_run_until_it_is_asked_to_end(end, said):
    transcript = played(typed("look", "up", asides=[log("port in use")]), others=(end,))
    result = judge_transcript(scenario(LOOK, services=["controller"]), transcript)
    assert result.summary.endswith(said)
    assert result.verdict == "passed" if "holds" in said else result.crash.report == ["port in use"]


def test_a_further_repl_must_exit_with_0():
    document, step = scenario({**LOOK, "program": "db"}), Exchange("look", ("up",), "db> ", "db")
    for code, verdict in ((0, "passed"), (3, "failed")):
        transcript = played(step, others=(ProgramEnd("db", exited(code), True, False),))
        assert judge_transcript(document, transcript).verdict == verdict


@pytest.mark.parametrize(
    ("document", "advice"),
    [
        (scenario(LOOK, "kill 1"), "ends before step 2, 'kill 1'; run the scenario again"),
        (scenario(LOOK, services=["controller"]), "the service controller did not run beside the steps"),
        (of_cli(LOOK), "went to another program"),
        (scenario({**LOOK, "exit": 0}), "step 1 has `exit`, which is for a command; remove it"),
        (scenario({"run": "look", "stdin": "y"}), "step 1 has `stdin`"),
        (scenario(LOOK, repeat=25), "the capture shows 1 of the 25 plays; use `xceweb run sample`"),
    ],
)
def test_what_was_not_carried_out_never_passes(document, advice):
    result = judge_transcript(document, played(typed("look", "up")))
    assert (result.verdict, result.bugs) == ("not verified", {"bug-7": "not verified"})
    assert advice in result.summary


def test_loading_the_cluster_is_no_step_and_must_succeed():
    loaded = played(typed("look", "up"), loading=(typed("add n1", "added"), typed("look", "down")))
    assert judge_transcript(scenario(LOOK), loaded).verdict == "passed"
    refused = played(typed("look", "down"), loading=(typed("ad n1", "unknown command"),))
    result = judge_transcript(scenario(LOOK), refused)
    assert (result.verdict, "its cluster was not loaded" in result.summary) == ("not verified", True)


def test_every_report_is_kept_once_and_names_its_bug():
    undefined = "/src/jobs.c:3:9: runtime error: signed integer overflow: 1 + 2147483647"
    leaks = ("==9==ERROR: LeakSanitizer: detected memory leaks", "", *leak(4096, "load"), *leak(8, "name_job"))
    transcript = played(typed("look", undefined, undefined), last_words=leaks, ending=exited(1))
    result = judge_transcript(scenario(LOOK), transcript, crashes={"memory leak in load < main": ["bug-9"]})
    assert [(crash.signature, crash.bugs) for crash in result.crashes] == [
        ("", []),
        ("memory leak in load < main", ["bug-9"]),
        ("memory leak in name_job < main", []),
    ]
    assert (result.bugs["bug-9"], result.summary.endswith("(and 2 more)")) == ("failed", True)
    assert len(judge(scenario(LOOK), transcript.text + "Aborted (core dumped)\n").crashes) == 3


@pytest.mark.parametrize(("channel", "source"), [(Channel.LOG, "controller"), (Channel.REPORT, "1")])
def test_a_report_that_comes_beside_two_steps_is_read_whole(channel, source):
    lines = tuple(ASAN.splitlines())
    steps = [typed("look", "up", asides=[Aside(channel, source, part)]) for part in (lines[:4], lines[4:])]
    crash = judge_transcript(scenario(LOOK, LOOK), played(*steps)).crash
    assert (crash.step, crash.signature) == (1, ASAN_SIGNATURE)


def test_a_stored_signature_names_its_bug_after_frames_are_skipped():
    transcript = played(typed("look", *ASAN.splitlines()))
    rules = Rules(skip_frames=("release_slots",))
    crash = judge_transcript(scenario(LOOK), transcript, rules, {ASAN_SIGNATURE: ["bug-9"]}).crash
    assert (crash.signature, crash.bugs) == ("heap-use-after-free in kill_job < main", ["bug-9"])


@pytest.mark.parametrize("step", [LOOK, "look"])
def test_a_tool_that_gave_up_is_quoted_and_fails_nothing(step):
    at_the_end = played(typed("look", "up"), last_words=GAVE_UP, ending=exited(1))
    for result in (
        judge_transcript(scenario(step), at_the_end),
        judge(scenario(step), at_the_end.text + "exit=1\n"),
        judge_transcript(of_cli(step), played(command("look", stderr=GAVE_UP, ending=exited(1)))),
    ):
        assert (result.bugs, result.crash) == ({"bug-7": "not verified"}, None)
        assert "does not work under ptrace" in result.summary


@pytest.mark.parametrize(
    ("printed", "plays", "verdict", "said"),
    [
        ("up", Plays(25, 0), "passed", "; passed 25 of 25"),
        ("down", Plays(25, 4), "failed", "; failed 4 of 25"),
        ("down", Plays(3, 2, retries=True), "failed", "; flaky: failed 2 of 3"),
        ("down", Plays(3, 3, retries=True), "failed", "differs from what is expected"),
        ("up", Plays(25, 4), "not verified", "only one of them is kept; use `xceweb run sample`"),
    ],
)
def test_a_scenario_passes_only_if_every_play_does(printed, plays, verdict, said):
    result = judge_transcript(scenario(LOOK), played(typed("look", printed), plays=plays))
    assert (result.verdict, result.bugs["bug-7"], result.is_flaky) == (verdict, verdict, "flaky" in said)
    assert result.summary.endswith(said)


def test_a_step_holds_by_its_try_and_the_log_so_far():
    document = of_cli({"run": "look", "contains": ["up"], "logs": ["drained"], "within": 5})
    (step,), logged = document.steps, command("drain", asides=[log("drained")])
    tries = [[logged, command("look", "up")], [logged, command("look", "down")], [command("look", "up")]]
    assert [step_holds(document, step, exchanges) for exchanges in tries] == [True, False, False]


@pytest.mark.parametrize(
    ("document", "printed", "said"),
    [
        (scenario(LOOK, services=["controller"]), "down", "a paste cannot show what its services do"),
        (of_cli(LOOK), "up", "a paste cannot show which of its programs"),
        (scenario({**LOOK, "stderr": ""}), "up", "a paste cannot show a command's input, standard error or exit code"),
        (scenario({**LOOK, "within": 5}), "down", "a paste cannot show it being tried again"),
        (scenario(LOOK, repeat=25), "up", "the capture shows 1 of the 25 plays"),
    ],
)
def test_a_paste_says_what_it_cannot_show(document, printed, said):
    result = judge(document, echoed(("look", printed)) + QUIT)
    assert result.bugs == {"bug-7": "not verified"}
    assert said in result.summary and "use `xceweb run" in result.summary


def test_a_paste_may_have_any_of_the_programs_prompts():
    document = scenario("if x:", {"run": "  show", "expect": ""}, {"run": "end", "expect": "up"})
    text = "(sim) if x:\n...>   show\n...> end\nup\n(sim) "
    assert judge(document, text, rules=USUAL_RULES.with_prompts(["(sim) ", "...> "])).verdict == "passed"


def test_update_rewrites_just_the_standard_error_and_exit_code_that_differ(tmp_path):
    path = tmp_path / "drain.yaml"
    text = (
        "format: 3\nslug: drain\nprogram: cli\nsteps:\n"
        "  - run: drain n9\n    expect: tried\n    stderr: |\n      no such worker\n      ...\n    exit: 2  # why\n"
    )
    path.write_text(text)
    document = read_scenario(text)
    transcript = played(command("drain n9", "tried", stderr=["no such host", "see help"], ending=exited(3)))
    updated = accepted_expects(document, transcript, judge_transcript(document, transcript), USUAL_RULES)
    assert judge_transcript(update_file(path, document, updated), transcript).verdict == "passed"
    assert path.read_text() == text.replace("worker", "host").replace("exit: 2", "exit: 3")

    flaky = replace(transcript, plays=Plays(3, 1, retries=True))
    assert accepted_expects(document, flaky, judge_transcript(document, flaky), USUAL_RULES) == {}


def test_each_new_expectation_changes_what_a_sign_off_stands_for():
    of_a_step = [{}, {"stderr": ""}, {"exit": 0}, {"logs": ["a"]}, {"stdin": "y"}, {"program": "cli"}]
    documents = [scenario({**LOOK, **keys}) for keys in of_a_step]
    documents += [scenario(LOOK, services=["controller"]), scenario(LOOK, repeat=2)]
    assert len({scenario_fingerprint(document, lambda _: []) for document in documents}) == len(documents)


LINES = st.lists(st.sampled_from(["n1 up", "n12 down", "...", "  total=2"]), max_size=3)
ANSWERS = st.tuples(LINES, LINES, st.sampled_from([0, 1, 2]))


@given(st.lists(st.tuples(ANSWERS, ANSWERS), min_size=1, max_size=4))
def test_only_the_very_answers_pass_and_updating_to_others_passes_those(pairs):
    def expecting(answers):
        keys = [{"expect": as_expect(out), "stderr": as_expect(err), "exit": code} for out, err, code in answers]
        return of_cli(*({"run": f"look {n}", **each} for n, each in enumerate(keys)))

    def playing(answers):
        steps = enumerate(answers)
        return played(*(command(f"look {n}", *out, stderr=err, ending=exited(code)) for n, (out, err, code) in steps))

    right, printed = zip(*pairs, strict=True)
    document, transcript = expecting(right), playing(printed)
    result = judge_transcript(document, transcript)
    assert [step.status for step in result.steps] == ["passed" if one == other else "failed" for one, other in pairs]

    updated = accepted_expects(document, transcript, result, USUAL_RULES)
    steps = tuple(updated.get(n, step) for n, step in enumerate(document.steps))
    assert steps == expecting(printed).steps
    for gone in range(len(pairs)):
        shorter = replace(transcript, typed=transcript.typed[:gone] + transcript.typed[gone + 1 :])
        assert judge_transcript(expecting(printed), shorter).verdict == "not verified"


def test_update_refuses_a_new_error_and_takes_the_new_wording_of_an_expected_one():
    def updated(expect):
        document, transcript = (
            scenario({"run": "kil 1", "expect": expect}),
            played(typed("kil 1", "unknown command: kil")),
        )
        return accepted_expects(document, transcript, judge_transcript(document, transcript), USUAL_RULES)

    with pytest.raises(RefusedError, match="step 1 printed 'unknown command: kil'; correct that step"):
        updated("job 1 killed")
    assert updated("Unknown command")[0].expect == "unknown command: kil\n"
