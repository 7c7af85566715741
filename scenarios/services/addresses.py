"""Addresses of our pages, for text that leaves the site."""

from django.conf import settings

DEFAULT_ORIGIN = "http://127.0.0.1:8000"


def absolute_url(path: str, local_origin: str = DEFAULT_ORIGIN) -> str:
    """`path` comes from `reverse`, with or without the sub-path: threads outside a request lack it."""
    prefix = settings.FORCE_SCRIPT_NAME
    if prefix and path.startswith(f"{prefix}/"):
        path = path.removeprefix(prefix)
    return f"{settings.BASE_URL or local_origin}{path}"
