"""A console's line as the page shows it: the command, and what each build printed, side by side."""

from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

from scenarios.formatters.cells import ValueCell
from scenarios.formatters.diff import Row, Span, diff_rows
from scenarios.jobs.models import ConsoleLine
from scenarios.jobs.saving import can_be_a_step, is_worth_keeping, proposed_masks
from scenarios.jobs.views.tables import cells_of
from scenarios.readers.crashes import find_reports
from scenarios.readers.rules import Rules
from scenarios.readers.transcript import CLEAN_EXIT, Channel, Ending, EndingKind
from scenarios.runner.replies import LineReply
from scenarios.verification.results import Crash, CrashFrame

_ENDINGS = {
    EndingKind.EXITED: "exited with code {}",
    EndingKind.SIGNALLED: "died of {}",
    EndingKind.TIMED_OUT: "showed no prompt within {} s, so it was stopped",
    EndingKind.FLOODED: "printed without end, so it was stopped",
    EndingKind.NOT_READY: "was not ready within {} s",
}
_FRAMES_SHOWN = 12


class Side(NamedTuple):
    """One build's reply. `lines` stop where a `crash` is reported. `remark` says how the program ended, if it did."""

    reply: LineReply
    lines: Sequence[str]
    logs: Sequence[str]
    crash: Crash | None
    remark: str

    @property
    def went_wrong(self) -> bool:
        return bool(self.crash or self.reply.trouble or self.reply.refusal) or self.reply.ending not in (
            None,
            CLEAN_EXIT,
        )

    @property
    def has_more(self) -> bool:
        return bool(self.logs or self.crash or self.remark or self.reply.omitted_lines)


class TableRow(NamedTuple):
    """A resource's cell on each side; None where that build did not print it."""

    resource: str
    cells: list[ValueCell | None]

    @property
    def differs(self) -> bool:
        return len({cell and cell.fields for cell in self.cells}) > 1


class Table(NamedTuple):
    worker: str
    rows: list[TableRow]


class Turn(NamedTuple):
    line: ConsoleLine
    sides: list[Side]
    rows: list[Row]
    tables: list[Table]
    differs: bool
    can_be_kept: bool
    is_kept: bool
    masks: list[str]

    @property
    def has_more(self) -> bool:
        return any(side.has_more for side in self.sides)

    @property
    def changed_rows(self) -> list[Row]:
        return [row for row in self.rows if row.changed]


def turn_of(line: ConsoleLine, rules: Rules) -> Turn:
    """Lay out a line that has been answered."""
    sides = [_side(reply, rules) for reply in line.replies]
    first, last = sides[0], sides[-1]
    # A build that had ended before this line has nothing to differ by.
    is_compared = len(sides) > 1 and all(side.reply != LineReply() for side in sides)
    if is_compared:
        rows = list(diff_rows(first.lines, last.lines))
    elif last.reply == LineReply():
        rows = [Row([Span(text)], None, changed=False) for text in first.lines]
    else:
        rows = [Row(None, [Span(text)], changed=False) for text in last.lines]
    return Turn(
        line,
        sides,
        rows,
        _tables(sides, rules, is_compared=is_compared),
        differs=is_compared and (any(row.changed for row in rows) or _outcome(first) != _outcome(last)),
        can_be_kept=any(can_be_a_step(line, side.reply) for side in sides),
        is_kept=any(is_worth_keeping(line, side.reply, rules) for side in sides),
        masks=list(dict.fromkeys(mask for side in sides for mask in proposed_masks(side.reply, rules))),
    )


def _outcome(side: Side) -> tuple[str, str, str | None]:
    """Return what two sides are compared by, besides the lines that are shown."""
    # A crash's report has addresses, which always differ.
    return (side.remark, "", side.crash.kind) if side.crash else (side.remark, side.reply.omitted_digest, None)


def _side(reply: LineReply, rules: Rules) -> Side:
    if reply.exchange is None:
        reason = reply.trouble or reply.refusal
        return Side(reply, (), (), None, reason and f"{reason}.")
    asides = reply.exchange.asides
    printed = [*reply.exchange.lines, *reply.exchange.stderr]
    logs = [each.margin + text for each in asides if each.channel is Channel.LOG for text in each.lines]
    everything = [*printed, *(text for each in asides if each.channel is not Channel.STDERR for text in each.lines)]
    crash = None
    if report := next(find_reports(everything, from_shell=False), None):
        frames = [CrashFrame(function=each.function, place=each.place) for each in report.frames[:_FRAMES_SHOWN]]
        whole = everything[report.position :]
        crash = Crash(kind=report.kind, message=report.message.partition(" (pc 0x")[0], frames=frames, report=whole)
        printed = printed[: report.position]
    logs += filter(rules.ignores, printed)
    own = [text for text in printed if not rules.ignores(text)]
    return Side(reply, own, logs, crash, _remark(reply, reply.exchange.ending))


def _remark(reply: LineReply, of_a_command: Ending | None) -> str:
    ending = reply.ending or (of_a_command if of_a_command != CLEAN_EXIT else None)
    subject = "A child process" if reply.lost_a_child else "It"
    if reply.ended_service:
        subject = f"The service {reply.ended_service}"
    return f"{subject} {_ENDINGS[ending.kind].format(ending.detail)}." if ending else ""


def _tables(sides: Sequence[Side], rules: Rules, *, is_compared: bool) -> list[Table]:
    if len(sides) > 1 and not is_compared:
        return []
    by_side = [cells_of(side.reply.exchange, rules) for side in sides]
    places = list(dict.fromkeys(place for cells in reversed(by_side) for place in cells))
    workers = list(dict.fromkeys(place.worker for place in places))
    places.sort(key=lambda place: workers.index(place.worker))
    return [
        Table(worker, [TableRow(place.resource, [cells.get(place) for cells in by_side]) for place in own])
        for worker, own in groupby(places, key=lambda place: place.worker)
    ]
