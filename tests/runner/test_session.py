"""What a caller that types line by line relies on."""

from contextlib import ExitStack

import pytest

from scenarios.cluster import Document, Step
from scenarios.errors import InputError
from scenarios.readers.transcript import Ending, EndingKind, Transcript
from scenarios.runner import ports
from scenarios.runner.launch import Kind, Launch, StartError
from scenarios.runner.stage import Stage
from tests.support.programs import compiled, repl
from tests.support.window import window


def test_a_session_takes_steps_until_its_program_dies():
    with Stage(Launch((repl(),))) as stage, stage.session(Document("console")) as session:
        assert (session.start.lines, session.prompt) == (("a test's REPL",), "(sim) ")
        assert session.carry_out(Step("ask"), ["(y or n) "]).prompt == session.prompt == "(y or n) "
        assert session.carry_out(Step("n")).lines == ("spared",)
        session.carry_out(Step("segv"))
        assert not session.is_running
        with pytest.raises(InputError, match="has ended"):
            session.carry_out(Step("count"))
        assert session.finish().ending == Ending(EndingKind.SIGNALLED, "SIGSEGV")


def test_each_command_line_is_wrapped_and_the_transcript_shows_where_each_step_went():
    keeper, started = compiled("keeper"), []
    programs = {
        "keeper": Launch((keeper, "serve", "{port}"), kind=Kind.SERVICE, ready="listening"),
        "cli": Launch((keeper, "{port}"), kind=Kind.COMMAND),
    }

    def wrap(words, name, place):
        started.append(name)
        return ["env", "REPL_PROMPT=wrapped(sim) ", *words]

    steps = (Step("count"), Step("drain n1", program="cli", exit_code=2, logs=("served",)))
    with Stage(Launch((repl(),), programs=programs), wrap=wrap) as stage:
        transcript = stage.play(Document("test", steps=steps, services=("keeper",)))
    assert started == ["keeper", "", "cli"]
    assert transcript.text.splitlines() == [
        *("a test's REPL", "wrapped", "keeper| starting", "keeper| listening on 127.0.0.1:{port}"),
        *("(sim) count", "count=1", "wrapped"),
        *("cli$ drain n1", "stderr| no such request: drain", "keeper| served drain n1"),
        "(sim) ",
    ]
    assert Transcript.from_layout(transcript.text, transcript.layout) == transcript


def test_a_port_is_given_out_again_only_after_it_was_released(monkeypatch):
    with ExitStack() as held:
        port = ports.reserve_port(held)
        monkeypatch.setattr(ports.random.SystemRandom, "choice", lambda *_: port)
        with pytest.raises(StartError, match=r"no port .* is free"):
            ports.reserve_port(held)
    with ExitStack() as held:
        assert ports.reserve_port(held) == port


HANDING_OVER = """
import sys
from scenarios.cluster import Document, Step
from scenarios.runner.launch import Launch
from scenarios.runner.stage import Stage

with Stage(Launch((sys.argv[1],))) as stage, stage.session(Document("test")) as session:
    session.carry_out(Step("count"))
    session.hand_over()
    print("ended by", session.finish().ending.detail)
"""


@pytest.mark.parametrize(("key", "ending"), [(b"\x04", "0"), (b"\x03", "SIGINT")])
def test_a_person_goes_on_at_the_programs_own_prompt(checkout, key, ending):
    with window(checkout, repl(), python=("-c", HANDING_OVER)) as shown:
        shown.wait_for("(sim)")
        shown.process.send(b"counx\x7ft\r")
        shown.wait_for("(sim) count\ncount=2\n(sim)")
        shown.process.send(key)
        shown.wait_for(f"ended by {ending}")
