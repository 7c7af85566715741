"""The versions that hold the scenarios which came with a build's runs."""

from collections.abc import Sequence
from dataclasses import replace

from scenarios.cluster import Document
from scenarios.errors import RefusedError
from scenarios.git.provenance import Provenance
from scenarios.models import Scenario, ScenarioVersion
from scenarios.services.actor import Actor, Via
from scenarios.services.scenarios import save_scenario
from scenarios.services.snapshots import load_document


def versions_for(
    documents: Sequence[Document], provenance: Provenance, actor: Actor, *, expect_fail: bool = False
) -> tuple[list[ScenarioVersion], list[str]]:
    """A version for each document, stored if need be, and what to tell whoever sent them."""
    versions, notes = [], []
    for document in documents:
        version, own_notes = _version_of(document, provenance.build_name, actor)
        versions.append(version)
        notes += own_notes
    return versions, notes


def _version_of(document: Document, build: str, actor: Actor) -> tuple[ScenarioVersion, list[str]]:
    scenario = Scenario.objects.filter(slug__iexact=document.slug).first()
    if scenario and scenario.archived:
        raise RefusedError(f"{scenario.slug} is archived; bring it back before keeping runs of it")
    if scenario and scenario.current_version().via == Via.PAGE:
        if _holds(scenario.current_version(), document):
            return scenario.current_version(), []
        # A file that has not changed since it was last sent must not undo what was edited in the browser meanwhile.
        last_sent = scenario.versions.exclude(via=Via.PAGE).order_by("number").last()
        if last_sent and _holds(last_sent, document):
            note = f"{scenario.slug} has newer edits from the browser; `xceweb export_scenario` prints them."
            return last_sent, [note]
    saved = save_scenario(document, actor, f"Came with a run of build {build}")
    return saved.scenario.current_version(), saved.warnings


def _holds(version: ScenarioVersion, document: Document) -> bool:
    return load_document(version) == replace(document, slug=version.scenario.slug)
