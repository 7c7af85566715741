"""How each guard fared on the latest builds, for a bug's page and a test's."""

from collections.abc import Sequence
from itertools import dropwhile
from typing import NamedTuple

from django.urls import reverse

from scenarios.bugs.models import Bug
from scenarios.core.branches import MAIN, can_count_on
from scenarios.guards.evidence import Guard, guards_of
from scenarios.guards.fitting import term_of
from scenarios.guards.series import Series, Step, main_series
from scenarios.readers.unit_cases import State
from scenarios.runs.history.order import in_order
from scenarios.runs.latest_results import STATES
from scenarios.runs.models.history import Place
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


# By scenario, variant and build.
_Cells = dict[tuple[int | None, str, int], StripCell]


class Strip(NamedTuple):
    """One guard's recent results in one variant.

    `cells` has the earliest first. `state` is the latest result, however long ago, and `url` is its page.
    """

    variant: str
    state: State
    cells: list[StripCell]
    url: str = ""


class ShownGuard(NamedTuple):
    """A guard as a bug's page shows it.

    `fits` counts the tests that a name stands for. `proof` is a failure on an earlier build.
    """

    name: str
    is_scenario: bool
    state: State | None
    fits: int
    strips: list[Strip]
    proof: StripCell | None
    has_missed: bool
    has_caught: bool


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
    scenarios = [guard for guard in guards if guard.scenario]
    cells = _scenario_cells(bug, scenarios, builds) if any(guard.states for guard in scenarios) else {}
    shown = [_shown(guard.name, guard, _scenario_strips(guard, cells, builds)) for guard in scenarios]
    by_term = {guard.name: guard for guard in guards if not guard.scenario}
    for name in tests:
        if guard := by_term.pop(term_of(name), None):
            shown.append(_shown(name, guard, strips_of(guard.tests, series, builds)))
    return shown


def _shown(name: str, guard: Guard, strips: list[Strip]) -> ShownGuard:
    proof = None
    if guard.has_caught and guard.catches and guard.state is State.PASSED:
        build, run, _, tests = guard.catches[0]
        url = reverse("run", args=[run]) if run else reverse("unit_result", args=[build, keys_in(tests)[0]])
        proof = StripCell(Build.objects.get(pk=build).name, State.FAILED, url)
    fits = guard.tests.bit_count()
    return ShownGuard(name, bool(guard.scenario), guard.state, fits, strips, proof, guard.has_missed, guard.has_caught)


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


def _scenario_strips(guard: Guard, cells: _Cells, builds: Sequence[RecentBuild]) -> list[Strip]:
    strips = []
    for variant, state in sorted(guard.states.items()):
        own = [cells.get((guard.scenario, variant, build.build), StripCell(build.name)) for build in builds]
        urls = [cell.url for cell in own if cell.url]
        strips.append(Strip(variant, state, _from_the_first(own), urls[-1] if urls else ""))
    return strips


def _scenario_cells(bug: Bug, guards: Sequence[Guard], builds: Sequence[RecentBuild]) -> _Cells:
    """Find, by scenario, variant and build, the last run to pass or fail the bug there, or else the last run."""
    names = {build.build: build.name for build in builds}
    # The runs are picked first, or the database would read the bug's outcome on every build there has been.
    runs = Run.objects.filter(build__in=names, scenario__in=[guard.scenario for guard in guards])
    outcomes = Outcome.objects.filter(bug=bug, run__in=runs.official())
    columns = ("run", "run__scenario", "run__build", "verdict", "run__flaky")
    origin = ("run__suite__variant", "run__suite__branch", "run__suite__pr", "run__suite__is_trial")
    cells: _Cells = {}
    for row in outcomes.order_by("run__judged", "run").values_list(*columns, *origin):
        run, scenario, build, verdict, is_flaky, variant, branch, pr, is_trial = row
        state = State.FLAKY if is_flaky else STATES[verdict]
        place = scenario, variant or "", build
        if can_count_on(MAIN, branch or "", pr, bool(is_trial)) and not (state is State.SKIPPED and place in cells):
            cells[place] = StripCell(names[build], state, reverse("run", args=[run]))
    return cells
