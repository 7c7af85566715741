"""What formats 2 and 3 add to a scenario, as a version's `script` holds it. Keys that say nothing are left out."""

import zlib
from dataclasses import fields, replace
from typing import Any

from scenarios.cluster import Attachment, Document, Match, Order, Spacing, Step, Units
from scenarios.errors import InputError
from scenarios.library.models.scenarios import Scenario, ScenarioVersion, StoredFile
from scenarios.readers.steps import FORMAT_3_KEYS
from scenarios.text import quoted

_PLAIN_KEYS = ("args", "exit_code", "known_open", "masks", "ignore", "errors", "crashes", *FORMAT_3_KEYS)
_CHOICES = {"spacing": Spacing, "order": Order, "match": Match, "units": Units}


def _step_as_json(step: Step) -> dict[str, Any]:
    return {each.name: getattr(step, each.name) for each in fields(Step) if getattr(step, each.name) != each.default}


def _step_from_json(stored: dict[str, Any]) -> Step:
    values = {}
    for key, value in stored.items():
        if key in _CHOICES:
            values[key] = _CHOICES[key](value)
        else:
            values[key] = _frozen(value)
    return Step(**values)  # type: ignore[arg-type]


def _frozen(value: Any) -> Any:
    if isinstance(value, list):
        return tuple(value)
    return value


def script_of(document: Document) -> dict[str, Any]:
    blank = Document(document.slug)
    script = {key: getattr(document, key) for key in _PLAIN_KEYS if getattr(document, key) != getattr(blank, key)}
    if document.steps:
        script["steps"] = [_step_as_json(step) for step in document.steps]
    if document.files:
        script["files"] = [[each.name, each.digest] for each in document.files]
    return script


def with_script(document: Document, script: dict[str, Any]) -> Document:
    """Add a version's stored steps and files to a document.

    Files come without their contents, which `with_contents` loads.
    """
    return replace(
        document,
        steps=tuple(_step_from_json(step) for step in script.get("steps", ())),
        files=tuple(Attachment(name, digest) for name, digest in script.get("files", ())),
        **{key: _frozen(script[key]) for key in _PLAIN_KEYS if key in script},
    )


def load_steps(version: ScenarioVersion) -> tuple[Step, ...]:
    return tuple(_step_from_json(step) for step in version.script.get("steps", ()))


def store_files(scenario: Scenario, document: Document) -> Document:
    """Keep the contents that came with the document. A file that is only named stays as the scenario has it."""
    if not document.files:
        return document
    earlier = {}
    if scenario.version_number:
        earlier = dict(scenario.current_version().script.get("files", ()))
    files = []
    for attachment in document.files:
        if attachment.data is not None and not StoredFile.objects.filter(digest=attachment.digest).exists():
            contents = {"data": zlib.compress(attachment.data, 1), "size": len(attachment.data)}
            StoredFile.objects.get_or_create(digest=attachment.digest, defaults=contents)
        files.append(Attachment(attachment.name, attachment.digest or earlier.get(attachment.name, "")))
    return replace(document, files=tuple(files))


def contents_of(attachment: Attachment, slug: str) -> bytes:
    stored = StoredFile.objects.filter(digest=attachment.digest).first()
    if stored is None:
        raise InputError(
            f"{slug} names the file {quoted(attachment.name)}, which was never stored; "
            "import the scenario from the folder that has it, or add it on the scenario's Steps page"
        )
    return zlib.decompress(stored.data)


def with_contents(document: Document) -> Document:
    files = [replace(attachment, data=contents_of(attachment, document.slug)) for attachment in document.files]
    return replace(document, files=tuple(files))
