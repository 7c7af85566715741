"""A console's programs on the runner's side, without a server."""

import sys
from multiprocessing import Pipe
from pathlib import Path

import pytest

from scenarios.client.jobs import JobState, TypedLine
from scenarios.cluster import Document, Step
from scenarios.management.job_runner.builds import Workshop
from scenarios.management.job_runner.conversation import converse
from scenarios.proving.bench import Hooks
from scenarios.runner.project import read_project
from tests.support.runners import needs_bubblewrap

pytestmark = needs_bubblewrap
PROJECT = """
exec = "sh"
prompt = "> "
env = {{ PS1 = "> " }}

[programs.web]
exec = "{python} -u -m http.server --bind 127.0.0.1 {{port}}"
kind = "service"
ready = "Serving"

[programs.home]
exec = "curl --silent --output /dev/null --write-out %{{http_code}} http://127.0.0.1:{{port}}/"
kind = "command"

[programs.broken]
exec = "sh -c 'exit 3'"
kind = "service"
ready = "Serving"

[programs.get]
exec = "curl --silent --output /dev/null --write-out %{{http_code}}"
kind = "command"
"""


@pytest.fixture
def talk(tmp_path):
    """Type the lines ahead, and return the replies to them and the report of the console's end."""
    (tmp_path / "xceweb.toml").write_text(PROJECT.format(python=Path(sys.executable).resolve()))

    def run(document, *lines, is_sandboxed=True):
        shop = Workshop(tmp_path / "clone", tmp_path / "xceweb.toml", tmp_path / "cache", is_sandboxed)
        (tree := tmp_path / "tree").mkdir()
        ours, theirs = Pipe()
        for number, typed in enumerate(lines, 1):
            ours.send(TypedLine(job=1, number=number, typed=typed))
        ending = converse([shop.bench(tree, read_project(shop.project_file), Hooks())], document, theirs, 0.2)
        run.start, *replies = [ours.recv().replies[0] for _ in range(len(lines) + 1)]
        return replies, ending

    return run


@pytest.mark.parametrize("is_sandboxed", [True, False])
def test_a_console_in_which_nobody_types_ends(talk, is_sandboxed):
    [reply], ending = talk(Document("console"), {"run": "echo hello"}, is_sandboxed=is_sandboxed)
    assert reply.exchange.lines == ("hello",)
    assert ending.state is JobState.DONE
    assert ending.note.startswith("Nobody typed for")


def test_a_command_reaches_a_service_on_the_sandboxs_own_loopback_after_a_line_that_was_refused(talk):
    lines = [{"run": text, "program": "get"} for text in ("'unclosed", "http://127.0.0.1:{port}/")]
    (refused, fetched), _ = talk(Document("console", services=("web",)), *lines)
    assert "cannot be split" in refused.refusal
    assert fetched.exchange.lines == ("200",)


@pytest.mark.parametrize(
    ("steps", "status", "services"),
    [((), "200", ["web"]), ((Step("true"),), "200", ["web"]), ((Step("", program="home"),), "000", [])],
    ids=["no scenario", "a scenario of another program", "a scenario that leaves the service out"],
)
def test_a_command_gets_the_service_that_shares_its_port(talk, steps, status, services):
    replies, _ = talk(Document("console", steps=steps), *[{"run": "", "program": "home"}] * 2)
    assert [(reply.exchange.lines, reply.services) for reply in replies] == [((status,), services)] * 2


@pytest.mark.parametrize(
    ("line", "is_a_child"),
    [("exec sh -c 'sh -c \"sleep 0.1; kill -SEGV \\$\\$\" & exec sleep 0.5'", True), ("kill -SEGV $$", False)],
)
def test_a_reply_tells_a_childs_crash_from_the_programs(talk, line, is_a_child):
    [reply], _ = talk(Document("console"), {"run": line})
    assert (reply.ending.detail, reply.lost_a_child) == ("SIGSEGV", is_a_child)


def test_a_reply_names_the_service_that_ended(talk):
    talk(Document("console", services=("web", "broken")))
    assert (talk.start.ended_service, talk.start.ending.detail) == ("broken", "3")


def test_a_line_of_megabytes_with_no_line_end_leaves_the_console_open(talk):
    (wide, after), _ = talk(Document("console"), {"run": "head -c 3000000 /dev/zero | tr '\\0' x"}, {"run": "echo on"})
    assert (wide.omitted_lines, wide.ending, after.exchange.lines) == (1, None, ("on",))
