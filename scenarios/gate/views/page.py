"""Whether a build can ship, as a page and as a file."""

from typing import NamedTuple

from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from django.views.decorators.cache import cache_control
from django.views.decorators.http import require_safe

from scenarios.core.views.access import reader_view
from scenarios.core.views.base import Request, download, paginate, render_page
from scenarios.core.views.errors import status_of
from scenarios.errors import UserError
from scenarios.gate.answer import Gate, gate_against
from scenarios.gate.bases import official_suites
from scenarios.gate.findings import Listed, ListKind
from scenarios.gate.proven import awaiting_sign_off
from scenarios.gate.report import report_of
from scenarios.gate.texts import as_markdown
from scenarios.runs.models.history import BuildAlias
from scenarios.runs.models.runs import Build

_SHOWN_BLOCKERS = 20
_SHOWN_NOTES = 8
_OFFERED_TAGS = 30


class Section(NamedTuple):
    kind: ListKind
    shown: list[Listed]
    total: int

    @property
    def is_for_a_release(self) -> bool:
        return all(finding.for_a_release for finding in self.shown)

    @property
    def is_failure(self) -> bool:
        return self.kind.answer == "failure" and not self.is_for_a_release


def asked_gate(request: Request, pk: int) -> Gate:
    return gate_against(get_object_or_404(Build, pk=pk), request.GET.get("against", ""))


def _sections(gate: Gate, most: int, *, blocking: bool) -> list[Section]:
    return [Section(kind, findings[:most], len(findings)) for kind, findings in gate.lists if kind.blocks is blocking]


@reader_view
@require_safe
@cache_control(no_store=True)  # Back must not show an answer that no longer holds.
def gate_page(request: Request, pk: int) -> HttpResponse:
    """Show the gate's answer for a build. `list` names one of its lists, to be shown whole."""
    tags = BuildAlias.objects.filter(is_tag=True).exclude(build=pk).order_by("-pk")[:_OFFERED_TAGS]
    context: dict[str, object] = {"build": get_object_or_404(Build, pk=pk), "tags": tags}
    try:
        gate = asked_gate(request, pk)
    except UserError as error:
        return render_page(request, "gate/gate.html", context | {"problem": error.sentence}, status=status_of(error))
    context |= {"gate": gate, "proven": len(awaiting_sign_off(gate))}
    if gate.facts.is_pull_request:
        context["suite"] = official_suites(gate.build).last()
    for kind, findings in gate.lists:
        if kind.name == request.GET.get("list"):
            page = paginate(request, findings)
            context |= {"page": page, "whole": Section(kind, list(page), len(findings))}
    context["blocking"] = _sections(gate, _SHOWN_BLOCKERS, blocking=True)
    context["informing"] = _sections(gate, _SHOWN_NOTES, blocking=False)
    return render_page(request, "gate/gate.html", context)


@reader_view
@require_safe
def markdown_file(request: Request, pk: int) -> HttpResponse:
    gate = asked_gate(request, pk)
    return download(as_markdown(report_of(gate)), f"{gate.tag or gate.build.name}.md", "text/markdown; charset=utf-8")
