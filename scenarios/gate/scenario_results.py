"""What a build's scenarios came to, as the policy takes it. Only the results of what did not pass are read."""

from collections.abc import Collection, Iterable, Mapping

from django.db.models import OuterRef, QuerySet, Subquery

from scenarios.core.models.bulk import batches
from scenarios.gate.ancestry import EarlierBuilds
from scenarios.gate.facts import PASSED, SCENARIO, SKIPPED, CheckName, CheckState, Seen
from scenarios.library.models.scenarios import Scenario
from scenarios.runs.freshness import counted_run, outdated_among
from scenarios.runs.models.history import Shard
from scenarios.runs.models.runs import Build, Run
from scenarios.runs.overview.summaries import RunSummary, read_summaries
from scenarios.verification.results import Result, Verdict

_WORDS = {
    Verdict.PASSED: CheckState.PASSED,
    Verdict.FAILED: CheckState.FAILED,
    Verdict.NOT_VERIFIED: CheckState.SKIPPED,
}


def counting_runs() -> QuerySet[Run]:
    """Changed files are not the commit's, and a "before" is run with a scenario that its build never had."""
    return Run.objects.filter(withdrawn=False, expect_fail=False).exclude(suite__is_trial=True)


class ScenarioResults:
    """A release is taken `as_it_was`: what passed there still did, whatever its scenario has expected since."""

    def __init__(self, build: Build, *, as_it_was: bool = False) -> None:
        self._suites = list(build.suites.filter(is_trial=False))
        variants = {suite.pk: suite.variant for suite in self._suites}
        summaries = read_summaries(counting_runs().filter(build=build))
        slugs = dict(Scenario.objects.values_list("pk", "slug"))
        self._outdated: set[int] = set()
        if not (build.commit or as_it_was):
            self._outdated = outdated_among({summary.version for summary in summaries})

        groups: dict[tuple[str, int], list[RunSummary]] = {}
        for summary in summaries:
            groups.setdefault((variants.get(summary.suite or 0, ""), summary.scenario), []).append(summary)
        counted = {place: self._counted(group) for place, group in groups.items()}
        unusual = [summary.pk for summary in counted.values() if not _passes_plainly(summary)]
        runs = Run.objects.select_related("judgement").in_bulk(unusual)

        self.by_variant: dict[str, dict[CheckName, Seen]] = {}
        for (variant, scenario), summary in counted.items():
            seen = PASSED
            if summary.pk in runs:
                seen = _seen(runs[summary.pk])
            # A failure stands until the scenario is run again, or editing it would be a way through the gate.
            if seen.word is CheckState.PASSED and summary.version in self._outdated:
                seen = SKIPPED
            self.by_variant.setdefault(variant, {})[CheckName(SCENARIO, slugs[scenario])] = seen
        self._absent = self._add_absent(slugs)

    def _counted(self, summaries: list[RunSummary]) -> RunSummary:
        if len(summaries) == 1:
            return summaries[0]
        summaries = [summary for summary in summaries if summary.version not in self._outdated] or summaries
        summary = counted_run(summaries)
        if summary.flaky:
            # The failure is what there is to look at.
            failures = [
                each for each in summaries if each.flaky and (each.known_open or each.verdict == Verdict.FAILED)
            ]
            return counted_run(failures or [summary])
        return summary

    def _add_absent(self, slugs: Mapping[int, str]) -> set[str]:
        """What a suite said that it has, and did not send, counts as skipped. Returns the variants that lack any."""
        stored = {slug.casefold(): slug for slug in slugs.values()}
        lacking = set()
        for suite in self._suites:
            checks = self.by_variant.setdefault(suite.variant, {})
            for slug in suite.scenarios:
                check = CheckName(SCENARIO, stored.get(slug.casefold(), slug))
                if check not in checks:
                    checks[check] = SKIPPED
                    lacking.add(suite.variant)
        return lacking

    def missing_shards(self) -> dict[str, list[str]]:
        """By variant. A suite may be sent again, split another way, and either way will do if it has everything."""
        arrived: dict[str, dict[int, set[int]]] = {}
        shards = Shard.objects.filter(suite__in=self._suites)
        for variant, number, count in shards.values_list("suite__variant", "number", "count"):
            arrived.setdefault(variant, {}).setdefault(count, set()).add(number)
        missing = {}
        for variant, splits in arrived.items():
            lacking = [_lacking(count, numbers) for count, numbers in sorted(splits.items())]
            if variant in self._absent:
                # One scenario that is run by itself is a whole suite too, and makes up for no shard.
                lacking = [each for each in lacking if each]
            missing[variant] = min(lacking, key=len, default=[])
        return missing


def _lacking(count: int, arrived: Collection[int]) -> list[str]:
    return [f"{number} of {count}" for number in range(1, count + 1) if number not in arrived]


def _passes_plainly(summary: RunSummary) -> bool:
    return summary.verdict == Verdict.PASSED and not (summary.flaky or summary.known_open)


def _seen(run: Run) -> Seen:
    result = run.result
    word = _WORDS[result.verdict]
    if run.known_open:
        word = CheckState.FAILED
    bugs = {bug.casefold(): _WORDS[verdict] for bug, verdict in result.bugs.items()}
    if run.flaky:
        word = CheckState.FLAKY
        bugs = dict.fromkeys(bugs, CheckState.FLAKY)
    is_excused = run.known_open and result.verdict is not Verdict.FAILED
    return Seen(word, bugs, is_excused, result.crash is not None, _what_failed(result), run.get_absolute_url())


def _what_failed(result: Result) -> str:
    if result.crash:
        return result.crash.summary
    failed = [check for check in result.checks if check.verdict is Verdict.FAILED]
    if failed:
        check = min(failed, key=lambda check: check.excused)
        return f"{check.label}: {check.summary}"
    return result.summary


def scenarios_that_ran(
    checks: Iterable[CheckName], ancestry: EarlierBuilds, *, passing: bool = False
) -> set[CheckName]:
    """Those that came to a verdict on an earlier build, or that were `passing` there.

    A scenario's first build mostly settles it. If not, only the builds that arrived after that one are looked at.
    """
    runs = counting_runs().exclude(verdict=Verdict.NOT_VERIFIED)
    if passing:
        runs = runs.filter(verdict=Verdict.PASSED, known_open=False, flaky=False)
    first = Subquery(runs.filter(scenario=OuterRef("pk")).order_by("build").values("build")[:1])
    found: set[str] = set()
    for slugs in batches([check.name for check in checks if check.type == SCENARIO]):
        rows = Scenario.objects.filter(slug__in=slugs).values_list("slug", first)
        firsts = {slug: build for slug, build in rows if build}
        earlier = ancestry.among(set(firsts.values()))
        found.update(slug for slug, build in firsts.items() if build in earlier)
        unsettled = {slug: build for slug, build in firsts.items() if build not in earlier}
        if not unsettled:
            continue
        for later in batches(sorted(ancestry.arrived_after(min(unsettled.values())))):
            matches = runs.filter(scenario__slug__in=unsettled, build__in=later)
            found.update(matches.values_list("scenario__slug", flat=True).distinct())
    return {CheckName(SCENARIO, slug) for slug in found}
