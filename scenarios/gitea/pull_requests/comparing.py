"""What a suite has changed against its base. It reads the two suites' runs, and no history."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from django.db.models import Exists, OuterRef, QuerySet

from scenarios.gitea.models.pull_requests import SuiteReport
from scenarios.gitea.pull_requests.edits import expect_the_same
from scenarios.library.models.scenarios import Scenario
from scenarios.runs.freshness import counted_run
from scenarios.runs.models.history import Shard
from scenarios.runs.models.runs import Build, Run, Suite
from scenarios.runs.models.shared_details import Judgement
from scenarios.text import counted
from scenarios.verification.report import by_crash
from scenarios.verification.results import CheckResult, Crash, Verdict

State = Literal["failure", "pending", "warning", "success"]

_HAS_RUNS = Exists(Run.objects.filter(suite=OuterRef("pk"), expect_fail=False))
# Whether a report says how its commit stands. Runs that were meant to fail do not.
SPEAKS = _HAS_RUNS | Exists(Shard.objects.filter(suite=OuterRef("pk")))


class ComparedScenario(NamedTuple):
    """A scenario, with its run here and its run on the base. `note` is in our words, and `detail` in a user's."""

    slug: str
    run: Run | None
    before: Run | None = None
    note: str = ""
    detail: str = ""


@dataclass
class Comparison:
    """Without a base, whatever fails is `failing`. `missing_shards` are as "2 of 3"."""

    report: SuiteReport
    passed: int = 0
    total: int = 0
    failing: list[ComparedScenario] = field(default_factory=list)
    fixed: list[ComparedScenario] = field(default_factory=list)
    already_failing: list[ComparedScenario] = field(default_factory=list)
    flaky: list[ComparedScenario] = field(default_factory=list)
    edited: list[ComparedScenario] = field(default_factory=list)
    crashes: list[tuple[Crash, list[ComparedScenario]]] = field(default_factory=list)
    missing: list[str] = field(default_factory=list)
    missing_shards: list[str] = field(default_factory=list)
    has_roster: bool = False

    @property
    def suite(self) -> Suite:
        return self.report.suite

    @property
    def base(self) -> Suite | None:
        return self.report.base

    @property
    def is_complete(self) -> bool:
        return self.has_roster and self.total > 0 and not (self.missing or self.missing_shards)

    @property
    def state(self) -> State:
        """A failure on the base is not the change's fault. A tracked branch answers for all of its own."""
        if self.failing or (self.report.is_own and self.already_failing):
            return "failure"
        if not self.is_complete:
            return "pending"
        if self.flaky:
            return "warning"
        return "success"

    @property
    def groups(self) -> list[tuple[str, list[ComparedScenario]]]:
        return self.groups_naming(self.report.branch)

    def groups_naming(self, branch: str) -> list[tuple[str, list[ComparedScenario]]]:
        """The lists that have something in them, each under its heading."""
        earlier = "Failed before too" if self.report.is_own else f"Already failing on {branch}"
        groups = [
            ("Newly failing" if self.base else "Failing", self.failing),
            ("Newly fixed", self.fixed),
            ("Expectations that this change edits", self.edited),
            ("Flaky", self.flaky),
            (earlier, self.already_failing),
        ]
        return [(heading, entries) for heading, entries in groups if entries]

    @property
    def summary(self) -> str:
        """One line of plain text."""
        earlier = "failed before too" if self.report.is_own else f"already failing on {self.report.branch}"
        counts = [
            (len(self.failing), "newly failing" if self.base else "failing"),
            (len(self.fixed), "newly fixed"),
            (len(self.already_failing), earlier),
            (len(self.flaky), "flaky"),
            (len(self.edited), "edited"),
            (len(self.missing), "missing"),
            (self.passed, "passed"),
        ]
        parts = [", ".join(f"{count:,} {word}" for count, word in counts if count) or "No results"]
        if self.missing_shards:
            parts.append(f"waiting for {counted(len(self.missing_shards), 'more shard')}")
        if not self.has_roster:
            parts.append("waiting for the rest of the suite")
        if not self.base:
            parts.append("no base to compare with")
        return "; ".join(parts)

    @property
    def why_no_base(self) -> str:
        if self.base:
            return ""
        if self.report.fork:
            return "no earlier build of it has run this variant"
        return "no commit of it is known to come before this one; it has no build yet, or the clone was shallow"

    @property
    def is_base_older(self) -> bool:
        """Whether the merge base itself has no build, so that other people's commits may lie between."""
        return self.base is not None and self.base.build.commit != self.report.fork


def compare(suite: Suite) -> Comparison | None:
    """None for a suite that names no commit."""
    report = SuiteReport.objects.select_related("suite__build", "base__build").filter(suite=suite).first()
    if report is None:
        return None
    quiet, others = _split_scenarios(report)
    runs = _counted_runs(report.suite, others)
    base_runs = {}
    if report.base:
        base_runs = _counted_runs(report.base, others)
    _load_results(runs, base_runs)
    present = runs.keys() | quiet
    comparison = Comparison(report, passed=len(quiet), total=len(present))
    for key, run in sorted(runs.items()):
        _sort_in(comparison, run, base_runs.get(key))
    _find_missing(comparison, present)
    _find_edits(comparison, runs, base_runs, present)
    comparison.crashes = _crashes([*comparison.failing, *comparison.flaky, *comparison.already_failing])
    return comparison


def comparisons_of(build: Build) -> list[Comparison]:
    """For its page. A tracked branch's first build has nothing to be compared with, and needs no word about that."""
    reports = SuiteReport.objects.filter(SPEAKS, suite__build=build).exclude(is_own=True, base=None)
    suites = Suite.objects.filter(report__in=reports).order_by("variant", "pk").only("pk")
    return list(filter(None, map(compare, suites)))


def failed_checks(run: Run) -> list[CheckResult]:
    return [check for check in run.result.checks if check.verdict is Verdict.FAILED and not check.excused]


def _counting_runs(suite: Suite) -> QuerySet[Run]:
    return Run.objects.filter(suite=suite, withdrawn=False, expect_fail=False)


def _split_scenarios(report: SuiteReport) -> tuple[set[str], set[int]]:
    """The slugs, in lower case, of those that plainly pass by one version on both sides, and the keys of the rest.

    Most do, and their runs need not be loaded.
    """
    slugs: dict[int, str] = {}
    sides = []
    for suite in filter(None, [report.suite, report.base]):
        columns = ("scenario", "scenario__slug", "version", "verdict", "flaky", "known_open")
        passing, others = set(), set()
        for scenario, slug, version, verdict, flaky, known_open in _counting_runs(suite).values_list(*columns):
            if verdict == Verdict.PASSED and not (flaky or known_open):
                passing.add((scenario, version))
            else:
                others.add(scenario)
            slugs[scenario] = slug.casefold()
        sides.append({(scenario, version) for scenario, version in passing if scenario not in others})
    quiet = {scenario for scenario, _ in set.intersection(*sides)}
    return {slugs[scenario] for scenario in quiet}, slugs.keys() - quiet


def _counted_runs(suite: Suite, scenarios: Collection[int]) -> dict[str, Run]:
    """By their scenarios' slugs in lower case."""
    by_scenario: dict[str, list[Run]] = {}
    for run in _counting_runs(suite).filter(build=suite.build_id, scenario__in=scenarios).select_related("scenario"):
        by_scenario.setdefault(run.scenario.slug.casefold(), []).append(run)
    return {key: counted_run(runs) for key, runs in by_scenario.items()}


def _load_results(runs: dict[str, Run], base_runs: dict[str, Run]) -> None:
    """In one query, and only where something went wrong: the rest are not read."""
    keys = [key for key, run in runs.items() if run.verdict != Verdict.PASSED]
    wanted = [side[key] for side in (runs, base_runs) for key in keys if key in side]
    judgements = Judgement.objects.in_bulk({run.judgement_id for run in wanted})
    for run in wanted:
        run.judgement = judgements.get(run.judgement_id)


def _sort_in(comparison: Comparison, run: Run, before: Run | None) -> None:
    entry = ComparedScenario(run.scenario.slug, run, before)
    if run.flaky:
        comparison.flaky.append(entry._replace(note="it both passed and failed on this commit"))
    elif run.verdict == Verdict.PASSED:
        comparison.passed += 1
        was_failing = before and not before.flaky and (before.verdict == Verdict.FAILED or before.known_open)
        if was_failing and not run.known_open:
            comparison.fixed.append(entry)
    elif before and before.flaky:
        comparison.already_failing.append(entry._replace(note="it is flaky there"))
    elif before is None or before.verdict == Verdict.PASSED:
        comparison.failing.append(entry._replace(detail=_what_failed(run)))
    elif _is_worse(run, before):
        comparison.failing.append(entry._replace(note="it failed before, but not so", detail=_what_failed(run)))
    else:
        comparison.already_failing.append(entry)


def _is_worse(run: Run, before: Run) -> bool:
    """A scenario that fails anyway must not hide a new crash, or a step that used to pass."""
    if run.result.crash and not before.result.crash:
        return True
    if run.verdict == Verdict.FAILED and before.verdict != Verdict.FAILED:
        return True
    passed = {check.label for check in before.result.checks if check.verdict is Verdict.PASSED}
    failed_before = {check.label for check in failed_checks(before)}
    return any(check.label in passed - failed_before for check in failed_checks(run))


def _what_failed(run: Run) -> str:
    if run.result.crash:
        return run.result.crash.summary
    failed = failed_checks(run)
    if failed:
        return f"{failed[0].label}: {failed[0].summary}"
    return f"{run.verdict}: {run.result.summary}".removesuffix(": ")


def _find_missing(comparison: Comparison, present: set[str]) -> None:
    suite = comparison.suite
    withdrawn = Run.objects.filter(suite=suite, withdrawn=True, expect_fail=False)
    expected = {slug.casefold(): slug for slug in withdrawn.values_list("scenario__slug", flat=True)}
    expected |= {slug.casefold(): slug for slug in suite.scenarios}
    absent = expected.keys() - present
    if absent:
        # No run of an archived scenario is kept, so none can be waited for.
        absent -= {slug.casefold() for slug in Scenario.objects.filter(archived=True).values_list("slug", flat=True)}
    comparison.missing = [expected[key] for key in sorted(absent)]

    arrived: dict[int, set[int]] = {}
    for number, count in suite.shards.values_list("number", "count"):
        arrived.setdefault(count, set()).add(number)
    comparison.has_roster = bool(arrived)
    # A suite may be sent again, split another way. Either way will do.
    lacking = []
    for count, numbers in sorted(arrived.items()):
        lacking.append([f"{number} of {count}" for number in range(1, count + 1) if number not in numbers])
    comparison.missing_shards = min(lacking, key=len, default=[])


def _find_edits(comparison: Comparison, runs: dict[str, Run], base_runs: dict[str, Run], present: set[str]) -> None:
    if comparison.base is None:
        return
    base_slugs = {slug.casefold(): slug for slug in comparison.base.scenarios}
    for key, run in sorted(runs.items()):
        before = base_runs.get(key)
        if before and not expect_the_same(run.version_id, before.version_id):
            comparison.edited.append(ComparedScenario(run.scenario.slug, run, before, "changed"))
        elif base_slugs and not before and key not in base_slugs:
            comparison.edited.append(ComparedScenario(run.scenario.slug, run, None, "added"))
    if comparison.has_roster and not comparison.missing_shards:
        own_slugs = {slug.casefold() for slug in comparison.suite.scenarios} | present
        for key in sorted(base_slugs.keys() - own_slugs):
            comparison.edited.append(ComparedScenario(base_slugs[key], None, base_runs.get(key), "removed"))


def _crashes(entries: Sequence[ComparedScenario]) -> list[tuple[Crash, list[ComparedScenario]]]:
    met = []
    for entry in entries:
        if entry.run and entry.run.verdict != Verdict.PASSED and entry.run.result.crash:
            met.append((entry.run.result.crash, entry))
    return by_crash(met)
