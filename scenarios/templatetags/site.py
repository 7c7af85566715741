"""Tags and filters that every template has."""

from collections.abc import Hashable, Iterable
from datetime import datetime
from functools import cache, lru_cache
from typing import Any, Literal

import humanize
from django import template
from django.core.paginator import Page
from django.http import HttpRequest
from django.template import Context
from django.template.loader import render_to_string
from django.templatetags.static import static as static_url
from django.urls import get_script_prefix
from django.utils import timezone
from django.utils.html import escape, format_html
from django.utils.safestring import SafeString, mark_safe
from markdown_it import MarkdownIt

from scenarios.core.forms.shown import stamp_of
from scenarios.core.views.access import query_view
from scenarios.core.views.forms import keys, uploads
from scenarios.core.views.way_back import WAY_BACK_FIELD, way_back
from scenarios.formatters.diff import Span
from scenarios.templatetags._inline import inline
from scenarios.templatetags._sessions import session

register = template.Library()

# Raw HTML is off, so `<name>` is text. Images are off, since a record must not make readers fetch anything.
# Line breaks are kept, since people paste output without a fence.
_MARKDOWN = MarkdownIt("commonmark", {"html": False, "breaks": True})
_MARKDOWN.enable(["table", "strikethrough"]).disable("image")
_MARKDOWN.block.ruler.before("table", "session", session, {"alt": ["paragraph"]})
# Markdown is slow on long texts, and one this long is a pasted log anyway.
_LONGEST_MARKDOWN = 200_000


@register.filter
def markdown(text: str) -> SafeString:
    if len(text) > _LONGEST_MARKDOWN:
        return inline("preformatted", text=text)
    return SafeString(_MARKDOWN.render(text))


@register.filter
def when(moment: datetime | None) -> str:
    """Show a moment as '3 days ago', with the exact time on hover."""
    if moment is None:
        return ""
    ago = humanize.naturaltime(timezone.now() - moment)
    on_hover = timezone.localtime(moment).strftime("%Y-%m-%d %H:%M UTC")
    return inline("time", exact=moment.isoformat(), on_hover=on_hover, shown=ago)


# Django's own `static` works its answer out anew each time, which the busiest pages cannot afford.
@register.simple_tag
@cache
def static(path: str) -> str:
    return static_url(path)


@register.simple_tag
@cache
def icon(name: str) -> SafeString:
    return inline("icon", sheet=static("icons.svg"), name=name)


@register.simple_tag
def include_cached(name: str, **values: Hashable) -> SafeString:
    """Include a template that is given only these values, and keep its HTML. The frame is a tenth of a quick page."""
    return _rendered(name, get_script_prefix(), **values)


@lru_cache
def _rendered(name: str, _script_prefix: str, **values: Hashable) -> SafeString:
    return render_to_string(name, values)


@register.simple_tag(takes_context=True)
def current_section(context: Context) -> str:
    """Name the section that the page is in, which is the first part of its path."""
    request: HttpRequest | None = context.get("request")
    return request.path_info.split("/")[1] if request else ""


@register.simple_tag(takes_context=True)
def current(context: Context, *sections: str) -> str:
    """Mark the link to the page's `site_section`."""
    if context.get("site_section") in sections:
        return mark_safe('aria-current="page"')
    return ""


@register.filter
def changes_in(spans: Iterable[Span] | None, element: Literal["del", "ins"]) -> SafeString:
    """Mark the changed words of a line. Its spaces show as they are, so a template could not be laid out."""
    pieces = []
    for span in spans or ():
        if span.changed:
            pieces.append(format_html("<{0}>{1}</{0}>", element, span.text))
        else:
            pieces.append(escape(span.text))
    return mark_safe("".join(pieces))


@register.filter
def page_numbers(page: "Page[Any]") -> Iterable[int | str]:
    return page.paginator.get_elided_page_range(page.number, on_each_side=1, on_ends=1)


@register.simple_tag(takes_context=True)
def carry(context: Context, *replaced: str) -> SafeString:
    """Write the page's query as hidden inputs, without the page number and what this form sets itself."""
    inputs = []
    for name, texts in context["request"].GET.lists():
        if name != "page" and name not in replaced:
            inputs += [(name, text) for text in texts]
    return inline("hidden_inputs", inputs=inputs)


@register.simple_tag(takes_context=True)
def csrf_token(context: Context) -> SafeString:
    """Write a form's CSRF token and its key, in place of Django's tag. See `core/views/forms/`."""
    request = context.get("request")
    if request is None:
        return SafeString("")
    return inline(
        "form_tokens",
        token=context.get("csrf_token", ""),
        key_field=keys.FIELD,
        key=keys.new_key(request),
        is_returned=_returns_typed_text(request),
        way_back_field=WAY_BACK_FIELD,
        # A page that answers a POST has no address of its own to come back to.
        way_back=way_back(request) if request.method == "POST" and "HX-Request" not in request.headers else "",
    )


def _returns_typed_text(request: HttpRequest) -> bool:
    """Say whether the form that is being drawn holds text which was typed and not stored.

    A write that was taken redirects, so a form that is drawn in answer to one is a refusal or a preview.
    """
    if request.method != "POST" or request.resolver_match is None:
        return False
    return getattr(request.resolver_match.func, "access", None) is not query_view


@register.inclusion_tag("core/_kept_uploads.html", takes_context=True)
def kept_uploads(context: Context, field: str) -> dict[str, list[uploads.Kept]]:
    """Show the files that a form carries along.

    It goes below a file box, which a browser empties whenever its form is drawn again.
    """
    return {"kept": uploads.pack_uploads(context["request"], field)}


@register.simple_tag
def shown(*facts: object) -> SafeString:
    """Write the stamp of what a form's buttons act on, for `require_shown`."""
    return inline("hidden_inputs", inputs=[("shown", stamp_of(*facts))])
