"""The versions that hold the scenarios which came with a build's runs."""

from collections.abc import Collection, Sequence

from django.db import transaction

from scenarios.cluster import Document
from scenarios.core.actor import Actor
from scenarios.core.models.bulk import batches
from scenarios.errors import RefusedError
from scenarios.formatters.comparison import listing
from scenarios.git.provenance import Provenance
from scenarios.library.models.scenarios import Scenario, ScenarioVersion
from scenarios.library.saving import commit, stale_warnings
from scenarios.library.scenario_sync import taking
from scenarios.library.scenario_sync.digests import digest_of, fill_digests, versions_holding
from scenarios.library.staging import Staged, staging
from scenarios.library.versions import write_aside
from scenarios.runs.main_line import Sender
from scenarios.runs.models.runs import Run


def versions_for(
    documents: Sequence[Document],
    provenance: Provenance,
    actor: Actor,
    *,
    expect_fail: bool = False,
    stored: Collection[str] = (),
) -> tuple[list[ScenarioVersion], list[str]]:
    """Return a version for each document, stored if need be, and what to tell whoever sent them."""
    sender = Sender(provenance, expect_fail, stored)
    scenarios = taking.scenarios_called([document.slug for document in documents])
    archived = [scenario.slug for scenario in scenarios.values() if scenario.archived]
    if archived and provenance.is_only_a_name and len(documents) == 1:
        raise RefusedError(f"{archived[0]} is archived; bring it back before keeping runs of it")
    notes = [f"{slug} is archived, yet it was run; bring it back, or remove its file." for slug in archived]

    documents = [taking.with_known_files(each, scenarios.get(each.slug.lower())) for each in documents]
    fill_digests(scenarios.values())
    known = _without_news(documents, scenarios, sender)
    versions = []
    for place, document in enumerate(documents):
        if place in known:
            versions.append(known[place])
        else:
            versions.append(_store(document, scenarios.get(document.slug.lower()), sender, actor, notes))
    for version in versions:
        scenario = version.scenario
        is_behind = version.number == scenario.taken_number != scenario.version_number
        if is_behind and sender.is_main_line and version.digest != scenario.current_version().digest:
            notes.append(f"{scenario.slug} has newer edits in xceweb; `xceweb sync_scenarios` writes them to its file.")
    return versions, notes


@transaction.atomic
def _without_news(
    documents: Sequence[Document], scenarios: dict[str, Scenario], sender: Sender
) -> dict[int, ScenarioVersion]:
    """Find, by place, the versions of the documents that are stored and move nothing.

    That is most, so it takes few queries.
    """
    fresh: dict[str, Scenario] = {}
    for batch in batches(sorted(scenario.pk for scenario in scenarios.values())):
        rows = Scenario.objects.filter(pk__in=batch).order_by("pk")
        fresh.update((scenario.slug.lower(), scenario) for scenario in rows)
    digests = [digest_of(document) for document in documents]
    holders = versions_holding(digests)

    found, confirmed = {}, []
    for place, (document, digest) in enumerate(zip(documents, digests, strict=True)):
        scenario = fresh.get(document.slug.lower())
        if scenario is None or (scenario.pk, digest) not in holders:
            continue
        held = holders[scenario.pk, digest]
        if sender.moves(scenario):
            if scenario.has_conflict or all(version.number != scenario.taken_number for version in held):
                continue
            confirmed.append(scenario.pk)
        found[place] = _chosen(held, scenario, sender)
    if sender.commit:
        for batch in batches(confirmed):
            Scenario.objects.filter(pk__in=batch).update(sent_commit=sender.commit, sent_time=sender.time)
    return found


def _chosen(held: Sequence[ScenarioVersion], scenario: Scenario, sender: Sender) -> ScenarioVersion:
    """Choose among the versions that hold a document's text.

    After a revert, several versions hold one text. A commit stays with the one that its runs already have.
    """
    chosen = held[-1]
    if len(held) > 1:
        by_number = {version.number: version for version in held}
        used = None
        if sender.commit:
            runs = Run.objects.filter(build__commit=sender.commit, version__in=held)
            used = runs.values_list("version__number", flat=True).first()
        chosen = by_number.get(used or scenario.version_number, chosen)
    chosen.scenario = scenario
    return chosen


def _store(
    document: Document, known: Scenario | None, sender: Sender, actor: Actor, notes: list[str]
) -> ScenarioVersion:
    note = f"Came with a run of {sender.origin}"
    is_aside = known is not None and not sender.moves(known)
    with staging(document, aside=is_aside) as staged, transaction.atomic():
        scenario = taking.scenario_for_slug(document.slug)
        if sender.moves(scenario):
            notes += _follow_the_main_line(scenario, document, actor, note, staged)
            if sender.commit:
                scenario.sent_commit, scenario.sent_time = sender.commit, sender.time
            scenario.save(update_fields=["sent_number", "taken_number", "sent_commit", "sent_time"])
        held = taking.holders_of(scenario, document) or [write_aside(scenario, document, actor, note, staged)]
        return _chosen(held, scenario, sender)


def _follow_the_main_line(scenario: Scenario, document: Document, actor: Actor, note: str, staged: Staged) -> list[str]:
    """Take in a file from the main line, and return what to tell the sender.

    It sets the scenario's `sent_number` and `taken_number`.
    """
    if not scenario.version_number:
        commit(scenario, document, actor, note, staged=staged)
        scenario.sent_number = scenario.taken_number = scenario.version_number
        return []
    base = taking.last_taken(scenario)
    base_number, base_taken_at = 0, 1  # With no base, any version that was ever taken is late enough.
    if base:
        base_number, base_taken_at = base.number, base.taken_at
    held = taking.holders_of(scenario, document)
    latest = max(held, key=lambda version: version.taken_at, default=None)
    if latest and latest.taken_at >= base_taken_at and not scenario.is_proposed:
        # The file has caught up with a state that xceweb has had since.
        scenario.sent_number = scenario.taken_number = latest.number
        return []

    merged = taking.merge_with_current(scenario, base, document)
    if not merged.conflicts:
        version = taking.take(scenario, document, merged.document, actor, note, staged)
        scenario.sent_number = scenario.taken_number = version.number
        return stale_warnings(scenario)
    if held:
        version = held[-1]
    else:
        version = write_aside(scenario, document, actor, note, staged)
    scenario.sent_number, scenario.taken_number = version.number, base_number
    return [
        f"{scenario.slug} was changed both in its file and in xceweb: {listing(merged.conflicts)}. "
        "Choose between them on its History page."
    ]
