"""What the triage list's two shortcuts save: `python -m tests.benchmarks.list_shortcuts [SIZE]`.

Each page is drawn in process, by turns: as it is, without the cache of its rows, and with the ORM in place of the
hand-written SQL of `bugs/search/reads.py`. The figures are processor time.
"""

import logging
import os
import statistics
import sys
import time
from collections import Counter
from contextlib import nullcontext
from unittest.mock import patch

import django

PAGES = {"List with facets": "/bugs/", "Tag filter": "/bugs/?q=tag:area-a", "Rare word": "/bugs/?q=quarantine"}
TURNS = 60


def orm_reads():
    """Give a stand-in, written with the ORM, for each function of `reads` that a list calls."""
    from django.db.models import Count
    from django.db.models.expressions import RawSQL

    from scenarios.bugs.models import Bug, BugRecord, SavedSearch, TagCount
    from scenarios.bugs.search import reads
    from scenarios.bugs.search.filters import COLUMNS

    def bugs_by_pk(pks):
        found = Bug.objects.in_bulk(pks)
        return [found[pk] for pk in pks]

    def count_facets(listed: RawSQL):
        return reads.count_facets_of(Bug.objects.filter(pk__in=listed))

    def count_all_facets(most_tags):
        groups = Bug.objects.values_list(*COLUMNS).annotate(count=Count("*"))
        tags = TagCount.objects.order_by("-bugs", "tag").values_list("tag", "bugs")[:most_tags]
        return [(words, count) for *words, count in groups], Counter(dict(tags))

    def values_by_pk(pks):
        return {pk: dict(pairs) for pk, pairs in BugRecord.objects.filter(bug__in=pks).values_list("bug", "fields")}

    def searches_of(owner):
        return list(SavedSearch.objects.filter(owner=owner).order_by("name"))

    return {each.__name__: each for each in (bugs_by_pk, count_facets, count_all_facets, values_by_pk, searches_of)}


def fill(size):
    """Store the bugs, and give a client that is signed in as an editor."""
    from django.core.management import call_command
    from django.db import transaction
    from django.test import Client

    from scenarios.bugs.store import Draft, store
    from scenarios.core.actor import Actor, Via
    from scenarios.core.models.accounts import User
    from scenarios.core.models.bulk import batches
    from tests.benchmarks.bug_corpus import records

    call_command("migrate", verbosity=0)
    for some in batches(list(records(size))):
        with transaction.atomic():
            store([Draft.new(name, values, Actor("importer", Via.IMPORT), "imported") for name, values, _ in some])
    client = Client(headers={"host": "localhost"})
    client.force_login(User.objects.create(username="editor", role="editor"))
    return client


def measure(size):
    from scenarios.bugs.search import reads
    from scenarios.bugs.views import rows

    client = fill(size)
    ways = [
        nullcontext(),
        patch.object(rows, "draw_row", rows.draw_row.__wrapped__),
        patch.multiple(reads, **orm_reads()),
    ]
    print(f"| {size:,} bugs | As it is | Without the row cache | With the ORM |\n|---|---|---|---|")
    for name, path in PAGES.items():
        times = [[] for _ in ways]
        for _ in range(TURNS):
            for way, taken in zip(ways, times, strict=True):
                with way:
                    started = time.process_time()
                    page = client.get(path)
                    taken.append((time.process_time() - started) * 1000)
                assert b'id="row-' in page.content, path
        ours, *others = map(statistics.median, times)
        saved = " | ".join(f"{other:.1f} ms, of which {1 - ours / other:.0%} is saved" for other in others)
        print(f"| {name} | {ours:.1f} ms | {saved} |")


if __name__ == "__main__":
    # The tests' settings have a data folder of their own, and this benchmark must touch no other database.
    os.environ.pop("XCEWEB_DATABASE_URL", None)
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    django.setup()
    from django.db import connection

    connection.settings_dict["CONN_MAX_AGE"] = None
    logging.disable(logging.INFO)
    measure(int(sys.argv[1]) if len(sys.argv) > 1 else 2_000)
