"""The main line's health: what its latest builds came to, and what that says of the fixed bugs."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from django.db.models import Count, Q
from django.urls import reverse

from scenarios.bugs.models import Bug
from scenarios.core.branches import MAIN, main_names
from scenarios.gate import scenario_results
from scenarios.guards import results as test_results
from scenarios.pages.charts.bars import Bar, Columns, Piece, search_url, side_by_side
from scenarios.runs.history.graph import name_of
from scenarios.runs.models.history import Place
from scenarios.runs.models.runs import SHOWS_A_FAILURE, Build
from scenarios.verification.results import Verdict

_BUILDS = 20
_FEWEST_PLACES = 10
_TONES = {"passed": "ok", "flaky": "warn", "failed": "bad"}
_EVIDENCE_TONES = {"proven": "ok", "passing": "ok faint", "incomplete": "warn", "failing": "bad", "none": "plain"}


@dataclass
class Health:
    """`branch` is empty where the builds name no commit."""

    branch: str
    builds: Columns | None
    evidence: Bar


def main_line_health() -> Health:
    places = Place.objects.filter(line=MAIN).select_related("build").order_by("-rank")[:_BUILDS]
    builds = [place.build for place in places]
    branch = ""
    if builds:
        branch = name_of(MAIN)
    else:
        builds = list(Build.objects.filter(commit="").order_by("-position")[:_BUILDS])
    bars = _bars(builds[::-1])
    return Health(branch, side_by_side(bars, max(len(bars), _FEWEST_PLACES)), _evidence())


def _bars(builds: Sequence[Build]) -> list[Bar]:
    on_main = Q(suite=None) | Q(suite__pr=0, suite__is_trial=False, suite__branch__in=["", *main_names()])
    scenarios, tests = _scenario_counts(on_main & Q(build__in=builds)), _test_counts(on_main & Q(build__in=builds))
    bars = []
    for build in builds:
        url = reverse("gate", args=[build.pk])
        counts = zip(_TONES.items(), scenarios[build.pk], tests[build.pk], strict=True)
        bars.append(Bar(build.name, url, [Piece(word, tone, one + other, url) for (word, tone), one, other in counts]))
    return [bar for bar in bars if bar.total]


def _scenario_counts(which: Q) -> dict[int, tuple[int, int, int]]:
    """By build: how many passed, were flaky and failed. One that failed in any variant has failed."""
    runs = scenario_results.counting_runs().filter(which).exclude(verdict=Verdict.NOT_VERIFIED)
    # On a build that names no commit, a later paste replaces an earlier one.
    runs = runs.filter(Q(counts=True) | Q(suite__isnull=False))
    rows = runs.values_list("build").annotate(
        total=Count("scenario", distinct=True),
        not_passed=Count("scenario", distinct=True, filter=SHOWS_A_FAILURE | Q(flaky=True)),
        failed=Count("scenario", distinct=True, filter=SHOWS_A_FAILURE & Q(flaky=False)),
    )
    counts: dict[int, tuple[int, int, int]] = defaultdict(lambda: (0, 0, 0))
    for build, total, not_passed, failed in rows:
        counts[build] = total - not_passed, not_passed - failed, failed
    return counts


def _test_counts(which: Q) -> dict[int, tuple[int, int, int]]:
    by_build = defaultdict(list)
    for run in test_results.read_runs(test_results.counting_runs().filter(which)):
        by_build[run.build].append(run)
    counts: dict[int, tuple[int, int, int]] = defaultdict(lambda: (0, 0, 0))
    for build, runs in by_build.items():
        passed = flaky = failed = 0
        for results in test_results.by_variant(runs).values():
            passed |= results.passed
            flaky |= results.flaky & ~results.explained
            failed |= (results.failed | results.errors) & ~results.explained
        counts[build] = (passed & ~flaky & ~failed).bit_count(), (flaky & ~failed).bit_count(), failed.bit_count()
    return counts


def _evidence() -> Bar:
    counts = dict(Bug.objects.filter(status="fixed").values_list("evidence").annotate(Count("pk")))
    pieces = [
        Piece(word, tone, counts.get(word, 0), search_url("status:fixed", f"evidence:{word}"))
        for word, tone in _EVIDENCE_TONES.items()
    ]
    return Bar("Fixed bugs", search_url("status:fixed"), pieces).stack()
