"""How a bug is shown on any page."""

import re
from collections.abc import Iterable
from functools import lru_cache
from html import escape

from django import template
from django.urls import reverse
from django.utils.http import urlencode
from django.utils.safestring import SafeString, mark_safe

from scenarios.bugs.fix_state import FixState, listed_state
from scenarios.bugs.models import Bug
from scenarios.bugs.search.query import Term
from scenarios.bugs.search.queues import Waiting
from scenarios.bugs.views.facets import address_of, suffix_for
from scenarios.records import ids
from scenarios.records.dates import read_date
from scenarios.records.fields import SEVERITIES, STATUSES, UNKNOWN
from scenarios.templatetags._inline import inline
from scenarios.templatetags.site import markdown

register = template.Library()

# Tags, and whole links, are matched only so that they are passed over.
_ID = re.compile(rf"<a .*?</a>|<[^>]*>|{ids.IN_TEXT}", re.DOTALL)
_TICKED = re.compile("`([^`]+)(?:`|(?<=…)$)")
_TONES: dict[str, dict[str, str]] = {
    "result": {"created": "ok", "updated": "accent", "conflicting": "warn", "refused": "bad"},
    "status": {"open": "accent", "in-progress": "warn", "fixed": "ok"},
    "severity": {"critical": "bad strong", "high": "bad", "medium": "warn", UNKNOWN: "outline"},
    "state": {
        **dict.fromkeys([FixState.REGRESSED, FixState.FAILING, FixState.FAILED], "bad"),
        **dict.fromkeys([FixState.STALE, FixState.INCOMPLETE], "warn"),
        **dict.fromkeys([FixState.VERIFIED, FixState.PROVEN], "ok"),
        FixState.UNVERIFIED: "outline",
    },
}


@register.filter
def tone(word: str, field: str) -> str:
    return _TONES[field].get(word, "")


@register.filter
@lru_cache(maxsize=256)
def chip(word: str, field: str) -> SafeString:
    """Draw a word as a chip, as in `bug.status|chip:"status"`.

    It also serves for a severity, and for the state of a fix.
    """
    label = f"no {field}" if word == UNKNOWN else word
    return inline("field_chip", tone=tone(word, field), field=field, label=label)


@register.filter
@lru_cache(maxsize=4096)
def filtered_by(value: str, key: str) -> str:
    """The query string of the search for one value."""
    return "?" + urlencode({"q": str(Term.filter(key, value))})


@register.filter
def record_date(text: str) -> str:
    """Show a date of a record in the site's spelling, with the record's own on hover. Other text stays as it is."""
    moment = read_date(text or "")
    if moment is None:
        return text
    exact = shown = moment.date().isoformat()
    has_a_time = ":" in text
    if has_a_time:
        exact, shown = moment.isoformat(), f"{shown} {moment:%H:%M} UTC"
    return inline("time", exact=exact, on_hover=text, shown=shown)


@register.filter
def file_name(path: str) -> str:
    return re.split(r"[/\\]", path.rstrip("/\\"))[-1]


@register.simple_tag
def queue_url(waiting: Waiting, legacy: bool = False) -> str:
    """Link to a queue's list: to its legacy bugs or the others, where it counts them apart."""
    queue, query = waiting.queue, waiting.queue.query
    if legacy:
        query += " legacy:true"
    elif queue.sets_legacy_apart and waiting.recent and waiting.legacy:
        query += " legacy:false"
    return reverse("bug-list") + address_of(query, suffix_for(queue.sort, is_grouped=False))


@register.filter
def marked(runs: Iterable[tuple[str, bool]]) -> SafeString:
    """Mark the words that a search found in a text."""
    html = ""
    for text, is_found in runs:
        if is_found:
            html += f"<mark>{escape(text)}</mark>"
        else:
            html += escape(text)
    return mark_safe(html)


@register.filter
def state_chip(bug: Bug) -> str:
    """Draw the word that says whether a bug is fixed, if anything is known of that."""
    state = listed_state(bug)
    return "" if state is FixState.UNVERIFIED else chip(state.value, "state")


@register.filter
def row_chips(bug: Bug) -> SafeString:
    return mark_safe(state_chip(bug) + chip(bug.severity, "severity") + chip(bug.status, "status"))


@register.filter
def prose(text: str, mentioned: dict[str, Bug]) -> SafeString:
    """Render markdown, with the ids of the `mentioned` bugs as links."""

    def link(found: re.Match[str]) -> str:
        bug = mentioned.get(ids.key_of(found[1] or ""))
        if bug:
            return inline("bug_link", bug=bug, label=found[1])
        return found[0]

    html = markdown(text)
    if not mentioned:
        return html
    return mark_safe(_ID.sub(link, html))


@register.filter
def ticks(title: str) -> SafeString:
    """Set what stands in backticks in a title as code, even where the title was cut short inside them."""
    if not isinstance(title, SafeString):
        title = escape(title)
    return mark_safe(_TICKED.sub(r"<code>\1</code>", title))


@register.simple_tag
def triage_words() -> dict[str, tuple[str, ...]]:
    return {"status": STATUSES, "severity": SEVERITIES}
