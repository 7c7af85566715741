"""Dropping old results a scenario at a time, so that a server goes on working and an interruption harms nothing."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import timedelta
from functools import partial

from django.db import connection, transaction
from django.db.models import Model
from django.utils import timezone

from scenarios.core.models.bulk import batches
from scenarios.errors import InputError
from scenarios.gate.bases import has_lost_results
from scenarios.gate.reported import run_rows
from scenarios.guards.models import Packed, UnitRun
from scenarios.guards.results import pack_texts
from scenarios.library.models.scenarios import Scenario
from scenarios.ops.pruning.choosing import NO_TEXTS, Chooser, Droppable, references_to
from scenarios.runs.models.history import Pruning
from scenarios.runs.models.runs import Build, CaptureText, Run
from scenarios.runs.models.shared_details import Judgement
from scenarios.runs.pruned_runs import pack_rows

KEEP_DAYS = 90
_MOST_DAYS = 36_500
# What runs share, and so outlives any one of them.
_SHARED = (CaptureText, Judgement, Packed)


@dataclass
class Dropped:
    runs: int = 0
    imports: int = 0
    builds: set[int] = field(default_factory=set)


class Pruner:
    """Drops old runs. Call each of its `steps` in turn. `dropped` then has what went, or in a dry run what would."""

    def __init__(self, keep_days: int = KEEP_DAYS, *, dry_run: bool = False) -> None:
        if not 0 <= keep_days <= _MOST_DAYS:
            raise InputError(f"the days to keep must be from 0 to {_MOST_DAYS:,}")
        self._cutoff = timezone.now() - timedelta(days=keep_days)
        self._chooser = Chooser(self._cutoff)
        self._dry_run = dry_run
        self.dropped = Dropped()

    def steps(self) -> list[Callable[[], None]]:
        scenarios = Scenario.objects.order_by("pk").values_list("pk", flat=True)
        steps: list[Callable[[], None]] = [partial(self._prune_scenario, scenario) for scenario in scenarios]
        steps.append(self._prune_unit_runs)
        if not self._dry_run:
            steps += [partial(_drop_unused, model) for model in _SHARED]
        return steps

    def _prune_scenario(self, scenario: int) -> None:
        self.dropped.runs += self._prune(partial(self._chooser.among_runs_of, scenario), _drop_runs)

    def _prune_unit_runs(self) -> None:
        self.dropped.imports += self._prune(self._chooser.among_unit_runs, _drop_texts)

    def _prune(self, choose: Callable[[], Droppable], drop: Callable[[Sequence[int]], None]) -> int:
        if self._dry_run:
            droppable = choose()
        else:
            with transaction.atomic():
                droppable = choose()
                for builds in batches(sorted(droppable.builds - self.dropped.builds)):
                    _keep_answers(list(Build.objects.filter(pk__in=builds)))
                for batch in batches(droppable.runs):
                    drop(batch)
        self.dropped.builds |= droppable.builds
        return len(droppable.runs)


def _keep_answers(builds: Sequence[Build]) -> None:
    """Keep what the builds' answers need of all their runs. Nothing can be kept of what an earlier release dropped."""
    rows = run_rows(builds)
    lost = Pruning.objects.filter(build__in=builds, runs=None).select_related("build")
    left_alone = {pruning.build_id for pruning in lost if has_lost_results(pruning.build)}
    kept = [Pruning(build=build, runs=pack_rows(rows[build.pk])) for build in builds if build.pk not in left_alone]
    Pruning.objects.bulk_create(kept, update_conflicts=True, unique_fields=["build"], update_fields=["runs", "created"])


def _drop_runs(keys: Sequence[int]) -> None:
    Run.objects.filter(pk__in=keys).only("pk").delete()


def _drop_texts(keys: Sequence[int]) -> None:
    no_texts, _ = Packed.objects.get_or_create(digest=NO_TEXTS, defaults={"data": pack_texts({})})
    UnitRun.objects.filter(pk__in=keys).update(texts=no_texts)


def _drop_unused(model: type[Model]) -> None:
    references = list(references_to(model))
    unused = set(model._base_manager.values_list("pk", flat=True))
    for user, name in references:
        unused -= set(user._base_manager.values_list(name, flat=True).distinct())
    if not unused:
        return
    with _indexed(references):
        for batch in batches(sorted(unused)):
            with transaction.atomic():
                rows = model._base_manager.filter(pk__in=batch)
                for user, name in references:  # A new run may have come to share one.
                    rows = rows.exclude(pk__in=user._base_manager.filter(**{f"{name}__in": batch}).values(name))
                rows.only("pk").delete()


@contextmanager
def _indexed(references: list[tuple[type[Model], str]]) -> Iterator[None]:
    """Index the referring columns for a while, since either engine would read all runs for each row that goes.

    To keep these indexes would cost every run bytes.
    """
    indexes = {}
    for user, name in references:
        table = user._meta.db_table
        indexes[f"pruning_{table}_{name}"] = f"{table} ({name}_id)"
    _drop_indexes(indexes)  # An interrupted prune may have left one half dropped, and so of no use.
    try:
        for index, column in indexes.items():
            with transaction.atomic(), connection.cursor() as cursor:
                cursor.execute(f"CREATE INDEX IF NOT EXISTS {index} ON {column}")
        yield
    finally:
        _drop_indexes(indexes)


def _drop_indexes(names: Iterable[str]) -> None:
    # On PostgreSQL a plain DROP waits for a running backup, and every reader of the table then waits for the DROP.
    manner = "CONCURRENTLY" if connection.vendor == "postgresql" and not connection.in_atomic_block else ""
    with connection.cursor() as cursor:
        for name in names:
            cursor.execute(f"DROP INDEX {manner} IF EXISTS {name}")
