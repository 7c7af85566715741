"""The two places to paste a capture: against a scenario, or with none."""

from django.http import HttpResponse
from django.shortcuts import redirect

from scenarios.models import Bug
from scenarios.services.running.crashes import known_crashes
from scenarios.services.runs import record_run
from scenarios.services.snapshots import get_scenario, load_document
from scenarios.verification.judge import diagnose
from scenarios.verification.report import diagnosis_summary
from scenarios.views.access import query_view, reader_view
from scenarios.views.base import Request, actor_of, paginate, render_page
from scenarios.views.verification.forms import CaptureForm, RunForm, errors_on
from scenarios.views.verification.rows import shown_checks


@reader_view
def verify(request: Request, slug: str) -> HttpResponse:
    scenario = get_scenario(slug)
    if request.method != "POST":
        form = RunForm(initial=request.GET.dict())
    elif (form := RunForm(request.POST, request.FILES)).is_valid():
        with errors_on(form):
            (text, source), given = form.capture(), form.cleaned_data
            actor, old = actor_of(request), given["expect_fail"]
            return redirect(record_run(scenario, text, given["build"], actor, expect_fail=old, source=source)[0])
    runs = scenario.runs.select_related("build").defer("details").order_by("-judged")
    document = load_document(scenario.current_version(), workers=())
    context = {
        "scenario": scenario,
        "document": document,
        "checks": document.checks,
        "form": form,
        "page": paginate(request, runs, 15),
    }
    return render_page(request, "verification/verify.html", context, status=400 if form.errors else 200)


@query_view
def diagnose_page(request: Request) -> HttpResponse:
    form = CaptureForm(request.POST, request.FILES) if request.method == "POST" else CaptureForm()
    context: dict[str, object] = {"form": form}
    if form.is_valid():
        with errors_on(form):
            result = diagnose(*form.capture(), known_crashes())
            named = [*result.bugs_present, *(result.crash.bugs if result.crash else ())]
            context |= {
                "result": result,
                "summary": diagnosis_summary(result),
                "checks": shown_checks(result),
                "bugs": Bug.objects.filter(key__in=[bug.casefold() for bug in named]).order_by("key"),
            }
    return render_page(request, "verification/diagnose.html", context, status=400 if form.errors else 200)
