"""Taking in a part of a suite, the same from the API and from `run --store`."""

from typing import NamedTuple

from scenarios.client.suites import Part
from scenarios.core.actor import Actor
from scenarios.runs.history.trials import admitted
from scenarios.runs.models.runs import Build, Run
from scenarios.runs.review.sources import Source, keep_sources
from scenarios.runs.running.keeping import Roster, keep_suite
from scenarios.runs.running.order_notes import order_notes


class Received(NamedTuple):
    """The runs that were received. `runs` are in the order given."""

    build: Build
    runs: list[Run]
    has_new_runs: bool
    notes: list[str]
    is_trial: bool


def receive_part(part: Part, actor: Actor) -> Received:
    played = [(run.document, run.transcript) for run in part.runs]
    roster = None
    if part.share:
        roster = Roster(*part.share)
    provenance = admitted(part.provenance)
    stored = [run.document.slug for run in part.runs if run.is_stored]
    kept = keep_suite(
        provenance,
        played,
        part.rules,
        actor,
        roster=roster,
        expect_fail=part.expect_fail,
        stored=stored,
        build_failure=part.build_failure,
    )

    runs = [run for run, _ in kept.runs]
    # A run is found to be flaky only once it is stored.
    flaky = set(kept.build.runs.filter(flaky=True).values_list("pk", flat=True))
    for run in runs:
        run.flaky = run.pk in flaky
    sources = [(run, Source(sent.path, sent.source)) for run, sent in zip(runs, part.runs, strict=True) if sent.source]
    keep_sources(sources)
    notes = kept.notes + order_notes(kept.build, provenance)
    return Received(kept.build, runs, any(is_new for _, is_new in kept.runs), notes, provenance.is_trial)
