"""Whether a build can ship, and why not. The whole policy, with no query in it."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence

from scenarios.gate import findings as kinds
from scenarios.gate.facts import FAILING, BugFacts, CheckName, CheckState, Facts, GuardFacts, Results, Seen
from scenarios.gate.findings import Listed, ListKind

# One check's results, by variant.
_ByVariant = Mapping[str, Seen]


def findings_of(facts: Facts) -> list[Listed]:
    if facts.is_pruned:
        return [Listed(kinds.PRUNED, kinds.BUILD, "this build")]
    guarded = _guarded_bugs(facts.bugs)
    return [
        *_missing_parts(facts),
        *_failures(facts, guarded),
        *_missing_guards(facts),
        *_bugs(facts),
        *_mended_checks(facts, guarded),
    ]


def can_ship(findings: Iterable[Listed], waived: Collection[str] = ()) -> bool:
    return all(finding.id in waived for finding in findings if finding.kind.blocks)


def _guarded_bugs(bugs: Sequence[BugFacts]) -> dict[CheckName, dict[str, BugFacts]]:
    guarded: dict[CheckName, dict[str, BugFacts]] = {}
    for bug in bugs:
        for guard in bug.guards:
            for check in guard.checks:
                guarded.setdefault(check, {})[bug.key] = bug
    return guarded


def _missing_parts(facts: Facts) -> Iterator[Listed]:
    if not facts.results:
        yield Listed(kinds.NO_RESULTS, kinds.BUILD, "this build", note="no scenario or test has a result")
    for variant, shards in sorted(facts.missing_shards.items()):
        for shard in shards:
            yield Listed(kinds.MISSING_SHARD, kinds.SHARD, shard, variants=[variant])
    for variant in sorted(facts.release or ()):
        if variant not in facts.results:
            yield Listed(kinds.MISSING_VARIANT, kinds.VARIANT, kinds.name_of_variant(variant))


def _failing(results: Results) -> dict[CheckName, dict[str, Seen]]:
    failing: dict[CheckName, dict[str, Seen]] = {}
    for variant, checks in sorted(results.items()):
        for check, seen in checks.items():
            if seen.word in FAILING:
                failing.setdefault(check, {})[variant] = seen
    return failing


def _failures(facts: Facts, guarded: Mapping[CheckName, Mapping[str, BugFacts]]) -> Iterator[Listed]:
    by_key = {bug.key: bug for bug in facts.bugs}
    failed_on_release = _failing(facts.release or {})
    for check, failures in sorted(_failing(facts.results).items()):
        concerned = set(guarded.get(check, ()))
        for seen in failures.values():
            concerned.update(key for key in seen.bugs if key in by_key)  # A crash names its bug in any scenario.
        bugs = [by_key[key] for key in sorted(concerned) if _fails_bug(failures, key)]
        kind, note = _weigh(check, failures, bugs, facts)
        shown = max(failures.values(), key=lambda seen: (seen.has_crashed, seen.word is CheckState.FAILED))
        finding = Listed(kind, check.type, check.name, bugs, list(failures), note, shown.detail, shown.url)
        yield finding
        if facts.release is not None and failures.keys() - failed_on_release.get(check, {}).keys():
            yield finding._replace(kind=kinds.NEWLY_FAILING, note="")


def _fails_bug(failures: _ByVariant, key: str) -> bool:
    return any(seen.word_for(key) in FAILING for seen in failures.values())


def _weigh(check: CheckName, failures: _ByVariant, bugs: Sequence[BugFacts], facts: Facts) -> tuple[ListKind, str]:
    """Which list a failure belongs on, and why. `bugs` are those that it fails."""
    is_flaky = all(seen.word is CheckState.FLAKY for seen in failures.values())
    has_crashed = any(seen.has_crashed for seen in failures.values())
    if any(bug.was_fixed for bug in bugs):
        if is_flaky:
            return kinds.FAILING_GUARD, "it both passed and failed"
        if all(bug.status != "fixed" for bug in bugs):
            return kinds.FAILING_GUARD, "its bug had been fixed"
        return kinds.FAILING_GUARD, ""
    if is_flaky and not has_crashed:
        return kinds.FLAKY, ""

    unknown = kinds.FAILURE
    if has_crashed:
        unknown = kinds.CRASH
    if not all(_is_expected(seen, bugs) for seen in failures.values()):
        return unknown, ""
    release = facts.release or {}
    if any(_passed(check, variant, release) for variant in failures):
        return unknown, "it passed on the last release"
    # Otherwise filing a bug would excuse any regression in what no release has had yet.
    if check in facts.passed_earlier and not has_verdict(check, release):
        return unknown, "it passed on an earlier build"
    return kinds.KNOWN_FAILURE, ""


def has_verdict(check: CheckName, results: Results) -> bool:
    return any(checks[check].word is not CheckState.SKIPPED for checks in results.values() if check in checks)


def _is_expected(seen: Seen, bugs: Sequence[BugFacts]) -> bool:
    """A bug that was closed in any way excuses nothing, or reopening it would."""
    if seen.known_open:
        return True
    return any(bug.is_open and not bug.was_closed and seen.word_for(bug.key) in FAILING for bug in bugs)


def _passed(check: CheckName, variant: str, results: Results) -> bool:
    """In that variant, or if that has no verdict of it, in any."""
    own = results.get(variant, {}).get(check)
    if own and own.word is not CheckState.SKIPPED:
        return own.word is CheckState.PASSED
    return any(checks[check].word is CheckState.PASSED for checks in results.values() if check in checks)


def _word_of(guard: GuardFacts, bug: BugFacts, variants: Collection[Mapping[CheckName, Seen]]) -> CheckState | None:
    """Variants count together, and each test that the name fits has to pass in one. None if it is absent."""
    found = None
    for check in guard.checks:
        words = [checks[check].word_for(bug.key) for checks in variants if check in checks]
        if CheckState.FAILED in words or CheckState.FLAKY in words:
            return CheckState.FAILED
        if CheckState.PASSED in words:
            found = found or CheckState.PASSED
        elif words:
            found = CheckState.SKIPPED
    return found


def _missing_guards(facts: Facts) -> Iterator[Listed]:
    """Whatever its bug's status is, so that reopening the bug excuses nothing."""
    missing: dict[tuple[str, str], Listed] = {}
    for bug in facts.bugs:
        for guard in bug.guards:
            finding = _as_missing(guard, bug, facts)
            if finding is None:
                continue
            earlier = missing.get((guard.type, guard.name))
            if earlier:
                finding = earlier._replace(bugs=[*earlier.bugs, bug])
            missing[guard.type, guard.name] = finding
    for key in sorted(missing):
        yield missing[key]


def _as_missing(guard: GuardFacts, bug: BugFacts, facts: Facts) -> Listed | None:
    def missing(note: str, variants: Sequence[str] = ()) -> Listed:
        return Listed(kinds.MISSING_GUARD, guard.type, guard.name, [bug], variants, note)

    if guard.is_bundled or bug.is_bundled:
        return None
    word = _word_of(guard, bug, facts.results.values())
    if word is None:
        if _has_run_earlier(guard, facts):
            return missing("it has no result")
        return None
    if word is CheckState.SKIPPED:
        # This build has it, so it did not come later.
        if bug.was_fixed or _has_run_earlier(guard, facts):
            return missing("it was skipped, or came to no verdict")
        return None
    variants = _left_out_of(guard, bug, facts)
    if variants:
        return missing("the last release ran it in this variant too", variants)
    return None


def _has_run_earlier(guard: GuardFacts, facts: Facts) -> bool:
    return any(check in facts.ran_earlier for check in guard.checks)


def _left_out_of(guard: GuardFacts, bug: BugFacts, facts: Facts) -> list[str]:
    """The variants that have dropped it since the last release. A pass in another must not hide what they would say."""
    if not facts.release or len(facts.results) < 2:
        return []
    no_verdict = (None, CheckState.SKIPPED)
    variants = []
    for variant, checks in facts.results.items():
        if _word_of(guard, bug, [checks]) not in no_verdict:
            continue
        if _word_of(guard, bug, [facts.release.get(variant, {})]) not in no_verdict:
            variants.append(variant)
    return sorted(variants)


def all_pass(bug: BugFacts, results: Results) -> bool:
    """Whether it has guards, and each of them passes."""
    return {_word_of(guard, bug, results.values()) for guard in bug.guards} == {CheckState.PASSED}


def _passes(bug: BugFacts, results: Results) -> bool:
    """Whether one of its guards is there, and all that are there pass."""
    return {_word_of(guard, bug, results.values()) for guard in bug.guards} - {None} == {CheckState.PASSED}


def _bugs(facts: Facts) -> Iterator[Listed]:
    for bug in facts.bugs:
        if bug.is_bundled:
            continue
        if bug.is_open and bug.severity == "critical":
            yield Listed(kinds.CRITICAL_BUG, kinds.BUG, bug.id, [bug])
        kind = _list_for(bug, facts)
        if kind:
            yield Listed(kind, kinds.BUG, bug.id, [bug])


def _list_for(bug: BugFacts, facts: Facts) -> ListKind | None:
    words = [_word_of(guard, bug, facts.results.values()) for guard in bug.guards]
    if bug.is_open and set(words) == {CheckState.PASSED}:
        return kinds.NOW_PASSING
    if bug.status != "fixed":
        return None
    if not bug.guards:
        return kinds.UNGUARDED
    if not any(words) and not any(_has_run_earlier(guard, facts) for guard in bug.guards):
        return kinds.NOT_FIXED_HERE
    if facts.release is not None and set(words) - {None} == {CheckState.PASSED} and not _passes(bug, facts.release):
        return kinds.NEWLY_FIXED
    return None


def _mended_checks(facts: Facts, guarded: Mapping[CheckName, Mapping[str, BugFacts]]) -> Iterator[Listed]:
    """Those that guard a fixed bug are listed as that bug."""
    for check in sorted(_failing(facts.release or {})):
        bugs = list(guarded.get(check, {}).values())
        words = {checks[check].word for checks in facts.results.values() if check in checks}
        if words - {CheckState.SKIPPED} == {CheckState.PASSED} and all(bug.status != "fixed" for bug in bugs):
            yield Listed(kinds.NEWLY_FIXED, check.type, check.name, bugs)
