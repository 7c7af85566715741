"""A play of a scenario as the runner saw it: what each step printed, and how each program ended.

Unlike a paste, it leaves nothing to be guessed. It is kept as readable text, with a layout that says where each
output stands.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum
from itertools import islice
from typing import Any, NamedTuple

from scenarios.errors import InputError
from scenarios.readers.steps import read_program_name


class EndingKind(StrEnum):
    EXITED = "exited"
    SIGNALLED = "signalled"
    TIMED_OUT = "timed out"
    FLOODED = "flooded"
    NOT_READY = "not ready"


@dataclass(frozen=True, slots=True)
class Ending:
    """How a program ended. `detail` is the exit code, the signal's name, or the seconds that were waited."""

    kind: EndingKind
    detail: str = ""

    def as_json(self) -> list[str]:
        return [self.kind.value, self.detail]

    @classmethod
    def from_json(cls, given: Any) -> "Ending":
        kind, detail = given
        return cls(EndingKind(kind), str(detail)[:40])


CLEAN_EXIT = Ending(EndingKind.EXITED, "0")


class Channel(StrEnum):
    STDERR = "stderr"
    LOG = "log"
    REPORT = "report"


class Aside(NamedTuple):
    """Lines that came during a step and are not its output.

    They are a command's standard error, the log of the program that `source` names, or part of the report that a
    checking tool wrote to the file that `source` numbers.
    """

    channel: Channel
    source: str
    lines: tuple[str, ...]

    @property
    def margin(self) -> str:
        """Return what stands before each of its lines in the transcript's text."""
        if self.channel is Channel.REPORT:
            return ""
        return f"{self.source or self.channel}| "


@dataclass(frozen=True, slots=True)
class Exchange:
    """A line that was typed into a `program`, and the lines that came back.

    `prompt` ended them, and is empty where none came. A command, which is started for the step, has an `ending`.
    """

    command: str
    lines: tuple[str, ...]
    prompt: str = ""
    program: str = ""
    ending: Ending | None = None
    asides: tuple[Aside, ...] = ()

    def aside_lines(self, channel: Channel) -> list[str]:
        return [line for aside in self.asides if aside.channel is channel for line in aside.lines]

    @property
    def stderr(self) -> list[str]:
        """The lines that a command printed on standard error."""
        return self.aside_lines(Channel.STDERR)


class ProgramEnd(NamedTuple):
    """How a service or a further REPL ended, and whether it `was_asked` to."""

    program: str
    ending: Ending
    was_asked: bool
    is_service: bool


class Plays(NamedTuple):
    """How often the scenario was played, and how many of those plays did not pass.

    They are `retries` if only a failure of the first led to the others.
    """

    total: int = 1
    failed: int = 0
    retries: bool = False


ONE_PLAY = Plays()


@dataclass(frozen=True, slots=True)
class Transcript:
    """All that the runner saw of one play.

    `start` is what came before the first prompt, and `loading` is what was typed to load the cluster. `ending` is that
    of the scenario's own REPL, and a clean exit if it has none. `farewell` is None unless the play got through its
    steps and the programs were asked to end. Of several `plays`, the transcript is the worst one's. `orphans` are the
    crashes of children that no parent waited for.
    """

    start: Exchange
    typed: tuple[Exchange, ...]
    farewell: Exchange | None
    ending: Ending
    loading: tuple[Exchange, ...] = ()
    others: tuple[ProgramEnd, ...] = ()
    plays: Plays = ONE_PLAY
    orphans: tuple[Ending, ...] = ()

    @property
    def exchanges(self) -> list[Exchange]:
        exchanges = [self.start, *self.loading, *self.typed]
        if self.farewell:
            exchanges.append(self.farewell)
        return exchanges

    def lines(self) -> Iterator[str]:
        """Yield each command after the prompt that asked for it, then its output, then what came beside that."""
        prompts: dict[str, str] = {}
        for position, exchange in enumerate(self.exchanges):
            if exchange.ending:
                yield f"{exchange.program}$ {exchange.command}"
            elif position and exchange.program == self.start.program:
                yield prompts[exchange.program] + exchange.command
            elif position:
                yield f"{exchange.program}> {exchange.command}"
            yield from exchange.lines
            for aside in exchange.asides:
                yield from (aside.margin + line for line in aside.lines)
            prompts[exchange.program] = exchange.prompt

    @property
    def text(self) -> str:
        return "".join(f"{line}\n" for line in self.lines())

    @property
    def layout(self) -> dict[str, Any]:
        layout = {
            "outputs": [_output_as_json(exchange) for exchange in self.exchanges],
            "quit": self.farewell is not None,
            "ending": self.ending.as_json(),
        }
        optional = {
            "loading": len(self.loading),
            "others": [[end.program, end.ending.as_json(), end.was_asked, end.is_service] for end in self.others],
            "plays": self.plays != ONE_PLAY and list(self.plays),
            "orphans": [ending.as_json() for ending in self.orphans],
        }
        return layout | {key: value for key, value in optional.items() if value}

    @classmethod
    def from_layout(cls, text: str, layout: dict[str, Any]) -> "Transcript":
        try:
            transcript = cls._unchecked(iter(text.split("\n")), layout)
        except (AttributeError, KeyError, IndexError, TypeError, ValueError, OverflowError):
            transcript = None
        if transcript is None or transcript.text != text:
            raise InputError("the transcript's layout does not fit its text")
        return transcript

    @classmethod
    def _unchecked(cls, lines: Iterator[str], layout: dict[str, Any]) -> "Transcript":
        exchanges = []
        for output in layout["outputs"]:
            exchanges.append(_exchange_from_json(lines, *output))
            next(lines, None)  # The next command's line.
        farewell = exchanges.pop() if layout["quit"] else None
        first_step = 1 + int(layout.get("loading", 0))
        total, failed, retries = layout.get("plays", ONE_PLAY)
        plays = Plays(int(total), int(failed), bool(retries))
        if not (0 < first_step <= len(exchanges) and 0 <= plays.failed <= plays.total and plays.total):
            raise ValueError
        others = [
            ProgramEnd(_name(program), Ending.from_json(ending), bool(was_asked), bool(is_service))
            for program, ending, was_asked, is_service in layout.get("others", ())
        ]
        ending, loading = Ending.from_json(layout["ending"]), tuple(exchanges[1:first_step])
        orphans = tuple(map(Ending.from_json, layout.get("orphans", ())))
        typed = tuple(exchanges[first_step:])
        return cls(exchanges[0], typed, farewell, ending, loading, tuple(others), plays, orphans)


def _output_as_json(exchange: Exchange) -> list[Any]:
    output: list[Any] = [exchange.command, len(exchange.lines), exchange.prompt]
    optional = {
        "program": exchange.program,
        "ending": exchange.ending and exchange.ending.as_json(),
        "asides": [[aside.channel.value, aside.source, len(aside.lines)] for aside in exchange.asides],
    }
    more = {key: value for key, value in optional.items() if value}
    return [*output, more] if more else output


def _exchange_from_json(lines: Iterator[str], command: Any, count: int, prompt: Any, more: Any = None) -> Exchange:
    if "\n" in f"{prompt}{command}":
        raise ValueError
    more = more or {}
    output = _take(lines, count)
    asides = []
    for channel, source, length in more.get("asides", ()):
        aside = Aside(Channel(channel), _name(source), ())
        asides.append(aside._replace(lines=tuple(line.removeprefix(aside.margin) for line in _take(lines, length))))
    ending = Ending.from_json(more["ending"]) if "ending" in more else None
    return Exchange(str(command), output, str(prompt), _name(more.get("program", "")), ending, tuple(asides))


def _take(lines: Iterator[str], count: int) -> tuple[str, ...]:
    taken = tuple(islice(lines, count))
    if len(taken) != count:
        raise ValueError
    return taken


def _name(given: Any) -> str:
    return "" if given == "" else read_program_name(given)
