"""Typing into a console, ending it, and starting it again."""

from django.db import transaction

from scenarios.client.jobs import JobState
from scenarios.cluster import Step
from scenarios.cluster.steps import MAX_STEPS
from scenarios.core.actor import Actor
from scenarios.errors import ForbiddenError, InputError, NotFoundError, RefusedError
from scenarios.jobs.models import ConsoleLine, Job
from scenarios.jobs.starting import add_lines, end_job, get_job, save_change
from scenarios.readers.steps import read_indented_line, read_program_name
from scenarios.text import quoted

LONGEST_LINE = 10_000


def get_console(number: int) -> Job:
    job = get_job(number)
    if not job.is_console:
        raise NotFoundError(f"job {number} is no console")
    return job


def require_owner(job: Job, actor: Actor) -> None:
    if actor.name != job.owner:
        raise ForbiddenError(f"this console is {job.owner}'s, and only its owner can use it")


@transaction.atomic
def type_lines(job: Job, text: str, actor: Actor, program: str = "") -> list[ConsoleLine]:
    """Queue each line of the text for every build. Lines may be typed ahead, even while the console is being built."""
    require_owner(job, actor)
    name = program.strip() and read_program_name(program)
    steps = [Step(_read_line(line), program=name) for line in text.splitlines() or [""]]
    job.refresh_from_db()
    if name and job.programs and name not in job.programs:
        raise InputError(f"xceweb.toml has no program {quoted(name)} to type into")
    if not job.is_active or job.lines.filter(number__gt=0, typed__isnull=True).exists():
        raise RefusedError("this console has ended; start it again to go on")
    if job.lines.count() + len(steps) > MAX_STEPS + 1:
        raise RefusedError(f"a console takes up to {MAX_STEPS:,} lines; start another")
    lines = add_lines(job, steps)
    save_change(job)
    return lines


def _read_line(line: str) -> str:
    if len(line) > LONGEST_LINE:
        raise InputError(f"a line can have up to {LONGEST_LINE:,} characters")
    return read_indented_line(line.expandtabs(4))


@transaction.atomic
def end_console(job: Job, actor: Actor) -> None:
    """Ask the programs to end, so that a leak is reported. If they are busy or out of reach, just stop them."""
    require_owner(job, actor)
    job.refresh_from_db()
    if not job.is_active:
        return
    if job.state != JobState.OPEN or job.has_lost_its_runner or job.lines.filter(answer__isnull=True).exists():
        end_job(job, JobState.CANCELLED, f"{actor.name} ended it.")
    else:
        add_lines(job, [None])
        save_change(job)


@transaction.atomic
def start_again(job: Job, actor: Actor) -> Job:
    """Open a console of the actor's own on the same builds, and type the lines that all of them lived through.

    It stops at a password, which was not kept, and so has to be typed again.
    """
    commits = [build.commit for build in job.builds]
    again = Job.objects.create(
        kind=job.kind,
        owner=actor.name,
        bug=job.bug,
        scenarios=job.scenarios,
        ref=commits[-1] if commits else job.ref,
        before=commits[0] if len(commits) > 1 else job.before,
        variant=job.variant,
        program=job.program,
        finds_fix=job.finds_fix and not commits,
        commits=job.commits,
    )
    ConsoleLine.objects.create(job=again, number=0)
    steps = []
    for line in job.lines.filter(number__gt=0).order_by("number"):
        if not line.replies or any(reply.is_last or reply.stand_in for reply in line.replies):
            break
        steps.append(line.step)
    add_lines(again, steps)
    return again
