"""What a CI job's variables say of the commit that it checked out. Gitea Actions uses GitHub's names."""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

_PULL_REF = re.compile(r"refs/pull/([0-9]{1,9})/(?:head|merge)")
# Of Gitea and GitHub Actions; of GitLab and Woodpecker; and of Jenkins.
COMMIT_VARIABLES = ("GITHUB_SHA", "CI_COMMIT_SHA", "GIT_COMMIT")


class Job(NamedTuple):
    """What CI says that it is building.

    For a pull request, `branch` is where it comes from and `base` what it is for.
    """

    commit: str
    branch: str = ""
    tag: str = ""
    pr: int | None = None
    base: str = ""
    merge_base: str = ""


def current_job(variables: Mapping[str, str]) -> Job | None:
    """Read the CI job from its variables, or return None outside CI.

    It goes by the ref and not by the event's name, since the ref is what gets checked out.
    """

    def first_of(*names: str) -> str:
        return next(filter(None, (variables.get(name, "").strip() for name in names)), "")

    commit, ref = first_of(*COMMIT_VARIABLES).lower(), first_of("GITHUB_REF", "CI_COMMIT_REF")
    if not commit:
        return None
    pull = _PULL_REF.fullmatch(ref)
    if pull:
        branch = first_of("GITHUB_HEAD_REF", "CI_COMMIT_SOURCE_BRANCH") or _in_event(variables, "head", "ref")
        base = first_of("GITHUB_BASE_REF", "CI_COMMIT_TARGET_BRANCH") or _in_event(variables, "base", "ref")
        return Job(commit, branch, pr=int(pull[1]), base=base, merge_base=_in_event(variables, "merge_base"))
    if ref.startswith("refs/tags/"):
        return Job(commit, tag=ref.removeprefix("refs/tags/"))
    if ref.startswith("refs/heads/"):
        return Job(commit, ref.removeprefix("refs/heads/"))
    return Job(commit)


def _in_event(variables: Mapping[str, str], *keys: str) -> str:
    """Look something up in the event file's pull request."""
    try:
        found = json.loads(Path(variables["GITHUB_EVENT_PATH"]).read_bytes())["pull_request"]
        for key in keys:
            found = found[key]
    except (OSError, ValueError, KeyError, TypeError):
        return ""
    return str(found or "")
