"""What other pages show of the inbox."""

from django import template
from django.utils.html import conditional_escape
from django.utils.safestring import SafeString

from scenarios.inbox.audience import active_people
from scenarios.inbox.mentions import mark_mentions

register = template.Library()


@register.filter
def with_mentions(comment: SafeString) -> SafeString:
    """Mark the mentions in a comment that is already HTML."""
    html = conditional_escape(comment)
    return SafeString(mark_mentions(html, active_people())) if "@" in html else html
