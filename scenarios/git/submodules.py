"""Checking out a work tree's submodules from what the clone has, without the network."""

import os
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path

from scenarios.git.program import GitError, ask, ask_lines
from scenarios.git.work_trees import check_out


def check_out_submodules(top: Path, tree: Path) -> None:
    """Give each submodule of `tree` its commit's files and nothing else. One that the clone lacks is left empty."""
    if (tree / ".gitmodules").is_file():
        folders = ask_lines(top, "rev-parse", "--git-dir", "--git-common-dir")
        _fill(top, tree, [store for folder in set(folders) for store in _object_stores(top / folder / "modules")])


def _object_stores(modules: Path) -> Iterator[Path]:
    """Yield the object folders of the submodules that git keeps in `modules`, whatever their names are today."""
    for folder, inner, files in os.walk(modules):
        if "HEAD" in files and "objects" in inner:
            yield Path(folder, "objects")
            inner[:] = {"modules"}.intersection(inner)


def _fill(top: Path, tree: Path, stores: Sequence[Path]) -> None:
    for entry in os.fsdecode(ask(tree, "ls-files", "-z", "--stage")).split("\0"):
        if not entry.startswith("160000 "):
            continue
        commit, path = entry.split()[1], entry.partition("\t")[2]
        folder = tree.resolve() / path
        if folder.resolve() != folder:  # A build has left a link, which may lead out of the tree.
            continue
        # A submodule that was added from a folder keeps its objects there.
        own = [*stores, *(store for store in [top / path / ".git" / "objects"] if store.is_dir())]
        _empty(folder)
        try:
            _borrow(folder, own, commit)
        except GitError:
            _empty(folder)
        else:
            _fill(top / path, folder, own)


def _empty(folder: Path) -> None:
    """Remove all that the last build left. Git must not read settings that a sandboxed build has written here."""
    try:
        if folder.exists():
            shutil.rmtree(folder)
        folder.mkdir(parents=True)
    except OSError as error:
        raise GitError(f"the submodule {folder.name} cannot be emptied: {error.strerror}") from None


def _borrow(folder: Path, stores: Sequence[Path], commit: str) -> None:
    """Make a repository that reads its objects from `stores`, so that the user's own submodule is never written to."""
    ask(folder, "init", "--template=", f"--object-format={'sha1' if len(commit) == 40 else 'sha256'}")
    alternates = b"".join(os.fsencode(store.resolve()) + b"\n" for store in stores)
    (folder / ".git/objects/info/alternates").write_bytes(alternates)
    check_out(folder, commit)
