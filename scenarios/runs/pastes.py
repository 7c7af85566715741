"""Judging a capture against a stored scenario, and keeping it as evidence."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

from django.db import transaction
from django.db.models.functions import Length

from scenarios.bugs.models import Bug
from scenarios.cluster import Check, Document, Match
from scenarios.core.actor import Actor
from scenarios.core.forms.shown import require_shown
from scenarios.errors import InputError, RefusedError
from scenarios.formatters.commands import ALL, View
from scenarios.git.provenance import Provenance
from scenarios.library.models.scenarios import Scenario, ScenarioVersion
from scenarios.library.saving import amend, create_scenario
from scenarios.library.snapshots import load_document
from scenarios.library.stored_steps import load_steps
from scenarios.readers.capture.parts import same_command
from scenarios.readers.capture.steps import as_expect
from scenarios.readers.rules import Rules
from scenarios.readers.scalars import read_build_name
from scenarios.readers.session import without_secrets
from scenarios.readers.transcript import Transcript
from scenarios.runs.history.naming import provenance_of
from scenarios.runs.history.storing import Judged, store_runs
from scenarios.runs.models.runs import CaptureText, Run
from scenarios.runs.running.crashes import known_crashes
from scenarios.runs.running.editing import require_main_line
from scenarios.verification.judge import judge, judge_transcript
from scenarios.verification.kinds.view import view_of
from scenarios.verification.results import NoVerdict, Result

# What can be read whole, and judged, while a page waits.
_FEW_VALUES = 10_000
_FEW_STORED_BYTES = 50_000
_FEW_CHARACTERS = 200_000


def _document(version: ScenarioVersion) -> Document:
    """Load a version's document. A large one gets only those workers that its checks speak of."""
    if version.value_count < _FEW_VALUES:
        return load_document(version)
    document = load_document(version, workers=())
    checks = [*document.checks, *(Check(step.run, step.match) for step in document.steps if step.match)]
    workers = set()
    for check in checks:
        command = view_of(check)
        if command is None or (check.match is not Match.VALUES and command.view is not View.TRACE):
            continue
        if command.view is View.RESOURCE or command.target == ALL:
            return load_document(version)
        workers.add(command.target)
    return load_document(version, list(workers))


def record_run(
    scenario: Scenario,
    text: str,
    build: str | Provenance,
    actor: Actor,
    *,
    expect_fail: bool = False,
    source: str = "",
    rules: Rules | None = None,
) -> tuple[Run, bool]:
    """Judge and store a paste, and return the run and whether it is new: the same capture for the same build and
    version is stored only once.

    Without `rules`, a paste is read by those of the project that last ran the scenario.
    """
    _refuse_if_archived(scenario)
    if isinstance(build, str):
        build = read_build_name(build)
    else:
        build = build.checked()
    version = scenario.current_version()
    rules = rules or project_rules(scenario)
    text = without_secrets(text, source)
    result = _judged(_document(version), text, layout_of_paste(rules), source)
    return store_run(version, result, text, layout_of_paste(rules), build, actor, expect_fail)


def _refuse_if_archived(scenario: Scenario) -> None:
    if scenario.archived:
        raise RefusedError(f"{scenario.slug} is archived; bring it back before verifying against it")


def project_rules(scenario: Scenario | None = None) -> Rules:
    """Return the rules with which the scenario, or else any, was last run. A trial or a pull request has no say."""
    played = Run.objects.official().filter(capture__layout__has_key="outputs").exclude(suite__pr__gt=0).order_by("-pk")
    layouts = played.values_list("capture__layout", flat=True)
    layout = (scenario and layouts.filter(scenario=scenario).first()) or layouts.first() or {}
    return Rules.from_json(layout.get("rules", {}))


def layout_of_paste(rules: Rules) -> dict[str, Any]:
    return {"rules": rules.as_json()} if rules.as_json() else {}


def judge_capture(document: Document, capture: CaptureText) -> Result:
    return _judged(document, capture.text, capture.layout)


def _judged(document: Document, text: str, layout: dict[str, Any], source: str = "") -> Result:
    rules = Rules.from_json(layout.get("rules", {}))
    if "outputs" in layout:
        return judge_transcript(document, Transcript.from_layout(text, layout), rules, known_crashes())
    return judge(document, text, source, rules, known_crashes())


def store_run(
    version: ScenarioVersion,
    result: Result,
    text: str,
    layout: dict[str, Any],
    build: str | Provenance,
    actor: Actor,
    expect_fail: bool,
) -> tuple[Run, bool]:
    if isinstance(build, str):
        build = Provenance(read_build_name(build))
    return store_runs(build, [Judged(version, result, text, layout)], actor, expect_fail=expect_fail).runs[0]


def result_by(version: ScenarioVersion, run: Run) -> Result | None:
    """What a version makes of a run's capture. None if nobody has asked, and it is too large to judge now."""
    if run.version_id == version.pk:
        return run.result
    captures = CaptureText.objects.alias(size=Length("data"))
    small = captures.filter(pk=run.capture_id, size__lt=_FEW_STORED_BYTES).first()
    if small and version.value_count < _FEW_VALUES and len(small.text) < _FEW_CHARACTERS:
        with suppress(InputError):
            return judge_capture(_document(version), small)
    judged_again = Run.objects.filter(version=version, capture=run.capture_id).first()
    return judged_again.result if judged_again else None


def current_result(run: Run, scenario: Scenario) -> Result:
    """What the scenario now makes of a run's capture, where it can tell."""
    if run.version.number == scenario.version_number:
        return run.result
    result = result_by(scenario.current_version(), run)
    # Where the steps are others now, the capture has nothing to say to them.
    if result is None or any(step.status is NoVerdict.ABSENT for step in result.steps):
        return run.result
    return result


def _inputs(version: ScenarioVersion) -> list[object]:
    """List what the programs are given that a capture does not show."""
    piped_in = [(step.run, step.stdin) for step in load_steps(version) if step.stdin]
    return [version.script.get("args"), version.script.get("files"), piped_in]


def judge_again(run: Run, actor: Actor) -> Run:
    """Judge a run's capture against its scenario as that is now, and store the new run."""
    scenario = Scenario.objects.get(pk=run.scenario_id)
    _refuse_if_archived(scenario)
    version, capture = scenario.current_version(), run.capture
    if _inputs(run.version) != _inputs(version):
        raise RefusedError("the program is started with other files or arguments now; run the scenario again")
    result = judge_capture(_document(version), capture)
    provenance = provenance_of(run.build, run.suite)
    return store_run(version, result, capture.text, capture.layout, provenance, actor, run.expect_fail)[0]


@transaction.atomic
def approve_baseline(run: Run, check: Check, actor: Actor, *, shown: str | None = None) -> Run:
    """Put the check in the place of any for the same command, and judge the run's capture by it.

    Where a step types that command, the last such step takes the baseline as its `expect`. `shown` stamps the checks
    that were on the page.
    """
    require_main_line(run)

    def change(document: Document) -> Document:
        old = [each for each in document.checks if same_command(each.command) == check.command]
        require_shown(shown, old, otherwise="someone has changed this check meanwhile; look at the scenario first")
        places = [place for place, step in enumerate(document.steps) if same_command(step.run) == check.command]
        if places and not old:
            return _with_expect(document, places[-1], check)
        return _with_check(document, check)

    amend(run.scenario, change, actor, f"Approved a baseline for {check.command} from build {run.build.name}")
    return judge_again(run, actor)


def _with_expect(document: Document, place: int, check: Check) -> Document:
    steps = list(document.steps)
    expect = as_expect((check.baseline or "").split("\n"))
    steps[place] = replace(steps[place], expect=expect, masks=check.masks, bug=check.bug)
    return replace(document, steps=tuple(steps))


def _with_check(document: Document, check: Check) -> Document:
    checks = []
    for each in document.checks:
        if same_command(each.command) == check.command:
            checks.append(replace(check, known_open=each.known_open))
        else:
            checks.append(each)
    if all(each.command != check.command for each in checks):
        checks.append(check)
    return replace(document, checks=tuple(dict.fromkeys(checks)))  # Two for one command have become alike.


def save_captured_scenario(
    document: Document, text: str, build: str, bug: Bug | None, actor: Actor, *, shows_bug: bool = False
) -> tuple[Scenario, Run | None]:
    """Save a scenario that was made from a capture.

    A capture that is said to show the bug, or that fails the scenario made of it, is kept as the "before".
    """
    document = replace(document, bugs=(bug.public_id,) if bug else ())
    text, layout = without_secrets(text), layout_of_paste(project_rules())
    result = _judged(document, text, layout)
    with transaction.atomic():
        scenario = create_scenario(document, actor, "Made from a capture")
        before = None
        if shows_bug or result.shows_a_failure:
            before, _ = store_run(scenario.current_version(), result, text, layout, build, actor, expect_fail=True)
    return scenario, before
