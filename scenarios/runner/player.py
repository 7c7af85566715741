"""The first process of a sandbox. It plays a scenario, keeps a console's session, or runs the unit tests.

All of a scenario's programs run below it, so they share one loopback. Requests come pickled, from the runner. Answers
go as lines of JSON, since the runner must not trust what comes out of a sandbox.
"""

import os
import pickle
import queue
import resource
import signal
import sys
import threading
import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import IO, NamedTuple

from pydantic import BaseModel

from scenarios.cluster import Document, Step
from scenarios.errors import InputError
from scenarios.readers.transcript import CLEAN_EXIT, Ending, Exchange, Transcript
from scenarios.runner.building import Outcome, run_shell
from scenarios.runner.launch import Launch, programs_of
from scenarios.runner.own_process import keep_private
from scenarios.runner.plays import play_and_judge
from scenarios.runner.project import Project
from scenarios.runner.replies import LineReply
from scenarios.runner.session import Session
from scenarios.runner.shared_memory import shared_bytes
from scenarios.runner.stage import Stage
from scenarios.text import MEGABYTE

_SECONDS_TO_TIDY_UP = 3
_SECONDS_BETWEEN_READS = 0.1
_SECONDS_BETWEEN_LOOKS = 0.5


class Play(NamedTuple):
    """A request to play a scenario. With `retry`, a failure is played again to see whether it is flaky."""

    launch: Launch
    document: Document
    retry: bool


class Converse(NamedTuple):
    """A request to start a console. Each further request is a Step, or None to end the programs."""

    launch: Launch
    document: Document


class RunShell(NamedTuple):
    command: str
    project: Project


class Answer(BaseModel):
    """A player's answer, in which just one field is set."""

    error: str | None = None
    transcript: Transcript | None = None
    reply: LineReply | None = None
    line: str | None = None
    outcome: Outcome | None = None


def main() -> None:
    """Serve one request. In a sandbox, the arguments are its limits on processes and threads, and on megabytes."""
    keep_private()
    if sys.argv[1:]:
        tasks, megabytes = map(int, sys.argv[1:])
        _limit_ourselves(tasks)
        threading.Thread(target=_watch_shared_memory, args=[megabytes], daemon=True).start()
    del os.environ["PYTHONPATH"]
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))
    requests: queue.SimpleQueue[object] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=[os.fdopen(os.dup(0), "rb"), requests], daemon=True).start()
    try:
        _serve(requests)
    except InputError as error:
        _answer(Answer(error=str(error)))
    os._exit(0)  # The listening thread would hold up an ordinary exit.


def _limit_ourselves(tasks: int) -> None:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    with suppress(ValueError):  # It is lower already.
        resource.setrlimit(resource.RLIMIT_NPROC, (tasks, tasks))


def _watch_shared_memory(megabytes: int) -> None:
    """End this process, and with it the sandbox, once it holds too much shared memory. Only from here is that seen."""
    while shared_bytes() <= megabytes * MEGABYTE:
        time.sleep(_SECONDS_BETWEEN_LOOKS)
    try:
        _answer(Answer(error=f"the program was stopped, since it held more than {megabytes:,} MB of shared memory"))
    finally:
        os._exit(1)


def _listen(pipe: IO[bytes], requests: "queue.SimpleQueue[object]") -> None:
    """Pass requests on. Once the runner has gone, end this process, and with it the sandbox."""
    try:
        while True:
            requests.put(pickle.load(pipe))
    except (EOFError, OSError, pickle.UnpicklingError):
        signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGTERM)
        time.sleep(_SECONDS_TO_TIDY_UP)
    finally:
        os._exit(1)


def _answer(answer: Answer) -> None:
    sys.stdout.buffer.write(answer.model_dump_json().encode() + b"\n")
    sys.stdout.buffer.flush()


def _serve(requests: "queue.SimpleQueue[object]") -> None:
    match requests.get():
        case Play(launch, document, retry):
            with Stage(launch, owns_process=True) as stage:
                transcript, _ = play_and_judge(stage, document, {}, retry=retry)
            _answer(Answer(transcript=transcript))
        case Converse(launch, document):
            if launch.has_own_repl(document):  # It may look for its services as it starts.
                services = (*document.services, *_added_services(launch, document, document.program))
                document = replace(document, services=tuple(dict.fromkeys(services)))
            with Stage(launch, owns_process=True) as stage, stage.session(document, is_recorded=True) as session:
                _converse(session, requests)
        case RunShell(command, project):
            Path.home().mkdir(exist_ok=True)
            _answer(Answer(outcome=run_shell(command, project, lambda line: _answer(Answer(line=line)))))


def _added_services(launch: Launch, document: Document, program: str) -> list[str]:
    """Name the services to start for a program. A scenario that uses the program has said which it wants."""
    return [] if program in programs_of(document) else launch.services_beside(program)


def _converse(session: Session, requests: "queue.SimpleQueue[object]") -> None:
    rules = session.launch.rules.with_scenario(session.document)
    reply = _reply(session, session.start, session.document.program)
    _answer(Answer(reply=reply.shortened(rules)))
    while not reply.is_last:
        try:
            step = requests.get(timeout=_SECONDS_BETWEEN_READS if session.document.services else None)
        except queue.Empty:
            session.idle(0.001)  # A service that nobody reads would block on its own log.
            continue
        reply = _carry_out(session, step) if isinstance(step, Step) else _finish(session)
        _answer(Answer(reply=reply.shortened(rules)))


def _carry_out(session: Session, step: Step) -> LineReply:
    program = session.document.program_of(step)
    try:
        services = _added_services(session.launch, session.document, program)
        session.add_services(services)
        if not session.is_running:  # It has ended since its last prompt.
            return _finish(session).model_copy(update={"services": services})
        exchange = session.carry_out(step)
        stand_in = "" if exchange.command == step.run else exchange.command
        return _reply(session, exchange, program).model_copy(update={"services": services, "stand_in": stand_in})
    except InputError as error:
        return LineReply(refusal=error.sentence, password_prompt=session.password_prompt(program))


def _reply(session: Session, exchange: Exchange, program: str) -> LineReply:
    if not session.is_running:
        return _finish(session)
    return LineReply(exchange=exchange, password_prompt=session.password_prompt(program))


def _finish(session: Session) -> LineReply:
    """End what still runs, and return the last exchange with the reports that have come since."""
    transcript = session.finish()
    ending = _worst_ending(transcript)
    lost = (
        each.program for each in transcript.others if each.is_service and not each.was_asked and each.ending == ending
    )
    return LineReply(
        exchange=transcript.exchanges[-1],
        ending=ending,
        ended_service=next(lost, ""),
        lost_a_child=ending != _worst_ending(replace(transcript, orphans=())),
    )


def _worst_ending(transcript: Transcript) -> Ending:
    unasked = [other.ending for other in transcript.others if not (other.was_asked and other.is_service)]
    endings = [transcript.ending, *unasked, transcript.exchanges[-1].ending, *transcript.orphans]
    return next((ending for ending in endings if ending and ending != CLEAN_EXIT), CLEAN_EXIT)
