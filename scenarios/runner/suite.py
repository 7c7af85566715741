"""Finding scenario files, and playing many scenarios side by side."""

from collections import deque
from collections.abc import Generator, Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from scenarios.cluster import Document
from scenarios.errors import InputError
from scenarios.readers.attachments import read_scenario_file, with_files_beside
from scenarios.readers.transcript import Transcript
from scenarios.runner.stage import Stage

_SUFFIXES = (".yaml", ".yml", ".json")


@dataclass(frozen=True, slots=True)
class Entry:
    """A scenario to run. One from a `path` gets the contents of its files only when its turn comes."""

    document: Document
    path: Path | None = None

    def loaded(self) -> Document:
        return with_files_beside(self.document, self.path) if self.path else self.document


def read_entries(places: Iterable[Path]) -> list[Entry]:
    """The scenarios in these files and folders. One that cannot be read stops them all, lest it be missed."""
    entries: dict[Path, Entry] = {}
    errors: dict[Path, InputError] = {}
    for path in (path for place in places for path in _files_in(place)):
        try:
            entry = Entry(read_scenario_file(path), path)
            entry.loaded()
            entries.setdefault(path.resolve(), entry)
        except InputError as error:
            errors[path.resolve()] = error
    # What a scenario names among its `files` is the program's input, even if it is YAML.
    for path, entry in list(entries.items()):
        for attachment in entry.document.files:
            errors.pop((path.parent / attachment.name).resolve(), None)
    if errors:
        raise InputError("\n".join(map(str, errors.values())))
    return list(entries.values())


def _files_in(place: Path) -> list[Path]:
    if not place.is_dir():
        return [place]
    found = [path for path in place.rglob("*") if path.suffix.lower() in _SUFFIXES and not path.is_dir()]
    return sorted(path for path in found if not any(part.startswith(".") for part in path.relative_to(place).parts))


def check_slugs(entries: Sequence[Entry]) -> None:
    first: dict[str, Entry] = {}
    for entry in entries:
        other = first.setdefault(entry.document.slug.lower(), entry)
        if other is not entry:
            places = " and ".join(str(each.path or "the stored scenario") for each in (other, entry))
            raise InputError(f"{places} both have the slug {entry.document.slug}; give each its own")


class Played(NamedTuple):
    """`document` has the contents of its files."""

    entry: Entry
    document: Document
    transcript: Transcript


def play_all(stage: Stage, entries: Sequence[Entry], jobs: int) -> Generator[Played, None, None]:
    """In the order given. Only a few transcripts wait at a time, so memory does not grow with the suite."""

    def play(entry: Entry) -> Played:
        document = entry.loaded()
        return Played(entry, document, stage.play(document))

    waiting: deque[Future[Played]] = deque()
    pool = ThreadPoolExecutor(jobs)
    try:
        for entry in entries:
            waiting.append(pool.submit(play, entry))
            if len(waiting) >= 4 * jobs:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
    finally:
        stage.stop.set()
        pool.shutdown(cancel_futures=True)
