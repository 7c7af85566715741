"""The two places to paste a capture: against a scenario, or with none."""

from django.http import HttpResponse
from django.shortcuts import redirect

from scenarios.bugs.models import Bug
from scenarios.core.views.access import query_view, reader_view
from scenarios.core.views.base import Request, actor_of, form_data, paginate, render_form
from scenarios.library.snapshots import get_scenario, load_document
from scenarios.runs.pastes import project_rules, record_run
from scenarios.runs.running.crashes import known_crashes
from scenarios.runs.views.forms import CaptureForm, RunForm, errors_on
from scenarios.runs.views.panels import recent_builds
from scenarios.runs.views.rows import shown_checks
from scenarios.verification.completeness import beyond_a_paste
from scenarios.verification.judge import diagnose
from scenarios.verification.report import diagnosis_summary


@reader_view
def verify(request: Request, slug: str) -> HttpResponse:
    scenario = get_scenario(slug)
    if request.method == "POST":
        form = RunForm(request.POST, request.FILES)
    else:
        form = RunForm(initial=request.GET.dict())
    if form.is_valid():
        with errors_on(form):
            text, source = form.capture()
            build, expect_fail = form.cleaned_data["build"], form.cleaned_data["expect_fail"]
            run, _ = record_run(scenario, text, build, actor_of(request), expect_fail=expect_fail, source=source)
            return redirect(run)
    runs = scenario.runs.select_related("build", "suite").defer("details", "suite__scenarios").order_by("-judged")
    document = load_document(scenario.current_version(), workers=())
    context = {
        "scenario": scenario,
        "document": document,
        "checks": document.checks,
        "takes_a_paste": not beyond_a_paste(document),
        "form": form,
        "page": paginate(request, runs, 15),
        "recent_builds": recent_builds(),
    }
    return render_form(request, "runs/verify.html", context)


@query_view
def diagnose_page(request: Request) -> HttpResponse:
    form = CaptureForm(*form_data(request))
    context: dict[str, object] = {"form": form}
    if form.is_valid():
        with errors_on(form):
            result = diagnose(*form.capture(), known_crashes(), project_rules().prompts)
            named = list(result.bugs_present)
            named += [bug for crash in result.crashes for bug in crash.bugs]
            context |= {
                "result": result,
                "summary": diagnosis_summary(result),
                "checks": shown_checks(result),
                "bugs": Bug.objects.filter(key__in=[bug.casefold() for bug in named]).order_by("key"),
            }
    return render_form(request, "runs/diagnose.html", context)
