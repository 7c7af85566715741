"""Keeping a run that was made elsewhere. It brings its scenario and files with it, and is judged again here."""

from dataclasses import replace
from typing import NamedTuple

from scenarios.cluster import Document
from scenarios.errors import RefusedError
from scenarios.models import Scenario, ScenarioVersion
from scenarios.models.runs import Run
from scenarios.readers.rules import Rules
from scenarios.readers.scalars import read_build_name
from scenarios.readers.transcript import Transcript
from scenarios.services.actor import Actor, Via
from scenarios.services.running.crashes import known_crashes
from scenarios.services.runs import store_run
from scenarios.services.scenarios import save_scenario
from scenarios.services.snapshots import load_document
from scenarios.verification.judge import judge_transcript


class KeptRun(NamedTuple):
    run: Run
    is_new: bool
    notes: list[str]


def keep_run(
    document: Document, transcript: Transcript, rules: Rules, build: str, actor: Actor, *, expect_fail: bool = False
) -> KeptRun:
    build = read_build_name(build)
    result = judge_transcript(document, transcript, rules)
    if result.crash and result.crash.signature:
        result = judge_transcript(document, transcript, rules, known_crashes())
    version, notes = _version_of(document, build, actor)
    layout = transcript.layout | {"rules": rules.as_json()}
    run, is_new = store_run(version, result, transcript.text, layout, build, actor, expect_fail)
    return KeptRun(run, is_new, notes)


def _version_of(document: Document, build: str, actor: Actor) -> tuple[ScenarioVersion, list[str]]:
    """The version that holds the document, which is stored if need be."""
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
