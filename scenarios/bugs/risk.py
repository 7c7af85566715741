"""How likely and how costly a bug's return is. The score is stored, so that `sort=risk` only reads an index."""

from collections import Counter
from collections.abc import Collection, Mapping
from pathlib import PurePosixPath

from django.db import transaction
from django.db.models import Case, Func, IntegerField, OuterRef, Q, QuerySet, Subquery, When
from django.db.models.functions import Coalesce, Greatest, Least

from scenarios.bugs.models import TERM_LENGTH, Bug, BugTerm, FileActivity
from scenarios.bugs.search import index
from scenarios.core.models.bulk import batches, insert_rows
from scenarios.git.activity import RECENT_DAYS
from scenarios.records.fields import UNKNOWN
from scenarios.text import counted

_COSTS = {"critical": 8, "high": 4, "medium": 2, "low": 1}
# A bug that nobody has rated is not thereby harmless.
_OTHER_COST = _COSTS["medium"]
# Without a limit, a message that a program files every night would outrank everything.
_MOST_COUNTED = 20


def score(bugs: QuerySet[Bug]) -> None:
    """Store each bug's risk: its severity's cost, times the sum of its occurrences, references and recent changes."""
    referrers = BugTerm.objects.filter(kind=BugTerm.Kind.RELATED, value=OuterRef("key")).exclude(bug=OuterRef("pk"))
    paths = BugTerm.objects.filter(kind=BugTerm.Kind.FILE, bug=OuterRef(OuterRef("pk"))).values("value")
    changes = FileActivity.objects.filter(path__in=paths)
    bugs.update(
        reference_count=Subquery(referrers.values(total=Func("pk", function="COUNT", output_field=IntegerField()))),
        recent_changes=Coalesce(Subquery(changes.values(total=Func("commits", function="SUM"))), 0),
    )
    cost = Case(*(When(severity=word, then=cost) for word, cost in _COSTS.items()), default=_OTHER_COST)
    sightings = Least(Greatest("occurrences", 1), _MOST_COUNTED)
    likelihood = sightings + Least("reference_count", _MOST_COUNTED) + Least("recent_changes", _MOST_COUNTED)
    bugs.update(risk=cost * likelihood)


def rescore(pks: Collection[int]) -> None:
    if pks:
        score(Bug.objects.filter(pk__in=index.listed(list(pks))))


def referred_to_by(pks: Collection[int]) -> set[int]:
    """Find the bugs that these name under `related`."""
    if not pks:
        return set()
    terms = BugTerm.objects.filter(bug__in=index.listed(list(pks))).values_list("kind", "value")
    keys = {value for kind, value in terms if kind == BugTerm.Kind.RELATED}
    return {pk for some in batches(list(keys)) for pk in Bug.objects.filter(key__in=some).values_list("pk", flat=True)}


def note_activity(commits_by_path: Mapping[str, int]) -> None:
    """Replace what is known of the files' recent changes, and score anew the bugs whose files that concerns."""
    fresh = _by_every_name(commits_by_path)
    if fresh == dict(FileActivity.objects.values_list("path", "commits")):
        return
    with transaction.atomic():
        FileActivity.objects.all().delete()
        insert_rows(FileActivity._meta.db_table, ("path", "commits"), fresh.items())
        changed_files = BugTerm.objects.filter(kind=BugTerm.Kind.FILE, value__in=FileActivity.objects.values("path"))
        score(Bug.objects.filter(Q(pk__in=changed_files.values("bug")) | Q(recent_changes__gt=0)))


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
