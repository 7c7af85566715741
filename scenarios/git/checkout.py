"""One work tree, as it stood when it was opened. Each question goes to git once, for all the files."""

import hashlib
import os
import stat
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from scenarios.git.graph import Parents, read_parents
from scenarios.git.program import BlobReader, GitError, ask, ask_lines

# The modes of plain files start with this; links and submodules have others.
_PLAIN_FILE = "100"


class Change(NamedTuple):
    """The blobs of one path before and after a step. Either is None where there is no file."""

    before: str | None
    after: str | None


class Step(NamedTuple):
    """A step from one commit to another. Before the first commit of all stands the empty string."""

    before: str
    after: str


class Move(NamedTuple):
    """An entry of the reflog: HEAD went to `commit`, by an `action` such as "commit", "pull" or "reset"."""

    commit: str
    action: str
    # Seconds since 1970.
    time: int


def top_of(folder: Path) -> Path | None:
    """The root of the work tree that a folder lies in, found without asking git."""
    return next((each for each in (folder, *folder.parents) if os.path.lexists(each / ".git")), None)


def tracked_file_newer_than(folder: Path, other: Path) -> str | None:
    """Name a tracked file of the checkout around `folder` that was written after `other`."""
    top = top_of(folder)
    if top is None:
        return None
    written = other.stat().st_mtime_ns
    with suppress(GitError):
        for name in os.fsdecode(ask(top, "ls-files", "-z")).split("\0")[:-1]:
            with suppress(OSError):
                status = (top / name).lstat()
                # A submodule is a folder, whose time moves whenever something is built in it.
                if status.st_mtime_ns > written and not stat.S_ISDIR(status.st_mode):
                    return name
    return None


class Checkout:
    """A git work tree that answers questions about its files and history.

    Paths run from `top`, with slashes. Only files that end in one of `suffixes` are looked at.
    """

    def __init__(self, top: Path, suffixes: Sequence[str]) -> None:
        """Open a checkout. Raise GitError unless git can read it and it has a commit."""
        self.top = top
        self._suffixes = tuple(suffixes)
        self._blobs = BlobReader(top)
        self._files: dict[str, dict[str, str]] = {}
        self._changes: dict[Step, dict[str, Change]] = {}
        self._opened_at = self._position()
        shallow, self.head, ref, *_ = self._opened_at
        self.is_shallow = shallow == "true"
        self.branch: str | None = None
        if ref.startswith("refs/heads/"):
            self.branch = ref.removeprefix("refs/heads/")

    def close(self) -> None:
        self._blobs.close()

    def _position(self) -> list[str]:
        """Ask whether the checkout is shallow, for HEAD's commit and branch, and for the length of its reflog.

        The reflog grows with a stash, and with a move there and back. Git's files are not read: their format varies.
        """
        head = ask_lines(self.top, "rev-parse", "--is-shallow-repository", "HEAD", "--symbolic-full-name", "HEAD")
        return head + ask_lines(self.top, "rev-list", "--walk-reflogs", "--count", "HEAD", "--")

    def has_moved(self) -> bool:
        """Say whether someone has committed, pulled, stashed or switched branch since it was opened."""
        try:
            return self._position() != self._opened_at
        except GitError:
            return True

    def parents(self, tips: Iterable[str]) -> Parents:
        """Return the history of those of the commits that the checkout has."""
        return read_parents(self.top, tips)

    def files(self, commit: str) -> dict[str, str]:
        """Map each path of a commit to its blob."""
        if commit not in self._files:
            blobs = {}
            for entry in os.fsdecode(ask(self.top, "ls-tree", "-r", "-z", commit)).split("\0"):
                details, _, path = entry.partition("\t")
                if details.startswith(_PLAIN_FILE) and path.lower().endswith(self._suffixes):
                    blobs[path] = details.rpartition(" ")[2]
            self._files[commit] = blobs
        return self._files[commit]

    def read(self, name: str) -> bytes | None:
        """Read a file by its blob's id, or as COMMIT:PATH."""
        return self._blobs.read(name)

    def is_blob(self, data: bytes, blob: str | None) -> bool:
        """Whether a file's bytes are those of a blob, but for the line ends that git converts on Windows."""
        algorithm = "sha256"
        if len(self.head) == 40:
            algorithm = "sha1"
        for content in (data, data.replace(b"\r\n", b"\n")):
            if hashlib.new(algorithm, b"blob %d\0%b" % (len(content), content)).hexdigest() == blob:
                return True
        return False

    def changes(self, steps: Iterable[Step]) -> list[dict[str, Change]]:
        """What each step changes, by path."""
        steps = list(steps)
        unasked = [step for step in dict.fromkeys(steps) if step not in self._changes]
        if unasked:
            self._changes.update(zip(unasked, self._ask_changes(unasked), strict=True))
        return [self._changes[step] for step in steps]

    def _ask_changes(self, steps: Sequence[Step]) -> list[dict[str, Change]]:
        output = ask(
            self.top,
            *("diff-tree", "--stdin", "--always", "--root", "-r", "-z", "--no-renames", "--"),
            *(f":(icase)*{suffix}" for suffix in self._suffixes),
            lines="".join(f"{step.after} {step.before}".strip() + "\n" for step in steps).encode(),
        )
        answers: list[dict[str, Change]] = []
        # A commit's id opens each answer. Then come ":MODE MODE BLOB BLOB STATUS" and a path, for each file.
        words = iter(os.fsdecode(output).split("\0")[:-1])
        for word in words:
            if not word.startswith(":"):
                answers.append({})
                continue
            old_mode, new_mode, old_blob, new_blob, _ = word[1:].split()
            answers[-1][next(words)] = Change(_plain(old_mode, old_blob), _plain(new_mode, new_blob))
        if len(answers) != len(steps):
            raise GitError("some commits are missing from the checkout")
        return answers

    @cached_property
    def moves(self) -> list[Move]:
        """List where HEAD has been in this work tree, the latest last."""
        return self._reflog("HEAD")

    @cached_property
    def stashes(self) -> list[str]:
        """List the commit of each stash."""
        if "refs/stash" not in self.refs:
            return []
        return [move.commit for move in self._reflog("refs/stash")]

    def _reflog(self, ref: str) -> list[Move]:
        options = ("--walk-reflogs", "--no-show-signature", "--date=unix", "--format=%H %gd %gs")
        moves = []
        for line in reversed(ask_lines(self.top, "log", *options, ref, "--")):
            commit, selector, subject = line.split(" ", 2)  # The selector is as HEAD@{1790000000}.
            moves.append(Move(commit, subject.partition(":")[0], int(selector.partition("{")[2].rstrip("}"))))
        return moves

    @cached_property
    def refs(self) -> dict[str, str]:
        """Return the commit of each branch, local or remote, and of the latest stash, by full name."""
        lines = ask_lines(
            self.top, "for-each-ref", "--format=%(refname) %(objectname)", "refs/heads", "refs/remotes", "refs/stash"
        )
        return dict(line.split(" ") for line in lines)

    def tips_of(self, branch: str) -> list[str]:
        """List where a branch stands here, and where it stood on each remote at the last fetch."""
        tips = []
        for ref, commit in self.refs.items():
            is_remote = ref.startswith("refs/remotes/") and ref.split("/", 3)[3:] == [branch]
            if is_remote or ref == f"refs/heads/{branch}":
                tips.append(commit)
        return tips

    def main_line(self, configured: str) -> str | None:
        """The name of the main line, if the checkout has it: the one configured, or else main or master."""
        names = ["main", "master"]
        if configured:
            names = [configured]
        return next((name for name in names if self.tips_of(name)), None)


def _plain(mode: str, blob: str) -> str | None:
    if mode.startswith(_PLAIN_FILE):
        return blob
    return None
