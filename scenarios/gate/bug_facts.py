"""The bugs that the gate is about, each with its guards."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence

from django.db.models import F, Q

from scenarios.bugs.models import Bug, BugEvent
from scenarios.core.models.bulk import batches
from scenarios.gate.facts import OPEN_STATUSES, SCENARIO, TEST, BugFacts, CheckName, GuardFacts, Results
from scenarios.library.models.scenarios import BUNDLED_NOTE, ScenarioLink, ScenarioVersion
from scenarios.readers.unit_cases import State
from scenarios.runs.models.runs import Build, Decision, Outcome, Run, SignOff
from scenarios.verification.results import Verdict


def bug_facts(
    build: Build,
    tests: Mapping[int, Mapping[str, Sequence[int]]],
    checks: Mapping[int, CheckName],
    results: Results,
    *,
    edited: Collection[str],
    bundled: Collection[str],
    has_files: bool,
) -> list[BugFacts]:
    """Return the bugs that are fixed, critical or guarded, or that a result names. `tests` are from `guarding_tests`.

    `edited` and `bundled` are slugs. A build `has_files` if it declares its scenarios.
    """
    passing, named = _passing_and_named(results)
    passing -= {CheckName(SCENARIO, slug) for slug in edited}
    guards = _scenario_guards(bundled, has_files)
    for bug, fitting in tests.items():
        guards[bug] += [_test_guard(term, [checks[key] for key in keys]) for term, keys in fitting.items()]
    for bug, own in _guards_not_on_main(build, passing).items():
        guards[bug] = guards[bug] or own

    columns = ("pk", "key", "public_id", "title", "status", "severity", "bundled")
    listed = Q(status="fixed") | Q(status__in=OPEN_STATUSES, severity="critical")
    bugs = Bug.objects.values_list(*columns, "sort_key")
    rows = {row[0]: row for row in bugs.filter(listed)}
    for batch in batches(list(guards.keys() - rows.keys())):
        rows.update((row[0], row) for row in bugs.filter(pk__in=batch))
    for keys in batches(list(named)):
        rows.update((row[0], row) for row in bugs.filter(key__in=keys))

    # The policy asks for a bug's past only to weigh what did not pass.
    concerned = [pk for pk, key, *_ in rows.values() if key in named or not _all_among(guards.get(pk, ()), passing)]
    past = _past_statuses(concerned)
    newest_first = sorted(rows.values(), key=lambda row: row[-1], reverse=True)
    return [
        BugFacts(key, public_id, title, status, severity, guards.get(pk, ()), past.get(pk, ()), is_bundled)
        for pk, key, public_id, title, status, severity, is_bundled, _ in newest_first
    ]


def _passing_and_named(results: Results) -> tuple[set[CheckName], set[str]]:
    """Return the checks that pass in every variant, and the keys of the bugs that the others' results name."""
    everywhere: set[CheckName] | None = None
    named: set[str] = set()
    for checks in results.values():
        passing = {check for check, seen in checks.items() if seen.state is State.PASSED}
        everywhere = passing if everywhere is None else everywhere & passing
        named.update(key for seen in checks.values() for key in seen.bugs)
    return everywhere or set(), named


def _all_among(guards: Sequence[GuardFacts], checks: set[CheckName]) -> bool:
    return all(checks.issuperset(guard.checks) for guard in guards)


def bundled_scenarios() -> set[str]:
    """Return the slugs of the bundled scenarios.

    A bundled scenario stays an example after a real record has replaced its bug's summary.
    """
    untouched = ScenarioVersion.objects.filter(note=BUNDLED_NOTE, number=1, scenario__version_number=F("number"))
    return set(untouched.values_list("scenario__slug", flat=True))


def _scenario_guards(bundled: Collection[str], has_files: bool) -> dict[int, list[GuardFacts]]:
    links = ScenarioLink.objects.filter(scenario__archived=False).order_by("scenario__slug")
    guards: dict[int, list[GuardFacts]] = defaultdict(list)
    for bug, slug, sent_number in links.values_list("bug__id", "scenario__slug", "scenario__sent_number"):
        has_no_file = has_files and not sent_number
        guards[bug].append(GuardFacts(SCENARIO, slug, [CheckName(SCENARIO, slug)], slug in bundled, has_no_file))
    return guards


def _guards_not_on_main(build: Build, passing: Collection[CheckName]) -> dict[int, list[GuardFacts]]:
    """Return, by bug, the build's `passing` scenarios that main has never sent, such as a hotfix's.

    They are not linked to their bugs yet, and no other build is asked for them.
    """
    runs = Run.objects.official().filter(build=build, scenario__is_proposed=True, scenario__archived=False)
    passes = Outcome.objects.filter(run__in=runs, verdict=Verdict.PASSED)
    guards: dict[int, list[GuardFacts]] = defaultdict(list)
    for bug, slug in sorted(set(passes.values_list("bug", "run__scenario__slug"))):
        if (check := CheckName(SCENARIO, slug)) in passing:
            guards[bug].append(GuardFacts(SCENARIO, slug, [check]))
    return guards


def _test_guard(term: str, checks: Sequence[CheckName]) -> GuardFacts:
    """Describe a guard that is a unit test. A term has lost its capitals, which the test that it fits still has."""
    for check in checks:
        start = check.name.lower().rfind(term)
        written = check.name[start : start + len(term)]
        if written.casefold() == term:
            return GuardFacts(TEST, written, checks)
    return GuardFacts(TEST, term, checks)


def _past_statuses(bugs: Sequence[int]) -> dict[int, set[str]]:
    """Read the statuses that bugs have had from their timelines.

    One that someone has verified had been fixed, whatever its status said.
    """
    past: dict[int, set[str]] = defaultdict(set)
    for batch in batches(bugs):
        for bug, status in BugEvent.objects.filter(bug__in=batch, field="status").values_list("bug", "old"):
            past[bug].add(status)
        verified = SignOff.objects.filter(bug__in=batch, verdict=Decision.VERIFIED, pending=False)
        for bug in verified.values_list("bug", flat=True):
            past[bug].add("fixed")
    return past
