"""The console's page, and what its owner does there."""

from collections.abc import Sequence
from datetime import timedelta
from typing import Any

from django.http import HttpResponse
from django.shortcuts import redirect
from django.utils import timezone
from django.views.decorators.http import require_POST
from django_htmx.http import trigger_client_event

from scenarios.client.jobs import JobState
from scenarios.core.views.access import editor_view
from scenarios.core.views.base import Request, actor_of, render_page
from scenarios.jobs.console import end_console, get_console, start_again, type_lines
from scenarios.jobs.models import ConsoleLine, Job
from scenarios.jobs.saving import Choice, save_console
from scenarios.jobs.sealing import unsealed
from scenarios.jobs.views.following import following, unchanged
from scenarios.jobs.views.replies import turn_of
from scenarios.library.models.scenarios import ScenarioVersion
from scenarios.library.stored_steps import load_steps
from scenarios.records.reproduction import capture_in

_PENDING_SHOWN = 20
# How long after a line its answer is looked for many times a second.
_EAGER_FOR = timedelta(seconds=3)


def console_page(request: Request, job: Job) -> HttpResponse:
    """Show the console. For htmx, show only the lines `after` the last that the page has, and its present state."""
    pending = list(job.lines.filter(answer__isnull=True).order_by("number")[:_PENDING_SHOWN]) if job.is_active else []
    context = following(job, _pace(job, pending))
    if unchanged(request, context):
        return HttpResponse(status=204)
    after = request.GET.get("after", "") if request.htmx else ""
    shown = int(after) if after.isdecimal() and len(after) < 9 else -1
    answered = list(job.lines.filter(number__gt=shown, answer__isnull=False).order_by("number"))
    is_mine = request.user.get_username() == job.owner and getattr(request.user, "can_edit", False)
    last = job.lines.filter(answer__isnull=False).order_by("number").last()
    context |= {
        "turns": [turn_of(line, job.rules) for line in answered],
        "pending": [line for line in pending if line.number and line.number > _last(answered, shown)],
        "after": _last(answered, shown),
        "is_mine": is_mine,
        "sides": _sides(job, last),
        "password_prompt": last.password_prompt if last and job.is_active else "",
        "next_step": _next_step(job) if is_mine and job.is_active else None,
    }
    return render_page(request, "jobs/console.html", context, partial="update")


def _last(answered: Sequence[ConsoleLine], shown: int) -> int:
    return answered[-1].number if answered else shown


def _pace(job: Job, pending: Sequence[ConsoleLine]) -> str:
    if job.state != JobState.OPEN:
        return "300ms"
    if not pending:
        return "3s"
    return "40ms" if timezone.now() - pending[0].created < _EAGER_FOR else "300ms"


def _sides(job: Job, last: ConsoleLine | None) -> list[dict[str, Any]]:
    ended = [reply.is_last for reply in last.replies] if last else [False] * len(job.commits)
    return [{"build": build, "has_ended": has_ended} for build, has_ended in zip(job.builds, ended, strict=True)]


def _next_step(job: Job) -> dict[str, Any] | None:
    """Return the first step that has not been typed yet, of the scenario or else of the bug's reproduction."""
    commands: list[tuple[str, str]] = []
    for slug, number in job.scenarios:
        if version := ScenarioVersion.objects.filter(scenario__slug=slug, number=number).first():
            commands = [(step.run, step.program) for step in load_steps(version)]
    if not commands and job.bug:
        prompt = job.rules.prompt
        session = capture_in(dict(job.bug.record.fields)).splitlines()
        commands = [(line.removeprefix(prompt), "") for line in session if line.startswith(prompt)]
    done = 0
    for typed in job.lines.filter(typed__isnull=False).order_by("number").values_list("typed", flat=True):
        if typed and done < len(commands) and unsealed(typed)["run"] == commands[done][0]:
            done += 1
    if done == len(commands):
        return None
    return {"number": done + 1, "total": len(commands), "run": commands[done][0], "program": commands[done][1]}


@editor_view
@require_POST
def type_line(request: Request, pk: int) -> HttpResponse:
    job = get_console(pk)
    type_lines(job, request.POST.get("line", ""), actor_of(request), request.POST.get("program", ""))
    if request.htmx:
        return trigger_client_event(HttpResponse(status=204), "typed")
    return redirect(f"{job.get_absolute_url()}#prompt")


@editor_view
@require_POST
def end(request: Request, pk: int) -> HttpResponse:
    job = get_console(pk)
    end_console(job, actor_of(request))
    return redirect(job)


@editor_view
@require_POST
def again(request: Request, pk: int) -> HttpResponse:
    return redirect(start_again(get_console(pk), actor_of(request)))


@editor_view
@require_POST
def save(request: Request, pk: int) -> HttpResponse:
    def numbers(name: str) -> set[int]:
        return {int(text) for text in request.POST.getlist(name) if text.isdecimal() and len(text) < 9}

    side = 0 if request.POST.get("side") == "0" else -1
    choice = Choice(request.POST.get("title", ""), "", side, numbers("keep"), numbers("mask"))
    return redirect(save_console(get_console(pk), choice, actor_of(request)))
