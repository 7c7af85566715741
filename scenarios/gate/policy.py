"""What blocks a pull request or a release. The whole policy, with no query in it."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from scenarios.gate import findings as kinds
from scenarios.gate.facts import FAILING, SCENARIO, BugFacts, CheckName, Facts, GuardFacts, Purpose, Results, Seen
from scenarios.gate.findings import Answer, Listed, ListKind, name_of_variant
from scenarios.readers.unit_cases import State

# By check, the bugs that it guards, by their keys.
_Guarded = Mapping[CheckName, Mapping[str, BugFacts]]
_HOW_TO_DECLARE = (
    "its base had it; send it, or list the variants in xceweb.toml, where [variants.default] alone will do"
)
_HOW_TO_SEND_TESTS = "`xceweb ci` sends them if xceweb.toml has [tests]; with tests = false, none are owed"


class _Weighed(NamedTuple):
    """One failure in one variant, with the list that it belongs on and the `bugs` that it fails."""

    variant: str
    seen: Seen
    bugs: Sequence[BugFacts]
    note: str


def findings_of(facts: Facts) -> list[Listed]:
    """List all that blocks a build, all that it still owes, and what else is worth knowing."""
    if facts.has_lost_results:
        return [Listed(kinds.PRUNED, kinds.BUILD, "this build", note="its results were dropped by an earlier release")]
    guarded = _guarded_bugs(facts.bugs)
    findings = [
        *_missing_results(facts),
        *_failures(facts, guarded),
        *_missing_guards(facts),
        *_bugs(facts),
        *_mended_checks(facts, guarded),
        *_edits(facts, guarded),
        *(Listed(kinds.NOT_IN_GIT, SCENARIO, slug) for slug in facts.not_in_git),
    ]
    if facts.purpose is Purpose.RELEASE:
        return [finding._replace(for_a_release=False) if finding.for_a_release else finding for finding in findings]
    return [finding for finding in findings if not (finding.for_a_release and facts.is_pull_request)]


def answer_of(findings: Iterable[Listed]) -> Answer:
    """Return the worst that these findings make of their build. The caller leaves out those that are waived."""
    answers = {finding.kind.answer for finding in findings if not finding.for_a_release}
    if "failure" in answers:
        return "failure"
    return "pending" if "pending" in answers else "success"


def without_consequences(findings: Sequence[Listed]) -> list[Listed]:
    """Leave out the results that are missing because a build failed. The caller leaves out what is waived."""
    failed = {finding.name for finding in findings if finding.kind is kinds.FAILED_BUILD}

    def follows(finding: Listed) -> bool:
        if finding.kind is kinds.MISSING_VARIANT:
            return finding.name in failed
        if finding.kind is kinds.MISSING_RESULT:
            return not failed.isdisjoint(map(name_of_variant, finding.variants))
        return finding.kind is kinds.NO_RESULTS

    return [finding for finding in findings if not (failed and follows(finding))]


def _guarded_bugs(bugs: Sequence[BugFacts]) -> _Guarded:
    guarded: dict[CheckName, dict[str, BugFacts]] = {}
    for bug in bugs:
        for guard in bug.guards:
            for check in guard.checks:
                guarded.setdefault(check, {})[bug.key] = bug
    return guarded


def _missing_results(facts: Facts) -> Iterator[Listed]:
    """List what is owed and has not come. A failed build blocks for as long as its variant lacks anything."""
    if not (facts.results and facts.has_verdicts):
        yield Listed(kinds.NO_RESULTS, kinds.BUILD, "this build", note="no scenario or test has an official verdict")
    elif facts.is_pull_request and not facts.owed:
        note = "it has no base, and no xceweb.toml says what it owes"
        yield Listed(kinds.MISSING_RESULT, kinds.BUILD, "the rest of its results", note=note)
    for variant in sorted({*facts.owed, *facts.build_failures}):
        missing = list(_missing_in(variant, facts))
        if variant in facts.build_failures and (missing or variant not in facts.results):
            output = facts.build_failures[variant]
            yield Listed(kinds.FAILED_BUILD, kinds.VARIANT, name_of_variant(variant), detail=output)
        yield from missing


def _missing_in(variant: str, facts: Facts) -> Iterator[Listed]:
    owed, results = facts.owed.get(variant), facts.results.get(variant)
    if owed is None:
        return
    missing = Listed(kinds.MISSING_RESULT, SCENARIO, "", variants=[variant], for_a_release=owed.is_release_only)
    if results is None:
        note = "" if owed.is_declared or not variant else _HOW_TO_DECLARE
        name = name_of_variant(variant)
        yield Listed(kinds.MISSING_VARIANT, kinds.VARIANT, name, note=note, for_a_release=owed.is_release_only)
        return
    for slug in sorted(owed.scenarios):
        if not _has_come(results.get(CheckName(SCENARIO, slug))):
            yield missing._replace(name=slug)
    if owed.tests and variant not in facts.tested:
        yield missing._replace(type=kinds.BUILD, name="its unit tests", note=_HOW_TO_SEND_TESTS)


def _has_come(seen: Seen | None) -> bool:
    """Say whether there is a result. A pass by what a scenario no longer expects is none."""
    return seen is not None and (seen.state is not State.SKIPPED or seen.run is not None)


def _is_awaited(guard: GuardFacts, variant: str, facts: Facts) -> bool:
    """Say whether a guard's result is owed in a variant, and has not come yet."""
    owed = facts.owed.get(variant)
    if owed is None:
        return False
    if guard.type == SCENARIO:
        return guard.name in owed.scenarios and not _has_come(facts.results.get(variant, {}).get(guard.checks[0]))
    return owed.tests and variant not in facts.tested


def _failures(facts: Facts, guarded: _Guarded) -> Iterator[Listed]:
    """List each check that did not pass, once for all the variants in which that means the same."""
    by_key = {bug.key: bug for bug in facts.bugs}
    grouped: dict[tuple[CheckName, ListKind], list[_Weighed]] = {}
    for variant, checks in sorted(facts.results.items()):
        owed = facts.owed[variant].scenarios if variant in facts.owed else ()
        for check, seen in checks.items():
            is_undecided = seen.state is State.SKIPPED and seen.run and check.name in owed
            if not (seen.state in FAILING or is_undecided):
                continue
            # A crash names its bug in any scenario.
            concerned = sorted({*guarded.get(check, ()), *(key for key in seen.bugs if key in by_key)})
            bugs = [by_key[key] for key in concerned if seen.state_for(key) in FAILING]
            kind, note = _weigh(check, variant, seen, bugs, facts)
            grouped.setdefault((check, kind), []).append(_Weighed(variant, seen, bugs, note))
            if facts.base is not None and not facts.is_pull_request:
                before = facts.base.get(variant, {}).get(check)
                if not (before and before.state in FAILING):
                    grouped.setdefault((check, kinds.NEWLY_FAILING), []).append(_Weighed(variant, seen, bugs, ""))
    for check, kind in sorted(grouped):
        yield _listed(check, kind, grouped[check, kind])
    if count := facts.unlisted_failures:
        yield Listed(kinds.FAILURE, kinds.BUILD, f"{count:,} more of its tests", size=count)


def _listed(check: CheckName, kind: ListKind, failures: Sequence[_Weighed]) -> Listed:
    _, seen, _, note = max(failures, key=lambda each: (bool(each.seen.crashes), each.seen.state is State.FAILED))
    bugs = list({bug.key: bug for each in failures for bug in each.bugs}.values())
    crashes = {crash for each in failures for crash in each.seen.crashes}
    variants = [each.variant for each in failures]
    return Listed(kind, check.type, check.name, bugs, variants, note, seen.detail, seen.url, seen.run, crashes)


def _weigh(check: CheckName, variant: str, seen: Seen, bugs: Sequence[BugFacts], facts: Facts) -> tuple[ListKind, str]:
    """Return the list that a failure belongs on, and why. `bugs` are those that it fails."""
    before = (facts.base or {}).get(variant, {}).get(check)
    if facts.is_merge_base and before and _is_the_same_failure(seen, before):
        return kinds.KNOWN_FAILURE if seen.known_open else kinds.ALREADY_FAILING, ""
    if any(bug.was_fixed for bug in bugs):
        if seen.state is State.FLAKY:
            return kinds.FAILING_GUARD, "it both passed and failed"
        return kinds.FAILING_GUARD, "" if any(bug.status == "fixed" for bug in bugs) else "its bug had been fixed"
    if seen.state is State.FLAKY and not seen.crashes:
        return kinds.FLAKY, ""

    unknown = kinds.CRASH if seen.crashes else kinds.FAILURE
    if seen.state is State.SKIPPED:
        return unknown, "it came to no verdict"
    # A bug that was closed in any way excuses nothing, or reopening it would.
    if not (seen.known_open or any(bug.is_open and not bug.was_closed for bug in bugs)):
        return unknown, "it failed on the base too, but not so" if before and before.state in FAILING else ""
    if objection := _why_not_known(check, variant, seen, bugs, facts):
        return unknown, objection
    return kinds.KNOWN_FAILURE, ""


def _is_the_same_failure(seen: Seen, before: Seen) -> bool:
    if before.state not in FAILING and before.state is not seen.state:
        return False
    return seen.steps <= before.steps and seen.crashes.keys() <= before.crashes.keys()


def _why_not_known(check: CheckName, variant: str, seen: Seen, bugs: Sequence[BugFacts], facts: Facts) -> str:
    """Return why a failure is not the known one, although it is marked known open or guards an open bug."""
    before = _verdict_on(facts.base or {}, check, variant)
    if check in facts.corrected and (before is None or before.state is State.PASSED):
        before = None
    # Otherwise filing a bug would excuse any regression in what the base has not had yet.
    elif before is None and check in facts.passed_earlier:
        return "it passed on an earlier build"
    before = before or facts.first_failures.get(variant, {}).get(check)
    if before is None:
        return ""
    is_edited = seen.version != before.version
    # A pull request may mark a failure as known open. Its reviewers see that among the edits.
    if before.state is State.PASSED and not (facts.is_pull_request and seen.known_open and is_edited):
        return "it passed on the base" if facts.is_pull_request else "it passed on the last release"
    keys = {bug.key for bug in bugs}
    if any(crash not in before.crashes and keys.isdisjoint(named) for crash, named in seen.crashes.items()):
        return "it did not crash so before"
    if not (is_edited or seen.steps <= before.steps):
        return "a step fails that did not before"
    return ""


def _verdict_on(results: Results, check: CheckName, variant: str) -> Seen | None:
    """Return a check's verdict in a variant or, if that has none, its best in any other."""
    decided = {
        name: checks[check]
        for name, checks in results.items()
        if check in checks and checks[check].state is not State.SKIPPED
    }
    return decided.get(variant) or max(decided.values(), key=lambda seen: seen.state is State.PASSED, default=None)


def has_verdict(check: CheckName, results: Results) -> bool:
    return _verdict_on(results, check, "") is not None


def _state_of(guard: GuardFacts, bug: BugFacts, variants: Collection[Mapping[CheckName, Seen]]) -> State | None:
    """Return a guard's state, or None if it is absent. Each test that its name fits has to pass in some variant."""
    found = None
    for check in guard.checks:
        states = [checks[check].state_for(bug.key) for checks in variants if check in checks]
        if State.FAILED in states or State.FLAKY in states:
            return State.FAILED
        if State.PASSED in states:
            found = found or State.PASSED
        elif states:
            found = State.SKIPPED
    return found


def _is_decided(guard: GuardFacts, bug: BugFacts, variants: Collection[Mapping[CheckName, Seen]]) -> bool:
    return _state_of(guard, bug, variants) in (State.PASSED, State.FAILED)


def _missing_guards(facts: Facts) -> Iterator[Listed]:
    """List each guard that was left out, once for all of its bugs."""
    missing: dict[tuple[str, str], Listed] = {}
    for bug in facts.bugs:
        if bug.is_bundled or (facts.is_pull_request and not bug.was_fixed):
            continue
        for guard in bug.guards:
            note, variants = _how_left_out(guard, bug, facts)
            if note:
                found = Listed(kinds.MISSING_GUARD, guard.type, guard.name, (), variants, note)
                found = missing.get((guard.type, guard.name), found._replace(for_a_release=guard.has_no_file))
                missing[guard.type, guard.name] = found._replace(bugs=[*found.bugs, bug])
    for key in sorted(missing):
        yield missing[key]


def _how_left_out(guard: GuardFacts, bug: BugFacts, facts: Facts) -> tuple[str, list[str]]:
    """Return how a guard was left out, or "", and the variants if that was only in some."""
    if guard.is_bundled:
        return "", []
    edit = facts.edits.get(guard.name) if guard.type == SCENARIO else None
    if edit and bug.key in edit.unguarded:
        return "it is marked known open, names its bug no more, or expects no output any more", []
    state = _state_of(guard, bug, facts.results.values())
    if state in (State.PASSED, State.FAILED):
        dropped = _variants_that_dropped(guard, bug, facts)
        return "its base ran it in this variant too" if dropped else "", dropped
    if awaited := [owed for variant, owed in facts.owed.items() if _is_awaited(guard, variant, facts)]:
        usual = [checks for variant, checks in (facts.base or {}).items() if variant in facts.usual_variants]
        is_put_off = all(owed.is_release_only for owed in awaited) and _is_decided(guard, bug, usual)
        return "only a release would run it now" if is_put_off else "", []
    if state is None:
        return "it has no result" if _is_due(guard, bug, facts) else "", []
    # This build has the guard, so it did not come later. A pull request answers only for what it changes.
    is_due = _is_due(guard, bug, facts) or (bug.was_fixed and not facts.is_pull_request)
    return "it was skipped, or came to no verdict" if is_due else "", []


def _is_due(guard: GuardFacts, bug: BugFacts, facts: Facts) -> bool:
    if any(check in facts.ran_earlier for check in guard.checks):
        return True
    return facts.is_pull_request and _is_decided(guard, bug, (facts.base or {}).values())


def _variants_that_dropped(guard: GuardFacts, bug: BugFacts, facts: Facts) -> list[str]:
    """Return the variants that ran a guard on the base and not here. A pass in another must not hide them."""
    if not facts.base or len(facts.results) < 2:
        return []
    return [
        variant
        for variant, checks in sorted(facts.results.items())
        if not (_is_decided(guard, bug, [checks]) or _is_awaited(guard, variant, facts))
        and _is_decided(guard, bug, [facts.base.get(variant, {})])
    ]


def all_pass(bug: BugFacts, results: Results) -> bool:
    """Say whether a bug has guards, and each of them passes."""
    return {_state_of(guard, bug, results.values()) for guard in bug.guards} == {State.PASSED}


def _bugs(facts: Facts) -> Iterator[Listed]:
    for bug in facts.bugs:
        if bug.is_bundled:
            continue
        if bug.is_open and bug.severity == "critical":
            yield Listed(kinds.CRITICAL_BUG, kinds.BUG, bug.id, [bug], for_a_release=True)
        if kind := _list_for(bug, facts):
            yield Listed(kind, kinds.BUG, bug.id, [bug], for_a_release=kind in (kinds.UNGUARDED, kinds.NOT_FIXED_HERE))


def _list_for(bug: BugFacts, facts: Facts) -> ListKind | None:
    states = {_state_of(guard, bug, facts.results.values()) for guard in bug.guards}
    if bug.is_open and states == {State.PASSED}:
        return kinds.NOW_PASSING
    if bug.status != "fixed":
        return None
    if not bug.guards:
        return kinds.UNGUARDED
    if states == {None} and not any(_is_due(guard, bug, facts) for guard in bug.guards):
        is_awaited = any(_is_awaited(guard, variant, facts) for guard in bug.guards for variant in facts.owed)
        return None if is_awaited else kinds.NOT_FIXED_HERE
    if facts.base is not None and states - {None} == {State.PASSED}:
        before = {_state_of(guard, bug, facts.base.values()) for guard in bug.guards}
        return None if before - {None} == {State.PASSED} else kinds.NEWLY_FIXED
    return None


def _edits(facts: Facts, guarded: _Guarded) -> Iterator[Listed]:
    """List how a pull request changes what is asked of it: its scenarios, and the variants that it gives up."""
    for slug, edit in sorted(facts.edits.items()):
        fixed = [bug for bug in guarded.get(CheckName(SCENARIO, slug), {}).values() if bug.was_fixed]
        note = f"{edit.note}, and it guards a fixed bug" if fixed and edit.note == "changed" else edit.note
        yield Listed(kinds.EDITED, SCENARIO, slug, fixed, note=note)
    for variant in sorted(set(facts.usual_variants) - facts.results.keys() - {""}):
        if variant not in facts.owed:
            yield Listed(kinds.EDITED, kinds.VARIANT, variant, note="this variant is removed")
        elif facts.owed[variant].is_release_only:
            yield Listed(kinds.EDITED, kinds.VARIANT, variant, note="this variant is left to releases")


def _mended_checks(facts: Facts, guarded: _Guarded) -> Iterator[Listed]:
    """List the checks that failed on the base and pass here. One that guards a fixed bug is listed as that bug."""
    failed = {check for checks in (facts.base or {}).values() for check in checks if checks[check].state in FAILING}
    for check in sorted(failed):
        bugs = list(guarded.get(check, {}).values())
        states = {checks[check].state for checks in facts.results.values() if check in checks}
        if states - {State.SKIPPED} == {State.PASSED} and all(bug.status != "fixed" for bug in bugs):
            yield Listed(kinds.NEWLY_FIXED, check.type, check.name, bugs)
