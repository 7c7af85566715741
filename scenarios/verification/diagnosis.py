"""Which known bugs a capture shows, and what else is worth saying about it."""

from collections.abc import Sequence
from itertools import groupby, islice

from scenarios.cluster import Cluster, Worker
from scenarios.cluster.definitions import KNOWN_UNITS
from scenarios.cluster.findings import Kind, worker_findings
from scenarios.formatters.findings import explain
from scenarios.formatters.quirks import QUIRKS
from scenarios.readers.capture.figures import read_shown
from scenarios.readers.capture.parts import Capture
from scenarios.verification.capture_context import CaptureContext
from scenarios.verification.results import Doubt, Presence, QuirkResult, Unchecked
from scenarios.verification.scorecard import Scorecard, clip
from scenarios.verification.values import stand_in

_MOST_LISTED = 50
_WORKERS_EXAMINED = 500
_OF_FIGURES = (Kind.OVER_CAPACITY, Kind.NOT_FINITE, Kind.NEGATIVE)


def quirks_seen(scorecards: Sequence[Scorecard]) -> list[QuirkResult]:
    """Say of each quirk whether the capture shows it.

    One line that only a quirk would print outweighs any number that it would not: a fix may be partial.
    """
    results = []
    scorecards = [scorecard for scorecard in scorecards if scorecard.shown or scorecard.cleared]
    for quirk in QUIRKS.values():
        names: dict[str, None] = {}
        for scorecard in scorecards:
            names |= dict.fromkeys(scorecard.shown.get(quirk.name, ()))
        if names:
            presence = Presence.PRESENT
        elif any(quirk.name in scorecard.cleared for scorecard in scorecards):
            presence = Presence.ABSENT
        else:
            presence = Presence.UNDETERMINED
        resources = [clip(name) for name in list(names)[:_MOST_LISTED]]
        results.append(
            QuirkResult(name=quirk.name, bug=quirk.bug, summary=quirk.summary, presence=presence, resources=resources)
        )
    return results


def doubts(context: CaptureContext) -> list[Doubt]:
    """List findings about the figures of the capture's first workers."""
    found: dict[tuple[str, str, str], None] = {}
    for host, readings in islice(groupby(context.capture.readings(), lambda each: each.worker), _WORKERS_EXAMINED):
        shown = {
            each.name: read_shown(each.body) for each in readings if each.name in KNOWN_UNITS or "used=" in each.body
        }
        models = [
            stand_in(name, each, context)
            for name, each in shown.items()
            if len(each.amounts) == 2 or (each.amounts and name in KNOWN_UNITS)
        ]
        worker = Worker(host, {definition.name: value for definition, value in models})
        for finding in worker_findings(Cluster([definition for definition, _ in models]), worker):
            if finding.kind in _OF_FIGURES:
                found[clip(host), clip(finding.definition.name), explain(finding)] = None
        if len(found) >= _MOST_LISTED:
            break
    return [Doubt(worker=host, resource=name, text=text) for host, name, text in islice(found, _MOST_LISTED)]


def not_checked(capture: Capture, scorecards: Sequence[Scorecard]) -> tuple[list[Unchecked], int]:
    """Return the first lines that were not understood or that no check speaks of, and how many there are."""
    numbers = {
        *capture.unread,
        *(each.line for each in capture.traces),
        *(each.line for each in capture.entries()),
    }
    numbers.update(reading.line for reading in capture.readings())
    for scorecard in scorecards:
        numbers -= scorecard.judged
    first = sorted(numbers)[:_MOST_LISTED]
    return [Unchecked(line=number, text=clip(capture.lines[number - 1].strip())) for number in first], len(numbers)
