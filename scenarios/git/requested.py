"""The commits that a runner may be asked to build: those on a branch or tag of its remote, or else of its clone."""

import os
import re
import subprocess
from collections.abc import Sequence
from pathlib import Path

from scenarios.errors import InputError, RefusedError
from scenarios.git.origin import resolve
from scenarios.git.program import ask, ask_lines, without_redirections
from scenarios.readers.redaction import redact
from scenarios.text import quoted

# The remote's refs get a place of their own, since a clone's tags do not say where they came from.
_MIRROR = "refs/xceweb"
_FETCH_SECONDS = 600
_PULL_REQUEST = re.compile(r"(?:#|pr ?#?|pulls?/)([0-9]{1,9})", re.IGNORECASE)
_COMMIT = re.compile(r"[0-9a-f]{4,64}", re.IGNORECASE)
_NAME = re.compile(r"[^\s~^:?*\[\\]{1,200}")


def read_ref(text: str) -> str:
    """Check the name of a branch, tag or commit, or a pull request's `#12`. An empty one means the main line."""
    name = text.strip()
    if found := _PULL_REQUEST.fullmatch(name):
        return f"#{int(found[1])}"
    if name and not (_NAME.fullmatch(name) and name.isprintable() and not name.startswith("-")):
        raise InputError(f"{quoted(name)} cannot name a branch, tag, pull request (#12) or commit")
    return name


class Source:
    """The clone at `top`, and its remote if it has one."""

    def __init__(self, top: Path) -> None:
        self.top = top
        remotes = ask_lines(top, "remote")
        self.remote = "origin" if "origin" in remotes else next(iter(remotes), None)
        self._refs = _MIRROR if self.remote else "refs"

    def fetch(self) -> None:
        """Bring the remote's branches and tags, and forget those that it has deleted. The clone's own stay put."""
        if self.remote:
            wanted = [f"+refs/{kind}/*:{_MIRROR}/{kind}/*" for kind in ("heads", "tags")]
            self._ask_remote("fetch", "--quiet", "--prune", "--no-tags", "--refmap=", "--", self.remote, *wanted)

    def main_line(self, names: Sequence[str]) -> str:
        """Return the first of these branches that there is."""
        tips = self._tips()
        for name in names:
            if f"heads/{name}" in tips:
                return name
        raise RefusedError(f"{self._place} has no branch {' or '.join(names)}; name a branch, tag or commit")

    def commit(self, ref: str) -> str:
        """Return the full id of what `read_ref` gave, unless it is on no branch or tag, as a fork's commit is."""
        tips = self._tips()
        named = tips.get(f"heads/{ref}") or tips.get(f"tags/{ref}")
        if named is None and ref.startswith("#") and self.remote:
            # Only its id is asked for, so nothing of a fork is ever fetched.
            named = self._ask_remote("ls-remote", "--", self.remote, f"refs/pull/{ref[1:]}/head").partition("\t")[0]
        elif named is None and _COMMIT.fullmatch(ref):
            named = ref
        if not named:
            raise RefusedError(f"{self._place} has no branch, tag, pull request or commit {quoted(ref)}")
        commit = resolve(self.top, named)
        if not (commit and self._list("--count=1", f"--contains={commit}")):
            raise RefusedError(f"{quoted(ref)} is on no branch or tag of {self._place}, so it is not built")
        return commit

    @property
    def _place(self) -> str:
        return "the runner's remote" if self.remote else "the runner's clone"

    def _list(self, *options: str) -> list[str]:
        listed = ask(self.top, "for-each-ref", *options, f"{self._refs}/heads", f"{self._refs}/tags")
        return listed.decode(errors="replace").splitlines()

    def _tips(self) -> dict[str, str]:
        pairs = (line.split(" ", 1) for line in self._list("--format=%(objectname) %(refname)"))
        return {name.removeprefix(f"{self._refs}/"): tip for tip, name in pairs}

    def _ask_remote(self, *arguments: str) -> str:
        try:
            done = subprocess.run(
                ["git", "-C", self.top, *arguments],
                env=without_redirections(os.environ) | {"GIT_TERMINAL_PROMPT": "0"},
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                errors="replace",
                timeout=_FETCH_SECONDS,
            )
        except subprocess.TimeoutExpired:
            raise RefusedError(f"the runner's remote did not answer within {_FETCH_SECONDS} s") from None
        if done.returncode != 0:
            raise RefusedError(f"the runner cannot reach its remote: {redact(done.stderr.strip())}")
        return done.stdout
