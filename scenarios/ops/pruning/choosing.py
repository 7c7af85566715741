"""What `prune` may drop. A scenario's runs on one build go or stay together, and so do a build's unit tests."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime
from functools import cached_property
from typing import Any, NamedTuple

from django.db.models import ForeignObjectRel, Model, Q, QuerySet

from scenarios.bugs.models import Bug
from scenarios.gate.models import Waiver
from scenarios.git.lines import Placement
from scenarios.guards.models import UnitRun
from scenarios.guards.results import pack_texts
from scenarios.ops.pruning.transitions import ORIGIN, Placements, RunResult, turning_builds
from scenarios.runs.history.effects import grounds_of
from scenarios.runs.history.graph import current_history
from scenarios.runs.history.naming import is_like_a_version
from scenarios.runs.models.history import BuildAlias, Place, Shard
from scenarios.runs.models.runs import Build, Outcome, Run, SignOff
from scenarios.runs.verification_state import bug_history, signoffs_of

NO_TEXTS = hashlib.sha256(pack_texts({})).hexdigest()


class Droppable(NamedTuple):
    """The keys of runs that can go, and of their builds."""

    runs: list[int]
    builds: set[int]


def references_to(model: type[Model]) -> Iterator[tuple[type[Model], str]]:
    """Yield each table and field that refers to a model, so that one which is added later is respected too."""
    for relation in model._meta.get_fields(include_hidden=True):
        if isinstance(relation, ForeignObjectRel):
            yield relation.field.model, relation.field.name


def _keys(rows: QuerySet[Any], column: str) -> set[int]:
    return set(rows.values_list(column, flat=True))


class Chooser:
    """Chooses the runs that pruning may drop, which are never those sent after `cutoff`.

    Ask it again inside a transaction, and it sees what came meanwhile.
    """

    def __init__(self, cutoff: datetime) -> None:
        self._cutoff = cutoff

    def among_runs_of(self, scenario: int) -> Droppable:
        runs = Run.objects.filter(scenario=scenario)
        outcomes = defaultdict(set)
        rows = Outcome.objects.filter(run__scenario=scenario).values_list("run", "bug", "verdict", "fingerprint")
        bugs = set()
        for run, bug, verdict, fingerprint in rows:
            outcomes[run].add((bug, verdict, fingerprint))
            bugs.add(bug)

        results = {}
        columns = ("pk", "suite", "version", "verdict", "known_open", "flaky", "withdrawn", "expect_fail")
        for row in runs.order_by("judged", "pk").values_list(*columns, *ORIGIN):
            key, suite, *result = row[: len(columns)]
            results[key] = RunResult(
                (*result, suite in self._whole_suites, frozenset(outcomes[key])), *row[len(columns) :]
            )

        needed = _keys(runs.filter(Q(expect_fail=True) | Q(judged__gte=self._cutoff)), "pk") | _grounds(bugs)
        for model, field in references_to(Run):
            if model is not Outcome:
                needed |= _keys(model._base_manager.exclude(**{field: None}), field)
        return self._droppable(results, needed)

    def among_unit_runs(self) -> Droppable:
        """Return the imports whose texts can go. Their states stay, which take next to no room."""
        rows = UnitRun.objects.order_by("sent", "pk").values_list("pk", "states", "withdrawn_by", *ORIGIN)
        results = {key: RunResult((states, withdrawn_by), *origin) for key, states, withdrawn_by, *origin in rows}
        needed = _keys(UnitRun.objects.filter(~Q(withdrawn_by="") | Q(sent__gte=self._cutoff)), "pk")
        droppable = self._droppable(results, needed)
        with_texts = set(UnitRun.objects.exclude(texts__digest=NO_TEXTS).values_list("pk", flat=True))
        runs = [key for key in droppable.runs if key in with_texts]
        return Droppable(runs, {results[key].build for key in runs})

    def _droppable(self, results: dict[int, RunResult], needed: set[int]) -> Droppable:
        kept = self._recent_builds | _marked_builds() | turning_builds(results.values(), _placements())
        kept |= {run.build for key, run in results.items() if key in needed}
        runs = [key for key, run in results.items() if run.build not in kept]
        return Droppable(runs, {results[key].build for key in runs})

    @cached_property
    def _whole_suites(self) -> set[int]:
        """Find the suites that ran every scenario.

        A scenario can be gone from the main line only once one of these has had it.
        """
        return _keys(Shard.objects.all(), "suite")

    @cached_property
    def _recent_builds(self) -> set[int]:
        """Return the builds that were sent anything since the cutoff, and the latest of each line."""
        builds = _keys(Build.objects.filter(first_seen__gte=self._cutoff), "pk")
        builds |= _keys(Run.objects.filter(judged__gte=self._cutoff).distinct(), "build")
        builds |= _keys(UnitRun.objects.filter(sent__gte=self._cutoff), "build")
        latest = dict(Place.objects.order_by("rank").values_list("line", "build"))
        return builds | set(latest.values())


def _marked_builds() -> set[int]:
    """Find the builds that are releases, and those on which someone has signed off or waived."""
    named = Build.objects.filter(commit="").values_list("pk", "name")
    aliases = BuildAlias.objects.values_list("build", "name")
    builds = {key for key, name in [*named, *aliases] if is_like_a_version(name)}
    for summaries in (BuildAlias.objects.filter(is_tag=True), SignOff.objects.all(), Waiver.objects.all()):
        builds |= _keys(summaries, "build")
    return builds


def _placements() -> Placements:
    placements: dict[int, dict[str, Placement]] = defaultdict(dict)
    for build, line, rank, segment in Place.objects.values_list("build", "line", "rank", "segment"):
        placements[build][line] = Placement(rank, segment)
    return placements


def _grounds(bugs: set[int]) -> set[int]:
    """The runs that say where these bugs' sign-offs take effect, which may be in the middle of a stretch."""
    runs = set()
    history = current_history()
    for bug in Bug.objects.in_bulk(bugs & _keys(SignOff.objects.all(), "bug")).values():
        observed = bug_history(bug, history=history)
        for signoff in signoffs_of(bug):
            runs |= grounds_of(signoff, observed.named, observed.main, history)
    return runs
