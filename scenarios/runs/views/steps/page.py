"""The Steps tab: each step beside what a build printed for it."""

from itertools import zip_longest

from django.contrib import messages
from django.http import HttpResponse, QueryDict
from django.shortcuts import redirect

from scenarios.cluster import Document
from scenarios.core.views.access import reader_view
from scenarios.core.views.base import Request, paginate
from scenarios.core.views.errors import status_of
from scenarios.errors import NotFoundError, UserError
from scenarios.library.models.scenarios import StoredFile
from scenarios.library.saving import stale_warnings
from scenarios.library.snapshots import get_version, load_document
from scenarios.library.views.viewing import Viewing
from scenarios.runs.models.runs import Run
from scenarios.runs.pastes import project_rules, result_by
from scenarios.runs.signoffs import current_signoffs
from scenarios.runs.views.steps.actions import act
from scenarios.runs.views.transcript import STEPS_A_PAGE, page_of_step, shown_steps, steps_in_trouble
from scenarios.verification.results import NoVerdict

_RUNS_OFFERED = 12
_FAILURES_LINKED = 8


@reader_view
def steps_page(request: Request, slug: str) -> HttpResponse:
    viewing = Viewing.of(request, slug)
    if request.method != "POST":
        return _page(viewing)
    warned_before = stale_warnings(viewing.scenario)
    try:
        place = act(request, get_version(viewing.scenario, request.POST.get("seen")))
    except UserError as error:
        return _page(Viewing.of(request, slug), error)

    warnings = [warning for warning in stale_warnings(viewing.scenario) if warning not in warned_before]
    for warning in warnings:
        messages.warning(request, warning)
    if place is None:
        return redirect(request.get_full_path())
    # The change shows in its place. A warning stands at the top, so then the page is not scrolled.
    address = request.path + link_to_step(place + 1, request.GET)
    if warnings:
        address = address.partition("#")[0]
    return redirect(address)


def link_to_step(number: int, query: QueryDict) -> str:
    """What follows the tab's path: the rest of the query, the step's page and its anchor."""
    query = query.copy()
    query.pop("page", None)
    if number > STEPS_A_PAGE:
        query["page"] = str(page_of_step(number))
    return f"?{query.urlencode()}#step-{number}".replace("?#", "#")


def _chosen_run(viewing: Viewing, runs: list[Run]) -> Run | None:
    number = viewing.request.GET.get("run", "")
    if not number:
        return next(iter(runs), None)
    run = None
    if number.isdecimal() and len(number) < 10:
        run = viewing.scenario.runs.filter(pk=number).first()
    if run is None:
        raise NotFoundError(f"{viewing.scenario.slug} has no such run")
    return run


def _files(document: Document) -> list[tuple[str, int | None]]:
    """List a scenario's files, each with its size, or None if it was never stored."""
    stored = StoredFile.objects.filter(digest__in=[each.digest for each in document.files])
    sizes = dict(stored.values_list("digest", "size"))
    return [(each.name, sizes.get(each.digest)) for each in document.files]


def _page(viewing: Viewing, refusal: UserError | None = None) -> HttpResponse:
    document = load_document(viewing.version, workers=())
    runs = list(viewing.scenario.runs.select_related("build").defer("details").order_by("-judged")[:_RUNS_OFFERED])
    run = _chosen_run(viewing, runs)
    result = None
    if run:
        result = result_by(viewing.version, run)
        if run not in runs:
            runs.insert(0, run)
    page = paginate(viewing.request, document.steps, STEPS_A_PAGE)
    printed, shown, failures = [], [], []
    if result:  # There is none if the capture is too large to judge while the page waits.
        printed = result.steps[: len(document.steps)]
        shown = shown_steps(result, printed[max(page.start_index() - 1, 0) : page.end_index()])
        failures = [number for number in steps_in_trouble(result) if number <= len(printed)][:_FAILURES_LINKED]
    context = {
        "document": document,
        "steps": page,
        "numbered": [(number, *pair) for number, pair in enumerate(zip_longest(page, shown), page.start_index())],
        "failures": [(number, link_to_step(number, viewing.request.GET)) for number in failures],
        "files": _files(document),
        "runs": runs,
        "run": run,
        "result": result,
        "is_judged_anew": run and run.version_id != viewing.version.pk,
        "lacks_output": any(step.status is NoVerdict.ABSENT for step in printed),
    }
    if viewing.editable:
        context["signoffs"] = current_signoffs(viewing.scenario)
        context["prompt"] = project_rules(viewing.scenario).prompt.strip()
    if refusal:
        context |= {"refusal": refusal, "typed": viewing.request.POST}
        return viewing.render("runs/steps/steps.html", context, status=status_of(refusal))
    return viewing.render("runs/steps/steps.html", context)
