"""Whether a build can ship, as a page and as a file."""

from typing import NamedTuple

from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from django.views.decorators.cache import cache_control
from django.views.decorators.http import require_safe

from scenarios.errors import UserError
from scenarios.models.history import BuildAlias
from scenarios.models.runs import Build
from scenarios.services.gate.answer import Gate, gate_against
from scenarios.services.gate.findings import Listed, ListKind
from scenarios.services.gate.proven import awaiting_sign_off
from scenarios.services.gate.report import report_of
from scenarios.services.gate.texts import as_markdown
from scenarios.views.access import reader_view
from scenarios.views.base import Request, download, paginate, render_page
from scenarios.views.errors import status_of

_SHOWN_BLOCKERS = 20
_SHOWN_NOTES = 8
_OFFERED_TAGS = 30


class Section(NamedTuple):
    kind: ListKind
    shown: list[Listed]
    total: int


def asked_gate(request: Request, pk: int) -> Gate:
    return gate_against(get_object_or_404(Build, pk=pk), request.GET.get("against", ""))


def _sections(gate: Gate, most: int, *, blocking: bool) -> list[Section]:
    return [Section(kind, findings[:most], len(findings)) for kind, findings in gate.lists if kind.blocks is blocking]


@reader_view
@require_safe
@cache_control(no_store=True)  # Back must not show an answer that no longer holds.
def gate_page(request: Request, pk: int) -> HttpResponse:
    """`list` names one of its lists, to be shown whole."""
    tags = BuildAlias.objects.filter(is_tag=True).exclude(build=pk).order_by("-pk")[:_OFFERED_TAGS]
    context: dict[str, object] = {"build": get_object_or_404(Build, pk=pk), "tags": tags}
    try:
        gate = asked_gate(request, pk)
    except UserError as error:
        return render_page(request, "gate/gate.html", context | {"problem": error.sentence}, status=status_of(error))
    context |= {"gate": gate, "proven": len(awaiting_sign_off(gate))}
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
