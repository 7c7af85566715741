"""One view under two revisions, and a sentence about the difference."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from scenarios.cluster import Cluster, Units
from scenarios.formatters.commands import Command, render
from scenarios.formatters.diff import Row, diff_rows
from scenarios.formatters.known_bugs import Quirk
from scenarios.formatters.quirks import QUIRKS, quirks_of, stages_for


class Comparison(NamedTuple):
    """Two texts, row by row. It `is_real` if a build printed the first; otherwise both were computed."""

    command: str
    before: str
    after: str
    rows: list[Row]
    sentence: str
    is_real: bool = False

    @property
    def excerpt(self) -> list[Row]:
        """Return as many rows as a panel has room for, with the first change among them."""
        first = next((position for position, row in enumerate(self.rows) if row.changed), 0)
        start = max(first - 30, 0)
        return self.rows[start : start + 60]


def listing(names: Iterable[str], most: int = 5) -> str:
    """Join names as 'a, b and c', or as 'a, b and 7 more'."""
    names = list(names)
    if len(names) > most:
        names[most - 1 :] = [f"{len(names) - most + 1:,} more"]
    if len(names) < 2:
        return "".join(names)
    return f"{', '.join(names[:-1])} and {names[-1]}"


def count_changes(rows: Sequence[Row]) -> str:
    changed = sum(row.changed for row in rows)
    verb = "changes" if changed == 1 else "change"
    return f"{changed:,} of {len(rows):,} lines {verb}"


def _cause(quirk: Quirk, revision: str) -> str:
    bug = f" ({quirk.bug})" if quirk.bug else ""
    return f" Only in {revision}, {quirk.summary[0].lower()}{quirk.summary[1:]}{bug}."


def compare(cluster: Cluster, command: Command, units: Units, before: str, after: str) -> Comparison:
    def printed(quirks: frozenset[str]) -> list[tuple[str, str, str]]:
        return [(line.text, line.resource, line.worker) for line in render(cluster, command, stages_for(quirks, units))]

    old_quirks, new_quirks = quirks_of(before), quirks_of(after)
    old, new = printed(old_quirks), printed(new_quirks)
    rows = list(diff_rows([line[0] for line in old], [line[0] for line in new]))
    if old == new:
        return Comparison(str(command), before, after, rows, f"Nothing changes: {before} and {after} print this alike.")
    touched = {resource for _, resource, _ in set(old) ^ set(new)}
    sentence = f"{count_changes(rows)}, for {listing(name for name in cluster.definitions_by_name if name in touched)}."
    for name, quirk in QUIRKS.items():
        if (name in old_quirks) == (name in new_quirks):
            continue
        # A quirk that only one side has is a cause if switching it changes what either side prints.
        if printed(old_quirks ^ {name}) == old and printed(new_quirks ^ {name}) == new:
            continue
        sentence += _cause(quirk, before if name in old_quirks else after)
    return Comparison(str(command), before, after, rows, sentence)
