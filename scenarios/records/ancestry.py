"""What the author of a record's text had seen, field by field. That is the base of the merge.

A `State` is a text that xceweb has read or written. Each of its values has a stamp: when xceweb learnt or wrote it.
A `Lineage` starts from a state and follows a file through its later versions. For example:

    state 1, read from the file    severity: low     stamp 1
    state 2, exported              severity: high    stamp 2
    a new commit                   severity: high    xceweb's own value, stamp 2: the base moves on to high
    the next commit                severity: low     known only with stamp 1, which is behind it: an edit
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from scenarios.records.fields import Values
from scenarios.records.merge import one_of

_STATUS, _STATUS_DATE = "status", "status_updated"


class Stamps(dict[str, int]):
    """When each field was last changed, in microseconds since 1970.

    The key "" stands for every field that is not named.
    """

    def __missing__(self, name: str) -> int:
        return self.get("", 0)

    def renewed(self, names: Collection[str], now: int) -> "Stamps":
        return Stamps(self | dict.fromkeys(names, now))

    def compact(self) -> dict[str, int]:
        return {name: stamp for name, stamp in self.items() if name == "" or stamp != self[""]}


@dataclass(frozen=True, eq=False)
class State:
    values: Values
    stamps: Stamps


@dataclass(eq=False)
class Lineage:
    # What the text says.
    values: Values
    # For each field, the last value on the way to this text that xceweb knew, or `OneOf` several.
    base: Values
    # The stamps of the base's values.
    stamps: Stamps
    # The field, value and stamp of all that was changed on the way.
    replaced: list[tuple[str, object, int]] = field(default_factory=list)

    @classmethod
    def of(cls, state: State) -> "Lineage":
        return cls(dict(state.values), dict(state.values), Stamps(state.stamps))

    def copy(self) -> "Lineage":
        return Lineage(dict(self.values), dict(self.base), Stamps(self.stamps), list(self.replaced))

    def edits(self) -> set[str]:
        """Name the fields whose values are, or may be, new to xceweb."""
        return differing(self.base, self.values)

    def lacks(self, state: State) -> set[str]:
        """Name the fields in which a state is ahead of this text."""
        return {name for name in differing(state.values, self.values) if state.stamps[name] > self.stamps[name]}

    def renewed_by(self, state: State) -> set[str]:
        """Name the fields in which a later state has come back to this text's value."""
        same = [name for name, value in self.values.items() if state.values.get(name) == value]
        return {name for name in same if state.stamps[name] > self.stamps[name]}

    def with_values_of(self, state: State, names: Collection[str]) -> "Lineage":
        lineage = self.copy()
        for name in names:
            lineage.values[name] = lineage.base[name] = state.values.get(name)
            lineage.stamps[name] = state.stamps[name]
        return lineage


def differing(one: Mapping[str, object], other: Mapping[str, object]) -> set[str]:
    return {name for name in {*one, *other} if one.get(name) != other.get(name)}


@dataclass
class Ancestry:
    """Works out lineages from all that xceweb knows of one bug."""

    states: Sequence[State]
    ours: Values
    now: int

    def _next_stamp(self, name: str, value: object, after: int) -> int | None:
        """Find when xceweb first knew of a value, later than `after`."""
        stamps = (state.stamps[name] for state in self.states if state.values.get(name) == value)
        return min((stamp for stamp in stamps if stamp > after), default=None)

    def _names(self, values: Values) -> set[str]:
        names = set(values)
        for state in self.states:
            names.update(state.values)
        return names

    def passed(self, values: Values, earlier: Sequence[State], later: Sequence[State]) -> Lineage:
        """Work out the lineage of a version that xceweb is already past, so that none of it is new.

        `earlier` are the states that led to it, and `later` those that it led to. Its stamps lie between theirs.
        """
        stamps = Stamps()
        for name in self._names(values):
            last = max(earlier, key=lambda state: state.stamps[name], default=State({}, Stamps()))
            stamps[name] = last.stamps[name]
            if not earlier or last.values.get(name) != values.get(name):
                stamp = self._next_stamp(name, values.get(name), stamps[name])
                if stamp is not None and all(stamp <= state.stamps[name] for state in later):
                    stamps[name] = stamp
        return Lineage(dict(values), dict(values), stamps)

    def edited(self, parent: Lineage, values: Values) -> Lineage:
        """Work out the lineage of a text's next version. A change is an edit, unless xceweb knew the value already."""
        child = parent.copy()
        child.values = dict(values)
        for name in differing(parent.values, values):
            child.replaced.append((name, parent.values.get(name), parent.stamps[name]))
            value, ours = values.get(name), self.ours.get(name)
            stamp = self._next_stamp(name, value, parent.stamps[name])
            if stamp is None:
                if value == ours:
                    child.base[name], child.stamps[name] = value, self.now
                continue
            child.base[name], child.stamps[name] = value, stamp
            if parent.base.get(name) == ours:
                # Xceweb had this value and went back. It may have come by a rebase, or been typed afresh.
                child.base[name] = one_of([value, ours])
        dated = self._gave_its_date(State(parent.values, parent.stamps), values)
        if dated:
            child.base[_STATUS], child.stamps[_STATUS] = dated.values.get(_STATUS), dated.stamps[_STATUS]
        return child

    def _gave_its_date(self, earlier: State, values: Values) -> State | None:
        """Find the later state whose status a text has put back, while keeping that state's `status_updated`.

        The date moves only when the status does, so a text with the old status and the new date has seen the new one.
        """
        date, status = values.get(_STATUS_DATE), values.get(_STATUS)
        if not date or date == earlier.values.get(_STATUS_DATE) or status != earlier.values.get(_STATUS):
            return None
        dated = [
            state
            for state in self.states
            if state.values.get(_STATUS_DATE) == date and state.stamps[_STATUS_DATE] > earlier.stamps[_STATUS_DATE]
        ]
        if any(state.values.get(_STATUS) == status for state in dated):
            return None
        return min(dated, key=lambda state: state.stamps[_STATUS], default=None)

    def joined(self, parents: Sequence[Lineage], values: Values) -> Lineage:
        """Work out what a merge commit's author started from: of each field, the latest that any parent had seen."""
        start = Lineage({}, {}, Stamps())
        names = self._names(values)
        for parent in parents:
            start.replaced += parent.replaced
            names.update(parent.values)
        for name in names:
            latest = max(parents, key=lambda each: (each.stamps[name], each.values.get(name) == values.get(name)))
            start.values[name], start.base[name] = latest.values.get(name), latest.base.get(name)
            start.stamps[name] = latest.stamps[name]
            for parent in parents:
                if parent.values.get(name) == values.get(name) and self._came_back(name, latest, parent):
                    # To git, a side that went there and back changed nothing, so it takes the other side unasked.
                    start.base[name] = one_of([latest.base.get(name), parent.base.get(name)])
        return start

    def _came_back(self, name: str, later: Lineage, earlier: Lineage) -> bool:
        """Say whether `later` has returned to a value from before that of `earlier`."""
        value = later.values.get(name)
        if value == earlier.values.get(name):
            return False
        first_known = self._next_stamp(name, value, after=-1)
        return first_known is not None and first_known < earlier.stamps[name] < later.stamps[name]

    def on_top_of(self, state: State, parent: Lineage, values: Values, rivals: Sequence[State]) -> Lineage:
        """Work out where a version started, given that `state` lay in the work tree between `parent` and `values`.

        Git does not record `git restore`, so a value of the parent's that is back may not have been typed. It counts
        as typed if the rest of the state's changes are still there, and no rival state has just those.
        """
        ahead = parent.lacks(state)
        survivors = {name for name in ahead if values.get(name) == state.values.get(name)}
        lookalikes = [rival for rival in rivals if not survivors & differing(rival.values, values)]
        doubtful = set()
        for name in ahead - differing(parent.values, values):
            if not survivors or any(rival.values.get(name) == values.get(name) for rival in lookalikes):
                doubtful.add(name)
        start = parent.with_values_of(state, ahead - doubtful)
        for name in doubtful:
            start.base[name] = one_of([parent.base.get(name), state.values.get(name)])
        return start

    def unplaced(self, values: Values) -> Lineage:
        """Work out the lineage of a text that git cannot place.

        A text of unknown descent. It may stem from any state, and a value that it shares with one is that one's.
        """
        states = list(self.states)
        for earlier in self.states:
            dated = self._gave_its_date(earlier, values)
            if dated:
                states = [state for state in states if state.stamps[_STATUS_DATE] >= dated.stamps[_STATUS_DATE]]
        lineage = Lineage(dict(values), {}, Stamps())
        if not states:
            return lineage
        for name in self._names(values):
            shared = [state.stamps[name] for state in states if state.values.get(name) == values.get(name)]
            lineage.stamps[name] = max(shared, default=0)
            since = [state for state in states if state.stamps[name] >= lineage.stamps[name]]
            lineage.base[name] = one_of(state.values.get(name) for state in since)
        return lineage

    def stamps_once_read(self, lineage: Lineage) -> Stamps:
        return lineage.stamps.renewed(lineage.edits(), self.now)

    def answered(self, lineage: Lineage) -> list[tuple[str, object]]:
        """List the fields and values that a text's authors saw and changed, unless they were written again since."""
        replaced = lineage.replaced
        return [(name, value) for name, value, stamp in replaced if self._next_stamp(name, value, stamp) is None]

    def left_behind(self, lineage: Lineage) -> set[str]:
        """Name the fields in which a text is an old copy: its author changed nothing, and a later text is known."""
        behind: set[str] = set()
        for state in self.states:
            behind |= lineage.lacks(state)
        return (behind & differing(lineage.values, self.ours)) - lineage.edits()
