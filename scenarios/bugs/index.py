"""What is derived from a record in order to find it: its terms and its full text."""

from collections.abc import Collection, Sequence

from django.db import transaction
from django.db.models import Count

from scenarios.bugs import risk
from scenarios.bugs.duplicates.counting import mend_links
from scenarios.bugs.models import TERM_LENGTH, Bug, BugRecord, BugTerm, TagCount
from scenarios.bugs.search import index
from scenarios.core.models.bulk import batches, insert_rows
from scenarios.records import ids
from scenarios.records.fields import Values
from scenarios.records.paths import path_and_note


def terms_of(values: Values) -> set[tuple[str, str]]:
    related = ids.split_names(values.get("related", ()))
    kinds = {
        "tag": values.get("tags", ()),
        "file": [path_and_note(entry)[0] for entry in values.get("files", ())],
        "related": {*related, *map(ids.spelled_out, related)},
        "test": values.get("tests", ()),
    }
    return {(kind, word.casefold()[:TERM_LENGTH]) for kind, words in kinds.items() for word in words}


def index_bugs(bugs: Sequence[tuple[Bug, Values]]) -> None:
    if not bugs:
        return
    stored = BugTerm.objects.filter(bug__in=index.listed([bug.pk for bug, _ in bugs]))
    before = set(stored.values_list("bug", "kind", "value"))
    stored.delete()
    terms = [(bug.pk, *term) for bug, values in bugs for term in terms_of(values)]
    insert_rows(BugTerm._meta.db_table, ("bug_id", "kind", "value"), terms)
    _count_tags({value for _, kind, value in before.symmetric_difference(terms) if kind == BugTerm.Kind.TAG})
    index.put((bug.pk, bug.public_id, values) for bug, values in bugs)


def _count_tags(tags: Collection[str]) -> None:
    """Count anew the bugs that have each of these tags."""
    for some in batches(list(tags)):
        TagCount.objects.filter(tag__in=some).delete()
        terms = BugTerm.objects.filter(kind=BugTerm.Kind.TAG, value__in=some)
        insert_rows(TagCount._meta.db_table, ("tag", "bugs"), list(terms.values_list("value").annotate(Count("bug"))))


@transaction.atomic
def rebuild_index() -> None:
    """Index every bug anew, as after a restore."""
    index.clear()
    BugTerm.objects.all().delete()
    TagCount.objects.all().delete()
    mend_index()


def mend_index() -> int:
    """Index the bugs that a search cannot find, and return their number."""
    missing = list(Bug.objects.exclude(pk__in=index.indexed()).values_list("pk", flat=True))
    for pks in batches(missing):
        with transaction.atomic():
            bugs = list(Bug.objects.filter(pk__in=pks).order_by("pk"))
            records = BugRecord.objects.in_bulk(pks)
            index_bugs([(bug, dict(records[bug.pk].fields)) for bug in bugs])
    with transaction.atomic():
        mend_links()
        # An upgrade leaves no tag counted, and every risk at 0, which is no score.
        if not TagCount.objects.exists():
            _count_tags(set(BugTerm.objects.filter(kind=BugTerm.Kind.TAG).values_list("value", flat=True)))
        risk.rescore({*missing, *Bug.objects.filter(risk=0).values_list("pk", flat=True)})
    return len(missing)
