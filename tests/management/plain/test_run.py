"""`xceweb run` on files: what it is given, what it says, and how it exits."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

from scenarios.runner.suite import read_entries
from tests.support.programs import repl, signers

RIGHT = {"run": "count", "expect": "count=1"}
WRONG = {"run": "count", "expect": "count=7"}
SIGNATURE = "failed assertion (slots >= 0) in check_slots"


def test_plain_run_takes_all_from_the_nearest_xceweb_toml(checkout, monkeypatch):
    shutil.copy(repl(), checkout.folder / "sim")
    checkout.configure(exec="./sim")
    checkout.scenario("one", RIGHT)
    checkout.write("scenarios/deeper/two.YML", "slug: two\nsteps: [count]\n")
    checkout.write("scenarios/.hidden/three.yaml", "not a scenario")
    monkeypatch.chdir(checkout.write("src/main.c", "").parent)
    ran = checkout.run()
    assert (ran.code, ran.err) == (0, "")
    assert ran.out.splitlines()[:2] == ["passed       two  (a crash test)", "passed       one"]
    assert "2 passed in" in ran.out


def test_a_failure_exits_1_with_a_short_diff_and_no_escape_codes(checkout):
    checkout.scenario("off", "quiet", WRONG, bugs=["bug-1"])
    ran = checkout.run()
    assert ran.code == 1
    assert ran.out.startswith("failed       off  (bug-1: failed)\n    step 2, count: ")
    assert "    - count=7\n    + count=1\n" in ran.out
    assert "\x1b" not in ran.out


def test_a_set_up_that_did_not_happen_is_not_verified_and_exits_1(checkout):
    checkout.scenario("typo", "sumbit 1", RIGHT)
    ran = checkout.run()
    assert ran.code == 1
    assert ran.out.startswith("not verified typo")
    checkout.configure(errors=[])
    assert checkout.run().code == 0


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["--exec", "./absent"], "has it been built?"),
        (["--exec", "no-such-program-here"], "will not start"),
        (["--exec", "xceweb.toml"], "will not start: Permission denied"),
        (["--exec", "sh -c no-such-program-here"], "will not start"),
        (["--exec", "sim 'open"], "no closing quotation"),
        (["--exec", ""], "empty"),
        (["--jobs", "0"], "whole number"),
        (["--timeout", "soon"], "not a time-out"),
        (["--prompt", " "], "cannot be a prompt"),
        (["--update", "--expect-fail"], "not allowed"),
        (["--store", "--server", "http://127.0.0.1"], "not allowed"),
        (["--update", "a-slug"], "--update rewrites files"),
        (["--store"], "give --build"),
        (["absent.yaml"], "absent.yaml: cannot be read"),
        (["x" * 300 + ".yaml"], "cannot be read"),
        (["empty"], "nothing to run"),
        ([""], "name is empty"),
        (["--junit", "empty"], "cannot be written"),
    ],
)
def test_a_wrong_call_exits_2_and_says_why(checkout, arguments, said):
    checkout.scenario("one", RIGHT)
    (checkout.folder / "empty").mkdir()
    ran = checkout.run(*arguments)
    assert ran.code == 2
    assert said in ran.err


def test_with_no_program_or_no_scenario_the_message_says_what_to_give(checkout):
    checkout.write("xceweb.toml", "")
    assert "give --exec" in checkout.run(checkout.scenario("one", RIGHT)).err
    assert "no scenario is named" in checkout.run("--exec", repl()).err


def test_a_file_that_cannot_be_read_stops_all_before_any_is_run(checkout):
    checkout.scenario("one", f"sign {checkout.folder}/ran")
    checkout.write("scenarios/two.yaml", "slug: two\nstep: [count]\n")
    ran = checkout.run()
    assert ran.code == 2
    assert "two.yaml, line 2" in ran.err
    assert signers(checkout.folder / "ran") == []


def test_a_file_named_twice_runs_once_but_two_files_cannot_share_a_slug(checkout):
    path = checkout.scenario("one", RIGHT)
    assert "1 passed" in checkout.run("scenarios", path).out
    shutil.copy(path, "scenarios/copy.yaml")
    assert "both have the slug one" in checkout.run().err


def test_json_says_whether_all_passed_and_how_each_fared(checkout):
    checkout.scenario("bad", WRONG)
    checkout.scenario("good", RIGHT)
    said = json.loads(checkout.run("--json").out)
    assert said["passed"] is False
    assert [(each["slug"], each["verdict"]) for each in said["scenarios"]] == [("bad", "failed"), ("good", "passed")]
    assert said["scenarios"][0]["summary"].startswith("step 1, count")
    assert json.loads(checkout.run("--json", "scenarios/good.yaml").out)["passed"] is True


def test_junit_has_a_suite_for_each_scenario_whatever_bytes_were_printed(checkout):
    checkout.scenario("bad", RIGHT, {"run": "bytes", "expect": "<&>"})
    checkout.scenario("good", RIGHT)
    checkout.scenario("open", WRONG, known_open=True)
    assert checkout.run("--junit", "reports/junit.xml").code == 1
    suites = ElementTree.parse("reports/junit.xml").getroot()
    counts = [[suite.get(key) for key in ("name", "tests", "failures", "skipped")] for suite in suites]
    assert counts == [["bad", "2", "1", "0"], ["good", "1", "0", "0"], ["open", "1", "0", "1"]]


def test_jobs_run_at_once_and_are_reported_in_order(checkout):
    signed = checkout.folder / "signed"
    checkout.scenario("a", f"await {signed}")
    for number in range(12):
        checkout.scenario(f"b{number:02}", RIGHT)
    checkout.scenario("c", f"sign {signed}")
    results = checkout.results("--jobs", 2)
    assert list(results) == sorted(results)
    assert [each["verdict"] for each in results.values()] == ["passed"] * 14


def test_expect_fail_succeeds_only_if_every_scenario_fails(checkout):
    checkout.scenario("bad", WRONG)
    assert checkout.run("--expect-fail").code == 0
    for step in (RIGHT, "sumbit"):
        checkout.scenario("other", step)
        ran = checkout.run("--expect-fail")
        assert ran.code == 1
        assert "but it was expected to fail" in ran.out


@pytest.mark.parametrize("step", [WRONG, "segv", {"run": "hang", "timeout": 0.1}])
def test_a_known_open_scenario_is_reported_and_spoils_no_run(checkout, step):
    checkout.scenario("open", step, {"run": "say x", "expect": "x"}, known_open=True)
    ran = checkout.run()
    assert ran.code == 0
    assert ran.out.startswith("known open   open")


def test_a_known_open_scenario_says_when_it_starts_to_pass(checkout):
    checkout.scenario("open", RIGHT, known_open=True)
    assert "started to pass" in checkout.run().out


def test_a_new_crash_fails_only_the_bugs_that_it_can_be_laid_to_and_is_listed_once(checkout):
    checkout.scenario("bystander", "assert", RIGHT, bugs=["bug-1"])
    checkout.scenario("crash-test", "assert", bugs=["bug-2"])
    checkout.scenario("judged-there", {"run": "assert", "expect": ""}, bugs=["bug-3"])
    bugs = [each["bugs"] for each in checkout.results().values()]
    assert bugs == [{"bug-1": "not verified"}, {"bug-2": "failed"}, {"bug-3": "failed"}]
    assert checkout.run().out.count(f"signature: {SIGNATURE}") == 1


def test_a_signature_that_one_scenario_declares_names_its_bug_in_another(checkout):
    checkout.scenario("a", {"run": "assert", "expect": ""}, bugs=["bug-1"])
    checkout.scenario("b", "count", bugs=["bug-2"], crashes=[SIGNATURE])
    assert checkout.results()["a"]["bugs"] == {"bug-1": "not verified", "bug-2": "failed"}


def test_options_come_before_the_projects_defaults(checkout, monkeypatch):
    checkout.configure(exec="./absent", prompt="wrong> ", timeout=0.001, pass_env=["REPL_PROMPT"])
    checkout.scenario("one", RIGHT)
    monkeypatch.setenv("REPL_PROMPT", "xce> ")
    assert checkout.run("--exec", repl(), "--prompt", "xce> ", "--timeout", 30).code == 0


def test_the_projects_masks_ignore_and_quit_hold_for_every_scenario(checkout):
    checkout.configure(masks=[r"as \d+"], ignore=[r"^\[log\]"], quit="quit")
    checkout.scenario("one", "linger", "log", {"run": "pid", "expect": "running as 1"})
    assert checkout.run().code == 0


def test_a_program_that_does_not_quit_times_out_after_the_last_step(checkout):
    checkout.scenario("one", "linger")
    assert "after it was asked to quit" in checkout.results("--timeout", 1)["one"]["summary"]


def test_no_shell_runs_the_command_and_only_words_that_name_files_are_made_absolute(checkout):
    settings = checkout.write("my settings.conf", "")
    words = [str(settings), "$HOME", ";", "*.conf", "--replay", "my settings.conf"]
    checkout.scenario("one", {"run": "args", "expect": "\n".join(words)}, args=words[-2:])
    assert checkout.run("--exec", f"{repl()} 'my settings.conf' $HOME ; *.conf").code == 0


def test_tokens_and_our_settings_are_not_passed_on(checkout, monkeypatch):
    checkout.configure(pass_env=["SIM_*", "XCEWEB_*"])
    secrets = ["XCEWEB_TOKEN", "XCEWEB_GITEA_WEBHOOK_SECRET", "GITEA_TOKEN", "ci_job_token"]
    for name in [*secrets, "SIM_SEED"]:
        monkeypatch.setenv(name, "given")
    seen = dict.fromkeys(secrets, "unset") | {"SIM_SEED": "given", "TERM": "dumb"}
    checkout.scenario("one", *({"run": f"env {name}", "expect": value} for name, value in seen.items()))
    assert checkout.run().code == 0


def test_each_scenario_gets_a_new_process_in_a_new_folder_with_only_its_own_files(checkout):
    checkout.write("scenarios/data/events.yaml", "- submit 1")
    checkout.write("scenarios/unlisted.txt", "")
    read = {"run": "cat data/events.yaml", "expect": "- submit 1"}
    missing = [{"run": f"cat {name}", "expect": "no such file"} for name in ("unlisted.txt", "left")]
    for slug in "ab":
        checkout.scenario(slug, RIGHT, read, *missing, "sign left", "sign data/events.yaml", files=["data/events.yaml"])
    assert checkout.run("--jobs", 1).code == 0
    assert (checkout.folder / "scenarios/data/events.yaml").read_text() == "- submit 1"


@pytest.mark.parametrize("name", ["../xceweb.toml", "{folder}/xceweb.toml", "link", "absent"])
def test_a_name_in_files_must_be_in_the_scenarios_folder(checkout, name):
    checkout.scenario("one", RIGHT, files=[name.format(folder=checkout.folder)])
    (checkout.folder / "scenarios/link").symlink_to("../xceweb.toml")
    ran = checkout.run()
    assert (ran.code, ran.out) == (2, "")


def test_a_format_1_scenario_has_its_checks_typed_and_its_cluster_in_a_json_file(checkout):
    baseline = json.dumps({"name": "n1", "values": {"slots": 4}})
    checkout.write(
        "scenarios/old.yaml",
        f"""
        format: 1
        slug: old
        resources: [{{name: slots, valtype: numeric}}]
        workers: [{baseline}]
        checks:
          - command: cluster
            baseline: 'before "workers": [{baseline}], "shared": {{}}}}'
            masks: ['^.*(?= "workers")']
        """,
    )
    ran = checkout.run()
    assert ran.code == 0, ran.out


def test_running_files_loads_no_django_and_makes_no_database(checkout):
    checkout.scenario("one", RIGHT)
    environment = os.environ | {"XCEWEB_DATA_DIR": str(checkout.folder / "data")}
    command = [sys.executable, "-X", "importtime", "-m", "xceweb", "run"]
    ran = subprocess.run(command, env=environment, capture_output=True, text=True, check=True)
    loaded = {line.rpartition("|")[2].strip() for line in ran.stderr.splitlines()}
    assert "yaml" in loaded
    assert not loaded & {"django", "httpx", "rich", "pyte"}
    assert not (checkout.folder / "data").exists()


def test_many_files_are_read_side_by_side_with_the_same_result(checkout):
    for number in range(120):
        checkout.scenario(f"s{number:03}", {"run": f"say {number}", "expect": str(number), "order": "any"})
    assert read_entries([Path("scenarios")], jobs=3) == read_entries([Path("scenarios")])
    checkout.scenario("s077", {"run": "count", "order": "odd"})
    ran = checkout.run("--jobs", 3)
    assert (ran.code, ran.out) == (2, "")
    assert "s077.yaml, line 1: 'odd' is not" in ran.err
