"""Opening a bug on a run. It gets a scenario of its own for that very difference, and the run as its "before"."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from django.db import transaction

from scenarios.bugs.editing import create_bug
from scenarios.bugs.models import Bug
from scenarios.cluster import Check, Document, Step
from scenarios.core.actor import Actor
from scenarios.errors import RefusedError
from scenarios.library.models.scenarios import Scenario
from scenarios.library.saving import create_scenario
from scenarios.library.snapshots import load_document
from scenarios.readers.capture.parts import same_command
from scenarios.readers.capture.steps import as_expect, typed_commands
from scenarios.readers.scalars import slug_from
from scenarios.readers.session import commands_of
from scenarios.runs.models.runs import Run
from scenarios.runs.pastes import judge_capture, store_run
from scenarios.runs.running.outputs import session_of
from scenarios.verification.alignment import error_in
from scenarios.verification.results import CheckResult, Crash, Row, Verdict

Finding = Crash | tuple[CheckResult, Row]


def free_slug(name: str) -> str:
    stem = slug_from(name)[:90]
    taken = {slug.lower() for slug in Scenario.objects.filter(slug__istartswith=stem).values_list("slug", flat=True)}
    slug, number = stem, 1
    while slug in taken:
        number += 1
        slug = f"{stem}-{number}"
    return slug


def open_bug(run: Run, finding: Finding, title: str, fields: Mapping[str, str], actor: Actor) -> Bug:
    """Open a bug for one of the run's crashes or differences. `fields` are its description and severity."""
    source = replace(load_document(run.version), bugs=(), known_open=False, crashes=(), description="", title=title)
    if isinstance(finding, Crash):
        document = _for_crash(source, run, finding)
    else:
        document = _first_to_fail(_for_difference(source, run, *finding), run)
    with transaction.atomic():
        if isinstance(finding, Crash) and (first := bug_opened_for(run, finding)):
            raise RefusedError(f"{first.public_id} was already opened for this crash")
        sections = {"Description": fields["description"]}
        bug = create_bug(actor, title=title, sections=sections, severity=fields["severity"])
        document = replace(document, slug=free_slug(bug.public_id), bugs=(bug.public_id,))
        scenario = create_scenario(document, actor, f"Made from run {run.pk} of {run.scenario.slug}")
        result, capture = judge_capture(document, run.capture), run.capture
        store_run(scenario.current_version(), result, capture.text, capture.layout, run.build.name, actor, True)
    return bug


def bug_opened_for(run: Run, crash: Crash) -> Bug | None:
    """Return the bug whose test of this crash has the run's capture as its "before"."""
    befores = Run.objects.filter(expect_fail=True, capture=run.capture_id, withdrawn=False).order_by("pk")
    for before in befores.select_related("judgement", "version"):
        signatures = before.version.script.get("crashes", ())
        # A crash with no frames has no signature to tell it by.
        is_its_test = crash.signature in signatures if crash.signature else before.result.crash_test and not signatures
        failures = before.outcomes.filter(verdict=Verdict.FAILED, bug__public_id__in=before.version.bug_ids)
        if is_its_test and (outcome := failures.select_related("bug").first()):
            return outcome.bug
    return None


def _as_set_up(step: Step) -> Step:
    """Return the step with only what it needs to be carried out: what it waits for, and a failing exit code."""
    if step.within or step.logs:
        return replace(step, bug="", known_open=False)
    return replace(step.unjudged(), exit_code=step.exit_code or None)


def _all_steps(source: Document) -> list[Step]:
    """Return all that the scenario types, as set-up."""
    steps = [_as_set_up(step) for step in source.steps]
    return steps + [Step(command) for command in commands_of(source)[len(steps) :]]


def _for_crash(source: Document, run: Run, crash: Crash) -> Document:
    steps = _all_steps(source)[: crash.step]
    capture = session_of(source, run.capture).capture
    is_paste = "outputs" not in run.capture.layout
    if is_paste and not crash.step and capture.blocks[-1].sure:
        # Whoever pasted it may have typed what the scenario does not, and that may be what crashed it.
        steps = [Step(typed.command) for typed in typed_commands(capture)] or steps
    signatures: tuple[str, ...] = ()
    if crash.signature:
        signatures = (crash.signature,)
    return replace(source, steps=tuple(steps), checks=(), crashes=signatures)


def _for_difference(source: Document, run: Run, check: CheckResult, row: Row) -> Iterator[Document]:
    """Yield scenarios that may hold a difference, the most telling first."""
    if check.step:
        *set_up, original = source.steps[: check.step]
    else:
        *set_up, original = _steps_up_to(source, run, check, row)
    set_up = [_as_set_up(step) for step in set_up]
    candidates = list(_steps_for(original, row, _other_lines(source, run, row)))
    # A pipe's outputs are known only where every command that was sent is a step.
    for later in ((), _all_steps(source)[len(set_up) + 1 :]):
        for step in candidates:
            yield replace(source, steps=(*set_up, step, *later), checks=())


def _steps_for(original: Step, row: Row, other_lines: list[str]) -> Iterator[Step]:
    step = replace(original.unjudged(), masks=original.masks, spacing=original.spacing)
    step = replace(step, exit_code=original.exit_code, within=original.within)
    of_a_command = {
        "exit": replace(step, exit_code=original.exit_code or 0),
        "stderr": replace(step, stderr=original.stderr),
        "logs": replace(step, logs=(row.expected,)),
    }
    if row.rule in of_a_command:
        yield of_a_command[row.rule]
        return
    expected, observed = row.expected.strip(), row.observed.strip().partition("\n")[0].removesuffix("…")
    # Where the right value is not known, the expected line has <a placeholder> for it.
    if expected and "\n" not in expected and "=<" not in expected:
        step = replace(step, contains=(expected.removesuffix("…"),))
        yield step
    # A text that a right line has too cannot be forbidden.
    is_shared = original.expect is not None and any(observed in line for line in other_lines)
    if observed and not is_shared:
        yield replace(step, lacks=(row.sought or observed,))
    if original.is_judged:
        yield replace(original, bug="", known_open=False)


def _other_lines(source: Document, run: Run, row: Row) -> list[str]:
    """The rest of the output in which the row's line stands."""
    capture = session_of(source, run.capture).capture
    for block in capture.blocks:
        if row.line and block.start < row.line <= block.end:
            return [line for number, line in capture.printed(block) if number != row.line]
    return []


def _steps_up_to(source: Document, run: Run, check: CheckResult, row: Row) -> list[Step]:
    """What was typed up to the output in which a check found the difference."""
    capture = session_of(source, run.capture).capture
    line = row.line or row.after
    steps: list[Step] = []
    for block in capture.blocks:
        if line:
            is_it = block.start < line <= block.end
        else:
            is_it = block.command == check.command
        if is_it:
            baselines = (each for each in source.checks if same_command(each.command) == check.command)
            own = next(baselines, Check(check.command))
            expect = own.baseline and as_expect(own.baseline.split("\n"))
            return [*steps, Step(block.command or check.command, expect, masks=own.masks)]
        if block.command and block.command.isprintable() and error_in(block, capture) is None:
            steps.append(Step(block.command))
    return [Step(check.command)]


def _first_to_fail(documents: Iterator[Document], run: Run) -> Document:
    for document in documents:
        checks = judge_capture(document, run.capture).checks
        if any(check.step and check.verdict is Verdict.FAILED for check in checks):
            return document
    raise RefusedError("this capture does not show its commands, so no step can be made of it; paste them with it")
