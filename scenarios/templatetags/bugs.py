"""How a bug is shown on any page."""

import re
from functools import lru_cache
from html import escape

from django import template
from django.utils.html import format_html
from django.utils.http import urlencode
from django.utils.safestring import SafeString, mark_safe

from scenarios.models.bugs import UNDATED, Bug
from scenarios.records.fields import SEVERITIES, STATUSES, UNKNOWN
from scenarios.search import queues
from scenarios.search.query import Term
from scenarios.search.results import Marked

register = template.Library()

_TONES = {
    "result": {"created": "ok", "updated": "accent", "conflicting": "warn", "refused": "bad"},
    "status": {"open": "accent", "in-progress": "warn", "fixed": "ok"},
    "severity": {"critical": "bad strong", "high": "bad", "medium": "warn", UNKNOWN: "outline"},
    "verification": {"verified": "ok", "failed": "bad", "regressed": "bad", "stale": "warn", "unverified": "outline"},
}


@register.filter
def tone(word: str, field: str) -> str:
    return _TONES[field].get(word, "")


@register.filter
@lru_cache(maxsize=256)
def chip(word: str, field: str) -> SafeString:
    """`bug.status|chip:"status"`; also for severity and verification."""
    label = f"no {field}" if word == UNKNOWN else word
    return format_html('<span class="chip {}" title="{}">{}</span>', tone(word, field), field, label)


@register.filter
@lru_cache(maxsize=4096)
def filtered_by(value: str, key: str) -> str:
    """The query string of the search for one value."""
    return "?" + urlencode({"q": str(Term.filter(key, value))})


@register.filter
def tag_links(tags: list[str], most: int) -> SafeString:
    """For a row of the list."""
    links = [f'<a href="{escape(filtered_by(tag, "tag"))}" data-swap>#{escape(tag)}</a>' for tag in tags[:most]]
    return mark_safe("".join(links) + (f"<span>+{len(tags) - most}</span>" if len(tags) > most else ""))


@register.filter
def marked(runs: Marked) -> SafeString:
    return mark_safe("".join(f"<mark>{escape(text)}</mark>" if hit else escape(text) for text, hit in runs))


@register.filter
def ticks(title: str) -> SafeString:
    """A title, with what stands in backticks as code, even where the title was cut short inside them."""
    html = title if isinstance(title, SafeString) else escape(title)
    return mark_safe(re.sub("`([^`]+)(?:`|(?<=…)$)", r"<code>\1</code>", html) if "`" in html else html)


@register.filter
def reported_on(bug: Bug) -> str:
    return "" if bug.reported == UNDATED else str(bug.reported.date())


@register.simple_tag
def triage_words() -> dict[str, tuple[str, ...]]:
    return {"status": STATUSES, "severity": SEVERITIES}


@register.simple_tag
def bug_queues() -> list[queues.Queue]:
    return queues.queues()
