"""Starting a job, the page that follows it, and the list of runners."""

from typing import Any

from django import forms
from django.http import HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils import timezone
from django.views.decorators.http import require_POST, require_safe

from scenarios.bugs.models import Bug
from scenarios.client.jobs import JobKind
from scenarios.core.addresses import absolute_url
from scenarios.core.views.access import editor_view, reader_view
from scenarios.core.views.base import Request, actor_of, paginate, render_form, render_page
from scenarios.jobs.models import Job, Runner
from scenarios.jobs.starting import KEPT_FOR, JobRequest, cancel_job, get_job, has_guard, regression_of, start_job
from scenarios.jobs.views.console import console_page
from scenarios.jobs.views.following import following, unchanged
from scenarios.jobs.views.results import results_of
from scenarios.library.models.scenarios import Scenario
from scenarios.library.stored_steps import load_steps
from scenarios.runs.models.runs import Run
from scenarios.runs.views.forms import errors_on

_STEPS_OFFERED = 200


class JobForm(forms.Form):
    kind = forms.ChoiceField(choices=Job._meta.get_field("kind").choices or (), widget=forms.RadioSelect, label="Job")
    ref = forms.CharField(
        required=False,
        label="Build",
        help_text="A branch, a tag, a commit, or a pull request as #12. Empty means the main line.",
    )
    before = forms.CharField(required=False, label="Earlier build", help_text="To show beside it, or to search from.")
    variant = forms.CharField(required=False)
    bug = forms.CharField(required=False)
    scenario = forms.CharField(required=False, help_text="Its slug.")
    after_step = forms.IntegerField(required=False, min_value=0, label="Start after step")
    program = forms.CharField(required=False, help_text="For a console with no scenario: a name from xceweb.toml.")

    def job_request(self) -> JobRequest:
        given = self.cleaned_data
        return JobRequest(**given)._replace(kind=JobKind(given["kind"]), after_step=given["after_step"] or 0)


def job_buttons(bug: Bug | None = None, scenario: Scenario | None = None) -> dict[str, Any]:
    """Return what the buttons of a bug or a scenario need to know."""
    known = list(Runner.objects.all())
    runners = [runner for runner in known if runner.is_online]
    context = {"bug": bug, "scenario": scenario, "has_runners": bool(known), "is_online": bool(runners)}
    if not runners:
        return context
    version = scenario.current_version() if scenario else None
    steps = load_steps(version) if version else ()
    return context | {
        "variants": sorted({name for runner in runners for name in runner.variants}),
        "steps": steps[:_STEPS_OFFERED],
        "can_run": bool(
            steps or (version and version.checks) or (bug and bug.scenarios.filter(archived=False).exists())
        ),
        "is_fixed": bool(bug and bug.status == "fixed"),
        "can_prove": bool(bug and bug.status == "fixed" and has_guard(bug)),
        "can_bisect": bool(bug and bug.verification == Bug.Verification.REGRESSED and regression_of(bug)),
    }


@editor_view
def new_job(request: Request) -> HttpResponse:
    form = JobForm(request.POST or None, initial={"kind": JobKind.CONSOLE} | request.GET.dict())
    if form.is_valid():
        with errors_on(form):
            return redirect(start_job(form.job_request(), actor_of(request)))
    return render_form(request, "jobs/new.html", {"form": form})


def _retry_url(job: Job) -> str:
    """Return the address of the form for a new job, filled in as this one was."""
    asked = {
        "kind": job.kind,
        "bug": job.bug.public_id if job.bug else "",
        "scenario": job.slugs[0] if len(job.slugs) == 1 and job.kind != JobKind.PROVE else "",
        "ref": job.ref,
        "before": job.before,
        "variant": job.variant,
    }
    return reverse("job-new", query={name: value for name, value in asked.items() if value})


@reader_view
@require_safe
def job_page(request: Request, pk: int) -> HttpResponse:
    job = get_job(pk)
    if job.is_console:
        return console_page(request, job)
    context = following(job, "200ms")
    if unchanged(request, context):
        return HttpResponse(status=204)
    by_key = Run.objects.select_related("scenario", "build", "judgement").in_bulk(job.run_ids)
    runs = [by_key[pk] for pk in job.run_ids if pk in by_key]
    context |= {"runs": runs, "retry_url": _retry_url(job), **results_of(job, runs)}
    if job.console_id and runs:
        context["saved"] = runs[0].scenario
    return render_page(request, "jobs/job.html", context, partial="job")


@editor_view
@require_POST
def cancel(request: Request, pk: int) -> HttpResponse:
    job = get_job(pk)
    cancel_job(job, actor_of(request))
    return redirect(job)


@reader_view
@require_safe
def runners(request: Request) -> HttpResponse:
    recent = list(Runner.objects.filter(last_seen__gt=timezone.now() - KEPT_FOR).order_by("name"))
    context = {
        "runners": sorted(recent, key=lambda runner: not runner.is_online),
        "is_online": any(runner.is_online for runner in recent),
        "page": paginate(request, Job.objects.select_related("runner", "bug").defer("log").order_by("-pk")),
        "server_url": absolute_url("/").rstrip("/"),
    }
    return render_page(request, "jobs/runners.html", context)
