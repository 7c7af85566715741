"""State changes of whole scenarios. Each saved state becomes a version, and none is ever lost."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import replace
from typing import NamedTuple

from django.db import transaction

from scenarios.bugs.editing import scenario_slugs
from scenarios.bugs.models import Bug
from scenarios.bugs.store import drafts_of, store
from scenarios.bugs.timeline import log_event
from scenarios.cluster import Document
from scenarios.core.actor import Actor, Via
from scenarios.errors import RefusedError
from scenarios.library.events import archive_changed, scenario_saved
from scenarios.library.models.scenarios import Scenario, ScenarioVersion
from scenarios.library.snapshots import get_scenario, load_document
from scenarios.library.staging import Staged, staging
from scenarios.library.versions import promote, write_version
from scenarios.readers.scalars import read_slug


class Saved(NamedTuple):
    """What saving a scenario did.

    `replaced_edit` is the version, made in the browser, that an import has just taken the place of.
    """

    scenario: Scenario
    outcome: str
    replaced_edit: ScenarioVersion | None = None

    @property
    def summary(self) -> str:
        version = self.scenario.current_version()
        counts = f"workers: {version.worker_count:,}, resources: {version.definitions.count():,}"
        return f"{self.scenario.slug}: {self.outcome} (version {version.number}; {counts})"

    @property
    def warnings(self) -> list[str]:
        found = []
        if self.outcome == "updated":
            found = stale_warnings(self.scenario)
        edit = self.replaced_edit
        if edit:
            found.append(
                f"{self.scenario.slug} had been edited in the browser by {edit.author}. "
                f"Those edits are kept in its history as version {edit.number}."
            )
        return found


def stale_warnings(scenario: Scenario) -> list[str]:
    """Warn whoever has just saved a scenario of the sign-offs that are now stale."""
    bugs = Bug.objects.filter(verification=Bug.Verification.STALE, signoffs__scenario=scenario).distinct()
    return [f"The sign-off of {bug} is stale: it judged other checks or facts than these." for bug in bugs]


def commit(
    scenario: Scenario,
    document: Document,
    actor: Actor,
    note: str,
    replacing: Collection[str] | None = None,
    *,
    log_links: bool = True,
    staged: Staged | None = None,
) -> ScenarioVersion | None:
    """Store a document as the scenario's next version. Every change ends here, inside the caller's transaction."""
    before = set(scenario.bugs.all())
    version = write_version(scenario, document, actor, note, replacing, staged=staged)
    if not version:
        return None
    scenario_saved.send(scenario, before)
    if log_links:
        _tell_bugs(scenario.slug, before, set(scenario.bugs.all()), actor)
    return version


def commit_aside(scenario: Scenario, version: ScenarioVersion, actor: Actor) -> None:
    """Make current a version that was stored aside since the current one was made."""
    before = set(scenario.bugs.all())
    promote(scenario, version)
    scenario_saved.send(scenario, before)
    _tell_bugs(scenario.slug, before, set(scenario.bugs.all()), actor)


def _tell_bugs(slug: str, before: set[Bug], after: set[Bug], actor: Actor) -> None:
    """Tell the bugs that a scenario was linked to or unlinked from.

    A record lists its scenarios only once a person has set them there; from then on it follows the links.
    """
    drafts = drafts_of(Bug.objects.filter(pk__in=[bug.pk for bug in before ^ after]))
    for draft in drafts:
        linked = draft.bug in after
        if "scenarios" in draft.values:
            slugs = [each for each in draft.values["scenarios"] if each != slug]
            if linked:
                slugs.append(slug)
            draft.apply({"scenarios": slugs}, actor)
        elif linked:
            log_event(draft.bug, actor, "linked the scenario", new=slug)
        else:
            log_event(draft.bug, actor, "unlinked the scenario", new=slug)
    store(drafts)


def save_scenario(document: Document, actor: Actor, note: str = "Imported") -> Saved:
    """Create the scenario of the document's slug, or make the document its newest version.

    Call it outside a transaction, which for a large cluster would keep other writers waiting for seconds.
    """
    with staging(document) as staged, transaction.atomic():
        return _save(document, staged, actor, note)


def _save(document: Document, staged: Staged, actor: Actor, note: str) -> Saved:
    scenario, created = Scenario.objects.get_or_create(slug__iexact=document.slug, defaults={"slug": document.slug})
    scenario.refresh_from_db()
    edit = scenario.versions.filter(number=scenario.version_number, via=Via.PAGE).first()
    if not commit(scenario, document, actor, note, staged=staged):
        return Saved(scenario, "unchanged")
    if scenario.sent_number and not scenario.sent_commit:
        # With no commit to go by, the file that came last is the one that the next is compared with.
        scenario.sent_number = scenario.taken_number = 0
        scenario.save(update_fields=["sent_number", "taken_number"])
    if created:
        return Saved(scenario, "created", edit)
    return Saved(scenario, "updated", edit)


def create_scenario(document: Document, actor: Actor, note: str = "Created") -> Scenario:
    document = replace(document, slug=read_slug(document.slug))
    with staging(document) as staged, transaction.atomic():
        saved = _save(document, staged, actor, note)
        if saved.outcome != "created":
            raise RefusedError(f"there is a scenario called {saved.scenario.slug} already; choose another slug")
    return saved.scenario


@transaction.atomic
def amend(scenario: Scenario, change: Callable[[Document], Document], actor: Actor, note: str) -> None:
    """Save a change that touches no worker.

    `change` gets the newest state, without its workers. Bugs' timelines are the caller's to write.
    """
    scenario.refresh_from_db()
    document = change(load_document(scenario.current_version(), workers=()))
    commit(scenario, document, actor, note, replacing=(), log_links=False)


@transaction.atomic
def set_bug_scenarios(bug: Bug, slugs: Iterable[str], actor: Actor) -> None:
    """Link the bug to exactly these scenarios."""
    wanted = {get_scenario(slug) for slug in slugs}
    linked = set(bug.scenarios.all())

    def link(document: Document) -> Document:
        return replace(document, bugs=(*unlink(document).bugs, bug.public_id))

    def unlink(document: Document) -> Document:
        return replace(document, bugs=tuple(name for name in document.bugs if name.casefold() != bug.key))

    for scenario in sorted(wanted ^ linked, key=lambda each: each.pk):
        if scenario in wanted:
            amend(scenario, link, actor, f"Linked {bug.public_id}")
        else:
            amend(scenario, unlink, actor, f"Unlinked {bug.public_id}")


@transaction.atomic
def rename_bug(old_id: str, new_id: str, actor: Actor) -> None:
    """Follow a bug that was renumbered."""

    def renamed(name: str) -> str:
        if name.casefold() == old_id.casefold():
            return new_id
        return name

    def change(document: Document) -> Document:
        checks = tuple(replace(check, bug=renamed(check.bug)) for check in document.checks)
        steps = tuple(replace(step, bug=renamed(step.bug)) for step in document.steps)
        return replace(document, bugs=tuple(dict.fromkeys(map(renamed, document.bugs))), checks=checks, steps=steps)

    for scenario in Scenario.objects.filter(links__bug__in=[old_id.casefold()]).order_by("pk"):
        amend(scenario, change, actor, f"{old_id} became {new_id}")


@transaction.atomic
def set_archived(scenario: Scenario, archived: bool) -> None:
    scenario.archived = archived
    scenario.save(update_fields=["archived"])
    archive_changed.send(scenario)


def follow_scenarios(bug: Bug, before: list[str], after: list[str], actor: Actor) -> None:
    """Link and unlink as a record's `scenarios` changed. It may name scenarios that are not here."""
    linked = set(scenario_slugs(bug))
    wanted = (linked - set(before)) | set(Scenario.objects.filter(slug__in=after).values_list("slug", flat=True))
    if wanted != linked:
        set_bug_scenarios(bug, sorted(wanted), actor)
