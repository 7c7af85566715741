"""What checks came to on earlier builds. It is asked only about those that do not pass."""

from collections.abc import Collection, Mapping
from typing import Any

from django.db.models import Exists, OuterRef, Subquery

from scenarios.core.models.bulk import batches
from scenarios.gate.ancestry import EarlierBuilds
from scenarios.gate.facts import SCENARIO, CheckName, Results, Seen
from scenarios.gate.reported import Added
from scenarios.gate.seen import seen_in
from scenarios.guards.models import UnitRun
from scenarios.guards.results import unpack_states
from scenarios.library.models.scenarios import Scenario
from scenarios.readers.unit_cases import State
from scenarios.runs.models.history import BranchState
from scenarios.runs.models.runs import Outcome, Run
from scenarios.runs.pruned_runs import RunRow, briefs_in
from scenarios.verification.results import Verdict
from scenarios.verification.unit_results import bits_of, keys_in


def checks_that_ran(
    wanted: Collection[CheckName], earlier: EarlierBuilds, tests: Mapping[int, CheckName], *, passing: bool = False
) -> set[CheckName]:
    """Return those of the `wanted` that came to a verdict on an earlier build, or that were `passing` there."""
    if not wanted:
        return set()
    keys = bits_of(key for key, check in tests.items() if check in wanted)
    slugs = [check.name for check in wanted if check.type == SCENARIO]
    found = {tests[key] for key in keys_in(_tests_that_ran(keys, earlier, passing))}
    return found | {CheckName(SCENARIO, slug) for slug in _scenarios_that_ran(slugs, earlier, passing)}


def _tests_that_ran(tests: int, earlier: EarlierBuilds, passing: bool) -> int:
    if not tests:
        return 0
    found = 0
    for batch in earlier.nearest_first():
        states = UnitRun.objects.official().filter(build__in=batch).values_list("states", flat=True)
        for results in unpack_states(set(states)).values():
            found |= tests & (results.passed if passing else results.present & ~results.skipped)
        if found == tests:
            break
    return found


def _scenarios_that_ran(slugs: list[str], earlier: EarlierBuilds, passing: bool) -> set[str]:
    """Find the scenarios that ran, or passed, on an earlier build.

    A scenario's first build mostly settles it. If not, only the builds that arrived after that one are looked at.
    """
    runs = Run.objects.official().exclude(verdict=Verdict.NOT_VERIFIED)
    if passing:
        runs = runs.filter(verdict=Verdict.PASSED, known_open=False, flaky=False)
    first = Subquery(runs.filter(scenario=OuterRef("pk")).order_by("build").values("build")[:1])
    found: set[str] = set()
    for batch in batches(slugs):
        have_run = Scenario.objects.filter(Exists(runs.filter(scenario=OuterRef("pk"))), slug__in=batch)
        rows = have_run.values_list("slug", first)
        firsts = {slug: build for slug, build in rows if build}
        settling = earlier.among(set(firsts.values()))
        found.update(slug for slug, build in firsts.items() if build in settling)
        unsettled = {slug: build for slug, build in firsts.items() if build not in settling}
        if not unsettled:
            continue
        for later in batches(sorted(earlier.arrived_after(min(unsettled.values())))):
            matches = runs.filter(scenario__slug__in=unsettled, build__in=later)
            found.update(matches.values_list("scenario__slug", flat=True).distinct())
    return found


def is_corrected(run: int, open_bugs: Collection[str], earlier: EarlierBuilds) -> bool:
    """Say whether a failed run's scenario has passed only while it expected something else of one of the `open_bugs`.

    It was then recorded on a build that has the bug, and expected the bug itself.
    """
    failures = Outcome.objects.filter(run=run, verdict=Verdict.FAILED, bug__key__in=open_bugs)
    for bug, fingerprint, scenario in failures.values_list("bug", "fingerprint", "run__scenario"):
        expected_otherwise = Outcome.objects.filter(run=OuterRef("pk"), bug=bug).exclude(fingerprint=fingerprint)
        passes = Run.objects.official().filter(~Exists(expected_otherwise), scenario=scenario, verdict=Verdict.PASSED)
        if not earlier.among(set(passes.values_list("build", flat=True))):
            return True
    return False


def first_failures(wanted: Collection[CheckName], earlier: EarlierBuilds) -> Results:
    """Return the failure with which each scenario began to fail on a tracked branch, if that was earlier."""
    columns = ("since", "scenario", "since__version", "variant", "since__verdict", "since__known_open", "since__flaky")
    rows: list[tuple[Any, ...]] = []
    for batch in batches([check.name for check in wanted if check.type == SCENARIO]):
        states = BranchState.objects.filter(scenario__slug__in=batch, verdict=Verdict.FAILED).order_by("-line")
        rows += states.values_list("scenario__slug", "since__build", *columns)
    builds = earlier.among({build for _, build, *_ in rows})
    runs = [(slug, RunRow(*row)) for slug, build, *row in rows if build in builds]
    briefs = briefs_in(run for _, run in runs)
    found: dict[str, dict[CheckName, Seen]] = {}
    for slug, run in runs:
        seen = seen_in(Added(State.FAILED, run.version, [run]), [briefs[run.pk]])
        found.setdefault(run.variant or "", {})[CheckName(SCENARIO, slug)] = seen
    return found
