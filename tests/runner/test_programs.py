"""Format 3: commands, services, logs and a loaded cluster, with a daemon that goes wrong on request."""

import re
import shlex
import socket

import psutil
import pytest

from tests.support.programs import compiled, repl


@pytest.fixture
def team(checkout):
    """Configures a daemon and its command. None of them may be left when the test ends."""
    built = []

    def configure(how="", sanitizers="", port="{port}", service=None, **keys):
        built.append(keeper := compiled("keeper", sanitizers))
        daemon = {"exec": f"{keeper} serve {port} {how}", "kind": "service", "ready": "^listening on"}
        programs = {
            "keeper": daemon | (service or {}),
            "cli": {"exec": f"{compiled('keeper')} {port}", "kind": "command"},
            "sh": {"exec": "sh -c", "kind": "command"},
            "second": {"exec": repl(), "prompt": "2> ", "env": {"REPL_PROMPT": "2> "}},
        }
        checkout.configure(programs=programs, **keys)

    configure()
    yield configure
    assert [each for each in psutil.process_iter(["exe"]) if each.info["exe"] in built] == []


def served(checkout, *steps, **keys):
    checkout.scenario("one", *steps, **{"services": ["keeper"], "program": "cli"} | keys)
    return checkout.results()["one"]


def alone(checkout, *steps, **keys):
    return served(checkout, *steps, services=[], **{"program": "sh"} | keys)


def statuses(result):
    return [step["status"] for step in result["steps"]]


def test_a_command_talks_to_its_service(checkout, team):
    refused = {"run": "drain n9", "expect": "", "stderr": "no such request: drain", "exit": 2}
    result = served(checkout, "put 'a  b'", {"run": "get", "expect": "kept: a  b", "spacing": "exact"}, refused)
    assert (result["verdict"], statuses(result)) == ("passed", ["not judged", "passed", "passed"])


@pytest.mark.parametrize(
    "step",
    [
        {"run": "'echo out'", "expect": "other"},
        {"run": "'echo err >&2'", "contains": ["err"]},
        {"run": "'echo err >&2'", "stderr": ""},
        {"run": "'exit 3'", "exit": 2},
        {"run": "true", "exit": 2},
        {"run": "'exit 3'"},
        {"run": "'kill -SEGV $$'", "exit": 139},
        {"run": "'sleep 60'", "timeout": 0.1},
        {"run": "yes"},
        {"run": "true", "logs": ["anything"], "within": 0.05},
    ],
    ids=str,
)
def test_a_command_that_does_anything_else_never_passes(checkout, team, step):
    assert alone(checkout, {"run": "'echo ok'", "expect": "ok"}, step)["verdict"] != "passed"


def test_a_commands_steps_share_a_folder_and_get_their_input_and_the_scenarios_args(checkout):
    checkout.configure(exec="sh", kind="command")
    steps = [
        {"run": "'cat > kept'", "stdin": "a\nb"},
        {"run": "'cat - kept; echo; echo \"$1\"' sh *", "expect": "a\nb\n*"},
    ]
    checkout.scenario("one", *steps, args=["-c"])
    assert checkout.run().code == 0


def test_a_daemon_that_a_command_starts_lasts_until_the_scenario_ends(checkout, team):
    start = f"'{compiled('keeper')} serve {{port}} &'"
    assert alone(checkout, start, {"program": "cli", "run": "get", "expect": "kept: nothing", "within": 20})[
        "succeeded"
    ]


def test_steps_go_to_several_programs_in_turn(checkout, team):
    counts = [{"run": "count", "program": name, "expect": f"count={n}"} for n in (1, 2) for name in ("second", None)]
    result = served(checkout, *counts, {"program": "cli", "run": "get", "contains": ["nothing"]}, program=None)
    assert statuses(result) == ["passed"] * 5


@pytest.mark.parametrize("command", ["segv", "code 3", "doom 11"])
def test_a_further_repl_that_ends_badly_fails_the_run(checkout, team, command):
    result = alone(checkout, "count", {"program": "second", "run": command}, program=None)
    assert (result["verdict"], "second" in result["summary"]) == ("failed", True)


@pytest.mark.parametrize(("within", "verdict"), [(20, "passed"), (None, "failed")])
def test_within_tries_a_step_again_until_it_holds(checkout, team, within, verdict):
    wait = {"run": "'echo >> tries; wc -l < tries'", "expect": "4", "within": within}
    assert alone(checkout, wait, {"run": "'wc -l < tries'", "expect": "4"})["verdict"] == verdict


def test_within_gives_up_in_time_and_shows_the_last_try(checkout, team):
    assert served(checkout, "queue a", {"run": "get", "expect": "kept: a", "within": 20})["verdict"] == "passed"
    served(checkout, "put a", {"run": "get", "expect": "kept: b", "within": 0.1})
    assert "+ kept: a" in checkout.run().out


def test_a_later_try_does_not_hide_the_report_of_an_earlier_one(checkout, team):
    first = "test -e tried && echo ok || { touch tried; echo sim.c:4:2: runtime error: division by zero >&2; }"
    result = alone(checkout, {"run": shlex.quote(first), "expect": "ok", "within": 20})
    assert result["crash"]["kind"] == "division by zero"


@pytest.mark.parametrize(
    ("step", "verdict"),
    [
        ({"run": "put n1", "logs": ["served put n1"]}, "passed"),
        ({"run": "late n1", "logs": ["served late n1"]}, "passed"),
        ({"run": "get", "logs": ["listening on 127.0.0.1:{port}"]}, "passed"),
        ({"run": "chatter", "logs": ["line 4999 of"]}, "passed"),
        ({"run": "put n1", "logs": ["served put n2"], "within": 0.05}, "failed"),
        ({"run": "put n1", "lacks": ["served put n1"]}, "failed"),
        ({"run": "put n1", "lacks": ["served put n2"]}, "passed"),
    ],
    ids=str,
)
def test_a_services_output_is_judged_as_its_log(checkout, team, step, verdict):
    assert served(checkout, step)["verdict"] == verdict


def test_an_ignored_line_that_follows_the_prompt_is_a_log_line_of_that_step(checkout):
    checkout.configure(ignore=[r"^\[log\]"])
    late = {"run": "sh (sleep 0.1; echo [log] drained) &", "expect": "", "logs": ["drained"]}
    checkout.scenario("one", late, {"run": "count", "expect": "count=1"})
    assert checkout.run().code == 0


@pytest.mark.parametrize(
    ("how", "sanitizers", "steps", "said"),
    [
        ("", "", ["segv", "get"], "the service keeper was killed by SIGSEGV"),
        ("", "", ["get", "segv"], "the service keeper was killed by SIGSEGV"),
        ("", "", ["exit 0", "get"], "the service keeper exited with code 0 before it was asked to"),
        ("", "address", ["get", "stale"], "heap-use-after-free in drop_job < answer < serve"),
        ("", "address", ["leak"], "memory leak in lose_job < answer < serve"),
        ("sour", "", ["get"], "the service keeper exited with code 3, not 0"),
    ],
)
def test_a_service_that_goes_wrong_fails_the_run(checkout, team, how, sanitizers, steps, said):
    team(how, sanitizers)
    result = served(checkout, *steps)
    assert (result["verdict"], result["flaky"]) == ("failed", False)
    assert said in (result["crash"]["message"], result["crash"]["signature"])


def test_the_leak_of_a_daemon_behind_a_start_script_fails_the_run(checkout, team):
    team(service={"exec": ["sh", "-c", f"{compiled('keeper', 'address')} serve {{port}}; echo stopped"]})
    assert served(checkout, "leak")["crash"]["kind"] == "memory leak"


@pytest.mark.parametrize(("how", "said"), [("mute", "no line matched its `ready`"), ("stubborn", "still running")])
def test_a_service_that_does_not_start_or_stop_in_time_is_named_with_its_last_lines(checkout, team, how, said):
    team(how, service={"timeout": 0.7})
    checkout.scenario("one", "get", services=["keeper"], program="cli")
    ran = checkout.run()
    assert ran.code == 1
    assert re.search(f"the service keeper timed out: .*{said}(.|\n)* starting\n", ran.out)


def test_a_port_that_is_taken_is_named_by_the_services_own_words(checkout, team):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        team(port=taken.getsockname()[1])
        result = served(checkout, {"run": "get", "contains": ["kept"]})
        assert "cannot listen: Address already in use" in checkout.run().out
    assert (result["verdict"], statuses(result)) == ("failed", ["not reached"])


def test_a_port_is_the_same_throughout_a_scenario_and_is_shown_by_its_name(checkout, team):
    team(env={"API": "{port.api}"})
    same = "'test $API = {port.API} -a $API != {port} && echo host:$API port={port}'"
    assert alone(checkout, {"run": same, "expect": "host:{port.api} port={port}"})["verdict"] == "passed"


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ({"program": "cil"}, "has no [programs.cil]; did you mean 'cli'"),
        ({"program": "/bin/sh"}, "is not a program's name"),
        ({"steps": [{"run": "x", "program": "rm"}]}, "has no [programs.rm]"),
        ({"services": ["absent"]}, "has no [programs.absent]"),
        ({"services": ["cli"]}, "cli is no service"),
        ({"program": "keeper"}, "is a service and takes no steps"),
        ({"steps": [{"run": "x", "exit": 1}]}, 'step 1 has `exit`, which needs a program with kind = "command"'),
        ({"program": "cli", "steps": ["put 'a"]}, "no closing quotation"),
        ({"program": "cli", "exit": 2}, "give `exit` to a step"),
        ({"program": "cli", "args": ["x"], "steps": []}, "started by a step"),
        ({"services": ["keeper"], "files": ["absent.txt"]}, "absent.txt"),
    ],
    ids=str,
)
def test_a_scenario_that_cannot_be_played_runs_nothing_and_exits_2(checkout, team, keys, said):
    checkout.scenario("a", f"sign {checkout.folder}/ran")
    checkout.scenario("b", *keys.pop("steps", ["get"]), **keys)
    ran = checkout.run()
    assert (ran.code, ran.out, (checkout.folder / "ran").exists()) == (2, "", False)
    assert said in ran.err


def test_a_program_that_is_not_built_stops_only_a_run_that_needs_it(checkout, team):
    team(service={"exec": "build/keeper"})
    assert alone(checkout, "true")["verdict"] == "passed"
    checkout.scenario("two", "get", services=["keeper"], program="cli")
    ran = checkout.run()
    assert (ran.code, ran.out) == (2, "")
    assert "two.yaml: the program 'build/keeper' will not start: there is no such file" in ran.err


CLUSTER = {"resources": [{"name": "mem", "valtype": "numeric"}], "workers": [{"name": "n1"}, {"name": "n2"}]}


def test_load_cluster_types_its_lines_before_the_first_step(checkout):
    checkout.write("tools/to-repl", "#!/bin/sh\ngrep -o '\"n[0-9]\"' | sed 's/.*/count/'\n").chmod(0o755)
    checkout.configure(load_cluster="tools/to-repl")
    checkout.scenario("loaded", {"run": "count", "expect": "count=3"}, **CLUSTER)
    checkout.scenario("bare", {"run": "count", "expect": "count=1"})
    assert checkout.run().code == 0


@pytest.mark.parametrize(
    ("loader", "code", "said"),
    [
        ("echo frobnicate", 1, "unknown command: frobnicate"),
        ("echo segv", 1, "SIGSEGV"),
        ("sh -c 'echo count; echo no mem >&2; exit 3'", 2, "`load_cluster` failed (exited 3): no mem"),
        ("tools/absent", 2, "'absent' will not start"),
    ],
)
def test_a_cluster_that_was_not_loaded_never_passes(checkout, loader, code, said):
    checkout.configure(load_cluster=loader)
    checkout.scenario("one", {"run": "say a", "expect": "a"}, **CLUSTER)
    ran = checkout.run()
    assert (ran.code, said in ran.out + ran.err) == (code, True), ran
