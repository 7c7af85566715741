"""Importing records: finding the files, reading them, and reporting what became of each."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path, PurePath

from scenarios.bugs.models import BugFile, Duplicate
from scenarios.bugs.risk import note_activity
from scenarios.bugs.timeline import as_one_entry
from scenarios.core.actor import Actor, Via
from scenarios.core.models.bulk import BATCH
from scenarios.errors import InputError, NotFoundError
from scenarios.git.activity import recent_changes
from scenarios.record_sync.checkouts import Checkouts
from scenarios.record_sync.files import SUFFIXES, Origin, folder_key, walk
from scenarios.record_sync.merge import Merger, Outcome
from scenarios.record_sync.notes import clear_arrived_edits
from scenarios.record_sync.unchanged import find_unchanged
from scenarios.records import ids
from scenarios.records.buglog import read_buglog
from scenarios.records.fields import MAX_RECORD_BYTES
from scenarios.records.markdown import BOM, NotARecordError, read_markdown
from scenarios.text import MAX_FILE_BYTES, decode, read_file, storable

RESULTS = ("created", "updated", "unchanged", "conflicting", "refused")
BATCH_CHARACTERS = 16 * 1024**2


@dataclass(frozen=True)
class Source:
    origin: Origin
    # Gives the bytes, refusing more than the limit that it is called with.
    read: Callable[[int], bytes]
    # Someone chose this very file, rather than its folder.
    is_named: bool = True


@dataclass
class TransferReport:
    """What an import or an export did with each record. `results` are the words that it counts."""

    results: tuple[str, ...] = RESULTS
    outcomes: list[Outcome] = field(default_factory=list)

    def count(self, result: str) -> int:
        return sum(outcome.result == result for outcome in self.outcomes)

    @property
    def counts(self) -> dict[str, int]:
        return {result: self.count(result) for result in self.results}

    @property
    def has_taken_any(self) -> bool:
        return any(outcome.result not in ("refused", "skipped") for outcome in self.outcomes)

    @property
    def stamp(self) -> str:
        """A digest that is the same for a dry run and an import only if they do the same."""
        effects = sorted((each.source, each.public_id, each.result, each.stamp) for each in self.outcomes)
        return ids.digest(repr(effects))

    @property
    def summary(self) -> str:
        return ", ".join(f"{count} {result}" for result, count in self.counts.items())


def find_sources(paths: Iterable[Path]) -> list[Source]:
    """List the files named, and those in and below the folders named, except hidden ones."""
    sources: dict[Origin, Source] = {}
    for path in paths:
        if not os.path.exists(path):  # noqa: PTH110 (Path.exists raises for a name that is too long)
            raise NotFoundError("there is no such file or folder", source=str(path))
        if path.is_dir():
            for source in _walk(path):
                sources.setdefault(source.origin, source)
        else:
            origin = Origin(folder_key(path.parent), storable(path.name), storable(str(path)))
            sources[origin] = Source(origin, partial(read_file, path))
    return list(sources.values())


def is_plain_name(name: str) -> bool:
    return name.lower().endswith(SUFFIXES) and not re.search(r"^\.|[/\\]", name) and len(name.encode()) < 250


def uploaded(name: str, read: Callable[[int], bytes]) -> Source:
    """Make a source of an uploaded file. It gets a plain name, since an export may write under it."""
    name = storable(name)
    plain_name = name if is_plain_name(name) else ids.file_name(name)
    return Source(Origin(BugFile.UPLOADED, plain_name, name), read)


def _walk(top: Path) -> Iterator[Source]:
    root = folder_key(top)
    for folder, links, names in walk(top):
        key = folder_key(folder)
        for link in links:
            yield Source(Origin(key, storable(link), storable(str(folder / link)), root), _refuse_link, is_named=False)
        for name in names:
            path = folder / name
            origin = Origin(key, storable(name), storable(str(path)), root)
            yield Source(origin, partial(read_file, path), is_named=False)


def _refuse_link(limit: int) -> bytes:
    raise NotARecordError("it is a link to a folder, which is not followed; name that folder to read it")


def is_log(name: str) -> bool:
    return name.lower().endswith(".json")


def text_of(source: Source) -> str:
    data = source.read(MAX_FILE_BYTES if is_log(source.origin.name) else MAX_RECORD_BYTES)
    return BOM * data.startswith(BOM.encode()) + decode(data, "")


def turned_down(source: Source, error: InputError) -> Outcome:
    reason = f"line {error.line}: {error.reason}" if error.line else error.reason
    # A shell's * names the README along with the records.
    may_be_other = not source.is_named or PurePath(source.origin.name).stem.casefold().startswith("readme")
    result = "skipped" if isinstance(error, NotARecordError) and may_be_other else "refused"
    return Outcome(source.origin.shown, "", result, [reason])


@as_one_entry()
def import_sources(
    sources: Sequence[Source], actor: Actor, *, dry_run: bool = False, advance: Callable[[], object] = lambda: None
) -> TransferReport:
    """Import each file, whole or not at all, calling `advance` once for each."""
    report = TransferReport()
    merger = Merger(actor, {source.origin for source in sources}, dry_run)
    with merger.checkouts:
        report.outcomes += take_sources(sources, merger, advance)
        if not dry_run:
            clear_arrived_edits(merger.checkouts)
            if (changes := recent_changes(place.checkout for place in merger.checkouts.opened())) is not None:
                note_activity(changes)
    report.outcomes += git_troubles(merger.checkouts)
    return report


def take_sources(
    sources: Sequence[Source], merger: Merger, advance: Callable[[], object] = lambda: None
) -> list[Outcome]:
    """Import the records and then the logs. Where both hold a bug, the record is the later form of it."""
    records = [source for source in sources if not is_log(source.origin.name)]
    logs = [source for source in sources if is_log(source.origin.name)]
    outcomes = _import_markdown(records, merger, advance) + _import_logs(logs, merger, advance)
    if not merger.dry_run:
        _note_circles(outcomes)
    return outcomes


def git_troubles(checkouts: Checkouts) -> list[Outcome]:
    outcomes = []
    for top, reason in checkouts.troubles.items():
        note = f"git cannot be asked which copy of a record is newer, so a doubt is a conflict: {reason}"
        outcomes.append(Outcome(storable(str(top / ".git")), "", "skipped", [note]))
    return outcomes


def _note_circles(outcomes: Sequence[Outcome]) -> None:
    circular = dict(Duplicate.objects.filter(is_circular=True).values_list("bug__public_id", "bug__duplicate_of"))
    for outcome in outcomes:
        if named := circular.get(outcome.public_id):
            outcome.notes.append(f"duplicate_of is not followed, since {named} leads back to this bug")


def _import_markdown(sources: Sequence[Source], merger: Merger, advance: Callable[[], object]) -> list[Outcome]:
    outcomes = []
    waiting: list[tuple[Source, str]] = []
    size = 0
    for source in sources:
        try:
            text = text_of(source)
        except InputError as error:
            outcomes.append(turned_down(source, error))
        else:
            waiting.append((source, text))
            size += len(text)
        advance()
        if len(waiting) >= BATCH or size > BATCH_CHARACTERS:
            outcomes += _import_texts(waiting, merger)
            waiting, size = [], 0
    return outcomes + _import_texts(waiting, merger)


def _import_texts(texts: Sequence[tuple[Source, str]], merger: Merger) -> list[Outcome]:
    merger.checkouts.refresh()
    unchanged = find_unchanged({source.origin: text for source, text in texts}, merger.checkouts, merger.dry_run)
    outcomes, records = [], []
    for source, text in texts:
        if source.origin in unchanged:
            outcomes.append(Outcome(source.origin.shown, unchanged[source.origin], "unchanged"))
            continue
        try:
            records.append((source.origin, read_markdown(text, source.origin.name)))
        except InputError as error:
            outcomes.append(turned_down(source, error))
    return outcomes + merger.take_markdown(records)


def _import_logs(sources: Sequence[Source], merger: Merger, advance: Callable[[], object]) -> list[Outcome]:
    outcomes, logs = [], []
    for source in sources:
        try:
            records = read_buglog(text_of(source))
        except InputError as error:
            outcomes.append(turned_down(source, error))
        else:
            if records:
                logs.append((source.origin, records))
            else:
                outcomes.append(Outcome(source.origin.shown, "", "skipped", ["the log has no entries"]))
        advance()
    return outcomes + merger.take_logs(logs)


def install_summaries(paths: Iterable[Path]) -> TransferReport:
    """Add the bundled summaries of bugs that are not there. A real record replaces one when it arrives."""
    sources = [Source(Origin(BugFile.BUNDLED, path.name, path.name), partial(read_file, path)) for path in paths]
    return import_sources(sources, Actor("xceweb", Via.IMPORT))
