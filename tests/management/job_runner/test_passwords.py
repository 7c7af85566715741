"""A password that is typed into a console is in none of the runner's reports."""

from multiprocessing import Pipe

import pytest

from scenarios.client.jobs import TypedLine
from scenarios.cluster import Document, Step
from scenarios.management.job_runner.builds import Workshop
from scenarios.management.job_runner.conversation import converse
from scenarios.management.job_runner.passwords import Passwords
from scenarios.proving.bench import Hooks
from scenarios.runner.project import read_project
from scenarios.runner.replies import LineReply
from tests.support.programs import as_toml, installed, repl

FIRST = "{secret.SCENARIO_PASSWORD}"


@pytest.fixture
def talk(tmp_path):
    """Type the lines ahead into a build for each of the projects, and return the builds' replies to each."""

    def run(projects, *lines):
        benches = []
        for number, keys in enumerate(projects):
            (tree := tmp_path / f"build-{number}").mkdir()
            (tree / "xceweb.toml").write_text("".join(f"{key} = {as_toml(each)}\n" for key, each in keys.items()))
            shop = Workshop(tree, tree / "xceweb.toml", tmp_path / "cache", False)
            benches.append(shop.bench(tree, read_project(shop.project_file), Hooks()))
        ours, theirs = Pipe()
        for number, line in enumerate(lines, 1):
            ours.send(TypedLine(job=1, number=number, typed={"run": line}))
        converse(benches, Document("console"), theirs, 0.01)
        return [ours.recv().replies for _ in range(len(lines) + 1)][1:]

    return run


@pytest.mark.parametrize("login", ["login", "login stars"])
def test_it_reaches_the_program_but_no_report_even_of_a_build_that_asked_for_none(talk, login):
    shell = {"exec": installed("sh"), "prompt": "> ", "env": {"PS1": "> ", "PATH": "/nowhere"}}
    asked, answered, later = replies = talk([{"exec": repl()}, shell], login, "hunter2", "count")
    assert [reply.password_prompt for reply in asked] == ["Password: ", ""]
    assert [reply.stand_in for reply in answered + later] == [FIRST, FIRST, "", ""]
    assert "welcome" in answered[0].exchange.lines
    assert "[secret]" in answered[1].exchange.lines[0]
    assert "hunter2" not in str(replies)


def test_a_variable_that_is_not_set_leaves_the_program_asking(talk):
    _, [refused], [answered] = talk([{"exec": repl()}], "login", "{secret.PIN}", "hunter2")
    assert (refused.password_prompt, refused.stand_in, "PIN" in refused.refusal) == ("Password: ", "", True)
    assert "welcome" in answered.exchange.lines


def test_a_line_editors_commands_are_no_passwords(talk):
    replies = talk([{"exec": f"{installed('gdb')} -q -nx", "prompt": "(gdb) "}], "print 6 * 7", r"echo password:\n")
    assert [(reply.stand_in, reply.password_prompt, reply.exchange.lines) for [reply] in replies] == [
        ("", "", ("$1 = 42",)),
        ("", "", ("password:",)),
    ]


def test_it_is_a_password_even_if_the_program_did_not_live_to_read_it():
    passwords = Passwords(Document("console"))
    passwords.removed_from([LineReply(refusal="not now", password_prompt="Password: ")], Step("login"))
    [reply] = passwords.removed_from([LineReply(trouble="The sandbox ended")], Step("hunter2"))
    assert reply.stand_in == FIRST
