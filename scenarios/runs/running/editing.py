"""Changes to a scenario's steps. Each names the version that was shown, and finds its step again in the newest."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from django.db import transaction

from scenarios.cluster import Attachment, Document, Step
from scenarios.cluster.steps import MAX_STEPS
from scenarios.core.actor import Actor
from scenarios.core.branches import MAIN, can_count_on
from scenarios.errors import InputError, NotFoundError, RefusedError, StaleError
from scenarios.library.following import follow
from scenarios.library.models.scenarios import ScenarioVersion
from scenarios.library.saving import commit
from scenarios.library.snapshots import load_document
from scenarios.library.stored_steps import load_steps
from scenarios.readers.steps import FORMAT_3_KEYS, check_file_names, check_step, read_file_name
from scenarios.runs.models.runs import Run
from scenarios.runs.running.outputs import outputs_of_steps
from scenarios.text import quoted
from scenarios.verification.accepting import accepted_step

RUNNING_KEYS = ("args", "exit_code", "known_open", "masks", "ignore", "errors", "crashes", *FORMAT_3_KEYS)


def follow_step(seen: ScenarioVersion, newest: ScenarioVersion, index: int) -> int | None:
    """Find where a step is now, which is elsewhere if earlier ones were added, moved or removed."""
    return follow(seen, newest, load_steps, index, label=lambda step: step.run)


def _newest(seen: ScenarioVersion) -> tuple[ScenarioVersion, Document]:
    seen.scenario.refresh_from_db()
    current = seen.scenario.current_version()
    return current, load_document(current, workers=())


def _overtaken(current: ScenarioVersion) -> StaleError:
    return StaleError(f"someone changed this while you had it open; {current.author} saved version {current.number}")


def _step_in(seen: ScenarioVersion, index: int) -> Step:
    steps = load_steps(seen)
    if not 0 <= index < len(steps):
        raise NotFoundError("there is no such step")
    return steps[index]


def _save(seen: ScenarioVersion, document: Document, steps: Sequence[Step], actor: Actor, note: str) -> None:
    if len(steps) > MAX_STEPS:
        raise InputError(f"there would be more steps than the limit of {MAX_STEPS:,}")
    commit(seen.scenario, replace(document, steps=tuple(map(check_step, steps))), actor, note, replacing=())


@transaction.atomic
def add_steps(seen: ScenarioVersion, new: Sequence[Step], before: int | None, actor: Actor) -> int:
    """Add steps, and return the place of the first. `before` is the place of a step in `seen`, or None for the end."""
    current, document = _newest(seen)
    place: int | None = len(document.steps)
    if before is not None:
        _step_in(seen, before)
        place = follow_step(seen, current, before)
    if place is None:
        raise _overtaken(current)
    note = f"Added {len(new):,} steps"
    if len(new) == 1:
        note = f"Added the step {new[0].run}"
    _save(seen, document, [*document.steps[:place], *new, *document.steps[place:]], actor, note)
    return place


@transaction.atomic
def replace_step(seen: ScenarioVersion, index: int, new: Step | None, actor: Actor) -> int:
    """Replace a step, or with no new one remove it, and return its place. It must still be as it was seen."""
    old = _step_in(seen, index)
    current, document = _newest(seen)
    place = follow_step(seen, current, index)
    if place is None or document.steps[place] != old:
        raise _overtaken(current)
    steps = list(document.steps)
    if new:
        steps[place] = new
        note = f"Edited step {place + 1}, {new.run}"
    else:
        del steps[place]
        note = f"Removed step {place + 1}, {old.run}"
    _save(seen, document, steps, actor, note)
    return place


@transaction.atomic
def amend_step(seen: ScenarioVersion, index: int, change: Callable[[Step], Step], actor: Actor) -> int:
    """Add or drop one text of a step, and return its place. Such a change can stand on top of someone else's."""
    old = _step_in(seen, index)
    current, document = _newest(seen)
    place = follow_step(seen, current, index)
    if place is None or document.steps[place].run != old.run:
        raise _overtaken(current)
    steps = list(document.steps)
    steps[place] = change(steps[place])
    _save(seen, document, steps, actor, f"Edited step {place + 1}, {old.run}")
    return place


@transaction.atomic
def move_step(seen: ScenarioVersion, index: int, by: int, actor: Actor) -> int:
    """Exchange a step with the neighbour that it had, and return its new place."""
    _step_in(seen, index)
    _step_in(seen, index + by)
    current, document = _newest(seen)
    place = follow_step(seen, current, index)
    if place is None or follow_step(seen, current, index + by) != place + by:
        raise _overtaken(current)
    steps = list(document.steps)
    steps[place], steps[place + by] = steps[place + by], steps[place]
    _save(seen, document, steps, actor, f"Moved {steps[place + by].run} to step {place + by + 1}")
    return place + by


def require_main_line(run: Run) -> None:
    """Refuse a run from another branch. What another branch printed must not become what the main line expects."""
    if run.suite and not can_count_on(MAIN, run.suite.branch, run.suite.pr, is_trial=False):
        raise RefusedError(
            f"build {run.build} is not the main line's; accept its output under “Review the differences” on its page, "
            "which gives a patch for its branch"
        )


def accept_output(seen: ScenarioVersion, index: int, run: Run, actor: Actor) -> int:
    """Expect what the run printed for the step. Returns its place."""
    require_main_line(run)
    step = _step_in(seen, index)
    outputs, capture = outputs_of_steps(load_document(seen, workers=()), run.capture)
    if index >= len(outputs):
        advice = "a crash is never accepted" if run.result.crash else "copy the next prompt too"
        raise RefusedError(f"build {run.build} has no whole output for {quoted(step.run)}; {advice}")
    return replace_step(seen, index, accepted_step(step, outputs[index], capture), actor)


@transaction.atomic
def save_running(seen: ScenarioVersion, edited: Document, actor: Actor) -> None:
    """Take `RUNNING_KEYS` from the edited document."""
    current, document = _newest(seen)
    shown = load_document(seen, workers=())
    if any(getattr(shown, key) != getattr(document, key) for key in RUNNING_KEYS):
        raise _overtaken(current)
    document = replace(document, **{key: getattr(edited, key) for key in RUNNING_KEYS})
    commit(seen.scenario, document, actor, "Edited how it is run", replacing=())


@transaction.atomic
def save_file(seen: ScenarioVersion, name: str, data: bytes | None, actor: Actor) -> None:
    """Add or replace one of its files, or with no data remove it."""
    name = read_file_name(name)
    current, document = _newest(seen)
    files = {each.name: each for each in document.files}
    files_seen = {each.name: each for each in load_document(seen, workers=()).files}
    if files.get(name) != files_seen.get(name):
        raise _overtaken(current)
    if data is None:
        files.pop(name, None)
        note = f"Removed the file {name}"
    else:
        files[name] = Attachment.of(name, data)
        note = f"Stored the file {name}"
    check_file_names(list(files))
    commit(seen.scenario, replace(document, files=tuple(files.values())), actor, note, replacing=())
