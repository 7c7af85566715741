"""Running bugs' guards on their fixes, and just before them."""

import os
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

from scenarios.git.program import ask_lines
from scenarios.git.provenance import SHORT_ID
from scenarios.git.work_trees import changed_paths
from scenarios.proving.bench import Bench
from scenarios.proving.bugs import FixedBug
from scenarios.proving.fixes import pathspecs_of_tests
from scenarios.proving.observations import Observation, observe_scenario, observe_tests, unsure
from scenarios.proving.proofs import Fix, FoundBy, GuardProof, Proof, ProofVerdict
from scenarios.proving.sources import Sources
from scenarios.proving.variants import guards_by_variant, one_answer, why_missed
from scenarios.readers.scenario_writer import write_scenario
from scenarios.readers.unit_cases import State
from scenarios.records.fields import headline
from scenarios.runner.building import Outcome, telling_line
from scenarios.runner.suite import SuiteScenario, declared_crashes
from scenarios.text import quoted
from scenarios.verification.kinds.health import KnownCrashes

_SHALLOW = "this clone is shallow; run `git fetch --unshallow`"


class _Guard(NamedTuple):
    kind: Literal["scenario", "test"]
    name: str


class _State(NamedTuple):
    """Something to build: a commit, with some `files` as another commit has them."""

    commit: str
    files_from: str = ""
    files: tuple[str, ...] = ()


class _Sides(NamedTuple):
    before: _State
    after: _State


class _Candidate(NamedTuple):
    """A commit that may be the fix, and the one whose unit tests are run around it."""

    fix: Fix
    tests_from: str


def prove(
    benches: Sequence[Bench],
    bugs: Sequence[FixedBug],
    fixes: Mapping[str, Sequence[Fix]],
    crashes: KnownCrashes | None = None,
    today: str = "HEAD",
) -> Iterator[Proof]:
    """Yield each bug's proof as soon as it is known. `crashes` are the signatures that the whole project declares.

    There is a bench for each variant, and a bug is tried in one after another until it is proven. The unit tests are
    proven as the commit `today` has them.
    """
    if crashes is None:
        crashes = declared_crashes(entry for bug in bugs for entry in bug.scenarios)
    shares = {bug.id: guards_by_variant(bug, [bench.project for bench in benches]) for bug in bugs}
    by_variant = {bench.project.variant: bench for bench in benches}
    provers: dict[str, _Prover] = {}
    for position, bug in enumerate(bugs):
        attempts: list[Proof] = []
        for variant, share in shares[bug.id].items():
            if variant not in provers:
                waiting = [shares[each.id][variant] for each in bugs[position:] if variant in shares[each.id]]
                provers[variant] = _Prover(by_variant[variant], crashes, today, waiting, fixes)
            attempts.append(provers[variant].prove(share, fixes[bug.id]))
            if attempts[-1].verdict is ProofVerdict.PROVEN or not attempts[-1].guards:
                break
        for prover in provers.values():
            prover.forget(bug)
        yield one_answer(attempts)


class _Prover:
    """A state is built when a bug first needs it, and is then shown every guard that a later bug may ask about."""

    def __init__(
        self,
        bench: Bench,
        crashes: KnownCrashes,
        today: str,
        bugs: Sequence[FixedBug],
        fixes: Mapping[str, Sequence[Fix]],
    ) -> None:
        self._bench = bench
        self._crashes = crashes
        self._test_files = pathspecs_of_tests(bench.top, bench.project)
        shallow, self._head = ask_lines(bench.top, "rev-parse", "--is-shallow-repository", today)
        self._is_shallow = shallow == "true"
        self._sources = Sources(bench.top, bench.project)
        self._digests = self._sources.digests(self._head, {name for bug in bugs for name in bug.tests})
        self._sides: dict[tuple[str, _Candidate, _Guard], _Sides] = {}
        self._overlays: dict[tuple[str, str], _State] = {}
        self._awaited: dict[_State, list[tuple[FixedBug, _Guard]]] = defaultdict(list)
        # Only for the bugs that are still to be decided.
        self._seen: dict[str, dict[tuple[_State, _Guard], Observation]] = {}
        for bug in bugs:
            self._plan(bug, fixes[bug.id])

    def forget(self, bug: FixedBug) -> None:
        """Run a bug's guards no more, now that it is decided."""
        self._seen.pop(bug.id, None)

    def _plan(self, bug: FixedBug, fixes: Sequence[Fix]) -> None:
        """Note each state that the bug may need."""
        self._seen[bug.id] = {}
        guards = [guard for guard in _guards_of(bug) if not self._obstacle(bug, guard)]
        for fix, tests_from in [*_candidates(fixes), *self._with_todays_tests(bug, fixes)]:
            if not fix.parent:
                continue
            digests = self._sources.digests(tests_from, bug.tests)
            for guard in guards:
                sides = _Sides(_State(fix.parent), _State(fix.commit))
                if guard.kind == "test":
                    # What a test caught before it was edited says nothing of what it catches today.
                    source = tests_from if digests[guard.name] == self._digests[guard.name] else self._head
                    sides = _Sides(self._with_tests(fix.parent, source), self._with_tests(fix.commit, source))
                self._sides[bug.id, _Candidate(fix, tests_from), guard] = sides
                for state in sides:
                    self._awaited[state].append((bug, guard))

    def _with_todays_tests(self, bug: FixedBug, fixes: Sequence[Fix]) -> list[_Candidate]:
        """Return the last resort, for a unit test whose data or helpers were sharpened after the fix."""
        if not (bug.tests and fixes and self._test_files):
            return []
        if not self._with_tests(fixes[0].commit, self._head).files:
            return []
        return [_Candidate(fixes[0], self._head)]

    def _with_tests(self, commit: str, source: str) -> _State:
        if (commit, source) not in self._overlays:
            files = changed_paths(self._bench.top, commit, source, self._test_files) if commit != source else []
            self._overlays[commit, source] = _State(commit, source, tuple(files)) if files else _State(commit)
        return self._overlays[commit, source]

    def _obstacle(self, bug: FixedBug, guard: _Guard) -> str:
        """Say why a guard cannot be run on any commit."""
        project = self._bench.project
        if guard.kind == "test":
            return "" if self._test_files else "needs [tests] in xceweb.toml, with the `files` that hold the tests"
        if guard.name in bug.absent_scenarios:
            return "has no file in the checkout; write it there with `xceweb sync_scenarios`"
        document = _entry_of(bug, guard).document
        if document.runs_in(project.variant):
            return ""
        return f"runs only in the variant {document.variants[0]}; declare that in xceweb.toml, and give no other"

    def prove(self, bug: FixedBug, fixes: Sequence[Fix]) -> Proof:
        """Try one fix after another. The bug is missed only if it is missed at each."""
        if not (fixes and bug.has_guard):
            return self._proof(bug, ProofVerdict.UNKNOWN, self._why_untried(bug), next(iter(fixes), None))
        attempts = []
        for candidate in [*_candidates(fixes), *self._with_todays_tests(bug, fixes)]:
            attempts.append(self._attempt(bug, candidate))
            if attempts[-1].verdict is ProofVerdict.PROVEN:
                return attempts[-1]
        # That today's tests do not build on an old commit is no news.
        return next((each for each in attempts[: len(fixes)] if each.verdict is ProofVerdict.UNKNOWN), attempts[0])

    def _why_untried(self, bug: FixedBug) -> str:
        if not bug.has_guard:
            return "it has no guard; give it a scenario, or name a test in its record's `tests`"
        if self._is_shallow:
            return f"no fix was found, and {_SHALLOW}"
        if bug.fixed_by:
            return f"its `fixed_by`, {quoted(bug.fixed_by)}, is no commit of this clone; fetch it or correct it"
        return "no fix was found; give --fix, or set `fixed_by` in its record"

    def _attempt(self, bug: FixedBug, candidate: _Candidate) -> Proof:
        fix = candidate.fix
        if not fix.parent:
            cause = _SHALLOW if self._is_shallow else "it is the first commit; set `fixed_by` if another is the fix"
            return self._proof(bug, ProofVerdict.UNKNOWN, f"nothing comes before the fix: {cause}", fix)
        guards = [self._try_guard(bug, candidate, guard) for guard in _guards_of(bug)]
        for each in guards:
            if each.kind == "test":
                each.digest = self._digests.get(each.name, "")
        for verdict in (ProofVerdict.PROVEN, ProofVerdict.UNKNOWN):
            if telling := next((guard for guard in guards if guard.verdict is verdict), None):
                return self._proof(bug, verdict, f"{telling.name} {telling.reason}", fix, guards)
        if doubt := self._doubt_about(fix):
            return self._proof(bug, ProofVerdict.UNKNOWN, doubt, fix)
        return self._proof(bug, ProofVerdict.MISSED, why_missed(guards), fix, guards)

    def _doubt_about(self, fix: Fix) -> str:
        """Say why a commit before which all guards pass may not be the fix, as when records are migrated."""
        top, project = self._bench.top, self._bench.project
        places = [place for place in (*project.scenarios, project.bugs) if place and place.is_relative_to(top)]
        no_code = [*self._test_files, *(os.path.relpath(place, top) for place in places), "*.md", "*xceweb.toml"]
        code = {*changed_paths(top, fix.parent, fix.commit)} - {*changed_paths(top, fix.parent, fix.commit, no_code)}
        if not code:
            return "this commit changes only tests, scenarios and records, so it is not the fix; set `fixed_by`"
        if self._is_shallow and fix.found_by in (FoundBy.MESSAGE, FoundBy.GUARD):
            return f"its guards pass before this commit, but an earlier one may be the fix, and {_SHALLOW}"
        return ""

    def _proof(
        self, bug: FixedBug, verdict: ProofVerdict, reason: str, fix: Fix | None, guards: Sequence[GuardProof] = ()
    ) -> Proof:
        variant = self._bench.project.variant
        return Proof(
            bug=bug.id,
            verdict=verdict,
            reason=reason,
            variant=variant,
            fix=fix,
            guards_from=self._head,
            guards=list(guards),
        )

    def _try_guard(self, bug: FixedBug, candidate: _Candidate, guard: _Guard) -> GuardProof:
        def unknown(reason: str) -> GuardProof:
            return GuardProof(kind=guard.kind, name=guard.name, verdict=ProofVerdict.UNKNOWN, reason=reason)

        if obstacle := self._obstacle(bug, guard):
            return unknown(obstacle)
        sides = self._sides[bug.id, candidate, guard]
        after = self._observe(bug, guard, sides.after)
        if after.state is State.FAILED:
            return unknown(f"fails on the fix ({after.reason}); set `fixed_by` if another commit is the fix")
        if after.state is State.ERROR:
            return unknown(f"on the fix {after.reason}")
        before = self._observe(bug, guard, sides.before)
        if before.state is State.ERROR:
            return unknown(f"before the fix {before.reason}")
        if before.state is State.PASSED:
            return _decided(bug, guard, ProofVerdict.MISSED, "passes before the fix too", before, after)
        if refusals := before.refusals - after.refusals:
            return unknown(f"meets an unknown command before the fix ({headline(min(refusals))}); use older commands")
        return _decided(bug, guard, ProofVerdict.PROVEN, "fails before the fix, and passes on it", before, after)

    def _observe(self, bug: FixedBug, guard: _Guard, state: _State) -> Observation:
        if state in self._awaited:
            self._visit(state, [each for each in self._awaited.pop(state) if each[0].id in self._seen])
        return self._seen[bug.id][state, guard]

    def _visit(self, state: _State, awaited: Sequence[tuple[FixedBug, _Guard]]) -> None:
        outcome = self._bench.build(*state)
        if not outcome.succeeded:
            for bug, guard in awaited:
                self._seen[bug.id][state, guard] = unsure(_why_not_built(state, outcome))
            return
        for bug, guard in awaited:
            if guard.kind == "scenario" and (state, guard) not in self._seen[bug.id]:
                seen = observe_scenario(self._bench, _entry_of(bug, guard), bug.id, self._crashes)
                self._seen[bug.id][state, guard] = seen
        tests = [(bug, guard) for bug, guard in awaited if guard.kind == "test"]
        by_name = observe_tests(self._bench, {guard.name for _, guard in tests}) if tests else {}
        for bug, guard in tests:
            self._seen[bug.id][state, guard] = by_name[guard.name]


def _candidates(fixes: Sequence[Fix]) -> list[_Candidate]:
    """Pair each fix with its own tests. Of a fix in several commits, the newest has them."""
    return [_Candidate(fix, fixes[0].commit if fix.found_by is FoundBy.MESSAGE else fix.commit) for fix in fixes]


def _guards_of(bug: FixedBug) -> list[_Guard]:
    slugs = [*(entry.document.slug for entry in bug.scenarios), *bug.absent_scenarios]
    return [*(_Guard("scenario", slug) for slug in slugs), *(_Guard("test", name) for name in bug.tests)]


def _entry_of(bug: FixedBug, guard: _Guard) -> SuiteScenario:
    return next(entry for entry in bug.scenarios if entry.document.slug == guard.name)


def _why_not_built(state: _State, outcome: Outcome) -> str:
    line = telling_line(outcome.log)
    said = f": {headline(line, 200)}" if line else ""
    what, mend = state.commit[:SHORT_ID], "`make` in xceweb.toml has to build that commit too"
    if outcome.code is None:
        mend = "raise `make_timeout` if it needs longer"
    elif state.files:
        what, mend = (
            f"{what} with the tests of {state.files_from[:SHORT_ID]}",
            "guard the bug through code that is older than the fix",
        )
    return f"cannot run, since {what} does not build ({outcome.ending}{said}); {mend}"


def _decided(
    bug: FixedBug, guard: _Guard, verdict: ProofVerdict, reason: str, before: Observation, after: Observation
) -> GuardProof:
    proof = GuardProof(kind=guard.kind, name=guard.name, verdict=verdict, reason=reason)
    proof.before, proof.after = list(before.lines), list(after.lines)
    if guard.kind == "scenario":
        document = _entry_of(bug, guard).loaded()
        proof.scenario, proof.digest = write_scenario(document), bug.digests[guard.name]
        proof.files = {each.name: each.digest for each in document.files}
    return proof
