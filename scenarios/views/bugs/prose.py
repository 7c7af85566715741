"""A bug's text as HTML, with the ids of other bugs as links."""

import re
from collections.abc import Sequence

from django.utils.html import format_html
from django.utils.safestring import SafeString, mark_safe

from scenarios.models import Bug
from scenarios.records import ids
from scenarios.search import reads
from scenarios.templatetags.site import markdown

# Markdown takes about a second a megabyte, and a text this long is a pasted log anyway.
_LONGEST_MARKDOWN = 200_000
_MOST_IDS = 500
# Tags, and whole links, are matched only so that they are passed over.
_ID = re.compile(rf"<a .*?</a>|<[^>]*>|(?<![\w/-])({ids.PATTERN})", re.DOTALL)
_MAY_HOLD_ID = re.compile(r"[-_][0-9]")


def render(texts: Sequence[str], bug: Bug) -> list[SafeString]:
    pages = [markdown(text) if len(text) <= _LONGEST_MARKDOWN else format_html("<pre>{}</pre>", text) for text in texts]
    named = [ids.key_of(found) for page in pages if _MAY_HOLD_ID.search(page) for found in _ID.findall(page) if found]
    known = reads.bugs_by_key([key for key in dict.fromkeys(named) if key != bug.key][:_MOST_IDS])
    if not known:
        return pages

    def link(found: re.Match[str]) -> str:
        if other := known.get(ids.key_of(found[1] or "")):
            return format_html('<a href="{}" title="{}">{}</a>', other.get_absolute_url(), other.title, found[1])
        return found[0]

    return [mark_safe(_ID.sub(link, page)) for page in pages]
