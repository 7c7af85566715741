"""What is typed at a password prompt is never stored, and a scenario types it from a variable."""

import json

import pytest

from scenarios.cluster import Document, Step
from scenarios.readers.attachments import read_scenario_file
from scenarios.runs.models.runs import Run
from scenarios.verification.judge import judge
from tests.support.window import window

PROMPTS = ["(sim) ", "Password: "]
FIRST, SECOND = "{secret.SCENARIO_PASSWORD}", "{secret.SCENARIO_PASSWORD_2}"


def record(checkout, commands):
    """Return the steps, and all that was written or said."""
    ran = checkout.xceweb("record", "scenarios/new.yaml", stdin=commands)
    assert ran.code == 0, ran.err
    path = checkout.folder / "scenarios/new.yaml"
    return read_scenario_file(path).steps, path.read_text() + ran.out + ran.err


@pytest.mark.parametrize("login", ["login", "login stars"])
@pytest.mark.parametrize("prompts", [PROMPTS, "(sim) "])
def test_a_password_is_recorded_as_a_variable_from_which_it_is_played(checkout, monkeypatch, login, prompts):
    checkout.configure(prompt=prompts, pass_env=["SCENARIO_*"], timeout=5)
    steps, said = record(checkout, f"count\n{login}\nhunter2\ncount\n".encode())
    assert "hunter2" not in said
    assert [step.run for step in steps] == ["count", login, FIRST, "count"]
    assert ("welcome" in steps[2].expect, steps[3].expect) == (True, "count=2\n")
    assert "second time" not in said
    assert "set SCENARIO_PASSWORD" in said

    monkeypatch.setenv("SCENARIO_PASSWORD", "hunter2")
    assert checkout.run().code == 0


def test_each_password_has_its_own_variable_and_is_hidden_where_the_program_repeats_it(checkout):
    steps, said = record(checkout, b"login\nquit\nlogin\nhunter2\nlogin\nquit\n")
    assert [step.run for step in steps[1::2]] == [FIRST, SECOND, FIRST]
    assert steps[1].expect.strip() == "[secret] is wrong"
    assert "quit" not in said


def test_a_run_shows_and_sends_no_password_even_a_short_one(checkout):
    checkout.configure(prompt=PROMPTS, env={"PIN": "x7q"})
    checkout.scenario("pin", "login", {"run": "{secret.PIN}", "expect": "welcome"})
    result = checkout.results()["pin"]
    assert result["verdict"] == "failed"
    assert "[secret] is wrong" in json.dumps(result)
    assert "x7q" not in json.dumps(result)


def test_a_kept_run_is_judged_the_same_and_has_no_password(checkout, db):
    checkout.configure(env={"PIN": "x7q-wrong"})
    checkout.scenario("pin", {"run": "login", "prompt": "Password: "}, {"run": "{secret.PIN}", "contains": "is wrong"})
    ran = checkout.run("--store", "--build", "b1")
    run = Run.objects.get()
    assert (ran.code, run.verdict) == (0, "passed")
    assert "Password: {secret.PIN}\n\n[secret] is wrong" in run.capture.text
    assert "x7q" not in f"{run.capture.text}{run.capture.layout}{run.details}"


@pytest.mark.parametrize(("pass_env", "value"), [([], "hunter2"), (["PIN"], ""), (["PIN"], "hunter2\ncount")])
def test_a_variable_that_is_not_passed_or_cannot_be_typed_runs_nothing(checkout, monkeypatch, pass_env, value):
    monkeypatch.setenv("PIN", value)
    checkout.configure(prompt=PROMPTS, pass_env=pass_env)
    checkout.scenario("pin", f"sign {checkout.folder}/signed", "login", "{secret.PIN}")
    ran = checkout.run()
    assert (ran.code, "step 3 types the variable PIN" in ran.err, "hunter2" in ran.err) == (2, True, False)
    assert not (checkout.folder / "signed").exists()


def test_a_paste_is_not_asked_to_show_a_password():
    document = Document("pin", steps=(Step(FIRST, "welcome"),))
    assert "use `xceweb run pin`" in judge(document, "(sim) \nwelcome\n(sim) ").summary


def test_a_password_does_not_show_as_it_is_typed(checkout):
    with window(checkout, "record", "new.yaml") as shown:
        shown.wait_for("(sim)")
        shown.process.send(b"login\n")
        shown.wait_for("Password:")
        shown.process.send(b"hunter2\n")
        shown.wait_for("welcome\n(sim)")
        shown.process.send(b"\x04")
        shown.wait_for("Wrote 2 steps")
        assert "hunter2" not in shown.text()
    assert "hunter2" not in (checkout.folder / "new.yaml").read_text()
