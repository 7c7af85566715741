"""How each scenario fared on each build, by the order in which builds arrived or were moved.

This is for programs, and reads whole histories. The Builds page goes by `overview.grid`.
"""

from collections.abc import Sequence
from typing import NamedTuple

from django.db.models import F

from scenarios.models import Scenario
from scenarios.models.runs import Build, Run
from scenarios.services.overview.marks import OUTDATED, StandingMark, entries_of, read_marks, trend_of
from scenarios.services.overview.regressing import regressing_runs


class MatrixCell(NamedTuple):
    """An `outdated` run was judged by expectations that have been changed since, so its verdict says nothing."""

    build: Build
    run: Run | None
    began_to_fail: bool
    outdated: bool = False
    regressed: bool = False


class MatrixRow(NamedTuple):
    scenario: Scenario
    failing_since: str
    cells: list[MatrixCell]


def matrix(scenarios: Sequence[Scenario], builds: Sequence[Build]) -> list[MatrixRow]:
    """`builds` are in order."""
    known = Build.objects.in_bulk()
    named = {build.pk for build in known.values() if not build.commit}
    marks = read_marks(Run.objects.filter(scenario__in=[scenario.pk for scenario in scenarios]))
    entries = entries_of(marks, lambda mark: (mark.scenario, mark.build), named)
    histories: dict[int, list[tuple[StandingMark, int]]] = {}
    for entry in sorted(entries.values(), key=lambda entry: known[entry.mark.build].position):
        histories.setdefault(entry.mark.scenario, []).append((entry, 0))

    wanted = {build.pk for build in builds}
    shown = [entry for entry in entries.values() if entry.mark.build in wanted]
    numbered = Run.objects.defer("details").annotate(version_number=F("version__number"))
    runs = numbered.in_bulk([entry.mark.pk for entry in shown])
    regressing = regressing_runs([entry.mark.pk for entry in shown if entry.has_failed])

    rows = []
    for scenario in scenarios:
        trend = trend_of(histories.get(scenario.pk, []))
        cells = []
        for build in builds:
            if (scenario.pk, build.pk) in entries:
                mark, word = entries[scenario.pk, build.pk]
                cells.append(
                    MatrixCell(build, runs[mark.pk], mark.pk == trend.onset, word == OUTDATED, mark.pk in regressing)
                )
            else:
                cells.append(MatrixCell(build, None, False))
        rows.append(MatrixRow(scenario, known[trend.since].name if trend.since else "", cells))
    return rows
