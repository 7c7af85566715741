"""The count in every page's header."""

from collections.abc import Callable

from django.http import HttpRequest

from scenarios.core.views.base import user_of
from scenarios.inbox.reading import unread_count


def unread(request: HttpRequest) -> dict[str, Callable[[], int]]:
    """Offer the unread count to templates as a function, so that a fragment without a header costs no query."""
    return {"unread_count": lambda: unread_count(user_of(request))}
