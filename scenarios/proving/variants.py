"""Which variants a bug's guards are tried in, and what the attempts add up to."""

from collections.abc import Sequence
from dataclasses import replace

from scenarios.formatters.comparison import listing
from scenarios.proving.bugs import FixedBug
from scenarios.proving.proofs import GuardProof, Proof, ProofVerdict
from scenarios.runner.project import Project


def guards_by_variant(bug: FixedBug, variants: Sequence[Project]) -> dict[str, FixedBug]:
    """Return, for each variant to try, the bug with just the guards that run in it."""
    of_tests = _to_try([each for each in variants if each.tests], variants)
    of_scenarios = [
        (entry, _to_try([each for each in variants if entry.document.runs_in(each.variant)], variants))
        for entry in bug.scenarios
    ]
    shares = {}
    for project in variants:
        share = replace(
            bug,
            scenarios=tuple(entry for entry, names in of_scenarios if project.variant in names),
            tests=bug.tests if project.variant in of_tests else (),
            absent_scenarios=bug.absent_scenarios if project is variants[0] else (),
        )
        if share.has_guard:
            shares[project.variant] = share
    return shares or {variants[0].variant: bug}


def _to_try(fitting: Sequence[Project], variants: Sequence[Project]) -> list[str]:
    """Choose among the variants in which a guard runs. One that is only for releases, and so slow, is the last resort.

    A guard that runs in none goes to the first, whose attempt says what it needs.
    """
    usual = [each for each in fitting if each.pull_requests]
    return [each.variant for each in usual or fitting or variants[:1]]


def one_answer(attempts: Sequence[Proof]) -> Proof:
    """Add up a bug's attempts, which end with the first that proves it. It is missed if each guard was, somewhere."""
    if len(attempts) == 1 or attempts[-1].verdict is ProofVerdict.PROVEN:
        return attempts[-1]
    tried = [guard for attempt in attempts for guard in attempt.guards]
    missed = {(guard.kind, guard.name): guard for guard in tried if guard.verdict is ProofVerdict.MISSED}
    for attempt in attempts:
        if not (attempt.guards and all((guard.kind, guard.name) in missed for guard in attempt.guards)):
            return attempt
    guards = list(missed.values())
    first = next((each for each in attempts if each.verdict is ProofVerdict.MISSED), attempts[0])
    return first.model_copy(update={"verdict": ProofVerdict.MISSED, "reason": why_missed(guards), "guards": guards})


def why_missed(guards: Sequence[GuardProof]) -> str:
    verb = "passes" if len(guards) == 1 else "pass"
    return f"{listing(guard.name for guard in guards)} {verb} before the fix too"
