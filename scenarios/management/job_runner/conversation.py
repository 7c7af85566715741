"""A console on the runner's side: each line goes to every build, and their replies go back together."""

from collections.abc import Sequence
from contextlib import ExitStack
from multiprocessing.connection import Connection
from select import select

import humanize

from scenarios.client.jobs import JobReport, JobState, TypedLine
from scenarios.cluster import Document
from scenarios.errors import InputError
from scenarios.management.job_runner.builds import SandboxedBench
from scenarios.management.job_runner.passwords import Passwords
from scenarios.runner.confined import Player, start_player
from scenarios.runner.launch import Kind
from scenarios.runner.player import Converse
from scenarios.runner.replies import LineReply


def converse(benches: Sequence[SandboxedBench], document: Document, pipe: Connection, idle_seconds: float) -> JobReport:
    """Keep the console open until its programs have ended or nobody types, and return the report of its end."""
    launches = [bench.launch() for bench in benches]
    passwords = Passwords(document)
    with ExitStack() as held:
        players = {held.enter_context(start_player(bench.sandbox)): bench for bench in benches}
        for player, launch in zip(players, launches, strict=True):
            player.send(Converse(launch, document))
        replies = passwords.removed_from([_reply_of(player, players[player]) for player in players], None)
        rules = launches[-1].programs.get(document.program, launches[-1]).rules
        programs = [name for name, each in launches[-1].programs.items() if each.kind is not Kind.SERVICE]
        pipe.send(JobReport(state=JobState.OPEN, replies=replies, rules=rules.as_json(), programs=programs))

        while running := [player for player, reply in zip(players, replies, strict=True) if not reply.is_last]:
            watched: list[Connection | Player] = [pipe, *running]
            ready, _, _ = select(watched, [], [], idle_seconds)
            if not ready:
                return JobReport(state=JobState.DONE, note=f"Nobody typed for {humanize.precisedelta(idle_seconds)}.")
            if pipe not in ready:  # A limit was passed between two lines.
                ended = next(player for player in running if player in ready)
                return JobReport(state=JobState.FAILED, note=f"{_reply_of(ended, players[ended]).trouble}.")
            line: TypedLine = pipe.recv()
            for player in running:
                player.send(line.step)
            replies = [_reply_of(player, players[player]) if player in running else LineReply() for player in players]
            replies = passwords.removed_from(replies, line.step)
            pipe.send(JobReport(line=line.number, replies=replies))
    if trouble := next((reply.trouble for reply in replies if reply.trouble), ""):
        return JobReport(state=JobState.FAILED, note=f"{trouble}.")
    return JobReport(state=JobState.DONE)


def _reply_of(player: Player, bench: SandboxedBench) -> LineReply:
    try:
        reply = player.receive().reply or LineReply(trouble="The sandbox gave no reply")
    except InputError as error:
        return LineReply(trouble=error.sentence)
    reply.exchange = reply.exchange and bench.with_short_paths(reply.exchange)
    return reply
