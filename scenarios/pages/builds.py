"""The matrix of scenarios by a branch's builds, and one build's report."""

import re
from typing import Any

from django import forms
from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect

from scenarios.bugs.models import Bug
from scenarios.core.branches import MAIN
from scenarios.core.views.access import reader_view
from scenarios.core.views.base import Request, actor_of, paginate, render_page
from scenarios.errors import InputError, RefusedError
from scenarios.gate.answer import gate_of
from scenarios.guards.listing import counts_by_build
from scenarios.guards.views.results import summary_for_report
from scenarios.library.models.scenarios import Scenario
from scenarios.runs.builds import find_build, move_build
from scenarios.runs.models.history import Commit, Regression
from scenarios.runs.models.runs import Build
from scenarios.runs.overview import lanes
from scenarios.runs.overview.build_report import report_of
from scenarios.runs.overview.grid import Grid
from scenarios.runs.overview.lanes import Lane
from scenarios.runs.overview.origins import lines_of
from scenarios.runs.views.panels import signoff_list
from scenarios.text import storable

BUILDS_SHOWN = 10
_GROUPS_SHOWN = 20
_MOVE_CHOICES = 100
_SHOWN = {"named": lanes.NAMED, "all": lanes.ALL}


class MoveForm(forms.Form):
    before = forms.ModelChoiceField(Build.objects.all(), required=False)


def _asked(request: Request, name: str) -> str:
    return storable(request.GET.get(name, "")).strip()


def _pull_request(text: str) -> Lane | None:
    number = re.fullmatch(r"#?([1-9][0-9]{0,8})", text)
    if number is None:
        return None
    return lanes.lane_of_pull_request(int(number[1]))


def _chosen_lane(request: Request) -> Lane | None:
    pr, branch = _asked(request, "pr"), _asked(request, "branch")
    if pr:
        lane = _pull_request(pr)
        if lane is None:
            raise InputError("a pull request is given by its number")
        return lane
    if branch:
        return lanes.lane_of_branch(branch)
    return _SHOWN.get(_asked(request, "show"))


def _found(text: str) -> str:
    """The address of the branch, pull request or build that was typed."""
    branch = lanes.lane_of_branch(text)
    if branch.builds().exists():
        return branch.url
    build = find_build(text)
    if build:
        return build.get_absolute_url()
    return (_pull_request(text) or branch).url


def _regressions_on_names(lane: Lane) -> list[tuple[Bug, Regression]]:
    """Return the bugs that came back on builds that are only names, which the main line's columns cannot show."""
    if lane.line != MAIN:
        return []
    found = Regression.objects.filter(build__commit="", mended=None).select_related("bug", "build", "run")
    return [(regression.bug, regression) for regression in found.defer("run__details").order_by("-pk")[:_GROUPS_SHOWN]]


@reader_view
def matrix_page(request: Request) -> HttpResponse:
    sought = _asked(request, "find")
    if sought:
        return redirect(_found(sought))
    offered = lanes.offered_lanes()
    lane = _chosen_lane(request) or offered.first
    variants = lane.variants()
    variant = _asked(request, "variant").lower() or variants[0]
    if variant not in variants:
        variants = [*variants, variant]
    window = Paginator(lane.builds(variant), BUILDS_SHOWN).get_page(request.GET.get("builds"))
    grid = Grid(lane, variant, list(window), (window.number - 1) * BUILDS_SHOWN)
    page = paginate(request, grid.scenarios())
    columns = grid.columns()
    context = {
        "offered": offered,
        "lane": lane,
        "named": lanes.NAMED,
        "all": lanes.ALL,
        "variants": variants,
        "variant": variant,
        "window": window,
        "columns": columns,
        "gaps": [column.build for column in columns if column.follows_gap],
        "page": page,
        "rows": grid.rows(list(page)),
        "flaky": grid.flaky(),
        "unit_tests": counts_by_build([column.build for column in columns], lane, variant),
        "regressions": _regressions_on_names(lane),
        "has_builds": bool(columns) or Build.objects.exists(),
    }
    # The matrix has one variant, so its squares can all be green on a build that is blocked.
    if newest := lane.builds().first():
        context["gate"] = gate_of(Build.objects.get(pk=newest[0]))
    if not columns:
        context["example"] = Scenario.objects.filter(archived=False).order_by("-slug").first()
    return render_page(request, "pages/builds.html", context)


def _move(request: Request, build: Build) -> HttpResponse:
    if build.commit:
        raise RefusedError("this build is a commit, so git says where it stands")
    form = MoveForm(request.POST)
    if not form.is_valid():
        raise InputError("there is no such build to move this one before")
    move_build(build, form.cleaned_data["before"], actor_of(request))
    messages.success(request, f"Build {build} was moved.")
    return redirect(lanes.NAMED.url)


def _neighbours(build: Build) -> dict[str, Any]:
    later = list(Build.objects.filter(position__gt=build.position).order_by("position")[:_MOVE_CHOICES])
    earlier = list(Build.objects.filter(position__lt=build.position).order_by("-position")[:_MOVE_CHOICES])
    return {"neighbours": [*reversed(earlier), *later], "next": next(iter(later), None)}


@reader_view
def report(request: Request, pk: int) -> HttpResponse:
    build = get_object_or_404(Build, pk=pk)
    if request.method == "POST":
        return _move(request, build)
    found = report_of(build)
    context = {
        "build": build,
        "gate": gate_of(build),
        "report": found,
        "page": paginate(request, found.groups(), _GROUPS_SHOWN),
        **signoff_list(build.signoffs.all(), name_bugs=True),
        "unit_tests": summary_for_report(build),
    }
    if build.commit:
        context["commit"] = Commit.objects.filter(sha=build.commit).first()
        context["aliases"] = build.aliases.order_by("-is_tag", "name")
        context["lines"] = lines_of(build)
    else:
        context |= _neighbours(build)
    return render_page(request, "pages/build.html", context)
