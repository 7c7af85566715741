"""What other pages show of the inbox."""

import html

from django import template
from django.utils.html import conditional_escape, strip_tags
from django.utils.safestring import SafeString

from scenarios.inbox.audience import active_people
from scenarios.inbox.mentions import mark_mentions
from scenarios.templatetags.site import markdown

register = template.Library()

_EXCERPT_SOURCE = 2_000


@register.filter
def with_mentions(comment: SafeString) -> SafeString:
    """Mark the mentions in a comment that is already HTML."""
    markup = conditional_escape(comment)
    return SafeString(mark_mentions(markup, active_people())) if "@" in markup else markup


@register.filter
def excerpt(comment: str) -> str:
    """Give the beginning of a comment as it reads, without Markdown's signs and the addresses of its links."""
    return html.unescape(strip_tags(markdown(comment[:_EXCERPT_SOURCE]))).strip()
