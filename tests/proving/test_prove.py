"""`xceweb prove`, with real git and a program of a few lines."""

import signal
import subprocess
import sys

import pytest

from tests.support.programs import is_running, signers
from tests.support.proving import Team
from tests.support.site import wait_until


@pytest.fixture
def team(checkout):
    return Team(checkout)


def prove(team, *arguments):
    return team.checkout.xceweb("prove", *arguments)


def test_each_state_is_built_once_and_the_checkout_stays_as_it_was(team):
    start = team.commit("Start", one="echo wrong", two="echo wrong", three="echo wrong")
    team.guard("bug-18", "one")
    team.guard("bug-3", "three")
    first = team.commit("Fix bug-18 and bug-3", one="echo right", three="echo right")
    team.guard("bug-180", "two")
    second = team.commit("Fix bug-180", two="echo right")
    team.record("bug-4", status="open", scenarios=["one"])
    team.checkout.write("sim.sh", "work in progress")
    before = team.state()

    ran = prove(team)
    assert ran.out.splitlines() == [
        f"proven bug-3  three fails before the fix, and passes on it (fix {first[:7]}, by its message)",
        f"proven bug-18  one fails before the fix, and passes on it (fix {first[:7]}, by its message)",
        f"proven bug-180  two fails before the fix, and passes on it (fix {second[:7]}, by its message)",
        "",
        "Of 3 bugs: 3 proven",
    ]
    assert f"[3 of 3] Building {second[:7]}" in ran.err
    assert (ran.code, sorted(team.built()), team.state()) == (0, sorted([start, first, second]), before)


@pytest.mark.parametrize(
    ("before", "after", "word", "said"),
    [
        ("kill -SEGV $$", "echo right", "proven", "fails before the fix"),
        ("echo  right", "echo right", "missed", "passes before the fix too"),
        ("echo wrong", "echo worse", "unknown", "fails on the fix"),
        ("sleep 100", "echo right", "unknown", "timed out"),
        ("echo 'Unknown command: ask'", "echo right", "unknown", "meets an unknown command"),
        ("rm {flag} && echo right || {{ : > {flag}; echo no; }}", "echo right", "unknown", "before the fix is flaky"),
        ("echo wrong", "rm {flag} 2>&- && echo no || {{ : > {flag}; echo right; }}", "unknown", "on the fix is flaky"),
    ],
)
def test_only_a_steady_failure_of_its_own_proves(checkout, tmp_path, before, after, word, said):
    team = Team(checkout, timeout=2 if "sleep" in before else 30)
    team.fix("bug-1", "ask", *(shell.format(flag=tmp_path / "flag") for shell in (before, after)))
    ran = prove(team, "1")
    assert (ran.out.split()[:2], said in ran.out, ran.code) == ([word, "bug-1"], True, word != "proven"), ran.out


def test_a_unit_test_that_fails_only_sometimes_proves_nothing(team, tmp_path):
    team.checkout.write(
        "xceweb.toml", 'bugs = "bugs"\n[tests]\ncommand = "sh test.sh"\nresults = "report.xml"\nfiles = ["test.sh"]'
    )
    team.checkout.write(
        "test.sh",
        f"""
        grep -q right sim.sh || rm {tmp_path}/flag || {{ : > {tmp_path}/flag; failure='<failure/>'; }}
        echo "<testsuite><testcase name='test_ask'>$failure</testcase></testsuite>" > report.xml
        """,
    )
    team.record("bug-1", tests=["test_ask"])
    team.commit("Start", ask="echo wrong")
    team.commit("Fix bug-1", ask="echo right")
    assert prove(team).out.startswith("unknown bug-1  test_ask before the fix is flaky")


def test_a_crash_on_the_way_to_what_the_guard_expects_proves_nothing(team):
    team.commit("Start", load="kill -SEGV $$", ask="echo right")
    team.checkout.scenario("ask", {"run": "load"}, {"run": "ask", "expect": "right"}, bugs=["bug-1"])
    team.commit("Fix bug-1", load="true")
    assert prove(team, "bug-1").out.startswith("unknown bug-1  ask before the fix ")


def test_a_stated_fix_comes_first_and_is_never_replaced_by_a_guess(team):
    team.commit("Start", ask="echo wrong", other="echo 1")
    fix = team.commit("Tidy", ask="echo right")
    team.guard("bug-1", "ask")
    team.commit("Fix bug-1", other="echo 2")
    assert prove(team).out.startswith("missed bug-1")
    assert f"(fix {fix[:7]}, as stated)" in prove(team, "bug-1", "--fix", "HEAD~").out
    team.record("bug-1", fixed_by=fix[:9])
    assert prove(team).out.startswith("proven bug-1")
    team.record("bug-1", fixed_by="--all")
    assert "is no commit of this clone" in prove(team).out


def test_a_guard_that_was_added_long_after_the_fix_has_missed_nothing(team):
    team.commit("Start", ask="echo wrong")
    team.commit("Tidy", ask="echo right")
    team.guard("bug-1", "ask")
    team.commit("Migrate the log")
    out = prove(team).out
    assert (out.split()[0], "so it is not the fix; set `fixed_by`" in out) == ("unknown", True), out


def test_a_scenario_that_was_moved_is_traced_to_its_first_commit(team):
    team.commit("Start", ask="echo wrong")
    team.guard("bug-1", "ask")
    fix = team.commit("Tidy", ask="echo right")
    team.repository.git("mv", "scenarios/ask.yaml", "scenarios/moved.yaml")
    team.commit("Move it")
    assert f"passes on it (fix {fix[:7]}, as the guard's first commit)" in prove(team).out


def test_a_build_that_hangs_is_ended(checkout, tmp_path):
    team = Team(checkout, make_timeout=1)
    checkout.write("make.sh", f"sleep 100 & echo $! > {tmp_path}/signed; wait")
    team.fix("bug-1", "ask")
    ran = prove(team)
    assert (ran.out.split()[0], "no end within 1 s); raise `make_timeout`" in ran.out) == ("unknown", True), ran.out
    wait_until(lambda: not any(map(is_running, signers(tmp_path / "signed"))), "the build's end")


def test_after_ctrl_c_nothing_is_left_and_the_next_call_goes_on(team, tmp_path):
    signed = tmp_path / "signed"
    first = team.fix("bug-1", "one")
    team.checkout.write("make.sh", f"test -e {signed} || {{ sleep 100 & echo $! > {signed}; wait; }}")
    team.fix("bug-2", "two")
    before = team.state()
    command = [sys.executable, "-m", "xceweb", "prove"]
    with subprocess.Popen(command, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as process:
        wait_until(lambda: signers(signed), "the second bug's build")
        process.send_signal(signal.SIGINT)
    assert (process.returncode, team.state()) == (130, before)
    wait_until(lambda: not is_running(signers(signed)[0]), "the build's end")

    assert (prove(team).out.splitlines()[-1], team.built().count(first)) == ("Of 2 bugs: 2 proven", 1)
    prove(team)
    assert team.built().count(first) == 2, "a call that came to its end is not remembered"


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["bug-11"], "no record or scenario of this checkout has"),
        (["--fix", "HEAD"], "--fix needs the bugs"),
        (["bug-1", "--fix", "nowhere"], "this checkout has no commit"),
        (["--variant", "asan"], "has no [variants.asan]"),
    ],
)
def test_a_wrong_call_builds_nothing(team, arguments, said):
    team.fix("bug-1", "ask")
    ran = prove(team, *arguments)
    assert (ran.code, said in ran.err, team.built()) == (2, True, []), ran.err


def test_a_fix_is_found_behind_any_number_of_commits_that_claim_it_too(team):
    fix = team.fix("bug-1", "ask")
    for number in range(5):
        team.commit("Fix bug-1 some more", other=f"echo {number}")
    assert f"passes on it (fix {fix[:7]}, by its message)" in prove(team).out


def test_a_fix_that_is_not_committed_is_pointed_out(team):
    team.fix("bug-1", "ask", "echo wrong", "echo worse")
    assert "commit it first" not in prove(team, "bug-1").err
    team.checkout.write("sim.sh", "the real fix")
    assert "commit it first" in prove(team, "bug-1").err
