"""--update: accepting what a build printed as the `expect` of the steps that differ."""

import os
import shutil
import tempfile
from dataclasses import replace
from pathlib import Path

from scenarios.cluster import Document
from scenarios.errors import InputError, RefusedError
from scenarios.readers.rules import Rules
from scenarios.readers.scenario_edits import with_expects
from scenarios.readers.scenario_file import read_scenario
from scenarios.readers.session import read_transcript
from scenarios.readers.transcript import Transcript
from scenarios.text import decode, read_file
from scenarios.verification.results import Result, Verdict
from scenarios.verification.texts import accepted_text

_BYTE_ORDER_MARK = b"\xef\xbb\xbf"


def accepted_expects(document: Document, transcript: Transcript, result: Result, rules: Rules) -> dict[int, str]:
    """By the step's position. Never after a crash, nor for what is known open, whose `expect` is the fix to come."""
    if result.crash:
        return {}
    rules = rules.with_scenario(document)
    capture = read_transcript(transcript, None, rules).capture
    expects = {}
    for check in result.checks:
        if check.step is None or check.verdict is not Verdict.FAILED or check.known_open:
            continue
        step = document.steps[check.step - 1]
        if step.expect is not None and any(row.counts and not row.rule for row in check.rows):
            expects[check.step - 1] = accepted_text(step, capture.printed(capture.blocks[check.step]), rules.masks)
    return {position: text for position, text in expects.items() if text != document.steps[position].expect}


def update_file(path: Path, document: Document, expects: dict[int, str]) -> Document:
    """Nothing else in the file changes, down to its line ends. Returns the document as it now is."""
    steps = tuple(replace(step, expect=expects.get(n, step.expect)) for n, step in enumerate(document.steps))
    try:
        data = read_file(path)
        text = decode(data, str(path))
        is_as_it_was = read_scenario(text).steps == document.steps
    except InputError:
        is_as_it_was = False
    if not is_as_it_was:
        raise RefusedError(f"{path} was changed while it ran, so it was not updated")
    try:
        text = with_expects(text, expects)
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
