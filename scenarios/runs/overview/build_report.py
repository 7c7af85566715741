"""All that was run on one build. No result is read, only the briefs of what did not pass."""

from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

from scenarios.library.models.scenarios import Scenario
from scenarios.runs.briefs import Brief, briefs_of
from scenarios.runs.models.history import Shard
from scenarios.runs.models.runs import Build, Outcome, Run, Suite
from scenarios.runs.overview.regressing import regressing_runs
from scenarios.runs.overview.summaries import (
    FLAKY,
    KNOWN_OPEN,
    OUTDATED,
    REGRESSED,
    CountedRun,
    entries_of,
    read_summaries,
    run_addresses,
    word_for,
)
from scenarios.runs.pruned_runs import dropped_rows
from scenarios.verification.results import Verdict

# In the order in which they are shown.
_LABELS: list[str] = [Verdict.FAILED, FLAKY, Verdict.NOT_VERIFIED, KNOWN_OPEN, OUTDATED, Verdict.PASSED]


@dataclass
class Pass:
    """A run that passed, in a build's report. `note` names the bugs that it speaks for."""

    url: str
    slug: str
    title: str
    note: str


@dataclass
class Part:
    """A suite, or with none the runs that gave only the build's name."""

    suite: Suite | None
    counts: Counter[str] = field(default_factory=Counter)
    passes: list[Pass] = field(default_factory=list)
    shards: int = 0
    missing_shards: list[int] = field(default_factory=list)
    missing_scenarios: list[str] = field(default_factory=list)

    @property
    def totals(self) -> list[tuple[str, int]]:
        return [(label, self.counts[label]) for label in _LABELS if self.counts[label]]


class Finding(NamedTuple):
    """A run that did not plainly pass, with the `label` for it."""

    run: Run
    label: str


@dataclass
class Group:
    """Runs that went wrong in the same way, which the first one's `brief` tells."""

    brief: Brief
    label: str
    runs: list[Run]


@dataclass
class BuildReport:
    """A build's results, as its page shows them. `findings` has the worst first."""

    parts: list[Part]
    findings: list[Finding]
    flaky: list[Run]
    withdrawn: list[Run]

    @property
    def totals(self) -> list[tuple[str, int]]:
        counts = sum((part.counts for part in self.parts), Counter[str]())
        always = (Verdict.FAILED, Verdict.NOT_VERIFIED, Verdict.PASSED)
        return [(label, counts[label]) for label in _LABELS if counts[label] or label in always]

    @property
    def is_incomplete(self) -> bool:
        return any(part.missing_shards or part.missing_scenarios for part in self.parts)

    def groups(self) -> list[Group]:
        """Group the findings, and the flaky runs that failed, by their crash or their first difference."""
        flaky = [Finding(run, FLAKY) for run in self.flaky if run.verdict == Verdict.FAILED]
        briefs = briefs_of([run.pk for run, _ in [*self.findings, *flaky]])
        groups: dict[tuple[str, str], Group] = {}
        for run, label in [*self.findings, *flaky]:
            brief = briefs[run.pk]
            fault = brief.crashes[0].identity if brief.crashes else brief.diff or brief.summary
            groups.setdefault((label, "" if label == OUTDATED else fault), Group(brief, label, [])).runs.append(run)
        return list(groups.values())


def report_of(build: Build) -> BuildReport:
    summaries = read_summaries(build.runs.all())
    named = []
    if not build.commit:
        named.append(build.pk)
    entries = entries_of(summaries, lambda summary: (summary.suite, summary.scenario), named)
    unusual = [entry for entry in entries.values() if entry.label not in (Verdict.PASSED, FLAKY)]
    flaky = [summary.pk for summary in summaries if summary.flaky]
    whole = Run.objects.select_related("scenario", "suite").defer(
        "details", "brief", "suite__scenarios", "suite__build_failure"
    )
    runs = whole.in_bulk([*(entry.summary.pk for entry in unusual), *flaky])
    regressing = regressing_runs([entry.summary.pk for entry in unusual if entry.has_failed])
    unusual.sort(key=lambda entry: (_LABELS.index(entry.label), runs[entry.summary.pk].scenario.slug, entry.summary.pk))
    findings = []
    for summary, label in unusual:
        findings.append(Finding(runs[summary.pk], REGRESSED if summary.pk in regressing else label))
    withdrawn = build.runs.filter(withdrawn=True).select_related("scenario", "withdrawal").defer("details", "brief")
    return BuildReport(
        _parts(build, list(entries.values())),
        findings,
        sorted((runs[pk] for pk in flaky), key=lambda run: (run.scenario.slug, run.pk)),
        list(withdrawn.order_by("pk")),
    )


def _parts(build: Build, entries: list[CountedRun]) -> list[Part]:
    suites = build.suites.order_by("is_trial", "pr", "branch", "variant")
    parts: dict[int | None, Part] = {suite.pk: Part(suite) for suite in suites}
    dropped = {(row.variant or "", row.scenario): row for row in dropped_rows([build]).get(build.pk, ())}
    scenarios = Scenario.objects.filter(
        pk__in={entry.summary.scenario for entry in entries} | {key for _, key in dropped}
    )
    names = {pk: (slug, title) for pk, slug, title in scenarios.values_list("pk", "slug", "title")}
    bugs: dict[int, list[str]] = {}
    for run, bug in Outcome.objects.filter(run__build=build).values_list("run", "bug__public_id"):
        bugs.setdefault(run, []).append(bug)

    address_of = run_addresses()
    arrived: dict[int | None, set[str]] = {}
    for summary, label in sorted(entries, key=lambda entry: names[entry.summary.scenario]):
        if summary.suite not in parts:
            parts[summary.suite] = Part(None)
        part, (slug, title) = parts[summary.suite], names[summary.scenario]
        part.counts[label] += 1
        arrived.setdefault(summary.suite, set()).add(slug.casefold())
        if label == Verdict.PASSED:
            notes = sorted(bugs.get(summary.pk, ()))
            if summary.expect_fail:
                notes.append("expected to fail")
            part.passes.append(Pass(address_of(summary.pk), slug, title, ", ".join(notes)))

    for (variant, scenario), row in dropped.items():
        alike = (
            key
            for key, part in parts.items()
            if part.suite and part.suite.variant == variant and not part.suite.is_trial
        )
        key = next(alike, None)
        parts.setdefault(key, Part(None)).counts[word_for(row.verdict, row.known_open, row.flaky)] += 1
        arrived.setdefault(key, set()).add(names[scenario][0].casefold())

    shards = list(Shard.objects.filter(suite__in=[key for key in parts if key]).order_by("pk"))
    for key, part in parts.items():
        if part.suite:
            here = arrived.get(key, set())
            part.missing_scenarios = [slug for slug in part.suite.scenarios if slug.casefold() not in here]
            part.shards, part.missing_shards = _missing_shards([shard for shard in shards if shard.suite_id == key])
    return list(parts.values())


def _missing_shards(shards: list[Shard]) -> tuple[int, list[int]]:
    """Return the count of a suite's shards, and those that have not come.

    A suite may have been sent again, split another way. The split that lacks the fewest counts.
    """
    lacking = {shard.count: set(range(1, shard.count + 1)) for shard in shards}
    for shard in shards:
        lacking[shard.count].discard(shard.number)
    if not lacking:
        return 0, []
    count = min(lacking, key=lambda count: len(lacking[count]))
    return count, sorted(lacking[count])
