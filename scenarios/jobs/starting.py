"""Asking for a job, and calling one off."""

from collections.abc import Sequence
from datetime import timedelta
from typing import NamedTuple

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from scenarios.bugs.editing import get_bug
from scenarios.bugs.models import Bug, BugTerm
from scenarios.client.jobs import STEPS, JobKind, JobState
from scenarios.cluster import Document, Step
from scenarios.core.actor import Actor
from scenarios.core.branches import MAIN
from scenarios.errors import InputError, NotFoundError
from scenarios.git.requested import read_ref
from scenarios.jobs.models import LEASE, ConsoleLine, Job, Runner
from scenarios.jobs.sealing import sealed
from scenarios.library.models.scenarios import Scenario
from scenarios.library.snapshots import get_scenario, get_version, load_document
from scenarios.library.stored_steps import load_steps, with_contents
from scenarios.readers.steps import read_program_name
from scenarios.runner.variants import variant_key
from scenarios.runs.models.history import BranchState, Regression
from scenarios.text import counted
from scenarios.verification.results import Verdict

# An old job's log and lines go. Its runs, proof or finding stay.
KEPT_FOR = timedelta(days=30)


class JobRequest(NamedTuple):
    """A job as a person asks for it. A console starts with its scenario's steps typed, up to `after_step`."""

    kind: JobKind
    bug: str = ""
    scenario: str = ""
    ref: str = ""
    before: str = ""
    variant: str = ""
    program: str = ""
    after_step: int = 0


def online_runners() -> QuerySet[Runner]:
    return Runner.objects.filter(last_seen__gt=timezone.now() - LEASE).exclude(instance="")


def get_job(number: int) -> Job:
    job = Job.objects.select_related("runner", "bug").filter(pk=number).first()
    if job is None:
        raise NotFoundError(f"there is no job {number}; a job is kept for {KEPT_FOR.days} days")
    return job


def documents_of(job: Job) -> list[Document]:
    """Return the job's scenarios as they were when it was asked for, with their files."""
    versions = [get_version(get_scenario(slug), number) for slug, number in job.scenarios]
    return [with_contents(load_document(version)) for version in versions]


def regression_of(bug: Bug) -> Regression | None:
    """Return how the bug came back, if that was between two commits."""
    found = Regression.objects.filter(bug=bug, build__commit__gt="", last_good__commit__gt="", run__isnull=False)
    return found.select_related("build", "last_good", "run__scenario", "run__suite").first()


def has_guard(bug: Bug) -> bool:
    tests = BugTerm.objects.filter(bug=bug, kind=BugTerm.Kind.TEST)
    return tests.exists() or bug.scenarios.filter(archived=False).exists()


@transaction.atomic
def start_job(asked: JobRequest, actor: Actor) -> Job:
    """Put a job in the queue. It waits there until a runner has room."""
    bug = get_bug(asked.bug) if asked.bug else None
    if asked.kind is JobKind.BISECT and bug:
        asked = _across_the_regression(asked, bug)
    scenarios = _scenarios_for(asked, bug)
    ref, before = read_ref(asked.ref), read_ref(asked.before)
    if asked.kind is JobKind.PROVE and (bug is None or bug.status != "fixed"):
        raise InputError("only a fixed bug can be proven")
    if asked.kind is JobKind.PROVE and bug and not (scenarios or has_guard(bug)):
        raise InputError(f"{bug} has no guard to prove; give it a scenario, or name a test in its `tests`")
    if asked.kind is JobKind.BISECT and not before:
        raise InputError("name an earlier build on which the scenario passes")

    finds_fix = asked.kind is JobKind.CONSOLE and bug is not None and bug.status == "fixed" and not (ref or before)
    if finds_fix and bug:  # For when no commit says that it is the fix, as after a squash.
        before = _last_failing_commit(bug)

    Job.objects.filter(ended__lt=timezone.now() - KEPT_FOR).delete()
    job = Job.objects.create(
        kind=asked.kind,
        owner=actor.name,
        bug=bug,
        scenarios=[[each.slug, each.version_number] for each in scenarios],
        ref=ref,
        before=before,
        variant=asked.variant.strip().lower()[:200],
        program=read_program_name(asked.program) if asked.program.strip() and not scenarios else "",
        finds_fix=finds_fix,
    )
    if job.is_console:
        ConsoleLine.objects.create(job=job, number=0)
        add_lines(job, _first_steps(scenarios, asked.after_step))
    return job


def _last_failing_commit(bug: Bug) -> str:
    """Return the last commit of the main line to fail a scenario of the bug that has passed since, or ""."""
    mended = BranchState.objects.filter(bug=bug, line=MAIN, verdict=Verdict.PASSED, before__build__commit__gt="")
    return mended.order_by("-before_id").values_list("before__build__commit", flat=True).first() or ""


def _across_the_regression(asked: JobRequest, bug: Bug) -> JobRequest:
    """Fill in what the request leaves open from where the bug came back."""
    regression = regression_of(bug)
    if not (regression and regression.build and regression.last_good and regression.run):
        return asked
    suite = regression.run.suite
    return asked._replace(
        scenario=asked.scenario or regression.run.scenario.slug,
        ref=asked.ref or regression.build.commit,
        before=asked.before or regression.last_good.commit,
        variant=asked.variant or variant_key(suite.variant if suite else ""),
    )


def _scenarios_for(asked: JobRequest, bug: Bug | None) -> list[Scenario]:
    scenarios = []
    if asked.scenario:
        scenarios = [get_scenario(asked.scenario)]
    elif bug:
        scenarios = list(bug.scenarios.filter(archived=False).order_by("slug"))
    if not scenarios and asked.kind in (JobKind.RUN, JobKind.BISECT):
        raise InputError("there is no scenario to run; name one, or a bug that has one")
    if asked.kind in (JobKind.CONSOLE, JobKind.BISECT):
        # One that has steps has the most to offer.
        return sorted(scenarios, key=lambda each: not load_steps(each.current_version()))[:1]
    return scenarios


def _first_steps(scenarios: Sequence[Scenario], count: int) -> Sequence[Step]:
    steps = load_steps(scenarios[0].current_version()) if scenarios else ()
    if not 0 <= count <= len(steps):
        raise InputError(f"there is no step {count} to start after; there are {counted(len(steps), 'step')}")
    return steps[:count]


def add_lines(job: Job, steps: Sequence[Step | None]) -> list[ConsoleLine]:
    """Queue lines for a console, which the caller has just read or made. None asks its programs to end."""
    typed = (step and sealed(STEPS.dump_python(step, mode="json", exclude_defaults=True)) for step in steps)
    lines = [ConsoleLine(job=job, number=number, typed=each) for number, each in enumerate(typed, job.lines.count())]
    return ConsoleLine.objects.bulk_create(lines, batch_size=500)


def save_change(job: Job) -> None:
    """Store a job, so that its page shows the change."""
    job.revision += 1
    if not job.is_active:
        job.ended = job.ended or timezone.now()
        # No program will now tell which of these are passwords.
        job.lines.filter(answer__isnull=True, typed__isnull=False).delete()
    job.save()


def end_job(job: Job, state: JobState, note: str) -> None:
    """End a job. Its runner hears of it when it next asks."""
    job.state, job.note = state, note
    save_change(job)


@transaction.atomic
def cancel_job(job: Job, actor: Actor) -> None:
    """Stop the job, unless it has ended. Any editor may, so that nobody can keep a runner to themselves."""
    job.refresh_from_db()
    if job.is_active:
        end_job(job, JobState.CANCELLED, f"{actor.name} cancelled it.")
