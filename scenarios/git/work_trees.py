"""Temporary work trees, in which other commits are built while the user's files, index and branch stay put."""

import os
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from scenarios.git.program import GitError, ask

NO_HOOKS = ("-c", f"core.hooksPath={os.devnull}")
# A sparse checkout's patterns would be inherited, and leave out files that the build needs.
_WHOLE = (*NO_HOOKS, "-c", "core.sparseCheckout=false")


@contextmanager
def spare_work_tree(top: Path) -> Iterator[Path]:
    """Yield an empty work tree of the repository at `top`, and remove it however the block ends."""
    with tempfile.TemporaryDirectory(prefix="xceweb-tree-", ignore_cleanup_errors=True) as folder:
        tree = Path(folder).resolve() / (top.name or "checkout")
        try:
            ask(top, *_WHOLE, "worktree", "add", "--detach", "--no-checkout", str(tree), "HEAD")
            yield tree
        finally:
            with suppress(GitError):
                ask(top, "worktree", "remove", "--force", "--force", str(tree))


def check_out(tree: Path, commit: str) -> None:
    """Make `tree` hold a commit and nothing else, lest the last build's program be taken for this one's."""
    ask(tree, *_WHOLE, "checkout", "--force", "--no-recurse-submodules", "--detach", commit, "--", may_fetch=True)
    ask(tree, "clean", "-ffdx")


def changed_paths(folder: Path, before: str, after: str, pathspecs: Sequence[str] = ()) -> list[str]:
    """List the files that differ between two commits, from the top of the checkout."""
    listed = ask(folder, "diff-tree", "-r", "-z", "--name-only", before, after, "--", *pathspecs, may_fetch=True)
    return os.fsdecode(listed).split("\0")[:-1]


def take_files(tree: Path, commit: str, paths: Sequence[str]) -> None:
    """Give some files of `tree` the contents that they have in a commit, and delete those that it lacks."""
    names = b"".join(b":(literal)%b\0" % os.fsencode(path) for path in paths)
    options = (f"--source={commit}", "--staged", "--worktree", "--pathspec-from-file=-", "--pathspec-file-nul")
    ask(tree, *_WHOLE, "restore", *options, lines=names, may_fetch=True)


def copy_tracked_files(top: Path, tree: Path) -> None:
    """Make `tree` hold the tracked files of the checkout and its submodules, with whatever is not committed."""
    ask(tree, "read-tree", "HEAD")
    for name in os.fsdecode(ask(top, "ls-files", "-z", "--recurse-submodules")).split("\0")[:-1]:
        source, copy = top / name, tree / name
        if (source.is_symlink() or source.is_file()) and not os.path.lexists(copy):
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy2(source, copy, follow_symlinks=False)
