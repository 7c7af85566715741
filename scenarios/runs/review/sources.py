"""The scenario files of runs that did not pass, kept as they were written so that a patch can be made for them."""

import hashlib
import zlib
from collections.abc import Iterable
from typing import NamedTuple

from scenarios.library.models.scenarios import RunSource, StoredFile
from scenarios.runs.models.runs import Run
from scenarios.verification.results import Verdict

_LONGEST_PATH = 4096


class Source(NamedTuple):
    """`path` starts at the top of the work tree. `text` has the file's own line ends, and its BOM if any."""

    path: str
    text: str


def keep_sources(sent: Iterable[tuple[Run, Source]]) -> None:
    for run, source in sent:
        if run.verdict == Verdict.PASSED or not _stays_in_the_tree(source.path):
            continue
        data = source.text.encode(errors="replace")
        contents = {"data": zlib.compress(data, 1), "size": len(data)}
        file, _ = StoredFile.objects.get_or_create(digest=hashlib.sha256(data).hexdigest(), defaults=contents)
        RunSource.objects.update_or_create(run=run, defaults={"path": source.path, "file": file})


def _stays_in_the_tree(path: str) -> bool:
    parts = set(path.lower().split("/"))
    return path.isprintable() and len(path) <= _LONGEST_PATH and not parts & {"", ".", "..", ".git"}


def source_of(run: Run) -> Source | None:
    kept = RunSource.objects.select_related("file").filter(run=run).first()
    if kept is None:
        return None
    return Source(kept.path, zlib.decompress(kept.file.data).decode())
