"""Storing what the readers made of a set of files. One bad file does not stop the others."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import PurePath

from django.db import transaction

from scenarios.cluster import Document
from scenarios.core.actor import Actor, Via
from scenarios.errors import InputError, RefusedError
from scenarios.library.models.scenarios import Scenario, ScenarioVersion
from scenarios.library.saving import Saved, commit, create_scenario, lock, save_scenario
from scenarios.library.snapshots import load_document
from scenarios.library.staging import staging
from scenarios.readers.formats import Reading
from scenarios.readers.references import dangling

# The name of a source that is no file.
PASTED = "pasted text"


@dataclass
class ScenarioImport:
    saved: list[Saved] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    errors: list[InputError] = field(default_factory=list)


def import_readings(readings: Iterable[Reading | InputError], actor: Actor) -> ScenarioImport:
    done = ScenarioImport()
    for reading in readings:
        if isinstance(reading, InputError):
            done.errors.append(reading)
        else:
            _import(reading, actor, done)
    return done


def _import(reading: Reading, actor: Actor, done: ScenarioImport) -> None:
    if reading.slug_is_guessed and reading.source == PASTED:
        done.saved.append(_save_under_free_slug(reading, actor))
        done.notes += filter(None, reading.notes)
        return
    clash = _clash(reading, done.saved)
    if clash:
        done.errors.append(InputError(clash, source=reading.source))
        return
    saved, notes = _save(reading, actor)
    done.saved.append(saved)
    done.notes += filter(None, [*reading.notes, *notes, *saved.warnings])


def _save_under_free_slug(reading: Reading, actor: Actor) -> Saved:
    """Every paste has the same name, which says nothing of whether it is the same cluster."""
    stem = reading.document.slug
    slug, number = stem, 1
    while True:
        if not Scenario.objects.filter(slug__iexact=slug).exists():
            document = replace(reading.document, slug=slug, title=reading.document.title.replace(stem, slug))
            with suppress(RefusedError):  # Someone else's paste has just taken it.
                return Saved(create_scenario(document, actor, _note(reading)), "created")
        number += 1
        slug = f"{stem}-{number}"


def _save(reading: Reading, actor: Actor) -> tuple[Saved, list[str]]:
    scenario = Scenario.objects.filter(slug__iexact=reading.document.slug).first()
    if reading.is_whole or scenario is None:
        return save_scenario(reading.document, actor, _note(reading)), []
    with staging(reading.document) as staged, transaction.atomic():
        lock(scenario)
        stored = scenario.current_version()
        document = _with_new_cluster(load_document(stored, workers=()), reading.document)
        if _tells_of_cluster(reading.document):
            version = commit(scenario, document, actor, _note(reading), staged=staged)
        else:
            version = commit(scenario, document, actor, _note(reading), replacing=())
        if version is None:
            return Saved(scenario, "unchanged"), []
    notes = []
    if _tells_of_cluster(reading.document):
        notes = dangling(document)
    if stored.via == Via.PAGE:
        return Saved(scenario, "updated", replaced_edit=stored), notes
    return Saved(scenario, "updated"), notes


def _tells_of_cluster(read: Document) -> bool:
    return bool(read.cluster.definitions or read.cluster.workers)


def _with_new_cluster(stored: Document, read: Document) -> Document:
    """Slurm output or a capture replaces only what it tells of. The title, bugs and checks that people wrote stay."""
    printed = {check.command: check for check in read.checks}
    typed = {step.run for step in read.steps}
    checks = []
    for check in stored.checks:
        if check.baseline is not None and check.command in typed:
            continue  # A step now says what this command prints.
        again = printed.pop(check.command, None)
        if again and again.baseline is not None:
            check = replace(check, baseline=again.baseline)
        checks.append(check)
    if _tells_of_cluster(read):
        stored = replace(stored, cluster=read.cluster)
    return replace(stored, checks=(*checks, *printed.values()), steps=read.steps or stored.steps)


def _note(reading: Reading) -> str:
    return f"Imported {PurePath(reading.source).name}"


def _clash(reading: Reading, earlier: list[Saved]) -> str:
    """A slug that only comes from a file's name may not replace a scenario that came from elsewhere."""
    slug = reading.document.slug
    if any(saved.scenario.slug.lower() == slug.lower() for saved in earlier):
        return f"another of these files has just been stored as {slug}; give each scenario its own slug"
    first = ScenarioVersion.objects.filter(scenario__slug__iexact=slug, number=1)
    if reading.slug_is_guessed and first.exclude(note=_note(reading)).exists():
        return f"there is a scenario called {slug} already; give another slug, or give that one to replace it"
    return ""
