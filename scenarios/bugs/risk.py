"""How likely and how costly a bug's return is. The score is stored, so that `sort=risk` only reads an index."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from pathlib import PurePosixPath

from django.db import transaction
from django.db.models import Q

from scenarios.bugs.models import TERM_LENGTH, Bug, BugTerm, FileActivity
from scenarios.bugs.search import index
from scenarios.core.models.bulk import batches, insert_rows
from scenarios.git.activity import RECENT_DAYS
from scenarios.records.fields import UNKNOWN
from scenarios.text import counted

COLUMNS = ("risk", "reference_count", "recent_changes")
_COSTS = {"critical": 8, "high": 4, "medium": 2, "low": 1}
# A bug that nobody has rated is not thereby harmless.
_OTHER_COST = _COSTS["medium"]
# Without a limit, a message that a program files every night would outrank everything.
_MOST_COUNTED = 20


def score(severity: str, occurrences: int, references: int, changes: int) -> int:
    """Multiply what a return would cost by the signs that one is likely."""
    signs = (max(occurrences, 1), references, changes)
    return _COSTS.get(severity, _OTHER_COST) * sum(min(count, _MOST_COUNTED) for count in signs)


def score_new(bug: Bug) -> None:
    """Give an unsaved bug the risk of its record alone. For most that is all, so `rescore` has nothing to write."""
    bug.risk = score(bug.severity, bug.occurrences, references=0, changes=0)


def rescore(pks: Collection[int], keys: Collection[str] = ()) -> None:
    """Store anew the risk of the bugs with these primary keys or keys, with the figures that it rests on."""
    if keys:
        pks = {*pks, *Bug.objects.filter(key__in=index.listed_texts(keys)).values_list("pk", flat=True)}
    if not pks:
        return
    bugs = Bug.objects.filter(pk__in=index.listed(list(pks)))
    rows = list(bugs.values_list("pk", "key", "severity", "occurrences", *COLUMNS))
    references, changes = _references_to([row[1] for row in rows]), _changes_to_files_of(list(pks))
    by_figures = defaultdict(list)  # Many bugs share their figures, and then one statement.
    for pk, key, severity, occurrences, *stored in rows:
        figures = (score(severity, occurrences, references[key], changes[pk]), references[key], changes[pk])
        if figures != tuple(stored):
            by_figures[figures].append(pk)
    for figures, alike in by_figures.items():
        Bug.objects.filter(pk__in=index.listed(alike)).update(**dict(zip(COLUMNS, figures, strict=True)))


def _references_to(keys: Sequence[str]) -> Counter[str]:
    terms = BugTerm.objects.filter(kind=BugTerm.Kind.RELATED, value__in=index.listed_texts(keys))
    return Counter(key for key, referrer in terms.values_list("value", "bug__key") if key != referrer)


def _changes_to_files_of(pks: Sequence[int]) -> Counter[int]:
    changes: Counter[int] = Counter()
    if FileActivity.objects.exists():
        files = _terms_of(pks, BugTerm.Kind.FILE)
        for some in batches(files):
            known = FileActivity.objects.filter(path__in={path for _, path in some})
            commits = dict(known.values_list("path", "commits"))
            for pk, path in some:
                changes[pk] += commits.get(path, 0)
    return changes


def _terms_of(pks: Sequence[int], kind: str) -> list[tuple[int, str]]:
    # Given the kind, SQLite would read every term of that kind, and not just those of these bugs.
    terms = BugTerm.objects.filter(bug__in=index.listed(pks)).values_list("bug", "kind", "value")
    return [(pk, value) for pk, its_kind, value in terms if its_kind == kind]


def note_activity(commits_by_path: Mapping[str, int]) -> None:
    """Replace what is known of the files' recent changes, and score anew the bugs whose files that concerns."""
    fresh = _by_every_name(commits_by_path)
    if fresh == dict(FileActivity.objects.values_list("path", "commits")):
        return
    with transaction.atomic():
        FileActivity.objects.all().delete()
        insert_rows(FileActivity._meta.db_table, ("path", "commits"), fresh.items())
        changed_files = BugTerm.objects.filter(kind=BugTerm.Kind.FILE, value__in=FileActivity.objects.values("path"))
        concerned = Bug.objects.filter(Q(pk__in=changed_files.values("bug")) | Q(recent_changes__gt=0))
        rescore(list(concerned.values_list("pk", flat=True)))


def _by_every_name(commits_by_path: Mapping[str, int]) -> dict[str, int]:
    """List `src/cli/a.c` also as `./src/cli/a.c`, `cli/a.c` and `a.c`, unless another changed file ends that way."""
    whole = {path.casefold(): commits for path, commits in commits_by_path.items() if len(path) < TERM_LENGTH // 2}
    endings = []
    for path, commits in whole.items():
        parts = PurePosixPath(path).parts
        endings += [(f"./{path}", commits), *(("/".join(parts[start:]), commits) for start in range(1, len(parts)))]
    holders = Counter(ending for ending, _ in endings)
    return {ending: commits for ending, commits in endings if holders[ending] == 1} | whole


def reasons(bug: Bug) -> list[str]:
    """Say what a bug's risk is made of."""
    found = ["no severity" if bug.severity == UNKNOWN else f"{bug.severity} severity"]
    found.append(f"seen {bug.occurrences:,} times" if bug.occurrences > 1 else "seen once")
    if bug.reference_count:
        found.append(f"named by {counted(bug.reference_count, 'bug')}")
    if bug.recent_changes:
        found.append(f"{counted(bug.recent_changes, 'change')} to its files in {RECENT_DAYS} days")
    return found
