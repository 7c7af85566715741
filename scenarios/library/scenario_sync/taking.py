"""Taking a file's text into a scenario's current version, without losing what was changed here meanwhile."""

from dataclasses import replace

from django.db import transaction

from scenarios.cluster import Attachment, Document
from scenarios.core.actor import Actor, Via
from scenarios.core.models.bulk import batches
from scenarios.errors import StaleError
from scenarios.library.models.scenarios import Scenario, ScenarioVersion
from scenarios.library.saving import commit, commit_aside
from scenarios.library.scenario_sync.digests import digest_of, fill_digests, versions_holding
from scenarios.library.scenario_sync.merging import Merged, Side, merge_documents
from scenarios.library.snapshots import load_document
from scenarios.library.staging import Staged
from scenarios.library.versions import write_aside


def scenarios_called(slugs: list[str]) -> dict[str, Scenario]:
    """Fetch scenarios, by the slug in lower case."""
    wanted = {slug.lower() for slug in slugs}
    keys = [pk for pk, slug in Scenario.objects.values_list("pk", "slug") if slug.lower() in wanted]
    found = {}
    for batch in batches(keys):
        for scenario in Scenario.objects.filter(pk__in=batch):
            found[scenario.slug.lower()] = scenario
    return found


def scenario_for_slug(slug: str) -> Scenario:
    """Find or create a scenario. A new one has no version yet, and must get one before the transaction ends."""
    scenario, is_new = Scenario.objects.get_or_create(slug__iexact=slug, defaults={"slug": slug})
    if not is_new:
        scenario.refresh_from_db()
        fill_digests([scenario])
    return scenario


def with_known_files(document: Document, scenario: Scenario | None) -> Document:
    """Fill in the contents of each file that is only named, from the file that the scenario has."""
    if scenario is None or all(each.digest for each in document.files):
        return document
    known = dict(scenario.current_version().script.get("files", ()))
    files = []
    for attachment in document.files:
        if not attachment.digest:
            attachment = Attachment(attachment.name, known.get(attachment.name, ""))
        files.append(attachment)
    return replace(document, files=tuple(files))


def holders_of(scenario: Scenario, document: Document) -> list[ScenarioVersion]:
    digest = digest_of(document)
    return versions_holding([digest]).get((scenario.pk, digest), [])


def last_taken(scenario: Scenario) -> ScenarioVersion | None:
    """Return what the main line's file said when the current version last took it in.

    An import stands in until a run does.
    """
    if scenario.sent_number:
        return scenario.versions.filter(number=scenario.taken_number).first()
    return scenario.versions.filter(is_aside=False).exclude(via=Via.PAGE).order_by("number").last()


def merge_with_current(
    scenario: Scenario, base: ScenarioVersion | None, document: Document, prefer: Side = Side.XCEWEB
) -> Merged:
    """Merge a file into the current version. With no `base`, whatever the two say differently is a conflict."""
    earlier = Document(scenario.slug)
    if base:
        earlier = load_document(base)
    return merge_documents(earlier, document, load_document(scenario.current_version()), prefer)


def take(
    scenario: Scenario, document: Document, merged: Document, actor: Actor, note: str, staged: Staged
) -> ScenarioVersion:
    """Make `merged` current, and return the version that holds the file's own `document`."""
    held = holders_of(scenario, document)
    if merged == replace(document, slug=merged.slug):
        if held and held[-1].is_aside and held[-1].number > scenario.version_number:
            commit_aside(scenario, held[-1], actor)
        else:
            commit(scenario, document, actor, note, staged=staged)
        return scenario.current_version()
    if held:
        version = held[-1]
    else:
        version = write_aside(scenario, document, actor, note, staged)
    _commit_merge(scenario, version, merged, actor, f"Merged version {version.number} with the changes made here")
    return version


def _commit_merge(scenario: Scenario, version: ScenarioVersion, merged: Document, actor: Actor, note: str) -> None:
    commit(scenario, merged, actor, note)
    if version.is_aside:
        version.merged_into = scenario.version_number
        version.save(update_fields=["merged_into"])


def open_conflicts(scenario: Scenario) -> list[str]:
    """List what both the main line's file and someone here have changed."""
    if not scenario.has_conflict:
        return []
    sent = scenario.versions.get(number=scenario.sent_number)
    return merge_with_current(scenario, last_taken(scenario), load_document(sent)).conflicts


@transaction.atomic
def settle_conflict(seen: ScenarioVersion, sent: ScenarioVersion, prefer: Side, actor: Actor) -> None:
    """Decide a conflict with the main line's file.

    `seen` was current, and `sent` the main line's, on the page. What only one side changed is kept either way.
    """
    scenario = seen.scenario
    scenario.refresh_from_db()
    if not scenario.has_conflict:
        raise StaleError("this conflict has been settled meanwhile")
    if (scenario.version_number, scenario.sent_number) != (seen.number, sent.number):
        raise StaleError("one side has changed again meanwhile; look at it, then choose again")
    merged = merge_with_current(scenario, last_taken(scenario), load_document(sent), prefer)
    winner = {Side.FILE: "the file's", Side.XCEWEB: "xceweb's"}[prefer]
    _commit_merge(scenario, sent, merged.document, actor, f"Merged version {sent.number}, taking {winner} side")
    scenario.taken_number = sent.number
    scenario.save(update_fields=["taken_number"])
