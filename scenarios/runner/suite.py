"""Finding scenario files, and playing and judging many scenarios side by side."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from scenarios.cluster import Attachment, Document
from scenarios.errors import InputError
from scenarios.readers.attachments import read_scenario_file, with_files_beside
from scenarios.readers.transcript import Transcript
from scenarios.runner.launch import Launch
from scenarios.runner.plays import play_and_judge
from scenarios.runner.stage import Stage
from scenarios.runner.workers import side_by_side
from scenarios.verification.kinds.health import KnownCrashes
from scenarios.verification.results import Result, Verdict

SUFFIXES = (".yaml", ".yml", ".json")
_FILES_A_BATCH = 25


@dataclass(frozen=True, slots=True)
class SuiteScenario:
    """A scenario that is to be run. One from a `path` gets the contents of its files only when its turn comes."""

    document: Document
    path: Path | None = None

    def loaded(self) -> Document:
        if self.path:
            return with_files_beside(self.document, self.path)
        return self.document


def read_entries(places: Iterable[Path], jobs: int = 1) -> list[SuiteScenario]:
    """Read the scenarios in these files and folders. One that cannot be read stops them all, lest it be missed."""
    paths = list(chain.from_iterable(map(scenario_files_in, places)))
    entries: dict[str, SuiteScenario] = {}
    errors: dict[str, str] = {}
    for path, (real_path, read) in zip(paths, _read_all(paths, jobs), strict=True):
        if isinstance(read, Document):
            entries.setdefault(real_path, SuiteScenario(read, path))
        else:
            errors[real_path] = read
    # What a scenario names among its `files` is the program's input, even if it is YAML.
    for real_path, entry in entries.items():
        for attachment in entry.document.files:
            errors.pop(os.path.realpath(Path(real_path).parent / attachment.name), None)
    if errors:
        raise InputError("\n".join(errors.values()))
    return list(entries.values())


def _read_all(paths: Sequence[Path], jobs: int) -> list[tuple[str, Document | str]]:
    """Read many files side by side, since no scenario can start until all have been read."""
    batches = [paths[start : start + _FILES_A_BATCH] for start in range(0, len(paths), _FILES_A_BATCH)]
    if min(jobs, len(batches) // 2) < 2:
        return list(map(_read, paths))

    def read_batch(number: int) -> list[tuple[str, Document | str]]:
        return list(map(_read, batches[number]))

    with side_by_side(lambda should_stop: nullcontext(read_batch), len(batches), jobs) as answers:
        return list(chain.from_iterable(answers))


def _read(path: Path) -> tuple[str, Document | str]:
    """Return the file's real path, with its scenario or what is wrong with it."""
    try:
        document = read_scenario_file(path)
        with_files_beside(document, path)
    except InputError as error:
        return os.path.realpath(path), str(error)
    return os.path.realpath(path), document


class ScenarioIndex(NamedTuple):
    """Scenario files by their slug, and by each bug that they speak for. The keys are case-folded."""

    by_slug: dict[str, list[Path]]
    by_bug: dict[str, list[Path]]


def index_scenarios(places: Iterable[Path]) -> ScenarioIndex:
    """Index the scenarios in these files and folders for a search, passing over a file that cannot be read."""
    index = ScenarioIndex({}, {})
    for path in chain.from_iterable(scenario_files_in(Path(os.path.relpath(place))) for place in places):
        with suppress(InputError):
            document = read_scenario_file(path)
            index.by_slug.setdefault(document.slug.casefold(), []).append(path)
            for bug in {bug.casefold() for bug in (*document.bugs, *(step.bug for step in document.steps)) if bug}:
                index.by_bug.setdefault(bug, []).append(path)
    return index


def scenario_files_in(place: Path) -> list[Path]:
    if not os.path.isdir(place):  # noqa: PTH112  # Path.is_dir raises on a name that is too long.
        return [place]
    found = [path for path in place.rglob("*") if path.suffix.lower() in SUFFIXES and not path.is_dir()]
    return sorted(path for path in found if not _is_hidden(path.relative_to(place)))


def _is_hidden(path: Path) -> bool:
    return any(part.startswith(".") for part in path.parts)


def check_slugs(entries: Sequence[SuiteScenario]) -> None:
    first: dict[str, SuiteScenario] = {}
    for entry in entries:
        other = first.setdefault(entry.document.slug.lower(), entry)
        if other is not entry:
            places = " and ".join(str(each.path or "the stored scenario") for each in (other, entry))
            raise InputError(f"{places} both have the slug {entry.document.slug}; give each its own")


def declared_crashes(entries: Iterable[SuiteScenario]) -> KnownCrashes:
    known: dict[str, list[str]] = {}
    for entry in entries:
        for signature in entry.document.crashes:
            bugs = known.setdefault(signature, [])
            bugs += [bug for bug in entry.document.bugs if bug not in bugs]
    return known


class Played(NamedTuple):
    """A scenario that has been played and judged.

    `document` has the contents of its files. A stored scenario has no `path`.
    """

    path: Path | None
    document: Document
    transcript: Transcript
    result: Result


# What a worker sends back. The rest of the document is here already.
_Answer = tuple[tuple[Attachment, ...], Transcript, Result]


@contextmanager
def play_all(
    launch: Launch,
    entries: Sequence[SuiteScenario],
    crashes: KnownCrashes,
    jobs: int,
    *,
    repeat: int = 1,
    retry: bool = True,
    brief: bool = False,
) -> Iterator[Iterator[Played]]:
    """Yield the plays in the order given. Leaving the block early ends every program that is still running.

    `brief` leaves out the steps of a scenario that passed, which take as long to send back as to judge.
    """
    check_programs(launch, entries)

    def play(stage: Stage, entry: SuiteScenario) -> _Answer:
        document = entry.loaded()
        with naming(entry):
            transcript, result = play_and_judge(stage, document, crashes, repeat, retry=retry)
        if brief and result.verdict is Verdict.PASSED and not any(check.known_open for check in result.checks):
            transcript = replace(transcript, typed=())
            result.checks, result.steps, result.quirks = [], [], []
        return document.files, transcript, result

    @contextmanager
    def shift(should_stop: Callable[[], bool]) -> Iterator[Callable[[int], _Answer]]:
        with Stage(launch, should_stop, owns_process=True) as stage:
            yield lambda number: play(stage, entries[number])

    with side_by_side(shift, len(entries), jobs) as answers:
        yield (
            Played(entry.path, replace(entry.document, files=files), transcript, result)
            for entry, (files, transcript, result) in zip(entries, answers, strict=True)
        )


def play_one(
    launch: Launch, entry: SuiteScenario, crashes: KnownCrashes, *, repeat: int = 1, retry: bool = True
) -> Played:
    """Play one scenario as a suite's are played, in a process that sees what its programs leave behind."""
    with play_all(launch, [entry], crashes, 1, repeat=repeat, retry=retry) as plays:
        return next(plays)


def check_programs(launch: Launch, entries: Iterable[SuiteScenario]) -> None:
    """Refuse all the scenarios if one needs a program that cannot be started."""
    for entry in entries:
        with naming(entry):
            launch.check(entry.document)


@contextmanager
def naming(entry: SuiteScenario) -> Iterator[None]:
    """Put the scenario's name before an error in the block."""
    try:
        yield
    except InputError as error:
        raise InputError(error.reason, source=str(entry.path or entry.document.slug)) from None
