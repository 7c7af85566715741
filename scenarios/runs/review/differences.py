"""All that differs on one build, with identical differences gathered."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from scenarios.core.models.bulk import batches
from scenarios.library.models.scenarios import RunSource
from scenarios.library.stored_steps import load_steps
from scenarios.runs.models.runs import Build, Run, Suite
from scenarios.verification.accepting import can_be_updated
from scenarios.verification.kinds import health
from scenarios.verification.results import CheckResult, Crash, Row, Verdict


class Occurrence(NamedTuple):
    """A step or check that failed, or with no `check` a crash. `obstacle` says why it cannot be accepted."""

    run: Run
    check: CheckResult | None
    obstacle: str

    @property
    def step(self) -> int | None:
        if self.check:
            return self.check.step
        if self.run.result.crash:
            return self.run.result.crash.step
        return None


@dataclass
class Group:
    """`key` comes from what differs, so on a page that was left open it can never stand for something else."""

    key: str
    rows: list[Row]
    crash: Crash | None
    occurrences: list[Occurrence] = field(default_factory=list)

    @property
    def acceptable(self) -> list[Occurrence]:
        return [each for each in self.occurrences if not each.obstacle]


def groups_of(build: Build, suite: Suite | None = None) -> list[Group]:
    """Crashes first, and then the commonest."""
    groups: dict[str, Group] = {}
    for run, has_source in _failed_runs(build, suite):
        for identity, rows, occurrence in _differences_in(run, has_source):
            key = hashlib.sha256(repr(identity).encode()).hexdigest()[:8]
            crash = None
            if not occurrence.check:
                crash = run.result.crash
            groups.setdefault(key, Group(key, rows, crash)).occurrences.append(occurrence)
    return sorted(groups.values(), key=lambda group: (group.crash is None, -len(group.occurrences)))


def _failed_runs(build: Build, suite: Suite | None) -> Iterator[tuple[Run, bool]]:
    """Each scenario's last word in each suite, where that is a failure, and whether its file came with it."""
    runs = build.runs.filter(withdrawn=False, expect_fail=False).exclude(verdict=Verdict.NOT_VERIFIED)
    if suite:
        runs = runs.filter(suite=suite)
    rows = runs.order_by("scenario__slug", "judged", "pk").values_list("scenario", "suite", "pk", "verdict")
    last = {(scenario, sent): (pk, verdict) for scenario, sent, pk, verdict in rows}
    for keys in batches([pk for pk, verdict in last.values() if verdict == Verdict.FAILED]):
        whole = Run.objects.select_related("scenario", "version", "suite", "judgement").defer("suite__scenarios")
        found = whole.in_bulk(keys)
        with_source = set(RunSource.objects.filter(run__in=keys).values_list("run", flat=True))
        yield from ((found[pk], pk in with_source) for pk in keys)


def _differences_in(run: Run, has_source: bool) -> Iterator[tuple[object, list[Row], Occurrence]]:
    """Each with what makes it the same as another."""
    result = run.result
    if result.crash:
        yield result.crash.identity, [], Occurrence(run, None, "A crash is never accepted.")
    for place, check in enumerate(result.checks):
        if check.verdict is not Verdict.FAILED or check.excused or (result.crash and check.match == health.KIND):
            continue
        rows = [row for row in check.mismatches if row.counts]
        identity: object = [(row.expected, row.observed, row.rule, row.sought, row.worker) for row in rows]
        if check.unlisted or not rows:
            identity = identity, run.pk, place  # What is not listed may differ.
        yield identity, rows, Occurrence(run, check, _obstacle(run, check, rows, has_source))


def _obstacle(run: Run, check: CheckResult, rows: list[Row], has_source: bool) -> str:
    if run.result.crash:
        return "The program crashed in this run, so none of its output is accepted."
    if run.flaky or run.result.is_flaky:
        return "It is flaky: this commit has passed it too."
    if check.step is None or not any(can_be_updated(load_steps(run.version)[check.step - 1], row) for row in rows):
        return "Only a step's expected text can be accepted, so change the scenario by hand."
    if not has_source:
        return "Its scenario file did not come with the run, so there is nothing to patch."
    return ""
