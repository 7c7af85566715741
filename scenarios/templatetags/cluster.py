"""Filters that wrap the formatters. No template formats a value in any other way."""

from collections.abc import Iterable
from typing import Any

from django import template
from django.template import Context
from django.utils.html import format_html, format_html_join
from django.utils.safestring import mark_safe

from scenarios.cluster import Value
from scenarios.cluster.findings import Finding
from scenarios.formatters import diff, findings, log_sites
from scenarios.formatters.cells import Cell
from scenarios.formatters.lines import Line
from scenarios.models import Bug
from scenarios.services.comparison import compare_fix
from scenarios.templatetags.site import icon
from scenarios.views.scenarios.viewing import Viewing

register = template.Library()

PANEL_WORKERS = 2
PANEL_SCENARIOS = 3


@register.filter
def terminal(lines: Iterable[Line]) -> str:
    return "\n".join(line.text for line in lines)


# A grid has hundreds of cells, and an included template for each would take most of the page's time.
@register.filter
def figures(cell: Cell) -> str:
    labelled = (("" if key == "value" else f"{key} ", text) for key, text in cell.fields)
    shown = format_html_join("", '<div class="figure"><span class="key">{}</span>{}</div>', labelled)
    return shown or mark_safe('<span class="muted">not reported</span>')


@register.filter
def meter(cell: Cell) -> str:
    if cell.meter is None:
        return ""
    return format_html(
        '<div class="usage{}">'
        '<meter max="100" value="{}" aria-label="{} used of capacity"></meter><span>{}</span></div>',
        " bad" if cell.meter.over else "",
        f"{cell.meter.percent:g}",
        cell.definition.name,
        cell.meter.label,
    )


@register.filter
def findings_of(cell: Cell) -> str:
    rows = ((icon("alert"), explain(finding)) for finding in cell.findings)
    return format_html_join("", '<p class="finding">{}<span>{}</span></p>', rows)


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


@register.simple_tag
def fixes_of(bug: Bug) -> list[dict[str, Any]]:
    """The bug's scenarios, the first few with a short before and after."""
    versions = [
        scenario.current_version()
        for scenario in bug.scenarios.filter(archived=False).order_by("slug")[:PANEL_SCENARIOS]
    ]
    return [{"version": each, "comparison": compare_fix(each, bug, PANEL_WORKERS)} for each in versions]
