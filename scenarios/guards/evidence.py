"""What a bug's guards add up to. Nothing else writes `Bug.evidence`."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from django.db.models import Exists, OuterRef, Q

from scenarios.bugs.models import Bug, BugTerm
from scenarios.bugs.search.index import listed
from scenarios.core.branches import MAIN, main_names
from scenarios.core.models.bulk import batches
from scenarios.git.declaration import Declaration
from scenarios.guards.current_proofs import CurrentProof, current_guard_proofs
from scenarios.guards.fitting import guarding_tests, term_of
from scenarios.guards.models import GuardedBug, GuardSource, UnitRun
from scenarios.guards.series import Series, main_series
from scenarios.guards.sources import latest_if_sourceless, sources_of
from scenarios.library.models.scenarios import Scenario, ScenarioLink
from scenarios.proving.proofs import ProofVerdict
from scenarios.readers.unit_cases import State, worst
from scenarios.runs.history.naming import declaration_of
from scenarios.runs.models.history import LatestResult, Place
from scenarios.runs.models.runs import Run, Suite
from scenarios.runs.verification_state import bugs_where
from scenarios.verification.unit_results import bits_of

Evidence = Bug.Evidence
_NOT_FAILING = (Evidence.INCOMPLETE, Evidence.PASSING, Evidence.PROVEN)


class Catch(NamedTuple):
    """A guard's failure that showed its bug: a scenario's `run`, which may be a "before", or some `tests`."""

    build: int
    run: int | None = None
    is_before: bool = False
    tests: int = 0


@dataclass
class Guard:
    """A scenario by its slug, or one of a record's `tests` as a term, with the set of `tests` that it fits.

    `states` has its latest result for each variant that it ran in. `catches` has at most one failure for each, and
    `proof` is what `xceweb prove` showed. Both are of the guard as it is today.
    """

    name: str
    scenario: int | None = None
    tests: int = 0
    states: dict[str, State] = field(default_factory=dict)
    catches: list[Catch] = field(default_factory=list)
    proof: CurrentProof | None = None

    @property
    def has_missed(self) -> bool:
        return self.proof is not None and self.proof.verdict is ProofVerdict.MISSED

    @property
    def has_caught(self) -> bool:
        """Say whether it can tell the bug from its fix. What was seen around the fix itself overrules its history."""
        if self.proof:
            return self.proof.verdict is ProofVerdict.PROVEN
        return bool(self.catches)

    @property
    def would_notice(self) -> bool:
        """Say whether it has run, and is not known to pass before the fix too."""
        return any(state not in (State.SKIPPED, State.GONE) for state in self.states.values()) and not self.has_missed

    @property
    def state(self) -> State | None:
        return worst(self.states.values()) if self.states else None


def evidence_from(guards: Sequence[Guard], *, is_fixed: bool) -> Evidence:
    """Add up a bug's guards. A failure that has gone away proves a fix only where someone says that there was one."""
    states = [guard.state for guard in guards]
    if not any(states):
        return Evidence.NONE
    if any(state and state.is_failure for state in states):
        return Evidence.FAILING
    if any(state is not State.PASSED for state in states):
        return Evidence.INCOMPLETE
    if is_fixed and any(guard.has_caught for guard in guards):
        return Evidence.PROVEN
    return Evidence.PASSING


def guards_of(bugs: Collection[int], series: dict[str, Series] | None = None) -> dict[int, list[Guard]]:
    """List each bug's guards: its scenarios and then its tests. An archived scenario guards nothing."""
    guards = _scenario_guards(bugs)
    tests = guarding_tests(bugs)
    if tests:
        if series is None:
            series = main_series()
        sources = sources_of({name for fitting in tests.values() for name in fitting})
        if sources and latest_if_sourceless(series):
            sources = {}
        for bug, fitting in tests.items():
            guards[bug] += [
                _test_guard(name, bits_of(keys), series, sources.get(name)) for name, keys in sorted(fitting.items())
            ]
    proofs = current_guard_proofs(guards, series)
    for bug, own in guards.items():
        for guard in own:
            guard.proof = proofs.get((bug, "scenario" if guard.scenario else "test", term_of(guard.name)))
    return guards


def _test_guard(name: str, tests: int, series: dict[str, Series], source: GuardSource | None) -> Guard:
    """Read a test's history. With no `source`, it may have been edited until it passed, so it has caught nothing."""
    guard = Guard(name, tests=tests)
    for variant, own in series.items():
        if state := own.latest(tests):
            guard.states[variant] = state
            if source and source.edited_in and (step := own.last_failure(tests, since=source.edited_in)):
                guard.catches.append(Catch(step.build, tests=step.results.failed & tests))
    return guard


def _scenario_guards(bugs: Collection[int]) -> dict[int, list[Guard]]:
    by_link: dict[tuple[int, int], Guard] = {}
    for batch in batches(list(bugs)):
        links = ScenarioLink.objects.filter(bug__id__in=batch, scenario__archived=False).order_by("scenario__slug")
        rows = list(links.values_list("bug__id", "scenario", "scenario__slug"))
        by_link.update(((bug, scenario), Guard(slug, scenario)) for bug, scenario, slug in rows)
        if not rows:
            continue
        columns = ("bug", "scenario", "variant", "state", "proof__build", "proof", "proof__expect_fail")
        results = LatestResult.objects.filter(bug__in=batch).values_list(*columns)
        for bug, scenario, variant, state, build, run, is_before in results:
            if guard := by_link.get((bug, scenario)):
                guard.states[variant] = State(state)
                if run:
                    guard.catches.append(Catch(build, run, is_before))
    _mark_gone([guard for guard in by_link.values() if guard.states])

    guards: dict[int, list[Guard]] = defaultdict(list)
    for (bug, _), guard in by_link.items():
        guards[bug].append(guard)
    return guards


def _mark_gone(guards: Sequence[Guard]) -> None:
    """Mark the scenarios that are gone.

    A scenario is gone once the main line has had its file, and its latest commit does not.
    """
    if not guards:
        return
    roster = latest_roster()
    if roster is None:
        return
    for guard in guards:
        if guard.name.casefold() in roster:
            continue
        on_main = Run.objects.filter(scenario=guard.scenario, suite__branch__in=main_names())
        if on_main.filter(suite__shards__isnull=False).exists():
            guard.states = {key: worst([state, State.GONE]) for key, state in guard.states.items()}


def latest_roster() -> set[str] | None:
    """The slugs of the scenarios that the main line's latest commit has, of the commits that have said so."""
    suites = Suite.objects.filter(branch__in=main_names(), pr=0, is_trial=False, shards__isnull=False)
    # Asked of each place from the newest back, so that the database stops at the first, however long the history.
    has_roster = Exists(suites.filter(build=OuterRef("build")))
    latest = Place.objects.filter(has_roster, line=MAIN).select_related("build").order_by("-rank").first()
    if latest is None:
        return None
    rosters = suites.filter(build=latest.build_id).values_list("scenarios", flat=True)
    declared = (declaration_of(latest.build) or Declaration()).scenarios or ()
    return {slug.casefold() for roster in [*rosters, declared] for slug in roster}


def refresh_evidence(bugs: Collection[int]) -> None:
    """Work out the evidence of these bugs again, inside the caller's transaction."""
    guards = guards_of(bugs)
    for batch in batches(list(bugs)):
        changed: dict[Evidence, list[int]] = defaultdict(list)
        for bug, stored, status in Bug.objects.filter(pk__in=batch).values_list("pk", "evidence", "status"):
            evidence = evidence_from(guards[bug], is_fixed=status == "fixed")
            if evidence != stored:
                changed[evidence].append(bug)
        for evidence, keys in changed.items():
            Bug.objects.filter(pk__in=keys).update(evidence=evidence)
        _mark_guarded(batch, {bug for bug in batch if any(guard.would_notice for guard in guards[bug])})


def _mark_guarded(bugs: Sequence[int], guarded: set[int]) -> None:
    marked = set(GuardedBug.objects.filter(bug__in=bugs).values_list("bug", flat=True))
    GuardedBug.objects.filter(bug__in=marked - guarded).delete()
    GuardedBug.objects.bulk_create(GuardedBug(bug_id=bug) for bug in guarded - marked)


def refresh_tested_bugs() -> None:
    """Refresh the evidence of every bug with tests, after unit tests' results, or the order of their builds, have
    changed.
    """
    refresh_evidence(set(BugTerm.objects.filter(kind=BugTerm.Kind.TEST).values_list("bug", flat=True)))


def follow_roster() -> None:
    """Refresh the evidence after a main-line commit has said which scenarios it has: some may be gone,
    and some back.
    """
    roster = latest_roster() or set()
    links = ScenarioLink.objects.filter(scenario__archived=False, bug__evidence__in=_NOT_FAILING)
    concerned = set()
    for bug, evidence, slug in links.values_list("bug__id", "bug__evidence", "scenario__slug"):
        if evidence == Evidence.INCOMPLETE or slug.casefold() not in roster:
            concerned.add(bug)
    refresh_evidence(concerned)


def follow_records(changed: Mapping[Bug, set[str]]) -> None:
    """Refresh the bugs whose tests changed, and those with evidence whose status did.

    A status cannot give a bug evidence. A new bug has no runs yet, but its tests may have results.
    """
    concerned = {bug.pk for bug, fields in changed.items() if "tests" in fields}
    if moved := [bug.pk for bug, fields in changed.items() if "status" in fields]:
        with_evidence = Bug.objects.filter(pk__in=listed(moved)).exclude(evidence=Evidence.NONE)
        concerned.update(with_evidence.values_list("pk", flat=True))
    refresh_evidence(concerned)


def follow_bugs(bugs: Sequence[Bug]) -> None:
    refresh_evidence([bug.pk for bug in bugs])


def follow_archiving(scenario: Scenario) -> None:
    follow_bugs(bugs_where(Q(key__in=scenario.links.values("bug"))))


def follow_places(builds: Collection[int] | None) -> None:
    """Refresh the bugs that have tests, if any of the builds that have moved has results of unit tests."""
    tested = UnitRun.objects.all() if builds is None else UnitRun.objects.filter(build__in=builds)
    if tested.exists():
        refresh_tested_bugs()
