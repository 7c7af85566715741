"""Where a build comes from, as its checkout or CI told it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import NamedTuple

from scenarios.errors import InputError
from scenarios.git.declaration import Declaration
from scenarios.text import quoted

SHORT_ID = 7
_FULL_ID = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")
_MOST_PULL_REQUESTS = 2**31 - 1


class CommitFacts(NamedTuple):
    """What xceweb keeps of a commit. `time` is the committer's, in seconds since 1970; 0 where it is not known."""

    parents: tuple[str, ...]
    time: int = 0
    subject: str = ""


class Tip(NamedTuple):
    """The commit at which a branch stood, and when that was `seen`, in seconds since 1970 by this machine's clock."""

    commit: str
    seen: float


class Source(StrEnum):
    """Where results were sent from. The server decides by it whether they are official."""

    CI = "ci"  # Its commit variable names the checkout.
    STATED = "stated"  # Someone said what they are for: a branch, a pull request, a name, a paste or an upload.
    PUSHED = "pushed"  # A checkout whose commit is on a remote branch, or that has no remote.
    LOCAL = "local"  # Any other checkout.


@dataclass(frozen=True)
class Provenance:
    """Which build some results come from.

    `name` is one that was typed. `commits` are the commit and as many of its ancestors as could be told. `base` is the
    branch that a pull request is for. A checkout `is_dirty` if it has changed tracked files. Results that the sender
    marks as `is_trial` never count, whatever their `source`. `tip` is that of the `branch`.
    """

    name: str = ""
    commit: str = ""
    branch: str = ""
    pr: int | None = None
    base: str = ""
    variant: str = ""
    is_dirty: bool = False
    tags: tuple[str, ...] = ()
    commits: Mapping[str, CommitFacts] = field(default_factory=dict)
    source: Source = Source.STATED
    is_trial: bool = False
    declaration: Declaration | None = None
    merge_base: str = ""
    tip: Tip | None = None

    @property
    def build_name(self) -> str:
        """Return the typed name, or else the first tag, which is the best, or else the commit's short id."""
        return self.name or next(iter(self.tags), self.commit[:SHORT_ID])

    @property
    def is_only_a_name(self) -> bool:
        return not (self.commit or self.branch or self.pr or self.variant or self.is_dirty or self.is_trial)

    def checked(self) -> "Provenance":
        """Return the provenance in its one spelling, or refuse it with the cause."""
        if self.pr is not None and not 0 < self.pr <= _MOST_PULL_REQUESTS:
            raise InputError(f"{self.pr} is not the number of a pull request")
        if not (self.name.strip() or self.commit):
            raise InputError("a run that is kept needs its build's name or its commit")
        commits = {
            read_commit(commit): facts._replace(parents=tuple(map(read_commit, facts.parents)))
            for commit, facts in self.commits.items()
        }
        return replace(
            self,
            name=_label(self.name, "build"),
            commit=self.commit and read_commit(self.commit),
            merge_base=self.merge_base and read_commit(self.merge_base),
            tip=self.tip and self.tip._replace(commit=read_commit(self.tip.commit)),
            branch=_label(self.branch, "branch").removeprefix("refs/heads/"),
            base=_label(self.base, "branch").removeprefix("refs/heads/"),
            variant=_label(self.variant, "variant").lower(),
            tags=tuple(_label(tag, "build") for tag in self.tags if tag.strip()),
            commits=commits,
        )


def read_commit(text: str) -> str:
    commit = text.strip().lower()
    if not _FULL_ID.fullmatch(commit):
        raise InputError(f"{quoted(text)} is not a commit's full id; `git rev-parse HEAD` prints one")
    return commit


def _label(text: str, what: str) -> str:
    label = text.strip()
    if len(label) > 200 or not label.isprintable():
        raise InputError(f"{quoted(text)} cannot name a {what}; use 1 to 200 visible characters")
    return label
