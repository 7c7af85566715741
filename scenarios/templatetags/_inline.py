"""Drawing the small elements of `core/inline.html`."""

from django.template.loader import render_to_string
from django.utils.safestring import SafeString


def inline(partial: str, /, **context: object) -> SafeString:
    """Render a partial of `core/inline.html` without the space around it, which would show in a line of text."""
    return SafeString(render_to_string(f"core/inline.html#{partial}", context).strip())
