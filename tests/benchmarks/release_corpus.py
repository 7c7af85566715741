"""A year of unit tests' results, stored in the benchmark's installation. It needs Django."""

import hashlib

from django.db import connection, transaction

from scenarios.bugs.editing import create_bug
from scenarios.bugs.models import Bug
from scenarios.core.actor import Actor, Via
from scenarios.git.provenance import CommitFacts, Provenance
from scenarios.guards.evidence import refresh_tested_bugs
from scenarios.guards.importing import import_cases
from scenarios.guards.models import Packed, UnitRun
from scenarios.readers.unit_reports import Report, read_reports
from scenarios.runs.history.storing import enter_build
from scenarios.verification.unit_results import Results, keys_in
from tests.benchmarks.release import BUGS, name_of, report

CI = Actor("ci", Via.API)
BUILDS_A_RELEASE = 50


def _provenance(commits, number):
    facts = {commits[number]: CommitFacts(tuple(commits[:number][-1:]), number + 1)}
    tags = ()
    if number % BUILDS_A_RELEASE == 0:
        tags = (f"v1.{number // BUILDS_A_RELEASE}",)
    return Provenance(commit=commits[number], branch="main", tags=tags, commits=facts)


@transaction.atomic
def fill(commits):
    """One build for each commit. No two have the same results, so none shares its packed states with another."""
    for number in range(BUGS):
        create_bug(CI, title=f"Slots leak in case {number}", status="fixed", tests=[name_of(number)])
    first = import_cases(_provenance(commits, 0), read_reports([Report("report", report().encode())]), CI).run
    passed = Results.unpack(bytes(Packed.objects.get(pk=first.states_id).data)).passed
    keys = keys_in(passed)
    for number in range(1, len(commits)):
        build, suite, _ = enter_build(_provenance(commits, number))
        failed = 1 << keys[number % len(keys)]
        data = Results(passed & ~failed, failed).pack()
        states = Packed.objects.get_or_create(digest=hashlib.sha256(data).hexdigest(), data=data)[0]
        UnitRun.objects.create(build=build, suite=suite, states=states, texts=first.texts, author=CI.name, via=CI.via)
    refresh_tested_bugs()
    assert Bug.objects.filter(evidence__in=["passing", "proven", "failing"]).count() == BUGS


def stored_bytes():
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            cursor.execute("VACUUM FULL")
            cursor.execute("SELECT pg_database_size(current_database())")
        else:
            cursor.execute("VACUUM")
            cursor.execute("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size")
        return cursor.fetchone()[0]
