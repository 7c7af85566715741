"""A main line of 50,000 commits, with a suite of 200 scenarios on some of them, each scenario with a bug.

The first two builds and the last are kept as CI would. Those between are copies of the second one's rows.
"""

import hashlib

from django.db import connection, transaction
from django.db.models import Max

from scenarios.bugs.editing import create_bug
from scenarios.cluster import Document, Step
from scenarios.core.actor import Actor, Via
from scenarios.git.provenance import CommitFacts, Provenance
from scenarios.library.models.scenarios import ScenarioVersion
from scenarios.readers.rules import Rules
from scenarios.readers.transcript import Ending, EndingKind, Exchange, Transcript
from scenarios.runs.history import graph
from scenarios.runs.history.places import place_builds
from scenarios.runs.models.history import Commit, Shard
from scenarios.runs.models.runs import Build, CaptureText, Decision, Outcome, Run, Suite
from scenarios.runs.models.shared_details import Judgement
from scenarios.runs.running.keeping import Roster, keep_suite
from scenarios.runs.signoffs import Statement, sign_off_run
from tests.benchmarks.running import conversation

SCENARIOS, COMMITS = 200, 50_000
NEVER_FIXED, COME_BACK = {0, 1}, {2, 3, 4}
# As many as a checkout tells of with each suite.
ANCESTORS = 100
CI = Actor("ci", Via.API)


def sha(number):
    return hashlib.sha1(b"%d" % number).hexdigest()


def facts(numbers):
    return {
        sha(number): CommitFacts((sha(number - 1),) if number else (), 1_700_000_000 + number, f"Change {number}")
        for number in numbers
    }


def played(number, fails):
    talk = list(conversation(number))
    steps = tuple(Step(command, "".join(f"{line}\n" for line in lines)) for command, lines in talk)
    typed = [Exchange(command, tuple(lines), "(sim) ") for command, lines in talk]
    if fails:
        typed[-1] = Exchange(typed[-1].command, ("count=0",), "(sim) ")
    transcript = Transcript(Exchange("", (), "(sim) "), tuple(typed), None, Ending(EndingKind.EXITED, "0"))
    return Document(f"scenario-{number}", bugs=(f"bug-{number + 1}",), steps=steps), transcript


def keep(commit, failing):
    suite = [played(number, number in failing) for number in range(SCENARIOS)]
    known = facts(range(max(0, commit - ANCESTORS), commit + 1))
    origin = Provenance(commit=sha(commit), branch="main", commits=known)
    return keep_suite(origin, suite, Rules(), CI, roster=Roster([document.slug for document, _ in suite]))


def keep_next_commit():
    keep(Commit.objects.count(), NEVER_FIXED | COME_BACK)


def shared_rows():
    return [model.objects.count() for model in (CaptureText, Judgement, ScenarioVersion)]


def copy_rows(model, source, **changed):
    """`source` is the FROM clause, in which the rows to copy are `it`."""
    columns = [field.column for field in model._meta.concrete_fields if not field.primary_key]
    values = [changed.get(column, f'it."{column}"') for column in columns]
    names = ", ".join(f'"{column}"' for column in columns)
    with connection.cursor() as cursor:
        cursor.execute(f"INSERT INTO {model._meta.db_table} ({names}) SELECT {', '.join(values)} FROM {source}")


def stored_bytes():
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            cursor.execute("SELECT pg_database_size(current_database())")
        else:
            cursor.execute(
                "SELECT (page_count - freelist_count) * page_size"
                " FROM pragma_page_count, pragma_freelist_count, pragma_page_size"
            )
        return cursor.fetchone()[0]


def repeat_suite(suite, commits):
    last = Build.objects.aggregate(last=Max("position"))["last"]
    Build.objects.bulk_create(
        Build(name=sha(commit)[:12], commit=sha(commit), position=last + place)
        for place, commit in enumerate(commits, 1)
    )
    new_builds = f"scenarios_build new WHERE new.position > {last} AND it.id = {suite.pk} ORDER BY new.id"
    copy_rows(Suite, f"scenarios_suite it, {new_builds}", build_id="new.id")
    is_new = f"new.id > {suite.pk} AND it.suite_id = {suite.pk} ORDER BY new.id"
    copy_rows(Shard, f"scenarios_suite new CROSS JOIN scenarios_shard it WHERE {is_new}", suite_id="new.id")
    last_run = Run.objects.aggregate(last=Max("pk"))["last"]
    runs = f"scenarios_suite new CROSS JOIN scenarios_run it WHERE {is_new}"
    copy_rows(Run, runs, suite_id="new.id", build_id="new.build_id")
    if connection.vendor == "postgresql":
        connection.cursor().execute("ANALYZE scenarios_run, scenarios_outcome")  # Or it joins them as if still tiny.
    outcomes = (
        "scenarios_run new CROSS JOIN scenarios_run old CROSS JOIN scenarios_outcome it"
        f" WHERE new.id > {last_run} AND old.build_id = {suite.build_id} AND old.scenario_id = new.scenario_id"
        " AND it.run_id = old.id ORDER BY new.id"
    )
    copy_rows(Outcome, outcomes, run_id="new.id")


def fill(builds):
    """Returns the bytes that each copied run took, with its share of its build's rows."""
    with transaction.atomic():
        bugs = [create_bug(CI, title=f"Job {number} is miscounted") for number in range(SCENARIOS)]
        keep(0, range(SCENARIOS))
        fixed = keep(1, NEVER_FIXED)
        for number, (run, _) in enumerate(fixed.runs):
            if number not in NEVER_FIXED:
                sign_off_run(bugs[number], run, Statement(Decision.VERIFIED), CI)

    apart = COMMITS // builds
    commits = range(apart, COMMITS - apart, apart)[: builds - 3]
    with transaction.atomic():
        if connection.vendor == "postgresql":
            # Checking seven million foreign keys would take minutes.
            connection.cursor().execute("SET LOCAL session_replication_role = replica")
        graph.add_commits(facts(range(2, COMMITS - 1)))
        before = stored_bytes()
        repeat_suite(fixed.suite, commits)
        graph.mark_history_changed()
        place_builds(graph.current_history())
        each = (stored_bytes() - before) / (len(commits) * SCENARIOS)
    if connection.vendor == "postgresql":
        connection.cursor().execute("ANALYZE")  # As autovacuum would have.
    keep_next_commit()
    return each


def pages():
    """By name, each address with something that it must say."""
    build = Build.objects.order_by("position").last()
    run = build.runs.get(scenario__slug="scenario-2")
    return {
        "Builds": ("/builds/", "regressed"),
        "a build": (build.get_absolute_url(), f"{SCENARIOS - len(NEVER_FIXED | COME_BACK)} passed"),
        "a verified bug": ("/bugs/bug-100/", "Fixed on main"),
        "a regressed bug": ("/bugs/bug-3/", "It was verified, and came back"),
        "a bug never fixed": ("/bugs/bug-1/", "Not fixed on main"),
        "a run": (run.get_absolute_url(), "has regressed"),
        "home": ("/", "fails again since"),
    }
