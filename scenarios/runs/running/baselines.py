"""The baseline that a run's output would make."""

from scenarios.cluster import Check
from scenarios.errors import NotFoundError, RefusedError
from scenarios.library.snapshots import load_checks, load_document
from scenarios.readers.capture.parts import same_command
from scenarios.readers.capture.scenario import baseline_of
from scenarios.runs.models.runs import Run
from scenarios.runs.running.outputs import session_of
from scenarios.text import quoted


def proposed_baseline(run: Run, command: str) -> Check:
    """What the command last printed, with the masks and the bug of any check that the scenario has for it."""
    command = same_command(command)
    capture = session_of(load_document(run.version, workers=()), run.capture).capture
    block = next((each for each in reversed(capture.blocks) if each.command == command), None)
    if not (block and command and command.isprintable()):
        raise NotFoundError(f"this run's capture has no command {quoted(command)}")
    if not block.whole:
        raise RefusedError(f"the output of {quoted(command)} may be cut short; copy the next prompt too")
    checks = load_checks(run.scenario.current_version())
    old = next((each for each in checks if same_command(each.command) == command), Check(command))
    return Check(command, bug=old.bug, baseline=baseline_of(capture, block), masks=old.masks)
