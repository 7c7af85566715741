"""Running the `git` program: fixed arguments, no shell, and no network unless the caller asks for it."""

import os
import subprocess
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

# A hook runs with these set, and they would turn a question about one folder into one about the hook's repository.
_REDIRECTIONS = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX", "GIT_COMMON_DIR")
_SETTINGS = {
    "GIT_OPTIONAL_LOCKS": "0",  # Do not even refresh the index.
    "GIT_LITERAL_PATHSPECS": "0",
    "GIT_TERMINAL_PROMPT": "0",
    "LC_ALL": "C",
}
_OFFLINE = {
    "GIT_NO_LAZY_FETCH": "1",  # A partial clone answers from what it has.
    "GIT_ALLOW_PROTOCOL": "none",  # The same, for a git too old to know the setting above.
}
_SECONDS_FOR_A_REMOTE = 10


class GitError(Exception):
    """Git gave no answer: it is not installed, the folder is no checkout, or the checkout lacks what was asked for."""


def without_redirections(variables: Mapping[str, str]) -> dict[str, str]:
    return {name: value for name, value in variables.items() if name not in _REDIRECTIONS}


def _environment(may_fetch: bool = False) -> dict[str, str]:
    return without_redirections(os.environ) | _SETTINGS | ({} if may_fetch else _OFFLINE)


def ask(folder: Path, *arguments: str, lines: bytes = b"", may_fetch: bool = False) -> bytes:
    """Run git in `folder` with `lines` as its input, and return what it prints.

    If it `may_fetch`, a partial clone gets the objects that it lacks from its remote.
    """
    command = ["git", "-C", str(folder), *arguments]
    try:
        done = subprocess.run(command, input=lines, capture_output=True, env=_environment(may_fetch), check=False)
    except OSError as error:
        raise GitError(f"git cannot be run: {error.strerror}") from None
    if done.returncode != 0:
        raise GitError(done.stderr.decode(errors="replace").strip())
    return done.stdout


def ask_remote(folder: Path, *arguments: str) -> bytes:
    """Run a git command that talks to a remote. It asks for no password, and soon gives up."""
    command = ["git", "-C", str(folder), "-c", "credential.interactive=false", "-c", "core.askPass=", *arguments]
    variables = _environment(may_fetch=True) | {"GIT_ASKPASS": "", "SSH_ASKPASS_REQUIRE": "never"}
    try:
        return subprocess.check_output(
            command,
            stdin=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            env=variables,
            timeout=_SECONDS_FOR_A_REMOTE,
            start_new_session=True,  # Otherwise ssh would ask at the terminal.
        )
    except (OSError, subprocess.SubprocessError):
        raise GitError("the remote does not answer") from None


def ask_lines(folder: Path, *arguments: str, lines: bytes = b"") -> list[str]:
    return os.fsdecode(ask(folder, *arguments, lines=lines)).split("\n")[:-1]


class BlobReader:
    """One git process that hands over the contents of any number of files. It starts with the first."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._process: subprocess.Popen[bytes] | None = None

    def read(self, name: str) -> bytes | None:
        """Read a file by its blob's id, or as COMMIT:PATH. Return None if git has no such file."""
        if "\n" in name:
            return None
        if self._process is None:
            self._process = subprocess.Popen(
                ["git", "-C", self._folder, "cat-file", "--batch=%(objectsize)"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                env=_environment(),
            )
        questions, answers = self._process.stdin, self._process.stdout
        assert questions and answers
        questions.write(os.fsencode(name) + b"\n")
        questions.flush()
        size = answers.readline().strip()
        if not size:
            self.close()  # Git gives up on a blob that a partial clone has not fetched.
        if not size.isdigit():
            return None
        return answers.read(int(size) + 1)[:-1]

    def close(self) -> None:
        if self._process is not None:
            with suppress(BrokenPipeError):
                self._process.communicate()
            self._process = None
