"""Builds: their order, and how each scenario fared on them."""

from collections.abc import Sequence
from typing import NamedTuple

from django.db import transaction
from django.db.models import F, Max, OuterRef, Q, QuerySet, Subquery
from django.db.models.functions import Coalesce

from scenarios.errors import InputError
from scenarios.models import Scenario
from scenarios.models.runs import Build, Run, SignOff
from scenarios.services.actor import Actor
from scenarios.services.standing import lock_bugs, refresh_bugs
from scenarios.text import quoted
from scenarios.verification.results import Verdict

MAX_NAME = 200


def read_build_name(text: str) -> str:
    name = text.strip()
    if not (0 < len(name) <= MAX_NAME and name.isprintable()):
        raise InputError(
            f"{quoted(text)} cannot name a build; use 1 to {MAX_NAME} visible characters, such as a commit"
        )
    return name


def build_named(name: str) -> Build:
    """A build that is new comes after all others. The row stays locked until the caller's transaction ends."""
    build, created = Build.objects.select_for_update(no_key=True).get_or_create(
        name=read_build_name(name), defaults={"position": 0}
    )
    if created:
        # Its key is unique even among builds that arrive at once, and moves only ever exchange positions.
        last = Build.objects.aggregate(last=Max("position"))["last"]
        build.position = max(build.pk, last + 1)
        build.save(update_fields=["position"])
    return build


@transaction.atomic
def move_build(build: Build, before: Build | None, actor: Actor) -> None:
    """Put a build just before another, or last. Which bugs are regressed follows from the order."""
    builds = list(Build.objects.select_for_update(no_key=True).order_by("position", "pk"))
    positions = [each.position for each in builds]
    if build != before:
        moved = builds.pop(builds.index(build))
        builds.insert(builds.index(before) if before else len(builds), moved)
    changed = []
    for each, position in zip(builds, positions, strict=True):
        if each.position != position:
            each.position = position
            changed.append(each)
    Build.objects.bulk_update(changed, ["position"], batch_size=300)
    refresh_bugs(lock_bugs(Q(pk__in=SignOff.objects.values("bug"))), actor)


class Cell(NamedTuple):
    build: Build
    run: Run | None
    began_to_fail: bool


class MatrixRow(NamedTuple):
    scenario: Scenario
    failing_since: str
    cells: list[Cell]


def with_history(first_position: int) -> QuerySet[Scenario]:
    """Scenarios that have runs, each with its verdict before a window of builds and where its failing began."""
    decided = Run.objects.filter(scenario=OuterRef("pk"), counts=True, expect_fail=False)
    decided = decided.exclude(verdict=Verdict.NOT_VERIFIED).order_by("-build__position")
    last_pass = decided.filter(verdict=Verdict.PASSED).values("build__position")[:1]
    since = decided.filter(build__position__gt=OuterRef("last_pass")).reverse().values("build__name")[:1]
    earlier = decided.filter(build__position__lt=first_position).values("verdict")[:1]
    scenarios = Scenario.objects.filter(archived=False, pk__in=Run.objects.values("scenario")).order_by("slug")
    return scenarios.annotate(
        last_pass=Coalesce(Subquery(last_pass), 0, output_field=Build._meta.get_field("position"))
    ).annotate(failing_since=Subquery(since), earlier=Subquery(earlier))


def matrix(scenarios: Sequence[Scenario], builds: Sequence[Build]) -> list[MatrixRow]:
    """`scenarios` come from `with_history`, and `builds` are in order."""
    runs = Run.objects.filter(scenario__in=scenarios, build__in=builds, counts=True).defer("details")
    runs = runs.annotate(version_number=F("version__number"))
    by_place = {(run.scenario_id, run.build_id): run for run in runs}
    rows = []
    for scenario in scenarios:
        cells, previous = [], scenario.earlier  # type: ignore[attr-defined]
        for build in builds:
            run = by_place.get((scenario.pk, build.pk))
            verdict = run.verdict if run and not run.expect_fail else Verdict.NOT_VERIFIED
            cells.append(Cell(build, run, verdict == Verdict.FAILED and previous != Verdict.FAILED))
            previous = previous if verdict == Verdict.NOT_VERIFIED else verdict
        rows.append(MatrixRow(scenario, scenario.failing_since or "", cells))  # type: ignore[attr-defined]
    return rows
