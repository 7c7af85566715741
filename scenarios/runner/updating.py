"""--update: accepting what a build printed as the `expect`, `stderr` and `exit` of the steps that differ."""

import os
import shutil
import tempfile
from dataclasses import replace
from pathlib import Path

from scenarios.cluster import Document, Step
from scenarios.errors import InputError, RefusedError
from scenarios.readers.masks import any_matches
from scenarios.readers.rules import Rules
from scenarios.readers.scenario_edits import with_updated_steps
from scenarios.readers.scenario_file import read_scenario
from scenarios.readers.session import read_transcript
from scenarios.readers.transcript import Transcript
from scenarios.text import decode, quoted, read_file
from scenarios.verification.accepting import updated_step
from scenarios.verification.alignment import align
from scenarios.verification.results import Result, Verdict

_BYTE_ORDER_MARK = b"\xef\xbb\xbf"


def accepted_expects(document: Document, transcript: Transcript, result: Result, rules: Rules) -> dict[int, Step]:
    """Return the steps that change, by position.

    Nothing is accepted after a crash or from plays that disagree, nor for what is known open, which expects the fix.
    A new error is refused, since a step that was not carried out would pass from then on.
    """
    if result.crash or 0 < result.failed_plays < result.plays:
        return {}
    rules = rules.with_scenario(document)
    capture = read_transcript(transcript, None, rules).capture
    blocks = align(document, capture).blocks
    updated = {
        check.step - 1: updated_step(document.steps[check.step - 1], blocks[check.step - 1], capture)
        for check in result.checks
        if check.step and check.verdict is Verdict.FAILED and not check.known_open
    }
    for position, step in updated.items():
        if (error := _expected_error(step, rules)) and not _expected_error(document.steps[position], rules):
            mend = "correct that step, or write the error into it by hand"
            raise RefusedError(f"step {position + 1} printed {quoted(error.strip())}; {mend}")
    return {position: step for position, step in updated.items() if step != document.steps[position]}


def _expected_error(step: Step, rules: Rules) -> str | None:
    lines = f"{step.expect or ''}\n{step.stderr or ''}".splitlines()
    return next((line for line in lines if any_matches(rules.errors, line)), None)


def update_file(path: Path, document: Document, updated: dict[int, Step]) -> Document:
    """Write the steps and return the new document. Nothing else in the file changes, down to its line ends."""
    steps = tuple(updated.get(position, step) for position, step in enumerate(document.steps))
    try:
        data = read_file(path)
        text = decode(data, str(path))
        is_as_it_was = read_scenario(text).steps == document.steps
    except InputError:
        is_as_it_was = False
    if not is_as_it_was:
        raise RefusedError(f"{path} was changed while it ran, so it was not updated")
    try:
        text = with_updated_steps(text, updated)
    except RefusedError as error:
        raise RefusedError(f"{path} was not updated: {error}") from None
    edited = text.encode()
    if data.startswith(_BYTE_ORDER_MARK):
        edited = _BYTE_ORDER_MARK + edited
    _replace_file(path.resolve(), edited)
    return replace(document, steps=steps)


def _replace_file(path: Path, data: bytes) -> None:
    try:
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=".xceweb-") as folder:
            draft = Path(folder, path.name)
            draft.write_bytes(data)
            shutil.copymode(path, draft)
            os.replace(draft, path)  # noqa: PTH105
    except OSError as error:
        raise RefusedError(f"{path} cannot be written: {error.strerror}") from None
