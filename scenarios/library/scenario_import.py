"""Storing what the readers made of a set of files. One bad file does not stop the others."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import PurePath

from django.db import transaction

from scenarios.cluster import Cluster, Document
from scenarios.cluster.trimming import trim
from scenarios.core.actor import Actor, Via
from scenarios.errors import InputError, RefusedError
from scenarios.formatters.comparison import listing
from scenarios.library.models.scenarios import Scenario
from scenarios.library.saving import Saved, commit, create_scenario, save_scenario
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
            continue
        try:
            _import(reading, actor, done)
        except InputError as error:
            done.errors.append(error)
    return done


def _import(reading: Reading, actor: Actor, done: ScenarioImport) -> None:
    slug = reading.document.slug
    if reading.slug_is_guessed:
        saved, notes = _save_under_free_slug(reading, actor), list[str]()
    elif any(earlier.scenario.slug.lower() == slug.lower() for earlier in done.saved):
        reason = f"another of these files has just been stored as {slug}; give each scenario its own slug"
        raise InputError(reason, source=reading.source)
    else:
        saved, notes = _save(reading, actor)
    done.saved.append(saved)
    done.notes += filter(None, [*reading.notes, *notes, *saved.warnings])


def _save_under_free_slug(reading: Reading, actor: Actor) -> Saved:
    """Store a scenario as `nodes`, `nodes-2` and so on. A file's name does not say whether it is the same cluster."""
    stem = reading.document.slug
    slug, number = stem, 1
    while True:
        document = replace(reading.document, slug=slug, title=reading.document.title.replace(stem, slug))
        taken = Scenario.objects.filter(slug__iexact=slug).first()
        if taken is None:
            with suppress(RefusedError):  # Someone else's import has just taken it.
                return Saved(create_scenario(document, actor, _note(reading)), "created")
        elif reading.source != PASTED and load_document(taken.current_version()) == document:
            return Saved(taken, "unchanged")
        number += 1
        slug = f"{stem[:90]}-{number}"


def _save(reading: Reading, actor: Actor) -> tuple[Saved, list[str]]:
    scenario = Scenario.objects.filter(slug__iexact=reading.document.slug).first()
    if reading.is_whole or scenario is None:
        return save_scenario(reading.document, actor, _note(reading)), []
    while True:
        stored = scenario.current_version()
        kept = load_document(stored, workers=() if reading.document.cluster.workers else None)
        document = _with_new_cluster(kept, reading.document)
        with staging(document) as staged, transaction.atomic():
            scenario.refresh_from_db()
            if scenario.version_number == stored.number:  # If not, start again from what was saved meanwhile.
                version = commit(scenario, document, actor, _note(reading), staged=staged)
                break
    if version is None:
        return Saved(scenario, "unchanged"), []
    edit = stored if stored.via == Via.PAGE else None
    return Saved(scenario, "updated", replaced_edit=edit), dangling(document)


def _joined(stored: Cluster, read: Cluster) -> Cluster:
    """Replace the workers, the shared pool or both, and keep the part that `read` does not tell of."""
    keeps_workers = not read.workers
    keeps_pool = not any(each.cluster_wide for each in read.definitions)
    names = {each.name for each in stored.definitions if (keeps_pool if each.cluster_wide else keeps_workers)}
    if clashing := sorted(names & read.definitions_by_name.keys()):
        raise InputError(
            f"the workers and the shared pool would both have {listing(clashing)}; import the two together"
        )
    kept = trim(stored, stored.workers_by_name if keeps_workers else (), names)
    definitions = sorted([*kept.definitions, *read.definitions], key=lambda each: each.cluster_wide)
    return Cluster(definitions, [*kept.workers, *read.workers], {**kept.shared, **read.shared})


def _with_new_cluster(stored: Document, read: Document) -> Document:
    """Replace what Slurm's output or a capture tells of. The title, bugs and checks that people wrote stay."""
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
    cluster = read.cluster
    # A capture's checks and steps are judged by the cluster that it showed, so its workers come with their own pool.
    is_capture = bool(read.checks or read.steps)
    if not is_capture:
        cluster = _joined(stored.cluster, cluster)
    elif not cluster.workers:
        cluster = _with_resources(stored.cluster, cluster)
    stored = replace(stored, cluster=cluster)
    return replace(stored, checks=(*checks, *printed.values()), steps=read.steps or stored.steps)


def _with_resources(stored: Cluster, read: Cluster) -> Cluster:
    """Take in the resources that a capture described. It shows no worker, so all of those stay."""
    definitions = {**stored.definitions_by_name, **read.definitions_by_name}
    return Cluster(list(definitions.values()), stored.workers, {**stored.shared, **read.shared})


def _note(reading: Reading) -> str:
    return f"Imported {PurePath(reading.source).name}"
