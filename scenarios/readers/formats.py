"""Telling inputs apart by their content."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path, PurePath
from typing import NamedTuple

from scenarios.cluster import Document
from scenarios.errors import InputError
from scenarios.readers import slurm
from scenarios.readers.attachments import with_files_beside, with_files_from
from scenarios.readers.capture.scenario import looks_like_capture, read_capture_scenario
from scenarios.readers.rules import USUAL_RULES, Rules
from scenarios.readers.scalars import read_slug, slug_from
from scenarios.readers.scenario_file import read_scenario
from scenarios.text import decode

ACCEPTED = (
    "a scenario file (YAML or JSON), a capture of XCE's REPL, or Slurm output (`scontrol show nodes`, with or without "
    "-o or --json; `sinfo --json` in its node form; slurmrestd's nodes; `scontrol show licenses`)"
)
_SLUG_KEY = re.compile(r"""slug["']?[ \t]*:""", re.IGNORECASE)
_FILES_KEY = re.compile(rb"""files["']?[ \t]*:""", re.IGNORECASE)
_OTHER_KEY = re.compile(r"""^(format|resources|workers|steps)[ \t]*:|"(resources|steps)"\s*:""", re.I | re.MULTILINE)


class Reading(NamedTuple):
    document: Document
    source: str
    notes: Iterable[str] = ()
    slug_is_guessed: bool = False
    is_whole: bool = True  # False for Slurm output and captures, which have no title or bugs of their own.


def read_inputs(
    files: Iterable[tuple[str, bytes]],
    slug: str = "",
    *,
    commands: Sequence[str] = (),
    on_disk: bool = False,
    rules: Rules = USUAL_RULES,
) -> Iterator[Reading | InputError]:
    """Yield a scenario, or the reason why there is none, for each file.

    All the Slurm output among them makes one. A scenario's own `files` are taken from among the others, or if these are
    `on_disk`, from beside it. `commands` are for a capture from a pipe, and `rules` say how any capture is read.
    """
    slug = slug and read_slug(slug)
    if on_disk:
        return _read_all(files, slug, commands, rules, _with_files_beside)
    sent = list(files)
    contents = {PurePath(source).name: data for source, data in sent}
    named = set()
    if len(sent) > 1:
        named = _named_files(sent)
    others = [(source, data) for source, data in sent if PurePath(source).name not in named]
    return _read_all(others, slug, commands, rules, lambda document, _: with_files_from(document, contents))


def _with_files_beside(document: Document, source: str) -> Document:
    return with_files_beside(document, Path(source))


def _named_files(files: list[tuple[str, bytes]]) -> set[str]:
    names = set()
    for source, data in files:
        if _FILES_KEY.search(data):
            with suppress(InputError):
                names |= {PurePath(each.name).name for each in read_scenario(decode(data, source)).files}
    return names


def _read_all(
    files: Iterable[tuple[str, bytes]],
    slug: str,
    commands: Sequence[str],
    rules: Rules,
    attach: Callable[[Document, str], Document],
) -> Iterator[Reading | InputError]:
    slurm_files: list[tuple[str, str]] = []
    for source, data in files:
        try:
            text = decode(data, source)
            if looks_like_capture(text, rules):
                name = slug or slug_from(PurePath(source).stem)
                document, notes = read_capture_scenario(text, source, name, commands, rules)
                yield Reading(document, source, notes, slug_is_guessed=not slug, is_whole=False)
            elif not _SLUG_KEY.search(text) and slurm.looks_like_slurm(text):
                slurm_files.append((source, text))
            else:
                yield _with_notes(attach(_read_file(text, source, slug), source), source)
        except InputError as error:
            yield error
    if slurm_files:
        try:
            yield _read_slurm(slurm_files, slug)
        except InputError as error:
            yield error


def _read_file(text: str, source: str, slug: str) -> Document:
    if not (_SLUG_KEY.search(text) or _OTHER_KEY.search(text)):
        raise InputError(f"this is in no known format; xceweb accepts {ACCEPTED}", source=source)
    document = read_scenario(text, source)
    return replace(document, slug=slug or document.slug)


def _with_notes(document: Document, source: str) -> Reading:
    absent = [each.name for each in document.files if each.data is None]
    notes = [f"{name} did not come with {document.slug}; any copy that is stored is kept." for name in absent]
    return Reading(document, source, notes)


def _read_slurm(files: list[tuple[str, str]], slug: str) -> Reading:
    inventory = slurm.Inventory()
    for source, text in files:
        inventory.read(text, source)
    sources = ", ".join(source for source, _ in files)
    try:
        cluster = slurm.build_cluster(inventory)
    except InputError as error:
        raise InputError(error.reason, source=sources) from None
    name = slug or slug_from(PurePath(files[0][0]).stem)
    return Reading(
        Document(name, f"Slurm cluster {name}", cluster=cluster), sources, slug_is_guessed=not slug, is_whole=False
    )
