"""What git knows of a folder of scenario files."""

import hashlib
import os
import socket
from contextlib import closing
from dataclasses import replace
from pathlib import Path, PurePosixPath

from scenarios.cluster import Attachment, Document
from scenarios.errors import InputError
from scenarios.git.program import BlobReader, GitError, ask, ask_lines
from scenarios.library.scenario_sync.digests import digest_of
from scenarios.library.scenario_sync.exchange import FileHistory, Folder
from scenarios.readers.scenario_file import read_scenario
from scenarios.text import decode

_MOST_COMMITS = 50


def describe(folder: Path) -> Folder:
    key = hashlib.sha256(os.fsencode(f"{socket.gethostname()}\0{folder.resolve()}")).hexdigest()
    try:
        commit, ref = ask_lines(folder, "rev-parse", "HEAD", "--symbolic-full-name", "HEAD")
    except GitError:
        return Folder(key=key)
    return Folder(key=key, commit=commit, branch="" if ref == "HEAD" else ref.removeprefix("refs/heads/"))


def history_of(path: Path, document: Document) -> FileHistory:
    """Ask git for the versions of a scenario's file. A change to one of the scenario's `files` is a change to it."""
    path = path.resolve()
    names = [f":(literal){name}" for name in (path.name, *(each.name for each in document.files))]
    try:
        listed = ask(path.parent, "rev-list", "--topo-order", f"--max-count={_MOST_COMMITS}", "HEAD", "--", *names)
    except GitError:
        return FileHistory()
    with closing(BlobReader(path.parent)) as blobs:
        digests = [_digest_at(commit, path.name, blobs) for commit in reversed(listed.decode().split())]
    return FileHistory(digests=list(filter(None, digests)), is_committed=digests[-1:] == [digest_of(document)])


def _digest_at(commit: str, name: str, blobs: BlobReader) -> str:
    """Return the digest of a scenario as a commit has it, or "" if it has no such scenario."""
    try:
        document = read_scenario(decode(blobs.read(f"{commit}:./{name}") or b"", name))
    except InputError:
        return ""
    files = [
        Attachment.of(each.name, blobs.read(f"{commit}:./{PurePosixPath(each.name)}") or b"") for each in document.files
    ]
    return digest_of(replace(document, files=tuple(files)))
