"""How a bug is shown on any page."""

import re
from collections.abc import Hashable
from functools import lru_cache
from html import escape

from django import template
from django.template.loader import render_to_string
from django.urls import reverse
from django.utils.html import format_html
from django.utils.http import urlencode
from django.utils.safestring import SafeString, mark_safe

from scenarios.models.bugs import UNDATED, Bug
from scenarios.records import ids
from scenarios.records.dates import read_date
from scenarios.records.fields import SEVERITIES, STATUSES, UNKNOWN
from scenarios.search import queues
from scenarios.search.query import Term
from scenarios.search.results import Marked
from scenarios.templatetags.site import markdown

register = template.Library()

_ROW_TAGS = 4
# Tags, and whole links, are matched only so that they are passed over.
_ID = re.compile(rf"<a .*?</a>|<[^>]*>|{ids.IN_TEXT}", re.DOTALL)
_TONES = {
    "queue": {queues.REGRESSED: "bad", queues.STALE: "warn", queues.CONFLICTS: "warn"},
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
def record_date(text: str) -> str:
    """A date of a record in the site's spelling, with the record's own on hover. Other text stays as it is."""
    if not text or not (moment := read_date(text)):
        return text
    day = moment.date().isoformat()
    exact, shown = (moment.isoformat(), f"{day} {moment:%H:%M} UTC") if ":" in text else (day, day)
    return format_html('<time datetime="{}" title="{}">{}</time>', exact, text, shown)


@register.filter
def file_name(path: str) -> str:
    return re.split(r"[/\\]", path.rstrip("/\\"))[-1]


@register.filter
def queue_url(queue: queues.Queue) -> str:
    """Where it is worked through."""
    if queue.query == queues.CONFLICTS:
        return reverse("bug-conflicts")
    narrowed = queue.sets_legacy_apart and queue.recent and queue.legacy
    return f"{reverse('bug-list')}?{urlencode({'q': queue.query + ' legacy:false' * bool(narrowed)})}"


@register.filter
def marked(runs: Marked) -> SafeString:
    return mark_safe("".join(f"<mark>{escape(text)}</mark>" if hit else escape(text) for text, hit in runs))


@register.simple_tag
def bug_row(bug: Bug, title: Marked, snippet: Marked, can_edit: bool, is_ticked: bool) -> SafeString:
    """A row of the list, less its chips."""
    facts = []
    if bug.reported != UNDATED:
        facts.append(str(bug.reported.date()))
    if bug.component:
        facts.append(bug.component)
    if bug.assignee:
        facts.append(f"@{bug.assignee}")
    if bug.legacy:
        facts.append("legacy")
    tags = bug.tags
    return _draw_row(
        pk=str(bug.pk),
        id=bug.public_id,
        url=bug.get_absolute_url(),
        title=ticks(marked(title)),
        is_sentence=bool(bug.sentence),
        snippet=marked(snippet),
        file=bug.first_file,
        more_files=max(bug.file_count - 1, 0),
        facts=tuple(facts),
        seen_again=bug.seen_again,
        duplicate_of=bug.duplicate_of,
        duplicates=bug.duplicate_count,
        duplicates_url=bug.duplicate_count and filtered_by(bug.public_id, "duplicate_of"),
        tags=tuple((tag, filtered_by(tag, "tag")) for tag in tags[:_ROW_TAGS]),
        more_tags=max(len(tags) - _ROW_TAGS, 0),
        can_edit=can_edit,
        is_ticked=is_ticked,
    )


@lru_cache(maxsize=2048)
def _draw_row(**shown: Hashable) -> SafeString:
    """Remembered by all that it shows, so it cannot go stale. After each key, most rows are drawn just as they were."""
    return render_to_string("bugs/_row.html", shown)


@register.filter
def row_chips(bug: Bug) -> SafeString:
    verification = "" if bug.verification == "unverified" else chip(bug.verification, "verification")
    return mark_safe(verification + chip(bug.severity, "severity") + chip(bug.status, "status"))


@register.filter
def prose(text: str, mentioned: dict[str, Bug]) -> SafeString:
    """Markdown, with the ids of the `mentioned` bugs as links."""

    def link(found: re.Match[str]) -> str:
        if bug := mentioned.get(ids.key_of(found[1] or "")):
            return format_html('<a href="{}" title="{}">{}</a>', bug.get_absolute_url(), bug.title, found[1])
        return found[0]

    html = markdown(text)
    return mark_safe(_ID.sub(link, html) if mentioned else html)


@register.filter
def ticks(title: str) -> SafeString:
    """A title, with what stands in backticks as code, even where the title was cut short inside them."""
    html = title if isinstance(title, SafeString) else escape(title)
    return mark_safe(re.sub("`([^`]+)(?:`|(?<=…)$)", r"<code>\1</code>", html) if "`" in html else html)


@lru_cache
def _key_dialogs(can_edit: bool, page: str) -> SafeString:
    return render_to_string("bugs/_keys.html", {"can_edit": can_edit, "page": page})


@register.simple_tag
def key_dialogs(user: object, page: str) -> SafeString:
    return _key_dialogs(getattr(user, "can_edit", False), page)


@register.simple_tag
def triage_words() -> dict[str, tuple[str, ...]]:
    return {"status": STATUSES, "severity": SEVERITIES}


@register.simple_tag
def bug_queues() -> list[queues.Queue]:
    return queues.queues()
