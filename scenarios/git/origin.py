"""Reading a build's provenance: from what was typed, then from CI's variables, then from the checkout."""

import os
import shutil
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path

from scenarios.errors import InputError
from scenarios.git.actions import Job, current_job
from scenarios.git.checkout import top_of
from scenarios.git.names import tags_of
from scenarios.git.program import GitError, ask, ask_lines
from scenarios.git.provenance import CommitFacts, Provenance, Source, read_commit
from scenarios.git.tips import tip_for

_LONGEST_SUBJECT = 200
_UNKNOWN_BUILD = "unknown"


def read_provenance(
    folder: Path,
    typed: Provenance,
    variables: Mapping[str, str] = os.environ,
    warn: Callable[[str], None] = lambda _: None,
) -> Provenance:
    """Complete what was typed, whose `commit` may be any ref of the checkout. `warn` is told if git refuses that."""
    job = current_job(variables)
    try:
        found = _found(folder, typed.commit, job, variables)
        found = replace(found, source=_source(folder, found, typed, job))
    except GitError as error:
        raise InputError(f"the checkout cannot be read: {error}") from None
    name = typed.name
    if not found.commits and (refusal := _refusal(folder, is_needed=bool(found.commit or not name))):
        warn(f"git cannot tell what this checkout holds, so its results are a trial:\n{refusal}")
        found, name = replace(found, is_trial=True), name or ("" if found.commit else _UNKNOWN_BUILD)
    if not (found.commit or name):
        cause = "the checkout has no commit yet" if top_of(folder.absolute()) else "this is no git checkout"
        raise InputError(f"a run that is kept needs its build's name, and {cause}; give --build")
    if typed.pr is not None:
        found = replace(found, pr=typed.pr)
    branch, base = typed.branch or found.branch, typed.base or found.base
    found = replace(found, name=name, branch=branch, base=base, variant=typed.variant).checked()
    if found.pr and found.commits:
        return replace(found, merge_base=_merge_base(folder, found) or found.merge_base)
    return replace(found, tip=tip_for(folder, found))


def _refusal(folder: Path, *, is_needed: bool) -> str:
    """Return git's reason for not reading the checkout, such as that it is another user's."""
    if top_of(folder.absolute()) is None or not (is_needed or shutil.which("git")):
        return ""
    try:
        ask(folder, "rev-parse", "--git-dir")
    except GitError as error:
        return str(error)
    return ""


def _source(folder: Path, found: Provenance, typed: Provenance, job: Job | None) -> Source:
    if job and found.commit and _speaks_of(job, found):
        return Source.CI
    if typed.branch or typed.pr is not None or not found.commits:
        return Source.STATED
    if not ask(folder, "remote"):
        return Source.PUSHED
    is_pushed = ask(folder, "for-each-ref", "--count=1", "--contains", found.commit, "refs/remotes")
    return Source.PUSHED if is_pushed else Source.LOCAL


def _found(folder: Path, typed_commit: str, job: Job | None, variables: Mapping[str, str]) -> Provenance:
    head = resolve(folder, "HEAD")
    commit = head
    if typed_commit:
        commit = resolve(folder, typed_commit) or read_commit(typed_commit)
    elif job and not head:
        commit = job.commit
    if not commit:
        return Provenance()

    found = Provenance(commit=commit)
    if resolve(folder, commit):
        # Changed files say nothing of a build that was made from some other commit than the one checked out.
        is_dirty = commit == head and has_changed_files(folder)
        tags = tuple(tags_of(folder, commit))
        found = replace(found, is_dirty=is_dirty, tags=tags, commits=read_commits(folder, commit))
    if job and (job.branch or job.tag or job.pr) and _speaks_of(job, found):
        tags = tuple(dict.fromkeys(filter(None, [*found.tags, job.tag])))
        return replace(found, branch=job.branch, pr=job.pr, base=job.base, merge_base=job.merge_base, tags=tags)
    if not found.commits:
        return found
    branch = ""
    if commit == head:
        branch = _current_branch(folder)
    return replace(found, branch=branch or _branch_that_holds(folder, commit, variables))


def _speaks_of(job: Job, found: Provenance) -> bool:
    """Say whether a CI job's variables are about the commit that is checked out.

    A job may check out something else. What it builds on top of a pull request is still that pull request's.
    """
    return job.commit == found.commit or (job.pr is not None and job.commit in found.commits)


def resolve(folder: Path, name: str) -> str | None:
    """The full id of the commit that a name stands for, if the checkout has it."""
    try:
        return ask_lines(folder, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{name}^{{commit}}")[0]
    except GitError:
        return None


def read_commits(folder: Path, tip: str) -> dict[str, CommitFacts]:
    """Read a commit and all of its ancestors that the checkout has, the newest first."""
    commits = {}
    listed = ask(folder, "log", "-z", "--no-show-signature", "--encoding=UTF-8", "--format=%H%n%P%n%ct%n%s", tip, "--")
    for entry in listed.decode(errors="replace").split("\0")[:-1]:
        commit, parents, time, subject = entry.split("\n", 3)
        own_parents = tuple(parents.split()) or _parents_in_object(folder, commit)
        commits[commit] = CommitFacts(own_parents, int(time or 0), subject[:_LONGEST_SUBJECT])
    return commits


def _parents_in_object(folder: Path, commit: str) -> tuple[str, ...]:
    """Read a commit's parents from the commit itself, which still names them where a shallow clone ends and git shows
    none.
    """
    header = ask(folder, "cat-file", "commit", commit).partition(b"\n\n")[0]
    return tuple(line.split()[1].decode() for line in header.split(b"\n") if line.startswith(b"parent "))


def has_changed_files(folder: Path) -> bool:
    return bool(ask(folder, "status", "--porcelain", "--untracked-files=no"))


def _current_branch(folder: Path) -> str:
    return os.fsdecode(ask(folder, "branch", "--show-current")).strip()


def _branch_that_holds(folder: Path, commit: str, variables: Mapping[str, str]) -> str:
    """Find a branch that has stood at the commit, and not merely merged it: the main line first, then
    tracked branches.
    """
    configured = variables.get("XCEWEB_MAIN_BRANCH", "").strip()
    main_names = ["main", "master"]
    if configured:
        main_names = [configured]
    tracked = variables.get("XCEWEB_BRANCHES", "").replace(",", " ").split()

    def preference(ref: str) -> tuple[bool, bool, str]:
        name = _branch_name(ref)
        return name not in main_names, not any(fnmatchcase(name, pattern) for pattern in tracked), name

    refs = ask_lines(folder, "for-each-ref", "--contains", commit, "--format=%(refname)", "refs/heads", "refs/remotes")
    for ref in sorted(refs, key=preference):
        if _branch_name(ref) != "HEAD" and _is_on_first_parents(folder, commit, ref):
            return _branch_name(ref)
    return ""


def _branch_name(ref: str) -> str:
    if ref.startswith("refs/remotes/"):
        return ref.split("/", 3)[-1]
    return ref.removeprefix("refs/heads/")


def _is_on_first_parents(folder: Path, commit: str, ref: str) -> bool:
    """Say whether a branch has stood at a commit.

    `ref` contains the commit. Each line that git prints is a later commit, and then its parents.
    """
    later = ask_lines(folder, "rev-list", "--first-parent", "--parents", ref, f"^{commit}", "--")
    return not later or later[-1].split()[1:2] == [commit]


def _merge_base(folder: Path, found: Provenance) -> str:
    """Find where a pull request parts from its base, as a remote has that, or else as the checkout does."""
    branches = [found.base] if found.base else ["main", "master"]
    patterns = [f"refs/{place}/{branch}" for branch in branches for place in ("remotes/*", "heads")]
    with suppress(GitError):  # A shallow clone may not reach back so far.
        for tip in ask_lines(folder, "for-each-ref", "--sort=-refname", "--format=%(objectname)", *patterns):
            return ask_lines(folder, "merge-base", found.commit, tip)[0]
    return ""
