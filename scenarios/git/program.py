"""Running the `git` program: fixed arguments, no shell, no network, and nothing written."""

import os
import subprocess
from pathlib import Path

# A hook runs with these set, and they would turn a question about one folder into one about the hook's repository.
_REDIRECTIONS = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX", "GIT_COMMON_DIR")
_SETTINGS = {
    "GIT_OPTIONAL_LOCKS": "0",  # Do not even refresh the index.
    "GIT_LITERAL_PATHSPECS": "1",  # A * or : in a name is part of the name.
    "GIT_NO_LAZY_FETCH": "1",  # A partial clone answers from what it has.
    "GIT_TERMINAL_PROMPT": "0",
    "LC_ALL": "C",
}


class GitError(Exception):
    """Git gave no answer: it is not installed, the folder is no checkout, or the checkout lacks what was asked for."""


def ask(folder: Path, *arguments: str, lines: bytes = b"") -> bytes:
    """What git prints when it is run in `folder`, with `lines` as its input."""
    environment = {name: value for name, value in os.environ.items() if name not in _REDIRECTIONS}
    try:
        done = subprocess.run(
            ["git", "-C", folder, *arguments],
            input=lines,
            capture_output=True,
            env=environment | _SETTINGS,
            check=False,
        )
    except OSError as error:
        raise GitError(f"git cannot be run: {error.strerror}") from None
    if done.returncode != 0:
        raise GitError(done.stderr.decode(errors="replace").strip())
    return done.stdout


def ask_lines(folder: Path, *arguments: str, lines: bytes = b"") -> list[str]:
    return os.fsdecode(ask(folder, *arguments, lines=lines)).split("\n")[:-1]
