"""Keeping the passwords that are typed into a console out of all that the runner reports."""

from collections.abc import Sequence
from dataclasses import replace

from scenarios.cluster import Document, Step
from scenarios.readers.redaction import redact
from scenarios.runner.replies import LineReply
from scenarios.runner.surroundings import stand_in_for


class Passwords:
    """The lines that any build of a console has hidden.

    A session removes only those that its own program hid. Beside it, a build that asks for no password may repeat one.
    """

    def __init__(self, document: Document) -> None:
        self._document = document
        self._by_variable: dict[str, str] = {}
        self._asking: set[str] = set()  # The programs that wait for one.

    def removed_from(self, replies: Sequence[LineReply], step: Step | None) -> list[LineReply]:
        """Return the builds' replies to a line, or with None, to their start or end, with no password in them."""
        program = self._document.program_of(step) if step else self._document.program
        stand_in = self._stand_in(step, program, replies) if step else ""
        if any(reply.password_prompt for reply in replies):
            self._asking.add(program)
        else:
            self._asking.discard(program)
        return [reply if reply == LineReply() else self._cleaned(reply, stand_in) for reply in replies]

    def _stand_in(self, step: Step, program: str, replies: Sequence[LineReply]) -> str:
        for variable in step.secret_variables:
            self._by_variable.setdefault(variable, "")  # So that no other password gets this name.
        # A program that has given up waiting never sees the line, and so cannot hide it.
        was_asked_for = program in self._asking and bool(step.run) and not step.secret_variables
        is_a_password = was_asked_for or any(reply.stand_in for reply in replies)
        return stand_in_for(step.run, self._by_variable) if is_a_password else ""

    def _cleaned(self, reply: LineReply, stand_in: str) -> LineReply:
        passwords = sorted(filter(None, self._by_variable.values()), key=len, reverse=True)
        if not passwords:
            return reply

        def cleaned(lines: Sequence[str]) -> tuple[str, ...]:
            return tuple(redact(line, passwords) for line in lines)

        if exchange := reply.exchange:
            command, prompt = cleaned([exchange.command, exchange.prompt])
            asides = tuple(aside._replace(lines=cleaned(aside.lines)) for aside in exchange.asides)
            exchange = replace(
                exchange, command=stand_in or command, lines=cleaned(exchange.lines), prompt=prompt, asides=asides
            )
        said = {name: redact(getattr(reply, name), passwords) for name in ("trouble", "refusal", "password_prompt")}
        return reply.model_copy(update={"exchange": exchange, "stand_in": stand_in, **said})
