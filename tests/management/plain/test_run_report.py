"""What `run` tells of a failure, so that its reader knows what to do next."""

import pytest

from tests.support.programs import repl


def test_a_wrong_exit_code_comes_with_the_commands_complaint(checkout):
    checkout.configure(exec=["sh", "-c", "echo connection refused >&2; exit 1"], kind="command")
    checkout.scenario("list", {"run": "list", "lacks": ["down"]})
    assert "    + exit: 1\n      connection refused\n" in checkout.run().out


@pytest.mark.parametrize(
    ("keys", "said", "unsaid"),
    [
        ({"exec": "sh -c 'exit 2'"}, 'kind = "command"', "name that as the prompt"),
        ({"prompt": "wrong> ", "timeout": 0.3}, "no prompt came", "pass_env"),
        ({"exec": "LEVEL=3 sh"}, "set variables under `env`", "has it been built"),
    ],
)
def test_a_program_that_shows_no_prompt_gets_the_hint_that_fits(checkout, keys, said, unsaid):
    checkout.configure(**keys)
    checkout.scenario("count", "count")
    ran = checkout.run()
    assert (said in ran.out + ran.err, unsaid in ran.out + ran.err) == (True, False)


def test_crashes_of_two_services_are_not_taken_for_one(checkout):
    script = "trap 'kill -SEGV $$' TERM; echo up; while :; do sleep 0.01; done"
    service = {"exec": ["sh", "-c", script], "kind": "service", "ready": "up"}
    checkout.configure(exec=repl(), programs={"one": service, "two": service})
    for slug, name in [("a", "one"), ("b", "one"), ("c", "two")]:
        checkout.scenario(slug, "count", format=3, services=[name])
    assert "Crash in a and b:" in checkout.run("--jobs", "1").out
