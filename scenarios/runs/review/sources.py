"""The scenario files of runs that did not pass, kept as they were written so that a patch can be made for them."""

import hashlib
import zlib
from collections.abc import Iterable
from typing import NamedTuple

from scenarios.core.models.bulk import batches
from scenarios.library.models.scenarios import RunSource, StoredFile
from scenarios.runs.models.runs import Run
from scenarios.verification.results import Verdict

_LONGEST_PATH = 4096


class Source(NamedTuple):
    """A scenario's file, as a run's checkout had it.

    `path` starts at the top of the work tree. `text` has the file's own line ends, and its BOM if any.
    """

    path: str
    text: str


def keep_sources(sent: Iterable[tuple[Run, Source]]) -> None:
    wanted = {
        run.pk: source for run, source in sent if run.verdict != Verdict.PASSED and _stays_in_the_tree(source.path)
    }
    for batch in batches(list(wanted)):
        files = {run: _file_of(wanted[run]) for run in batch}
        StoredFile.objects.bulk_create(files.values(), ignore_conflicts=True)
        keys = dict(
            StoredFile.objects.filter(digest__in=[file.digest for file in files.values()]).values_list("digest", "pk")
        )
        rows = [RunSource(run_id=run, path=wanted[run].path, file_id=keys[files[run].digest]) for run in batch]
        RunSource.objects.bulk_create(
            rows, update_conflicts=True, unique_fields=["run"], update_fields=["path", "file"]
        )


def _file_of(source: Source) -> StoredFile:
    data = source.text.encode(errors="replace")
    return StoredFile(digest=hashlib.sha256(data).hexdigest(), data=zlib.compress(data, 1), size=len(data))


def _stays_in_the_tree(path: str) -> bool:
    parts = set(path.lower().split("/"))
    return path.isprintable() and len(path) <= _LONGEST_PATH and not parts & {"", ".", "..", ".git"}


def source_of(run: Run) -> Source | None:
    kept = RunSource.objects.select_related("file").filter(run=run).first()
    if kept is None:
        return None
    return Source(kept.path, zlib.decompress(kept.file.data).decode())
