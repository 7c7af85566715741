"""Answering a runner that asks for work.

Runners ask often, so a poll with nothing new in it only reads. Nothing waits in the server.
"""

from datetime import timedelta
from typing import NamedTuple

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from scenarios.bugs.models import Bug
from scenarios.client.jobs import (
    ACTIVE_STATES,
    AssignedBug,
    Assignment,
    HeldJob,
    JobKind,
    JobState,
    Orders,
    PackedScenario,
    RunnerPoll,
    TypedLine,
)
from scenarios.core.actor import Actor
from scenarios.core.branches import main_names
from scenarios.errors import UserError
from scenarios.guards.proofs import as_fixed_bug, fix_of
from scenarios.jobs.models import LEASE, ConsoleLine, Job, Runner
from scenarios.jobs.sealing import unsealed
from scenarios.jobs.starting import documents_of, end_job, get_job, save_change

IDLE_LIMIT = timedelta(minutes=15)
MOST_ATTEMPTS = 2
_HEARTBEAT = LEASE / 5
_LINES_AT_ONCE = 500


class _Row(NamedTuple):
    """All that most polls need of a job. Whole jobs would cost several times as much."""

    job: int
    kind: str
    state: str
    runner: int | None
    attempt: int


def answer_poll(poll: RunnerPoll, actor: Actor) -> Orders:
    """Note that the runner is alive, and tell it what to start, type and stop."""
    runner = _greet(poll, actor)
    active = Job.objects.filter(state__in=ACTIVE_STATES).order_by("pk")
    rows = _rows(active)
    # After the server's own absence every runner looks dead, until it has had the time to call again.
    if timezone.now() - runner.since > LEASE and any(row.runner not in (None, runner.pk) for row in rows):
        for job in active.filter(runner__last_seen__lt=timezone.now() - LEASE):
            _take_back(job)
            rows = _rows(active)

    own = {row.job: row for row in rows if row.runner == runner.pk}
    held = [each for each in poll.held if each.job in own and own[each.job].attempt == each.attempt]
    orders = Orders(stop=sorted({each.job for each in poll.held} - {each.job for each in held}))
    orders.lines = _lines_for([each for each in held if own[each.job].state == JobState.OPEN])

    # The answer that gave it such a job has been lost.
    unheard = map(get_job, sorted(own.keys() - {each.job for each in poll.held}))
    waiting = (get_job(row.job) for row in rows if row.state == JobState.WAITING and row.kind in poll.wants)
    if chosen := next(unheard, None) or next((job for job in waiting if _claim(job, runner)), None):
        orders.start = _assignment(chosen)
    return orders


def _rows(jobs: QuerySet[Job]) -> list[_Row]:
    return [_Row(*row) for row in jobs.values_list("pk", "kind", "state", "runner", "attempt")]


def _greet(poll: RunnerPoll, actor: Actor) -> Runner:
    runner, _ = Runner.objects.get_or_create(account=actor.name, name=poll.name)
    instance = "" if poll.is_leaving else poll.instance
    now = timezone.now()
    if runner.instance == instance and now - runner.last_seen < _HEARTBEAT:
        return runner
    with transaction.atomic():
        if runner.instance != instance:
            for job in runner.jobs.filter(state__in=ACTIVE_STATES):
                _take_back(job)
        if not runner.is_online:
            runner.since = now
        runner.instance, runner.last_seen = instance, now
        runner.slots, runner.is_sandboxed = poll.slots, poll.is_sandboxed
        runner.variants, runner.programs = poll.variants, poll.programs
        runner.save()
    return runner


@transaction.atomic
def _take_back(job: Job) -> None:
    """Offer a dead runner's job again, once. An open console cannot be, since its programs' state is gone."""
    attempt = job.attempt
    job.refresh_from_db()
    if job.attempt != attempt or not job.is_active or job.state == JobState.WAITING:
        return
    stopped = f"The runner {job.runner.name} stopped" if job.runner else "Its runner stopped"
    if job.state == JobState.OPEN:
        end_job(job, JobState.FAILED, f"{stopped}, and the programs ended with it.")
    elif job.attempt >= MOST_ATTEMPTS:
        end_job(job, JobState.FAILED, f"{stopped}. That is the second time for this job, so it is not offered again.")
    else:
        job.state, job.runner, job.note = JobState.WAITING, None, f"{stopped}, so the job is offered again."
        save_change(job)


@transaction.atomic
def _claim(job: Job, runner: Runner) -> bool:
    job.refresh_from_db()
    if job.state != JobState.WAITING:
        return False
    job.state, job.runner, job.note, job.log = JobState.BUILDING, runner, "Fetching", ""
    job.attempt, job.reports = job.attempt + 1, 0
    save_change(job)
    return True


@transaction.atomic
def _fail(job: Job, error: UserError) -> None:
    job.refresh_from_db()
    end_job(job, JobState.FAILED, error.sentence)


def _assignment(job: Job) -> Assignment | None:
    try:
        scenarios = [PackedScenario.of(document) for document in documents_of(job)]
    except UserError as error:
        _fail(job, error)
        return None
    return Assignment(
        job=job.pk,
        attempt=job.attempt,
        kind=JobKind(job.kind),
        ref=job.ref,
        before=job.before,
        variant=job.variant,
        program=job.program,
        finds_fix=job.finds_fix,
        main_names=main_names(),
        scenarios=scenarios,
        bug=_assigned_bug(job.bug, JobKind(job.kind)) if job.bug else None,
        idle_seconds=IDLE_LIMIT.total_seconds(),
    )


def _assigned_bug(bug: Bug, kind: JobKind) -> AssignedBug:
    facts = as_fixed_bug(bug)
    assigned = AssignedBug(id=facts.id, fixed_by=facts.fixed_by, issue=facts.issue, tests=list(facts.tests))
    if kind is JobKind.CONSOLE and (known := fix_of(bug)):  # A proof may have found it among several.
        assigned.fixed_by, _ = known
    return assigned


def _lines_for(consoles: list[HeldJob]) -> list[TypedLine]:
    given = {each.job: each.lines for each in consoles}
    waiting = ConsoleLine.objects.filter(job__in=given, answer__isnull=True).order_by("number")
    new = [line for line in waiting if line.number > given[line.job_id]][:_LINES_AT_ONCE]
    lines = []
    for line in new:
        try:
            lines.append(TypedLine(job=line.job_id, number=line.number, typed=line.typed and unsealed(line.typed)))
        except UserError as error:
            _fail(line.job, error)
            return []  # The other consoles get theirs at the next poll.
    return lines
