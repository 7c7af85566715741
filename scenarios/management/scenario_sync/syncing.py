"""One sync of a folder, file by file."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from scenarios.client.server import TokenError, UnreachableError
from scenarios.cluster import Document
from scenarios.errors import UserError
from scenarios.library.scenario_sync.digests import digest_of
from scenarios.library.scenario_sync.exchange import Answer, Holding
from scenarios.library.scenario_sync.merging import Side
from scenarios.management.scenario_sync import writing
from scenarios.management.scenario_sync.git_history import history_of
from scenarios.management.scenario_sync.partners import Local, Remote
from scenarios.readers.scenario_file import read_scenario
from scenarios.runner.suite import check_slugs, read_entries


class Outcome(NamedTuple):
    result: str
    subject: str
    notes: Sequence[str] = ()


class Sync:
    """Syncs scenario files with the stored scenarios. Scenarios that have no file yet are written to `home`."""

    def __init__(self, places: Sequence[Path], home: Path, partner: Local | Remote, prefer: Side | None) -> None:
        self.home = home
        self.partner = partner
        self.prefer = prefer
        entries = read_entries(places)
        check_slugs(entries)
        self.entries = {entry.path: entry for entry in entries if entry.path}
        named = Counter(
            (path.parent / each.name).resolve() for path, entry in self.entries.items() for each in entry.document.files
        )
        self.shared = {place for place, count in named.items() if count > 1}
        self.synced: dict[str, int] = {}

    def outcomes(self) -> Iterator[Outcome]:
        stored = {holding.slug.lower(): holding for holding in self.partner.holdings()}
        for path, entry in self.entries.items():
            holding = stored.pop(entry.document.slug.lower(), None)
            yield from _unless_held(str(path), self._exchange(path, entry.loaded(), holding))
        for holding in stored.values():
            if holding.needs_file:
                yield from _unless_held(holding.slug, self._create(holding))
            elif holding.is_missed:
                note = "its file is not here. Archive it if it is gone for good; `xceweb export_scenario` prints it."
                yield Outcome("missing", holding.slug, [note])
        self.partner.note_synced(self.synced)

    def _exchange(self, path: Path, document: Document, holding: Holding | None) -> Iterator[Outcome]:
        if holding and holding.digest == digest_of(document):
            self.synced[holding.slug] = holding.number
            yield Outcome("unchanged", str(path))
            return
        answer = self.partner.sync_file(document, history_of(path, document), self.prefer)
        if answer.outcome != "unchanged":
            yield Outcome(answer.outcome, str(path), answer.notes)
        if answer.scenario and self._update(path, document, answer):
            yield Outcome("written", str(path))
        if answer.number:
            self.synced[document.slug] = answer.number

    def _update(self, path: Path, seen: Document, answer: Answer) -> bool:
        """Whether there was anything to write."""
        wanted = read_scenario(answer.scenario, seen.slug)
        present = {each.name: each.digest for each in seen.files}
        names = [each.name for each in wanted.files if present.get(each.name) != answer.files.get(each.name)]
        if not names and digest_of(wanted) == digest_of(self.entries[path].document):
            return False
        files = {name: self.partner.contents(seen.slug, answer.number, name) for name in names}
        writing.update(path, seen, wanted, files, self.shared)
        return True

    def _create(self, holding: Holding) -> Iterator[Outcome]:
        text = self.partner.text(holding.slug, holding.number)
        document = read_scenario(text, holding.slug)
        files = {each.name: self.partner.contents(holding.slug, holding.number, each.name) for each in document.files}
        path = writing.create(self.home, document, text, files)
        self.synced[holding.slug] = holding.number
        yield Outcome("written", str(path))


def _unless_held(subject: str, outcomes: Iterator[Outcome]) -> Iterator[Outcome]:
    """Yield a scenario's outcomes, or hold it on an error, so that trouble with one does not stop the others."""
    try:
        yield from outcomes
    except (UnreachableError, TokenError):
        raise
    except UserError as error:
        yield Outcome("held", subject, [str(error)])
