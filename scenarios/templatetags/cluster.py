"""Filters that wrap the formatters. No template formats a value in any other way."""

import html
from collections.abc import Iterable, Sequence

from django import template
from django.template import Context
from django.template.loader import render_to_string
from django.utils.safestring import SafeString

from scenarios.cluster import Value
from scenarios.cluster.findings import Finding
from scenarios.formatters import diff, findings, log_sites
from scenarios.formatters.cells import ValueCell
from scenarios.formatters.lines import Line
from scenarios.library.views.viewing import Viewing

register = template.Library()


@register.filter
def terminal(lines: Iterable[Line]) -> str:
    return "\n".join(line.text for line in lines)


@register.filter
def figures(cell: ValueCell) -> str:
    return render_to_string("library/_cells.html#figures", {"cell": cell})


@register.filter
def meter(cell: ValueCell) -> str:
    return render_to_string("library/_cells.html#meter", {"cell": cell})


@register.filter
def findings_of(cell: ValueCell) -> str:
    return render_to_string("library/_cells.html#findings", {"cell": cell})


@register.simple_block_tag
def for_each_quickly(content: str, rows: Iterable[Sequence[str]]) -> SafeString:
    """Repeat a scrap of markup, with `{0}`, `{1}` and so on standing for each row's texts, which are escaped.

    Django's own loop takes half a second over the 10,000 tiles of a large map. The scrap must have no variable in it.
    """
    fill = str(content).strip().format
    scraps = []
    for row in rows:
        # No stored text has a NUL, so one call can escape the whole row.
        escaped = html.escape("\0".join(row)).split("\0")
        scraps.append(fill(*escaped))
    return SafeString("".join(scraps))


@register.filter
def explain(finding: Finding) -> str:
    return findings.explain(finding)


@register.filter
def at_log_sites(value: Value) -> Iterable[log_sites.SiteOutcome]:
    return log_sites.log_sites(value)


@register.filter
def folded(rows: list[diff.Row]) -> list[diff.Block]:
    return diff.fold(rows)


@register.simple_tag(takes_context=True)
def view_url(context: Context, route: str, item: str = "", **extra: str) -> str:
    viewing: Viewing = context["viewing"]
    return viewing.url(route, item, **extra)
