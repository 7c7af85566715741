"""Save as a scenario: a console's lines become steps, and a run on the same builds gives the before and after."""

from collections.abc import Collection
from dataclasses import replace
from itertools import count
from typing import NamedTuple

from django.db import transaction

from scenarios.client.jobs import JobKind
from scenarios.cluster import Document, Step
from scenarios.core.actor import Actor
from scenarios.errors import InputError
from scenarios.jobs.console import require_owner
from scenarios.jobs.models import ConsoleLine, Job
from scenarios.jobs.starting import documents_of
from scenarios.library.models.scenarios import Scenario
from scenarios.library.saving import create_scenario
from scenarios.readers.capture.steps import as_expect
from scenarios.readers.masks import any_matches
from scenarios.readers.rules import Rules
from scenarios.readers.scalars import slug_from
from scenarios.readers.steps import read_program_name
from scenarios.readers.transcript import CLEAN_EXIT, EndingKind, Exchange
from scenarios.readers.volatile import masks_for
from scenarios.runner.replies import LineReply
from scenarios.text import printable
from scenarios.verification.masking import is_all_masked
from scenarios.verification.texts import masker_for

_LONGEST_SLUG = 60


class Choice(NamedTuple):
    """What to keep of a console. `side` is the position of the build that is right: by default the later one.

    With no `lines`, all are kept that `is_worth_keeping`. The proposed masks go on those that are `masked`, or on all.
    """

    title: str = ""
    slug: str = ""
    side: int = -1
    lines: Collection[int] | None = None
    masked: Collection[int] | None = None


def can_be_a_step(line: ConsoleLine, reply: LineReply) -> bool:
    """Say whether the line reached the build. One that merely quit is no step, since every run ends so."""
    return line.step is not None and reply.exchange is not None and reply.ending != CLEAN_EXIT


def is_worth_keeping(line: ConsoleLine, reply: LineReply, rules: Rules) -> bool:
    """Say whether to propose the line as a step: not if it asked for help, or the program did not understand it."""
    if not (can_be_a_step(line, reply) and reply.exchange):
        return False
    is_mistake = any(any_matches(rules.errors, text) for text in reply.exchange.lines[:1])
    return not (is_mistake or reply.exchange.command.strip() == "help")


def proposed_masks(reply: LineReply, rules: Rules) -> list[str]:
    """Return masks for what changes from run to run, unless they would leave nothing to judge."""
    output = _own_output(reply.exchange, rules) if reply.exchange else []
    masks = masks_for(output)
    if masks and is_all_masked(list(map(masker_for(Step(""), masks), output))):
        return []
    return list(masks)


def _own_output(exchange: Exchange, rules: Rules) -> list[str]:
    return [text for text in exchange.lines if not rules.ignores(text)]


@transaction.atomic
def save_console(job: Job, choice: Choice, actor: Actor) -> Job:
    """Store the scenario, and return the job that runs it.

    Leaving a line out may change what the others print, so the console's own output is never kept as a run.
    """
    require_owner(job, actor)
    builds = job.builds
    if not -1 <= choice.side < len(builds) or not builds:
        raise InputError("this console has no such build")
    base = next(iter(documents_of(job)), Document("", program=job.program))
    steps, services = _steps_and_services(job, choice, job.rules.with_scenario(base))
    title = printable(choice.title.strip()) or (job.bug.title if job.bug else f"Console {job.pk}")
    document = replace(
        base,
        slug=choice.slug.strip() or _free_slug(title),
        title=_distinct_title(title, job),
        description="",
        bugs=(job.bug.public_id,) if job.bug else base.bugs,
        steps=tuple(steps),
        services=tuple(dict.fromkeys([*base.services, *services])),
        checks=(),
        known_open=False,
        repeat=1,
        variants=(job.variant,) if job.variant else base.variants,
    )
    scenario = create_scenario(document, actor, "Saved from a console")
    right = builds.pop(choice.side)
    return Job.objects.create(
        kind=JobKind.RUN,
        owner=actor.name,
        bug=job.bug,
        scenarios=[[scenario.slug, scenario.version_number]],
        ref=right.commit,
        before=builds[0].commit if builds else "",
        variant=job.variant,
        commits=[each.model_dump() for each in (*builds, right)],
        console=job,
    )


def _steps_and_services(job: Job, choice: Choice, rules: Rules) -> tuple[list[Step], list[str]]:
    """Return a step for each chosen line, and the services that the console started for those lines."""
    steps: list[Step] = []
    services: list[str] = []
    for line in job.lines.filter(answer__isnull=False).order_by("number"):
        reply = line.replies[choice.side]
        is_chosen = is_worth_keeping(line, reply, rules) if choice.lines is None else line.number in choice.lines
        if is_chosen and line.step and can_be_a_step(line, reply):
            step = _expecting(line.step, reply, rules)
            if step.expect and (choice.masked is None or line.number in choice.masked):
                step = replace(step, masks=tuple(dict.fromkeys([*step.masks, *proposed_masks(reply, rules)])))
            steps.append(step)
            services += map(read_program_name, reply.services)
    if not steps:
        raise InputError("there is no line to keep; type a command, and leave it ticked")
    return steps, services


def _expecting(typed: Step, reply: LineReply, rules: Rules) -> Step:
    """Return the step that expects this reply. Of a crash, or of output that was cut, it expects only survival."""
    exchange, step = reply.exchange, typed.unjudged()
    if reply.password_prompt and reply.password_prompt not in rules.prompts:
        step = replace(step, prompt=reply.password_prompt)
    if exchange is None or reply.ending or reply.omitted_lines:
        return step
    step = replace(step, expect=as_expect(_own_output(exchange, rules)), masks=typed.masks, within=typed.within)
    if exchange.ending and exchange.ending.kind is EndingKind.EXITED:
        errors = exchange.stderr
        stderr = as_expect([text for text in errors if not rules.ignores(text)])
        return replace(step, exit_code=int(exchange.ending.detail) or None, stderr=stderr or None)
    return replace(step, order=typed.order)


def _distinct_title(title: str, job: Job) -> str:
    """Number a title that another scenario of the job's bug has, since the bug's page lists them by title."""
    taken = set(job.bug.scenarios.values_list("title", flat=True)) if job.bug else set()
    titles = (title if number == 1 else f"{title} ({number})" for number in count(1))
    return next(each for each in titles if each not in taken)


def _free_slug(title: str) -> str:
    start = slug_from(title)[:_LONGEST_SLUG].rstrip("-")
    slugs = (start if number == 1 else f"{start}-{number}" for number in count(1))
    return next(slug for slug in slugs if not Scenario.objects.filter(slug__iexact=slug).exists())
