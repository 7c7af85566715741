"""The main line's health: what its latest builds came to, and what that says of the fixed bugs."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.db.models import Count
from django.urls import reverse

from scenarios.bugs.models import Bug
from scenarios.core.branches import MAIN
from scenarios.gate.bases import with_results
from scenarios.gate.owing import count_missing
from scenarios.gate.reported import reported_by
from scenarios.pages.charts.bars import Bar, Columns, Piece, search_url, side_by_side
from scenarios.runs.history.graph import name_of
from scenarios.runs.models.history import Place
from scenarios.runs.models.runs import Build

_BUILDS = 20
_FEWEST_PLACES = 10
_TONES = {"passed": "ok", "flaky": "warn", "failed": "bad", "missing": "plain"}
_EVIDENCE_TONES = {"proven": "ok", "passing": "ok faint", "incomplete": "warn", "failing": "bad", "none": "plain"}


@dataclass
class Health:
    """The charts of the main line's health. `branch` is empty where the builds name no commit."""

    branch: str
    builds: Columns | None
    evidence: Bar


def main_line_health() -> Health:
    places = Place.objects.filter(with_results("build"), line=MAIN).select_related("build__declaration")
    builds = [place.build for place in places.order_by("-rank")[:_BUILDS]]
    branch = ""
    if builds:
        branch = name_of(MAIN)
    else:
        builds = list(Build.objects.filter(with_results(), commit="").order_by("-position")[:_BUILDS])
    bars = _bars(builds[::-1])
    return Health(branch, side_by_side(bars, max(len(bars), _FEWEST_PLACES)), _evidence())


def _bars(builds: Sequence[Build]) -> list[Bar]:
    bars = []
    for reported in reported_by(builds):
        url = reverse("gate", args=[reported.build.pk])
        counts = reported.counts() | {"missing": count_missing(reported)}
        pieces = [Piece(label, tone, counts[label], url) for label, tone in _TONES.items()]
        bars.append(Bar(reported.build.name, url, pieces if counts["missing"] else pieces[:-1]))
    return [bar for bar in bars if bar.total]


def _evidence() -> Bar:
    counts = dict(Bug.objects.filter(status="fixed").values_list("evidence").annotate(Count("pk")))
    pieces = [
        Piece(label, tone, counts.get(label, 0), search_url("status:fixed", f"evidence:{label}"))
        for label, tone in _EVIDENCE_TONES.items()
    ]
    return Bar("Fixed bugs", search_url("status:fixed"), pieces).stack()
