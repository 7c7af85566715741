"""Judging a capture against a stored scenario, and keeping it as evidence."""

import hashlib
import zlib
from contextlib import suppress
from dataclasses import replace

from django.db import transaction
from django.db.models import BooleanField, ExpressionWrapper, Q
from django.db.models.functions import Length
from django.utils import timezone

from scenarios.cluster import Check, Document, Match
from scenarios.errors import InputError, RefusedError
from scenarios.formatters.commands import ALL, View
from scenarios.models import Bug, Scenario, ScenarioVersion
from scenarios.models.runs import CaptureText, Outcome, Run
from scenarios.readers.capture import same_command
from scenarios.services.actor import Actor
from scenarios.services.builds import build_named, read_build_name
from scenarios.services.scenarios import amend, create_scenario
from scenarios.services.snapshots import load_checks, load_document
from scenarios.services.standing import fingerprints, lock_bugs, refresh_bugs
from scenarios.verification.judge import judge, view_of
from scenarios.verification.results import Result, Verdict

_SMALL = 10_000


def _document(version: ScenarioVersion) -> Document:
    """A large one with only those workers that its checks speak of."""
    if version.value_count < _SMALL:
        return load_document(version)
    views = [(check, view) for check in load_checks(version) if (view := view_of(check))]
    targets = {
        ALL if view.view is View.RESOURCE else view.target
        for check, view in views
        if check.match is Match.VALUES or view.view is View.TRACE
    }
    return load_document(version, None if ALL in targets else list(targets))


def record_run(
    scenario: Scenario, text: str, build: str, actor: Actor, *, expect_fail: bool = False, source: str = ""
) -> tuple[Run, bool]:
    """The run, and whether it is new: the same capture for the same build and version is stored only once."""
    if scenario.archived:
        raise RefusedError(f"{scenario.slug} is archived; bring it back before verifying against it")
    build = read_build_name(build)
    version = scenario.current_version()
    return _store(version, judge(_document(version), text, source), text, build, actor, expect_fail)


def _store(
    version: ScenarioVersion, result: Result, text: str, build_name: str, actor: Actor, expect_fail: bool
) -> tuple[Run, bool]:
    data = text.encode()
    digest, packed = hashlib.sha256(data).hexdigest(), zlib.compress(data, 1)
    verdicts = {bug.casefold(): verdict for bug, verdict in result.bugs.items()}
    with transaction.atomic():
        build = build_named(build_name)
        bugs = lock_bugs(Q(key__in=verdicts))
        capture, _ = CaptureText.objects.defer("data").get_or_create(digest=digest, defaults={"data": packed})
        details = {
            "scenario": version.scenario,
            "verdict": result.verdict,
            "known_open": any(check.excused and not check.passed for check in result.checks),
            "details": result.model_dump(mode="json"),
            "author": actor.name,
            "via": actor.via,
        }
        run, created = Run.objects.update_or_create(
            {"judged": timezone.now()}, details, version=version, build=build, capture=capture, expect_fail=expect_fail
        )
        judged_by = fingerprints(version, bugs)
        outcomes = [Outcome(run=run, bug=bug, verdict=verdicts[bug.key], fingerprint=judged_by[bug.pk]) for bug in bugs]
        Outcome.objects.bulk_create(outcomes, ignore_conflicts=True)
        _choose_counting_run(run)
        refresh_bugs(bugs, actor)
    return run, created


def _choose_counting_run(run: Run) -> None:
    """The newest that came to a verdict, so that an empty paste hides no failure."""
    rivals = Run.objects.filter(scenario=run.scenario_id, build=run.build_id)
    undecided = ExpressionWrapper(Q(verdict=Verdict.NOT_VERIFIED), BooleanField())
    best = rivals.order_by(undecided, "expect_fail", "-judged").values_list("pk", flat=True)[0]
    rivals.update(counts=Q(pk=best))


def current_result(run: Run, scenario: Scenario) -> Result:
    """What the scenario now makes of a run's capture, if that is small enough to judge while a page waits."""
    if run.version.number == scenario.version_number:
        return run.result
    version = scenario.current_version()
    small = CaptureText.objects.alias(size=Length("data")).filter(pk=run.capture_id, size__lt=_SMALL).first()
    if small and version.value_count < _SMALL and len(text := small.text) < 10 * _SMALL:
        with suppress(InputError):
            return judge(_document(version), text)
    return run.result


def judge_again(run: Run, actor: Actor) -> Run:
    """The run's capture against its scenario as that is now."""
    scenario = Scenario.objects.get(pk=run.scenario_id)
    return record_run(scenario, run.capture.text, run.build.name, actor, expect_fail=run.expect_fail)[0]


@transaction.atomic
def approve_baseline(run: Run, check: Check, actor: Actor) -> Run:
    """Put the check in the place of any for the same command, and judge the run's capture by it."""

    def change(document: Document) -> Document:
        checks = [
            replace(check, known_open=each.known_open) if same_command(each.command) == check.command else each
            for each in document.checks
        ]
        replaced = any(each.command == check.command for each in checks)
        return replace(document, checks=tuple(dict.fromkeys(checks if replaced else [*checks, check])))

    amend(run.scenario, change, actor, f"Approved a baseline for {check.command} from build {run.build.name}")
    return judge_again(run, actor)


def save_captured_scenario(
    document: Document, text: str, build: str, bug: Bug | None, actor: Actor, *, shows_bug: bool = False
) -> tuple[Scenario, Run | None]:
    """A capture that is said to show the bug, or that fails the scenario made of it, is kept as the "before"."""
    document = replace(document, bugs=(bug.public_id,) if bug else ())
    result = judge(document, text)
    with transaction.atomic():
        scenario = create_scenario(document, actor, "Made from a capture")
        before = None
        if shows_bug or result.shows_a_failure:
            before, _ = _store(scenario.current_version(), result, text, build, actor, expect_fail=True)
    return scenario, before
