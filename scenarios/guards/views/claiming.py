"""Opening a bug for a test's failure, or giving the test to a bug that there is."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse
from django.views.decorators.http import require_POST

from scenarios.bugs.editing import get_bug
from scenarios.core.addresses import absolute_url
from scenarios.core.views.access import editor_view
from scenarios.core.views.base import Request, actor_of, render_form
from scenarios.errors import NotFoundError
from scenarios.guards.claiming import name_for, open_bug_for
from scenarios.guards.listing import Row
from scenarios.guards.models import UnitTest
from scenarios.guards.proposals import add_tests
from scenarios.guards.views.results import rows_of
from scenarios.runs.models.runs import Build
from scenarios.runs.views.forms import errors_on
from scenarios.runs.views.new_bugs import RunBugForm, fenced


def _initial(build: Build, row: Row) -> dict[str, str]:
    address = absolute_url(reverse("unit_result", args=[build.pk, row.test.pk]))
    description = f"Seen in [this result]({address}).\n"
    if row.text:
        description += f"\n{fenced('', row.text)}"
    return {"title": f"{row.test.name[:140]} fails", "description": description}


@editor_view
def open_bug(request: Request, pk: int, test: int) -> HttpResponse:
    build = get_object_or_404(Build, pk=pk)
    row = rows_of(build, test)[0]
    form = RunBugForm(initial=_initial(build, row))
    if request.method == "POST":
        form = RunBugForm(request.POST)
    if form.is_valid():
        with errors_on(form):
            bug = open_bug_for(row.test, actor=actor_of(request), **form.cleaned_data)
            messages.success(request, f"{bug.public_id} has this test as its guard.")
            return redirect(bug)
    context = {"build": build, "test": row.test, "bugs": row.bugs, "form": form}
    return render_form(request, "guards/new_bug.html", context)


@editor_view
@require_POST
def guard_a_bug(request: Request, pk: int, test: int) -> HttpResponse:
    name = name_for(get_object_or_404(UnitTest, pk=test))
    try:
        bug = get_bug(request.POST.get("bug", "").strip())
    except NotFoundError as error:
        messages.error(request, error.sentence)
    else:
        add_tests({bug.pk: [name]}, actor_of(request))
        messages.success(request, f"This test guards {bug.public_id}.")
    return redirect("unit_result", pk, test)
