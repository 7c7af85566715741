"""Where a branch stands now. That tells a force push back to an old commit from a rerun of that commit's job."""

import os
import time
from contextlib import suppress
from pathlib import Path

from scenarios.git.program import GitError, ask_lines, ask_remote
from scenarios.git.provenance import Provenance, Source, Tip


def tip_for(folder: Path, origin: Provenance) -> Tip | None:
    """Find the tip of the branch that some results are for, or return None if nobody can tell.

    Outside CI a commit may be yet to be pushed, so there the tip is told only if it is that commit.
    """
    if origin.pr or origin.is_dirty or origin.source is Source.LOCAL or not (origin.branch and origin.commits):
        return None
    seen, is_ci = time.time(), origin.source is Source.CI
    with suppress(GitError):
        commit = _commit_of(folder, origin.branch, is_ci=is_ci)
        if commit and (is_ci or commit == origin.commit):
            return Tip(commit, seen)
    return None


def _commit_of(folder: Path, branch: str, *, is_ci: bool) -> str:
    """Ask the remote itself: on a rerun, actions/checkout sets its copy of the branch to the job's old commit."""
    ref = f"refs/heads/{branch}"
    if remotes := ask_lines(folder, "remote"):
        usual = "origin" if "origin" in remotes else remotes[0]
        [remote] = ask_lines(folder, "config", "--default", usual, "--get", f"branch.{branch}.remote")
        listed = os.fsdecode(ask_remote(folder, "ls-remote", "--", remote, ref)).splitlines()
    elif is_ci:
        return ""
    else:
        listed = ask_lines(folder, "show-ref", "--verify", ref)
    return next((line.split()[0] for line in listed if line.split()[1:] == [ref]), "")
