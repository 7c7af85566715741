"""What one check finds, line by line."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from scenarios.formatters.quirks import QUIRKS, REVISIONS
from scenarios.text import printable
from scenarios.verification.results import Row, State

UNTYPED = "untyped-values"
SUMMED = "summed-resources"
TOTALS = "total-available"
UNSCALED = "unscaled-consumables"
SILENT = "silent-boolean-trace"

CUT_SHORT = "the capture may be cut short; copy the next prompt too"
LAST_LINE_UNREAD = "the last line has no line end, so it may be cut and was not read; end it, or copy the next prompt"
LOAD_THE_CLUSTER = "load the scenario's cluster, and copy all of the output"


_FIRST_ROWS = {State.AGREES: 40, State.KNOWN: 40, State.NEW: 40, State.MISSING: 20}
_MOST_ROWS = 100
_ROW_WIDTH = 1000


class LineJudgement(NamedTuple):
    """What one line proves: quirks that the build has, quirks that it cannot have, and what no quirk explains."""

    shows: tuple[str, ...] = ()
    clears: tuple[str, ...] = ()
    fault: str = ""

    @property
    def state(self) -> State:
        if self.fault:
            return State.NEW
        if self.shows:
            return State.KNOWN
        return State.AGREES


def explain(name: str, quirk: str) -> str:
    note = f"{name} {QUIRKS[quirk].signature.symptom}"
    if QUIRKS[quirk].bug:
        note += f": this is {QUIRKS[quirk].bug}"
    return note


def clip(text: str) -> str:
    if len(text) <= _ROW_WIDTH and text.isprintable():
        return text
    clipped = printable(text[:_ROW_WIDTH], keep="\n\t")
    if len(text) > _ROW_WIDTH:
        clipped += "…"
    return clipped


@dataclass
class Scorecard:
    """Collects the judged lines of one claim.

    `own` are the quirks of the bugs that the check speaks for. `judged` collects line numbers. `faulted` names the
    resources with a new difference. `outcome` words a pass, where a count of lines would not.
    """

    own: tuple[str, ...] = ()
    counts: Counter[State] = field(default_factory=Counter)
    shown: dict[str, dict[str, None]] = field(default_factory=dict)
    cleared: set[str] = field(default_factory=set)
    rows: list[Row] = field(default_factory=list)
    judged: set[int] = field(default_factory=set)
    lacks: str = ""
    _kinds: set[tuple[object, ...]] = field(default_factory=set)
    _kept: Counter[State] = field(default_factory=Counter)
    faulted: set[str] = field(default_factory=set)
    outcome: str = ""

    def count(self, name: str, judgement: LineJudgement) -> bool:
        """Take in what a line proves, and say whether it is worth a row."""
        self.cleared.update(judgement.clears)
        if judgement.fault:
            self.faulted.add(name)
        for quirk in judgement.shows:
            self.shown.setdefault(quirk, {})[name] = None
        return self._worth_a_row(judgement.state, name, judgement.shows)

    def count_missing(self, name: str) -> bool:
        return self._worth_a_row(State.MISSING, name, ())

    def _worth_a_row(self, state: State, name: str, quirks: tuple[str, ...]) -> bool:
        """Count a line, and say whether it gets a row.

        The first lines do, then the first of each resource, and always the first of each quirk.
        """
        self.counts[state] += 1
        kept = self._kept[state]
        if kept >= _MOST_ROWS:
            name = ""  # From here on, a new resource is no reason for a row.
        kind = (state, quirks, name)
        if kept >= _FIRST_ROWS[state] and kind in self._kinds:
            return False
        self._kinds.add(kind)
        self._kept[state] += 1
        return True

    def before(self, judgement: LineJudgement) -> Iterable[str] | None:
        """The quirks of the build that a row's "before the fix" stands for."""
        for name in (*judgement.shows, *self.own):
            if QUIRKS[name].before:
                return REVISIONS.get(QUIRKS[name].before, {name})
        return None

    def add_row(
        self, judgement: LineJudgement, name: str, *, line: int | None, worker: str = "", texts: tuple[str, str, str]
    ) -> Row:
        """Add a row for a judged line. `texts` are before, expected and observed."""
        notes = [explain(name, quirk) for quirk in judgement.shows]
        if judgement.fault:
            notes.append(f"{name} {judgement.fault}".strip())
        before, expected, observed = map(clip, texts)
        row = Row(state=judgement.state, line=line, before=before, expected=expected, observed=observed)
        row.worker, row.resource, row.note = clip(worker), clip(name), clip("; ".join(notes))
        bugs = [QUIRKS[quirk].bug for quirk in judgement.shows]
        row.bugs = [bug for bug in bugs if bug]
        self.rows.append(row)
        return row

    def add_missing(self, note: str, expected: str = "", worker: str = "", name: str = "") -> None:
        row = Row(state=State.MISSING, worker=worker, resource=name, expected=clip(expected), note=clip(note))
        self.rows.append(row)
