"""The official results of builds, added up. Answers, totals and charts all read them from here."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from scenarios.core.models.quick import unconverted
from scenarios.git.declaration import Declaration
from scenarios.guards.models import UnitRun
from scenarios.guards.results import by_variant, read_runs
from scenarios.library.models.scenarios import Scenario
from scenarios.readers.unit_cases import State
from scenarios.runs.freshness import outdated_among
from scenarios.runs.history.naming import declaration_of
from scenarios.runs.models.runs import Build, Run
from scenarios.runs.pruned_runs import RunRow, dropped_rows
from scenarios.verification.results import Verdict
from scenarios.verification.unit_results import Results

# Of several variants, the state that comes first here is the one that is counted.
_COUNTED_FIRST = (State.FAILED, State.FLAKY, State.PASSED, State.SKIPPED)


class Added(NamedTuple):
    """What a scenario's runs in one variant add up to, and those of them that did not pass."""

    state: State
    version: int
    runs: Sequence[RunRow] = ()


@dataclass
class Reported:
    """The results that were sent for one build.

    `scenarios` are by variant and then by slug, and `tests` by variant. `erred` has, by variant, the set of tests that
    crashed or timed out in any import, even if another passed them.
    """

    build: Build
    declaration: Declaration | None
    scenarios: dict[str, dict[str, Added]] = field(default_factory=dict)
    tests: dict[str, Results] = field(default_factory=dict)
    erred: dict[str, int] = field(default_factory=dict)

    @property
    def tested(self) -> set[str]:
        """Return the variants in which a unit test came to a verdict."""
        return {variant for variant, results in self.tests.items() if results.present & ~results.skipped}

    @property
    def variants(self) -> set[str]:
        """Return the variants in which anything has run."""
        return self.tested | self.scenarios.keys()

    def counts(self) -> dict[str, int]:
        """Count scenarios and tests alike, each once however many variants ran it.

        A test program that fails only because a test within it does is `explained`, and not a second failure.
        """
        states: dict[str, State] = {}
        for scenarios in self.scenarios.values():
            for slug, (state, _, _) in scenarios.items():
                states[slug] = min(state, states[slug], key=_COUNTED_FIRST.index) if slug in states else state
        counts = Counter[str](states.values())

        sets = dict.fromkeys([State.FAILED, State.FLAKY, "explained", State.PASSED, State.SKIPPED], 0)
        for results in self.tests.values():
            sets[State.FAILED] |= (results.failed | results.errors) & ~results.explained
            sets[State.FLAKY] |= results.flaky & ~results.explained
            sets["explained"] |= results.explained
            sets[State.PASSED] |= results.passed
            sets[State.SKIPPED] |= results.skipped
        counted = 0
        for word, tests in sets.items():
            counts[word] += (tests & ~counted).bit_count()
            counted |= tests
        return {word: counts[word] for word in ("passed", "failed", "flaky", "skipped", "explained")}


def reported_by(builds: Sequence[Build], *, as_it_was: bool = False) -> list[Reported]:
    """Read the builds' official results. With `as_it_was`, a pass stands whatever its scenario has expected since."""
    rows, slugs = run_rows(builds), dict(Scenario.objects.values_list("pk", "slug"))
    imports = defaultdict(list)
    for run in read_runs(UnitRun.objects.official().filter(build__in=builds)):
        imports[run.build].append(run)
    on_names = {row.version for build in builds if not build.commit for row in rows[build.pk]}
    outdated = set() if as_it_was else outdated_among(on_names)

    found = []
    for build in builds:
        reported = Reported(build, declaration_of(build), tests=by_variant(imports[build.pk]))
        for run in imports[build.pk]:
            reported.erred[run.variant] = reported.erred.get(run.variant, 0) | run.results.errors
        groups: dict[tuple[str, int], list[RunRow]] = defaultdict(list)
        for row in rows[build.pk]:
            groups[row.variant or "", row.scenario].append(row)
        for (variant, scenario), runs in groups.items():
            added = _add_up(runs) if build.commit else _latest_result(runs, outdated)
            reported.scenarios.setdefault(variant, {})[slugs[scenario]] = added
        found.append(reported)
    return found


def _add_up(runs: Sequence[RunRow]) -> Added:
    """Add up a commit's runs. A failure stays, and a pass by the same version of the scenario makes it flaky."""
    if len(runs) == 1 and runs[0].verdict == Verdict.PASSED and not runs[0].known_open:
        return Added(State.PASSED, runs[0].version)
    failures = [run for run in runs if run.has_failed]
    passes = [run.version for run in runs if run.verdict == Verdict.PASSED and not run.known_open]
    if failures:
        is_flaky = all(run.flaky or run.version in passes for run in failures)
        return Added(State.FLAKY if is_flaky else State.FAILED, failures[-1].version, failures)
    if passes:
        return Added(State.PASSED, passes[-1])
    return Added(State.SKIPPED, runs[-1].version, runs[-1:])


def _latest_result(runs: Sequence[RunRow], outdated: Collection[int]) -> Added:
    """Return the newest verdict of a build that is only a name, where a corrected paste replaces a wrong one."""
    current = [run for run in runs if run.version not in outdated] or runs
    decided = [run for run in current if run.verdict != Verdict.NOT_VERIFIED] or current
    added = _add_up(decided[-1:])
    # A failure stands until the scenario is run again, or editing it would be a way through the gate.
    if added.state is State.PASSED and added.version in outdated:
        return Added(State.SKIPPED, added.version)
    return added


def run_rows(builds: Sequence[Build]) -> dict[int, list[RunRow]]:
    """Return the official runs by build, the oldest first, with those that `prune` has dropped."""
    rows = defaultdict(list, dropped_rows(builds))
    columns = ("build", "pk", "scenario", "version", "suite__variant", "verdict")
    runs = Run.objects.official().filter(build__in=builds).order_by("judged", "pk")
    for row in runs.values_list(*columns, unconverted("known_open"), unconverted("flaky")):
        rows[row[0]].append(RunRow(*row[1:]))
    return rows
