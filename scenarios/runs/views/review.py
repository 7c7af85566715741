"""A run: what differed, and the sign-off."""

from typing import Any

from django import forms
from django.contrib import messages
from django.core.paginator import Page, Paginator
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse
from django.views.decorators.http import require_POST

from scenarios.bugs.models import Bug
from scenarios.cluster import Document
from scenarios.core.branches import MAIN
from scenarios.core.views.access import editor_view, reader_view
from scenarios.core.views.base import Request, actor_of, download, form_data, render_form
from scenarios.formatters.quirks import quirk_for
from scenarios.library.snapshots import load_document
from scenarios.runs.models.history import Regression
from scenarios.runs.models.runs import Decision, Outcome, Run, SignOff
from scenarios.runs.overview.origins import reach_of, speaks_for
from scenarios.runs.pastes import judge_again
from scenarios.runs.signoff_reasons import Objection, objection_to
from scenarios.runs.signoff_texts import before_of, contradicted_by
from scenarios.runs.signoffs import sign_off_run
from scenarios.runs.verification_state import fingerprints
from scenarios.runs.views.banner import banner_of
from scenarios.runs.views.forms import SignOffForm, errors_on
from scenarios.runs.views.panels import signoff_list
from scenarios.runs.views.rows import shown_checks
from scenarios.runs.views.transcript import STEPS_A_PAGE, page_of_step, shown_crashes, shown_steps, steps_in_trouble
from scenarios.verification.report import junit
from scenarios.verification.results import NoVerdict, Presence, Result, StepResult, Verdict

_PROPOSED: dict[str, Decision] = {Verdict.PASSED: Decision.VERIFIED, Verdict.FAILED: Decision.FAILED}


class RunSignOffForm(SignOffForm):
    bug = forms.ChoiceField(widget=forms.RadioSelect)
    reason = forms.CharField(required=False, max_length=2000, label="Reason for verifying it")
    field_order = ["bug", "verdict", "reason"]

    def __init__(self, objections: dict[Outcome, Objection | None], *args: Any) -> None:
        outcomes = list(objections)
        first = outcomes[0]
        super().__init__(*args)
        self.initial = {"bug": first.bug.key, "verdict": None}
        if objections[first] in (None, Objection.NOT_PASSED):
            self.initial["verdict"] = _PROPOSED.get(first.verdict)
        self.bugs = {each.bug.key: each.bug for each in outcomes}
        choices = [(each.bug.key, f"{each.bug.public_id} ({each.verdict})") for each in outcomes]
        self.fields["bug"].choices = choices  # type: ignore[attr-defined]
        if len(outcomes) == 1:
            self.fields["bug"].widget = forms.HiddenInput()
        needs = [f"Verifying {each.bug} needs one, since {why}." for each, why in objections.items() if why]
        self.fields["reason"].help_text = " ".join(needs)
        if not needs:
            del self.fields["reason"]


def get_run(pk: int) -> Run:
    return get_object_or_404(Run.objects.select_related("scenario", "version", "build", "judgement", "suite"), pk=pk)


def _outdated(run: Run, outcomes: list[Outcome]) -> bool:
    # Another branch is judged by its own scenario files, whatever the main line's say.
    if run.version.number == run.scenario.version_number or not speaks_for(MAIN, run.suite):
        return False
    current = fingerprints(run.scenario.current_version(), [each.bug for each in outcomes])
    return not outcomes or any(each.fingerprint != current[each.bug_id] for each in outcomes)


def _bugs(run: Run, outcomes: list[Outcome]) -> list[tuple[str, Bug | None, Verdict]]:
    by_key = {each.bug.key: each.bug for each in outcomes}
    return [(name, by_key.get(name.casefold()), verdict) for name, verdict in run.result.bugs.items()]


def _other_verdicts(run: Run) -> list[Run]:
    """The runs that make this one flaky."""
    if not run.flaky:
        return []
    alike = run.build.runs.filter(scenario=run.scenario, version=run.version, flaky=True).select_related("suite")
    others = alike.exclude(verdict=run.verdict, known_open=run.known_open).defer("details").order_by("pk")
    return [other for other in others if _variant(other) == _variant(run)]


def _variant(run: Run) -> str:
    if run.suite is None:
        return ""
    return run.suite.variant


def _stored_before(run: Run, document: Document) -> Result | None:
    """Return the result of the stored "before" to compare a run with.

    A known bug needs none, since its quirk gives it.
    """
    all_are_known = bool(run.result.bugs) and all(quirk_for(name) for name in run.result.bugs)
    if all_are_known or not document.checks:
        return None
    before = before_of(run.scenario)
    if before is None:
        return None
    return before[1]


def _regressions(run: Run, outcomes: list[Outcome]) -> list[tuple[Bug, SignOff]]:
    """List each bug whose sign-off this run contradicts."""
    regressions = []
    for outcome in outcomes:
        verified = contradicted_by(run, outcome)
        if verified:
            regressions.append((outcome.bug, verified))
    return regressions


def _page_of_steps(result: Result, asked: str | None) -> "Page[StepResult]":
    """Pick the page that is asked for, or else the one on which the trouble begins."""
    first = next(iter(steps_in_trouble(result)), 1)
    return Paginator(result.steps, STEPS_A_PAGE).get_page(asked or page_of_step(first))


def _what_it_showed(run: Run, asked_page: str | None) -> dict[str, Any]:
    result, scenario = run.result, run.scenario
    document = load_document(run.version, workers=())
    checks = shown_checks(result, run, _stored_before(run, document))
    version_url = scenario.get_absolute_url()
    if run.version.number != scenario.version_number:
        version_url += f"?version={run.version.number}"
    correct_url = f"{scenario.get_absolute_url()}#checks"
    if document.steps:
        correct_url = f"{reverse('steps', args=[scenario.slug])}?run={run.pk}"
    page = _page_of_steps(result, asked_page)
    return {
        "run": run,
        "step_page": page,
        "result": result,
        "document": document,
        "banner": banner_of(run),
        "steps": shown_steps(result, list(page), document.cluster.definitions_by_name),
        "crash_is_in_a_step": any(step.status is NoVerdict.CRASHED for step in result.steps),
        "crashes": shown_crashes(run),
        "checks": checks,
        "differences": sum(len(each.check.mismatches) for each in checks),
        "any_quirk_decided": any(quirk.presence is not Presence.UNDETERMINED for quirk in result.quirks),
        "version_url": version_url,
        "correct_url": correct_url,
    }


@reader_view
def run_page(request: Request, pk: int) -> HttpResponse:
    run = get_run(pk)
    outcomes = list(run.outcomes.select_related("bug").order_by("bug__key"))
    objections = {outcome: objection_to(run, outcome) for outcome in outcomes}
    form = None
    if outcomes:
        form = RunSignOffForm(objections, *form_data(request))
    if form and form.is_valid():
        with errors_on(form):
            bug = form.bugs[form.cleaned_data["bug"]]
            signoff = sign_off_run(bug, run, form.statement(request), actor_of(request))
            messages.success(request, f"{bug.public_id} is signed off as {signoff.verdict} on build {run.build}.")
            if len(outcomes) > 1:
                return redirect(run)  # Its other bugs are signed off here too.
            return redirect(bug)
    context = _what_it_showed(run, request.GET.get("page")) | {
        "bugs": _bugs(run, outcomes),
        "regressions": _regressions(run, outcomes),
        "unordered": Regression.objects.filter(bug__in=[each.bug_id for each in outcomes], unordered=run),
        "reach": reach_of(run),
        "other_verdicts": _other_verdicts(run),
        "proves_nothing": not run.expect_fail and Objection.MISSED in objections.values(),
        "outdated": _outdated(run, outcomes),
        "form": form,
        **signoff_list(run.signoffs.all(), name_bugs=True),
    }
    return render_form(request, "runs/run.html", context)


@editor_view
@require_POST
def again(request: Request, pk: int) -> HttpResponse:
    return redirect(judge_again(get_run(pk), actor_of(request)))


@reader_view
def capture_file(request: Request, pk: int) -> HttpResponse:
    run = get_run(pk)
    return download(run.capture.text, f"{run.scenario.slug}-run-{pk}.txt", "text/plain; charset=utf-8")


@reader_view
def junit_file(request: Request, pk: int) -> HttpResponse:
    run = get_run(pk)
    document = junit(run.result, run.scenario.slug, run.build.name, run.expect_fail)
    return download(document, f"{run.scenario.slug}-run-{pk}.xml", "application/xml")
