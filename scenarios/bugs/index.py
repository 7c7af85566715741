"""What is derived from a record in order to find it: its terms and its full text."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from django.db import transaction
from django.db.models import Count

from scenarios.bugs import risk
from scenarios.bugs.duplicates.counting import mend_links
from scenarios.bugs.models import TERM_LENGTH, Bug, BugRecord, BugTerm, TagCount
from scenarios.bugs.search import index
from scenarios.bugs.search.engines import TextRow
from scenarios.core.models.bulk import batches, insert_rows
from scenarios.records import ids
from scenarios.records.fields import Values
from scenarios.records.paths import path_and_note


class IndexEntry(NamedTuple):
    """What the index holds of one bug. A term is a kind and a value."""

    terms: set[tuple[str, str]]
    text: TextRow


def terms_of(values: Values) -> set[tuple[str, str]]:
    related = ids.split_names(values.get("related", ()))
    kinds = {
        "tag": values.get("tags", ()),
        "file": [path_and_note(entry)[0] for entry in values.get("files", ())],
        "related": {*related, *map(ids.spelled_out, related)},
        "test": values.get("tests", ()),
    }
    return {(kind, word.casefold()[:TERM_LENGTH]) for kind, words in kinds.items() for word in words}


def entries_of(bugs: Sequence[tuple[Bug, Values]]) -> list[IndexEntry]:
    """Work out what the index is to hold of these bugs. It needs neither the lock nor their primary keys."""
    texts = index.rows_of((bug.public_id, values) for bug, values in bugs)
    return [IndexEntry(terms_of(values), text) for (_, values), text in zip(bugs, texts, strict=True)]


def entries_by_pk(bugs: Sequence[tuple[Bug, Values]]) -> dict[int, IndexEntry]:
    """Work out the entries of stored bugs, as `index_bugs` takes them."""
    return {bug.pk: entry for (bug, _), entry in zip(bugs, entries_of(bugs), strict=True)}


def index_bugs(entries: Mapping[int, IndexEntry]) -> set[str]:
    """Store entries by primary key, and return the keys that some bug has begun or ceased to name as `related`."""
    if not entries:
        return set()
    stored = BugTerm.objects.filter(bug__in=index.listed(list(entries)))
    before = set(stored.values_list("bug", "kind", "value"))
    if before:
        stored.delete()
    terms = [(pk, *term) for pk, entry in entries.items() for term in entry.terms]
    insert_rows(BugTerm._meta.db_table, ("bug_id", "kind", "value"), terms)
    index.put([(pk, entry.text) for pk, entry in entries.items()])
    gains = Counter(value for _, kind, value in terms if kind == "tag")
    gains.subtract(value for _, kind, value in before if kind == "tag")
    _add_to_tag_counts({tag: gain for tag, gain in gains.items() if gain})
    return {value for _, kind, value in before.symmetric_difference(terms) if kind == "related"}


def _add_to_tag_counts(gains: Mapping[str, int]) -> None:
    if not gains:
        return
    stored = TagCount.objects.filter(tag__in=index.listed_texts(gains))
    counts = Counter(gains) + Counter(dict(stored.values_list("tag", "bugs")))  # The sum leaves out a count of 0.
    stored.delete()
    insert_rows(TagCount._meta.db_table, ("tag", "bugs"), counts.items())


def _count_tags_anew() -> None:
    TagCount.objects.all().delete()
    tags = BugTerm.objects.filter(kind=BugTerm.Kind.TAG)
    _add_to_tag_counts(dict(tags.values_list("value").annotate(Count("bug"))))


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
            index_bugs(entries_by_pk([(bug, dict(records[bug.pk].fields)) for bug in bugs]))
    with transaction.atomic():
        mend_links()
        # An upgrade leaves no tag counted, and every risk at 0, which is no score.
        if missing or not TagCount.objects.exists():
            _count_tags_anew()
        risk.rescore({*missing, *Bug.objects.filter(risk=0).values_list("pk", flat=True)})
    return len(missing)
