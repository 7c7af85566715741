"""What a runner of Gitea Actions says of the commit that it checked out. It uses GitHub's names."""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

_PULL_REF = re.compile(r"refs/pull/([0-9]{1,9})/(?:head|merge)")


class Job(NamedTuple):
    """For a pull request, `branch` is where it comes from and `base` what it is for."""

    commit: str
    branch: str = ""
    tag: str = ""
    pr: int | None = None
    base: str = ""


def current_job(variables: Mapping[str, str]) -> Job | None:
    """None outside CI. It goes by the ref and not by the event's name, since the ref is what gets checked out."""
    commit, ref = variables.get("GITHUB_SHA", "").lower(), variables.get("GITHUB_REF", "")
    if not commit:
        return None
    pull = _PULL_REF.fullmatch(ref)
    if pull:
        branch = variables.get("GITHUB_HEAD_REF") or _branch_in_event(variables, "head")
        base = variables.get("GITHUB_BASE_REF") or _branch_in_event(variables, "base")
        return Job(commit, branch, pr=int(pull[1]), base=base)
    if ref.startswith("refs/tags/"):
        return Job(commit, tag=ref.removeprefix("refs/tags/"))
    if ref.startswith("refs/heads/"):
        return Job(commit, ref.removeprefix("refs/heads/"))
    return Job(commit)


def _branch_in_event(variables: Mapping[str, str], side: str) -> str:
    try:
        event = json.loads(Path(variables["GITHUB_EVENT_PATH"]).read_bytes())
        return str(event["pull_request"][side]["ref"])
    except (OSError, ValueError, KeyError, TypeError):
        return ""
