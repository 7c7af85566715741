"""The history of clones on other machines, which cannot be asked when they are not syncing."""

from collections.abc import Iterable

from scenarios.core.models.bulk import BATCH
from scenarios.git.graph import Parents
from scenarios.record_sync.models import CloneCommit


def remember_history(head: str, parents: Parents) -> None:
    """Store the parents of a remote clone's commits.

    A commit without parents is left out, since it may be only where a shallow clone ends.
    """
    if not parents.get(head) or CloneCommit.objects.filter(sha=head).exists():
        return
    known = set(CloneCommit.objects.values_list("sha", flat=True))
    new = []
    for commit, its_parents in _history_of([head], parents).items():
        if its_parents and commit not in known:
            new.append(CloneCommit(sha=commit, parents=" ".join(its_parents)))
    CloneCommit.objects.bulk_create(new, batch_size=BATCH, ignore_conflicts=True)


def remembered_parents(tips: Iterable[str]) -> Parents:
    rows = CloneCommit.objects.values_list("sha", "parents")
    return _history_of(sorted(tips), {sha: parents.split() for sha, parents in rows})


def _history_of(tips: Iterable[str], parents: Parents) -> Parents:
    """List the commits that lead to the tips, each before its parents."""
    entered: set[str] = set()
    oldest_first = []
    stack = [(tip, False) for tip in tips]
    while stack:
        commit, has_its_parents = stack.pop()
        if has_its_parents:
            oldest_first.append(commit)
        elif commit in parents and commit not in entered:
            entered.add(commit)
            stack.append((commit, True))
            stack += [(parent, False) for parent in parents[commit]]
    return {commit: parents[commit] for commit in reversed(oldest_first)}
