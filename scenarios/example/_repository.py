"""Writing the history with git, the same on every machine."""

import os
import shutil
import subprocess
from pathlib import Path

from scenarios.errors import InputError
from scenarios.example._changes import Commit
from scenarios.example._history import HISTORY
from scenarios.example._programs_history import PROGRAMS_HISTORY

# None of the user's configuration, which could bring hooks, signing, filters or ignored files.
_SETTINGS = {
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_ATTR_NOSYSTEM": "1",
    "XDG_CONFIG_HOME": os.devnull,
}
_NAME = "xceweb example"
_EMAIL = "example@xceweb.invalid"


def write_example(folder: Path) -> None:
    """Make `folder`, which must be new or empty, the example's repository. After a failure it is as it was."""
    if not shutil.which("git"):
        raise InputError("the example is a git repository, and git is not installed (it is not on PATH)")
    try:
        existed = _claim(folder)
        try:
            _write_history(folder)
        except BaseException:
            _clear(folder, keep=existed)
            raise
    except OSError as error:
        raise InputError(f"{folder} cannot be written ({error.strerror})") from None


def _claim(folder: Path) -> bool:
    """Claim a new or empty folder for the repository, and return whether it was there before."""
    existed = folder.exists()
    if existed and not folder.is_dir():
        raise InputError(f"{folder} is a file; name a new or empty folder")
    if existed and any(folder.iterdir()):
        raise InputError(f"{folder} is not empty; name a new or empty folder")
    # Of two calls at once only one can make this, so the other never clears away its work.
    (folder / ".git").mkdir(parents=True)
    return existed


def _clear(folder: Path, *, keep: bool) -> None:
    for path in folder.iterdir():
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink()
    if not keep:
        folder.rmdir()


def _write_history(folder: Path) -> None:
    _git(folder, "init", "--initial-branch=main", "--template=")
    _commit_each(folder, HISTORY)
    _git(folder, "switch", "--create", "programs")
    _commit_each(folder, PROGRAMS_HISTORY)
    _git(folder, "switch", "main")


def _commit_each(folder: Path, commits: list[Commit]) -> None:
    for commit in commits:
        for change in commit.changes:
            change.apply(folder)
        _git(folder, "add", "--all")
        _git(folder, "commit", "--message", commit.message, **_authorship(commit))
        if commit.tag:
            _git(folder, "tag", commit.tag)


def _authorship(commit: Commit) -> dict[str, str]:
    settings = {}
    for role in ("AUTHOR", "COMMITTER"):
        settings[f"GIT_{role}_NAME"] = _NAME
        settings[f"GIT_{role}_EMAIL"] = _EMAIL
        settings[f"GIT_{role}_DATE"] = f"{commit.day}T12:00:00+00:00"
    return settings


def _git(folder: Path, *arguments: str, **settings: str) -> None:
    # A variable such as GIT_DIR would send the commits to another repository.
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    done = subprocess.run(
        ["git", *arguments],
        cwd=folder,
        env=inherited | _SETTINGS | settings,
        capture_output=True,
        text=True,
        errors="replace",
    )
    if done.returncode != 0:
        raise InputError(f"git {arguments[0]} failed in {folder}: {done.stderr.strip()}")
