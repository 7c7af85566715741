"""All that differs on one build, with identical differences gathered."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from scenarios.core.models.bulk import batches
from scenarios.library.models.scenarios import RunSource
from scenarios.runs.models.runs import Build, Run, Suite
from scenarios.verification.difference_index import Entry, index_differences, short_key, wrong_rows
from scenarios.verification.results import CheckResult, Crash, Row, Verdict


class Occurrence(NamedTuple):
    """A difference in one run. `obstacle` says why it cannot be accepted."""

    run: Run
    entry: Entry
    obstacle: str

    @property
    def step(self) -> int | None:
        return self.entry.step


@dataclass
class Group:
    """The occurrences of one difference. Only `crash`, `check` and `rows` read a run's result.

    `key` comes from what differs, so on a page that was left open it can never stand for something else.
    """

    key: str
    occurrences: list[Occurrence] = field(default_factory=list)

    @property
    def acceptable(self) -> list[Occurrence]:
        return [each for each in self.occurrences if not each.obstacle]

    @property
    def places(self) -> list[list[Occurrence]]:
        """Gather the occurrences by scenario and step, which several suites may have run."""
        places: dict[tuple[int, int | None, str], list[Occurrence]] = {}
        for each in self.occurrences:
            places.setdefault((each.run.scenario_id, each.step, each.entry.command), []).append(each)
        return list(places.values())

    @property
    def crash(self) -> Crash | None:
        run, entry, _ = self.occurrences[0]
        return run.result.crashes[entry.place] if entry.is_crash else None

    @property
    def check(self) -> CheckResult | None:
        run, entry, _ = self.occurrences[0]
        return None if entry.is_crash else run.result.checks[entry.place]

    @property
    def rows(self) -> list[Row]:
        return wrong_rows(self.check) if self.check else []


def groups_of(build: Build, suite: Suite | None = None) -> list[Group]:
    """Group the differences of a build or of one of its suites: crashes first, and then the commonest."""
    groups: dict[str, Group] = {}
    for run, has_source in _failed_runs(build, suite):
        obstacle = _obstacle_of_run(run, has_source)
        for entry in _entries_of(run):
            key = entry.key
            if entry.is_sampled:
                key = short_key((key, run.pk, entry.place))
            groups.setdefault(key, Group(key)).occurrences.append(Occurrence(run, entry, entry.obstacle or obstacle))
    return sorted(groups.values(), key=lambda group: (not group.occurrences[0].entry.is_crash, -len(group.occurrences)))


def _failed_runs(build: Build, suite: Suite | None) -> Iterator[tuple[Run, bool]]:
    """Yield each scenario's last run in each suite if it failed, and whether its file came with it."""
    runs = build.runs.filter(withdrawn=False, expect_fail=False).exclude(verdict=Verdict.NOT_VERIFIED)
    if suite:
        runs = runs.filter(suite=suite)
    rows = runs.order_by("scenario__slug", "judged", "pk").values_list("scenario", "suite", "pk", "verdict")
    last = {(scenario, sent): (pk, verdict) for scenario, sent, pk, verdict in rows}
    without_results = Run.objects.select_related("scenario", "judgement").defer("judgement__details")
    suites = {each.pk: each for each in build.suites.all()}
    for keys in batches([pk for pk, verdict in last.values() if verdict == Verdict.FAILED]):
        found = without_results.in_bulk(keys)
        with_source = set(RunSource.objects.filter(run__in=keys).values_list("run", flat=True))
        for run in map(found.__getitem__, keys):
            run.suite = suites.get(run.suite_id or 0)
            yield run, run.pk in with_source


def _entries_of(run: Run) -> list[Entry]:
    if run.judgement is None or run.judgement.differences is None:
        return index_differences(run.result)  # It was stored by a release that kept no index.
    return [Entry(*fields) for fields in run.judgement.differences]


def _obstacle_of_run(run: Run, has_source: bool) -> str:
    if run.flaky:
        return "It is flaky: this commit has passed it too."
    if not has_source:
        return "Its scenario file did not come with the run, so there is nothing to patch."
    return ""
