"""What a build owes. It has no query in it."""

from collections.abc import Collection, Mapping

from scenarios.gate.facts import Owed
from scenarios.gate.reported import Reported
from scenarios.git.declaration import Declaration

_NOTHING = Declaration()


def owed_by(
    own: Reported, base: Reported | None, expected: Mapping[str, Owed], retired: Collection[str] = ()
) -> dict[str, Owed]:
    """Return what a build owes in each variant: what it declares and, of each sort that it does not, its base's.

    `expected` has what its senders set out to run, and what was withdrawn. Only a declaration owes what is `retired`.
    """
    declared = own.declaration or _NOTHING
    release_only = declared.release_only
    if declared.variants is not None:
        variants = {"", *declared.variants}
    elif base:
        variants = _variants_of(base) | own.variants
        release_only = (base.declaration or _NOTHING).release_only
    elif declared.scenarios is not None or declared.tests:
        variants = own.variants or {""}
    else:
        variants = set()

    owed = {}
    for variant in variants | expected.keys():
        also = expected.get(variant, Owed())
        scenarios, tests = set(also.scenarios).difference(retired), also.tests
        if variant in variants:
            scenarios |= _scenarios_owed(variant, declared, base, retired)
            tests = tests or _are_tests_owed(variant, declared, base)
        is_inherited = declared.variants is None and variant not in expected
        if scenarios or tests or variant in own.variants or (is_inherited and base):
            owed[variant] = Owed(scenarios, tests, variant in release_only, not is_inherited)
    return owed


def _variants_of(base: Reported) -> set[str]:
    declared = base.declaration or _NOTHING
    return base.variants | set(declared.variants or ())


def usual_variants(base: Reported) -> set[str]:
    """Return the variants that a build asks of every commit."""
    return _variants_of(base).difference((base.declaration or _NOTHING).release_only)


def _scenarios_owed(variant: str, declared: Declaration, base: Reported | None, retired: Collection[str]) -> set[str]:
    if declared.scenarios is not None or base is None:
        return declared.scenarios_in(variant)
    had = {*base.scenarios.get(variant, ()), *(base.declaration or _NOTHING).scenarios_in(variant)}
    return had.difference(retired)


def _are_tests_owed(variant: str, declared: Declaration, base: Reported | None) -> bool:
    if declared.tests is not None or base is None:
        return variant in (declared.tests or ())
    return variant in base.tested or variant in ((base.declaration or _NOTHING).tests or ())


def count_missing(reported: Reported) -> int:
    """Count the declared results that have not come, but for those of a release. A variant's unit tests are one."""
    missing = 0
    for variant, owed in owed_by(reported, None, {}).items():
        if not owed.is_release_only:
            here = set(map(str.casefold, reported.scenarios.get(variant, ())))
            missing += len(set(map(str.casefold, owed.scenarios)) - here) + (
                owed.tests and variant not in reported.tested
            )
    return missing
