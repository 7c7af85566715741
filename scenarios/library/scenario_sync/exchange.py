"""xceweb's side of `sync_scenarios`, the same over the API and on this machine."""

from collections.abc import Mapping, Sequence
from difflib import unified_diff
from typing import Literal

from django.db import transaction
from django.db.models import F
from pydantic import BaseModel, Field

from scenarios.cluster import Document
from scenarios.core.actor import Actor
from scenarios.core.branches import MAIN, can_count_on
from scenarios.library.models.scenarios import BUNDLED_NOTE, Scenario, ScenarioVersion, SyncedFile
from scenarios.library.saving import commit, stale_warnings
from scenarios.library.scenario_sync import taking
from scenarios.library.scenario_sync.digests import digest_of, fill_digests
from scenarios.library.scenario_sync.merging import Merged, Side
from scenarios.library.snapshots import load_document
from scenarios.library.staging import staging
from scenarios.readers.scenario_writer import write_scenario

_MOST_BASES = 20
_MOST_LINES_SHOWN = 60
_NOTE = "Synced from its file"


class Folder(BaseModel):
    key: str = Field(min_length=1, max_length=64, description="Any text that is the same for each sync of one folder")
    commit: str = Field(default="", max_length=64, description="Where its checkout stands, if it lies in one")
    branch: str = ""


class Holding(BaseModel):
    """A stored scenario. One that `needs_file` is written to a folder that has none for it."""

    slug: str
    number: int
    digest: str
    needs_file: bool
    is_missed: bool = Field(description="It has had a file, which the folder may lack on purpose")


class FileHistory(BaseModel):
    """What git knows of a file."""

    digests: list[str] = Field(default=[], description="Of the scenario in each commit that changed it, oldest first")
    is_committed: bool = False


class Answer(BaseModel):
    """The server's answer about one file.

    `scenario` is what the file is to say, and `files` the digests of its files, which version `number` has.
    """

    outcome: Literal["created", "updated", "unchanged", "ahead", "conflicting"]
    number: int = 0
    scenario: str = ""
    files: dict[str, str] = {}
    notes: list[str] = []


def holdings(folder: Folder) -> list[Holding]:
    fill_digests(Scenario.objects.all())
    synced = set(SyncedFile.objects.filter(folder=folder.key).values_list("scenario", flat=True))
    current = ScenarioVersion.objects.filter(number=F("scenario__version_number")).select_related("scenario")
    found = []
    for version in current.defer("checks", "script", "description").order_by("scenario__slug"):
        scenario = version.scenario
        belongs = not (scenario.archived or scenario.is_proposed or version.note == BUNDLED_NOTE)
        had_file = scenario.pk in synced or bool(folder.commit and scenario.sent_commit)
        digest = version.digest
        if scenario.is_proposed:
            digest = ""  # A file that says the same still has news: that the scenario is to count.
        found.append(
            Holding(
                slug=scenario.slug,
                number=version.number,
                digest=digest,
                needs_file=belongs and not had_file,
                is_missed=belongs and had_file,
            )
        )
    return found


def sync_file(folder: Folder, document: Document, past: FileHistory, prefer: Side | None, actor: Actor) -> Answer:
    """Merge a file with its scenario. In a conflict neither changes, unless one side is preferred."""
    is_main_line = can_count_on(MAIN, folder.branch, None, False)
    known = Scenario.objects.filter(slug__iexact=document.slug).first()
    if not is_main_line and (known is None or known.is_proposed):
        return Answer(outcome="ahead")
    document = taking.with_known_files(document, known)
    with staging(document) as staged, transaction.atomic():
        scenario = taking.scenario_for_slug(document.slug)
        if not scenario.version_number or scenario.is_proposed:
            commit(scenario, document, actor, _NOTE, staged=staged)
            return Answer(outcome="created", number=scenario.version_number)

        bases = _possible_bases(scenario, folder, document, past)
        merged = _merge(scenario, bases, document, prefer or Side.XCEWEB)
        if merged.conflicts and prefer is None:
            theirs = _merge(scenario, bases, document, Side.FILE)
            return Answer(outcome="conflicting", notes=_conflict_in_words(theirs, merged))

        answer = Answer(outcome="unchanged", scenario=write_scenario(merged.document))
        answer.files = {each.name: each.digest for each in merged.document.files}
        has_news = digest_of(merged.document) != scenario.current_version().digest
        if has_news and is_main_line:
            _remember_what_git_has(scenario)
            taking.take(scenario, document, merged.document, actor, _NOTE, staged)
            answer.outcome, answer.notes = "updated", stale_warnings(scenario)
        elif has_news:
            answer.outcome = "ahead"
        answer.number = scenario.version_number
        return answer


def _remember_what_git_has(scenario: Scenario) -> None:
    """Note which version the main line has.

    Otherwise a run of the commit before this edit would be taken for a change back.
    """
    if scenario.sent_number:
        return
    base = taking.last_taken(scenario)
    if base:
        scenario.sent_number = scenario.taken_number = base.number
        scenario.save(update_fields=["sent_number", "taken_number"])


def _possible_bases(scenario: Scenario, folder: Folder, document: Document, past: FileHistory) -> list[ScenarioVersion]:
    """List the states that the file may have been edited from. Where git or an earlier sync tells, there is one."""
    versions = scenario.versions.defer("checks", "script", "description").order_by("number")
    states = sorted((version for version in versions if version.taken_at), key=lambda version: version.taken_at)
    synced = SyncedFile.objects.filter(folder=folder.key, scenario=scenario).first()
    last_synced = [version for version in states if synced and version.number == synced.number]

    digests = list(past.digests)
    # What a sync wrote may have been stashed or thrown away. It counts only while the file is still being edited.
    if synced and synced.commit == folder.commit and not past.is_committed:
        digests += [version.digest for version in last_synced]
    base = _furthest(states, [*digests, digest_of(document)])
    if base:
        return [base]
    return last_synced or states[-_MOST_BASES:]


def _furthest(states: Sequence[ScenarioVersion], digests: Sequence[str]) -> ScenarioVersion | None:
    """Walk both histories in step, which tells an old copy from a revert: only the revert comes after the change."""
    known = [version.digest for version in states]
    furthest, place = None, 0
    for digest in digests:
        if digest in known[place:]:
            place = known.index(digest, place)
            furthest = states[place]
    return furthest


def _merge(scenario: Scenario, bases: Sequence[ScenarioVersion], document: Document, prefer: Side) -> Merged:
    first, *others = (taking.merge_with_current(scenario, base, document, prefer) for base in bases)
    if all(other == first for other in others):
        return first
    if prefer is Side.FILE:
        whole = document
    else:
        whole = load_document(scenario.current_version())
    return Merged(whole, ["it, and nothing tells which version the file was edited from"])


def _conflict_in_words(with_file: Merged, with_xceweb: Merged) -> list[str]:
    sides = [write_scenario(merged.document).split("\n") for merged in (with_file, with_xceweb)]
    lines = list(unified_diff(sides[0], sides[1], "the file", "xceweb", n=1, lineterm=""))
    return [*(f"both changed {name}" for name in with_xceweb.conflicts), *lines[:_MOST_LINES_SHOWN]]


@transaction.atomic
def note_synced(folder: Folder, numbers: Mapping[str, int]) -> None:
    """Record, by slug, the version that each file of the folder now has."""
    scenarios = taking.scenarios_called(list(numbers))
    latest = {slug.lower(): number for slug, number in numbers.items()}
    rows = [
        SyncedFile(folder=folder.key, scenario=scenario, number=latest[slug], commit=folder.commit)
        for slug, scenario in scenarios.items()
    ]
    SyncedFile.objects.bulk_create(
        rows, update_conflicts=True, unique_fields=["folder", "scenario"], update_fields=["number", "commit"]
    )
