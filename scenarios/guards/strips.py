"""How each guard fared on the latest builds, for a bug's page and a test's."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import dropwhile
from typing import NamedTuple

from django.urls import reverse

from scenarios.bugs.models import Bug
from scenarios.core.branches import MAIN, can_count_on
from scenarios.guards.evidence import Guard, guards_of
from scenarios.guards.fitting import term_of
from scenarios.guards.series import Series, Step, main_series
from scenarios.proving.proofs import ProofVerdict
from scenarios.readers.unit_cases import State
from scenarios.runs.history.order import in_order
from scenarios.runs.latest_results import STATES
from scenarios.runs.models.history import LatestResult, Place
from scenarios.runs.models.runs import Build, Outcome, Run
from scenarios.verification.unit_results import keys_in

LENGTH = 20


class RecentBuild(NamedTuple):
    build: int
    position: int
    commit: str
    name: str


class StripCell(NamedTuple):
    """One guard on one build. It has no `state` where the guard did not run."""

    build: str
    state: State | None = None
    url: str = ""


class Strip(NamedTuple):
    """One guard's recent results in one variant.

    `cells` has the earliest first. `state` is the latest result, however long ago, and `url` is its page.
    """

    variant: str
    state: State
    cells: list[StripCell]
    url: str = ""


@dataclass
class ShownGuard:
    """A guard as a bug's page shows it.

    `fits` counts the tests that a name stands for. `proof` is a failure on an earlier build. It `has_missed` the bug if
    it passes before the fix too, and `has_caught` it if its history or a proof shows it failing without the fix.
    """

    name: str
    is_scenario: bool
    state: State | None
    fits: int = 0
    strips: list[Strip] = field(default_factory=list)
    proof: StripCell | None = None
    has_missed: bool = False
    has_caught: bool = False


def recent_builds() -> list[RecentBuild]:
    """List the latest builds of the main line, and of those that name no commit, the earliest first."""
    ranks = dict(Place.objects.filter(line=MAIN).order_by("-rank").values_list("build", "rank")[:LENGTH])
    builds = Build.objects.values_list("pk", "position", "commit", "name")
    rows = [*builds.filter(pk__in=ranks), *builds.filter(commit="").order_by("-position")[:LENGTH]]
    return in_order([RecentBuild(*row) for row in rows], ranks)[-LENGTH:]


def shown_guards(bug: Bug, tests: Sequence[str]) -> list[ShownGuard]:
    """List a bug's guards for its page: its scenarios, and then its `tests` as the record spells and orders them."""
    series = main_series() if tests else {}
    guards = guards_of([bug.pk], series)[bug.pk]
    builds = []
    if any(guard.states for guard in guards):
        builds = recent_builds()
    shown = _scenario_guards(bug, [guard for guard in guards if guard.scenario], builds)
    by_term = {guard.name: guard for guard in guards if not guard.scenario}
    for name in tests:
        if term_of(name) in by_term:
            shown.append(_test_guard(name, by_term.pop(term_of(name)), series, builds))
    by_name = {(bool(guard.scenario), term_of(guard.name)): guard for guard in guards}
    for each in shown:
        guard = by_name[each.is_scenario, term_of(each.name)]
        each.has_caught = guard.has_failed or guard.proof is ProofVerdict.PROVEN
        if guard.proof is ProofVerdict.MISSED:
            each.has_missed, each.proof = True, None
    return shown


def _test_guard(name: str, guard: Guard, series: dict[str, Series], builds: Sequence[RecentBuild]) -> ShownGuard:
    shown = ShownGuard(name, False, guard.state, guard.tests.bit_count(), strips_of(guard.tests, series, builds))
    if guard.state is not State.PASSED or not guard.has_failed:
        return shown
    for own in series.values():
        if step := own.last_failure(guard.tests):
            shown.proof = _cell(Build.objects.get(pk=step.build).name, step, guard.tests)
            break
    return shown


def strips_of(tests: int, series: dict[str, Series], builds: Sequence[RecentBuild]) -> list[Strip]:
    """Draw a strip for each variant that any of a set of tests has run in."""
    strips = []
    for variant, own in series.items():
        state = own.latest(tests)
        if state is None:
            continue
        steps = {step.build: step for step in own.steps}
        cells = [_cell(build.name, steps.get(build.build), tests) for build in builds]
        last = next(step for step in reversed(own.steps) if step.results.state_of(tests))
        strips.append(Strip(variant, state, _from_the_first(cells), _cell("", last, tests).url))
    return strips


def _cell(build: str, step: Step | None, tests: int) -> StripCell:
    """Draw one build's cell, which leads to the test that did worst."""
    state = step and step.results.state_of(tests)
    if not (step and state):
        return StripCell(build)
    worst = keys_in(step.results.by_state[state] & tests)[0]
    return StripCell(build, state, reverse("unit_result", args=[step.build, worst]))


def _from_the_first(cells: list[StripCell]) -> list[StripCell]:
    """Drop the builds from before a guard's first result, which say nothing about it."""
    return list(dropwhile(lambda cell: not cell.state, cells))


def _scenario_guards(bug: Bug, guards: Sequence[Guard], builds: Sequence[RecentBuild]) -> list[ShownGuard]:
    if not any(guard.states for guard in guards):
        return [ShownGuard(guard.name, True, None) for guard in guards]
    cells = _scenario_cells(bug, guards, builds)
    proven = LatestResult.objects.filter(bug=bug, proof__isnull=False)
    proofs: dict[int | None, StripCell] = {
        scenario: StripCell(build, State.FAILED, reverse("run", args=[run]))
        for scenario, run, build in proven.values_list("scenario", "proof", "proof__build__name")
    }
    shown = []
    for guard in guards:
        strips = []
        for variant, state in sorted(guard.states.items()):
            own = [cells.get((guard.scenario, variant, build.build), StripCell(build.name)) for build in builds]
            urls = [cell.url for cell in own if cell.url]
            latest_url = urls[-1] if urls else ""
            strips.append(Strip(variant, state, _from_the_first(own), latest_url))
        shown.append(ShownGuard(guard.name, True, guard.state, strips=strips, proof=proofs.get(guard.scenario)))
    return shown


def _scenario_cells(
    bug: Bug, guards: Sequence[Guard], builds: Sequence[RecentBuild]
) -> dict[tuple[int | None, str, int], StripCell]:
    """Find, by scenario, variant and build, the last run to pass or fail the bug there, or else the last run."""
    names = {build.build: build.name for build in builds}
    # The runs are picked first, or the database would read the bug's outcome on every build there has been.
    runs = Run.objects.filter(build__in=names, scenario__in=[guard.scenario for guard in guards])
    outcomes = Outcome.objects.filter(bug=bug, run__in=runs.official())
    columns = ("run", "run__scenario", "run__build", "verdict", "run__flaky")
    origin = ("run__suite__variant", "run__suite__branch", "run__suite__pr", "run__suite__is_trial")
    cells: dict[tuple[int | None, str, int], StripCell] = {}
    for row in outcomes.order_by("run__judged", "run").values_list(*columns, *origin):
        run, scenario, build, verdict, is_flaky, variant, branch, pr, is_trial = row
        state = State.FLAKY if is_flaky else STATES[verdict]
        place = scenario, variant or "", build
        if can_count_on(MAIN, branch or "", pr, bool(is_trial)) and not (state is State.SKIPPED and place in cells):
            cells[place] = StripCell(names[build], state, reverse("run", args=[run]))
    return cells
